"""The validation under each truth rule and set of pairs."""

from typing import Any

import pandas as pd

from anchorscreen.methods.shared.variant import Variant
from anchorscreen.report.contents import Contents
from anchorscreen.report.verdict import verdict
from anchorscreen.validation.curves import thinned

# Of all the page's curves together, and of one: half are its first corners, half spread over it.
_ALL_POINTS, _CURVE_POINTS = 60_000, 600
_GAMMA = "gamma"


def views(results: Contents, leaders: pd.DataFrame) -> list[dict[str, Any]]:
    tables, keys = results.tables, ["truth", "pairs"]
    curves, bands = (tables[name].groupby(keys) for name in ("curves", "random_band"))
    half = min(_ALL_POINTS // len(tables["summary"]), _CURVE_POINTS) // 2
    scored = leaders.groupby(["pairs", "method"]).size()
    gammas, found = _gamma_series(results.variants), []
    for (truth, pairs), summary in tables["summary"].groupby(keys, sort=False):
        lines = {
            method: own[["false_positives", "true_positives"]]
            .to_numpy()[thinned(len(own), half, half)]
            .T
            for method, own in curves.get_group((truth, pairs)).groupby("method")
        }
        rows = summary.assign(scored=[scored.get((pairs, name), 0) for name in summary["method"]])
        precisions = summary.set_index("method")["average_precision"].fillna(0)
        found.append(
            {
                "truth": truth,
                "pairs": pairs,
                "verdict": verdict(summary),
                "summary": rows.sort_values("average_precision", ascending=False, kind="stable"),
                "curves": lines,
                "band": dict(bands.get_group((truth, pairs)).drop(columns=keys).items()),
                "gammas": [
                    {"gammas": own, "best": precisions[list(own)].idxmax()} for own in gammas
                ],
                "figure": results.figures[truth, pairs],
            }
        )
    return found


def _gamma_series(variants: list[Variant]) -> list[dict[str, str]]:
    """Curves that differ only in γ, with each one's value, from the smallest up.

    Another method joins them if it is theirs at some γ, and shares their other options.
    """
    series: dict[str, dict[str, float]] = {}
    for variant in variants:
        others = variant.options.model_dump()
        gamma = others.pop(_GAMMA, None)
        if not isinstance(gamma, float):  # it has none, or chooses one in each fold
            continue
        name, at = variant.method.special_case or ("", {})
        special = {
            other.name: at[_GAMMA]
            for other in variants
            if other.method.name == name and other.options.model_dump().items() <= others.items()
        }
        series.setdefault(repr((variant.method.name, others)), special)[variant.name] = gamma
    by_value = ({gamma: name for name, gamma in own.items()} for own in series.values())
    return [{own[gamma]: f"{gamma:g}" for gamma in sorted(own)} for own in by_value if len(own) > 1]
