"""The report: one page that opens offline."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.prediction.precision import RECORD
from anchorscreen.report.paragraph import methods_paragraph
from anchorscreen.report.quality import principal_components
from anchorscreen.report.render import render
from anchorscreen.report.scatter import scatter_data, shown_pairs
from anchorscreen.report.style import PAIR_SETS, RULES, looks
from anchorscreen.report.verdict import trust, verdict
from anchorscreen.validation.curves import thinned

_LOOKUP_EACH, _LOOKUP_ROWS = 20, 40_000
_CURVE_POINTS = 150_000


@dataclass
class Contents:
    name: str
    effects: Effects
    folds: dict[str, int]
    notes: list[str]
    variants: list[Variant]
    provenance: dict[str, Any]
    tables: dict[str, pd.DataFrame]  # by the stem of the file's name


def _columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    return dict(table.items())


def write_report(results: Contents, path: Path) -> None:
    effects, screen, tables = results.effects, results.effects.screen, results.tables
    pairs = shown_pairs(
        screen, tables["top_pairs"][tables["top_pairs"]["cause"].isin(screen.genes)]
    )
    views = _views(tables)
    data = {
        "views": views,
        "looks": looks(tables["summary"]["method"]),
        "gammas": _gamma_series(results.provenance["methods"]),
        "pairs": _columns(pairs.assign(fold=pairs["cause"].map(results.folds))),
        "scatter": scatter_data(screen, pairs, results.folds),
        "genes": list(screen.genes),
        "predictions": _lookup(tables["predictions"], screen.genes),
        "activates": effects.typical_own_change > 0,
        "depths": effects.own_change,
        "pca": principal_components(screen),
    }
    render(
        "report.html",
        path,
        results=results,
        config=results.provenance["config"],
        answer=views[0]["verdict"],
        notes=[note.partition(": ")[::2] for note in results.notes],
        paragraph=methods_paragraph(results.variants, results.provenance),
        trust=trust(tables["summary"], tables["predictions"]),
        all_perturbed=screen.genes.isin(screen.targets).all(),
        shown_pairs=pairs["rank"].max(),
        rules=RULES,
        pair_sets=PAIR_SETS,
        data=data,
        plotly=files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8"),
    )


def _views(tables: dict[str, pd.DataFrame]) -> list[dict[str, Any]]:
    curves, bands = (tables[key].groupby(["truth", "pairs"]) for key in ("curves", "random_band"))
    points = min(_CURVE_POINTS // len(tables["summary"]) // 2, 400)
    views = []
    for key, summary in tables["summary"].groupby(["truth", "pairs"], sort=False):
        lines = {
            method: own[["false_positives", "true_positives"]]
            .to_numpy()[thinned(len(own), points, points)]
            .T
            for method, own in curves.get_group(key).groupby("method")
        }
        views.append(
            {
                "truth": key[0],
                "pairs": key[1],
                "verdict": verdict(summary),
                "summary": _columns(summary),
                "curves": lines,
                "band": _columns(bands.get_group(key).drop(columns=["truth", "pairs"])),
            }
        )
    return views


def _gamma_series(methods: list[dict[str, Any]]) -> list[list[tuple[float, str]]]:
    """Curves that differ only in γ. The lasso is γ = 1 of those that share its options."""
    series: dict[str, list[tuple[float, str]]] = {}
    lassos = [method for method in methods if method["method"] == "lasso"]
    for method in methods:
        if method["method"] == "anchor":
            others = {key: value for key, value in method["options"].items() if key != "gamma"}
            plain = [(1.0, m["name"]) for m in lassos if m["options"].items() <= others.items()]
            series.setdefault(repr(others), plain).append(
                (method["options"]["gamma"], method["name"])
            )
    return [sorted(dict(points).items()) for points in series.values()]


def _lookup(predictions: pd.DataFrame, genes: pd.Index) -> dict[str, Any]:
    """Each gene's best effects and best causes, taking every gene's first before any second."""
    place = np.minimum(predictions["rank"] - 1, predictions.groupby("response").cumcount())
    kept = predictions.loc[
        place[place < _LOOKUP_EACH].sort_values(kind="stable").index[:_LOOKUP_ROWS]
    ]
    kept = kept.sort_index()
    numbered = {key: genes.get_indexer(kept[key]) for key in ("cause", "response")}
    # Pairs of one bin lie together and share a record, which the page need hold only once.
    first = ~kept.duplicated(RECORD)
    rows = numbered | _columns(kept[["score", "expected_change", "neighbours"]])
    return {"rows": rows | {"bin": first.cumsum() - 1}, "bins": _columns(kept.loc[first, RECORD])}
