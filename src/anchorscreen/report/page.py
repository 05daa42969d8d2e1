"""The report: one page that opens offline, and can neither send nor fetch anything."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.prediction.precision import RECORD
from anchorscreen.report.batches import batch_names, batch_table
from anchorscreen.report.contents import Contents
from anchorscreen.report.encoding import plain, rounded
from anchorscreen.report.paragraph import methods_paragraph
from anchorscreen.report.quality import principal_components
from anchorscreen.report.render import render
from anchorscreen.report.responses import heatmap, measured_responses, target_table
from anchorscreen.report.scatter import scatter_data
from anchorscreen.report.style import PAIR_MEANINGS, PAIR_SETS, looks
from anchorscreen.report.verdict import trust
from anchorscreen.report.views import views
from anchorscreen.validation.truth import RULES

_TOP_PAIRS = 100  # of each method in each set of pairs
_LOOKUP_EACH, _LOOKUP_ROWS = 100, 40_000  # of one gene, and of one table
_PREDICTED = [
    "cause",
    "response",
    "direction",
    "expected_change",
    *RECORD,
    "like",
    "shared",
    "neighbours",
]
# BokehJS, with its licence at the head of each file, and then our own, in the order of their needs.
_LIBRARY = ("bokeh.min.js", "bokeh-api.min.js")
_SCRIPTS = (
    "data", "address", "tables", "plots", "screen", "effects", "validation", "pairs", "genes",
    "start",
)  # fmt: skip


def write_report(results: Contents, path: Path) -> None:
    effects, screen, tables = results.effects, results.effects.screen, results.tables
    responses, batches = measured_responses(results), batch_names(effects)
    targets, leaders = target_table(results, responses), results.of_all_sets("top_pairs")
    pairs = leaders[leaders["rank"] <= _TOP_PAIRS]
    rules = {name: RULES[name].title for name in results.config["truth"]}
    # Each part is parsed only when the page first needs it.
    data = {
        "about": {
            "name": results.provenance["name"] + " (simulated)" * results.design.simulated,
            "rules": rules,
            "sets": PAIR_SETS,
            "looks": looks(tables["summary"]["method"]),
            "genes": list(screen.genes),
            "moved_by": results.responds.sum(axis=0),
            "samples": "cells" if effects.groups.are_cells else "samples",
            "perturbed": "activated" if effects.direction > 0 else "perturbed",
            "batched": effects.groups.n_batches > 1,
            "unmeasured": sorted(set(tables["predictions"]["cause"].unique()) - set(screen.genes)),
            "predicts": not tables["predictions"].empty,
            "regulates": "edges" in tables,
        },
        "targets": targets,
        "batches": batch_table(effects, batches),
        "pca": principal_components(screen, batches),
        "heatmap": heatmap(results, responses),
        "views": views(results, leaders),
        "pairs": pairs,
        "causalbench": results.of_all_sets("causalbench") if "causalbench" in tables else {},
        "scatter": scatter_data(effects, pairs, results.folds, results.config["seed"]),
        "measured": _best_of_each_gene(responses, ["cause", "response"]),
        "predictions": _best_of_each_gene(tables["predictions"][_PREDICTED], ["cause", "response"]),
        "edges": _best_regulators(tables["edges"]) if "edges" in tables else {},
        **{
            name: tables.get(name, {})
            for name in ("guides", "negative_controls", "knowledge", "next_targets", "published")
        },
    }
    script = _script()
    render(
        "report.html",
        path,
        plain,
        results=results,
        config=results.config,
        design=results.design,
        tables=tables,
        data=data,
        targets=targets,
        rounded=rounded,
        top_pairs=_TOP_PAIRS,
        notes=[note.partition(": ")[::2] for note in results.provenance["notes"]],
        paragraph=methods_paragraph(results.variants, results.provenance),
        trust=trust(tables["summary"], tables["predictions"]),
        rules=RULES,
        other_rules=[
            n for n, r in RULES.items() if not (n in rules or r.unmet_need(results.design))
        ],
        pair_sets=PAIR_SETS,
        pair_meanings=PAIR_MEANINGS,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _best_of_each_gene(table: pd.DataFrame, roles: list[str]) -> pd.DataFrame:
    """Of a table with its best rows first: every gene's first in each role, before any second."""
    places = [table.groupby(role, observed=True).cumcount().to_numpy() for role in roles]
    place = np.minimum.reduce(places)
    kept = np.argsort(place, kind="stable")[: min(_LOOKUP_ROWS, (place < _LOOKUP_EACH).sum())]
    return table.iloc[np.sort(kept)]


def _best_regulators(edges: pd.DataFrame) -> pd.DataFrame:
    """Each pair once, with the figures of the method that is surest of it."""
    pair = ["cause", "response"]
    by_pair = edges.groupby(pair)
    edges = edges.assign(
        methods=by_pair.transform("size"),
        qvalue=by_pair["qvalue"].transform("min"),
        steepness=edges["coefficient"].abs(),
    ).sort_values(["frequency", "methods", "steepness"], ascending=False, kind="stable")
    shown = edges[[*pair, "method", "methods", "frequency", "coefficient", "qvalue"]]
    return _best_of_each_gene(shown.drop_duplicates(pair), ["response"])


def _script() -> str:
    paths = [
        *(files("bokeh") / "server/static/js" / name for name in _LIBRARY),
        *(files("anchorscreen.report") / f"templates/{name}.js" for name in _SCRIPTS),
    ]
    return "\n;\n".join(path.read_text(encoding="utf-8") for path in paths)
