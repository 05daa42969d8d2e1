"""The answer in a sentence."""

import pandas as pd

from anchorscreen.report.style import PAIR_SETS, RULES
from anchorscreen.validation.scoring import PRIOR


def verdict(summary: pd.DataFrame) -> str:
    """For the rows of one rule and one set of pairs."""
    first = summary.iloc[0]
    scope = f"{RULES[first['truth']]}, {PAIR_SETS[first['pairs']]}"
    if first["n_true"] == 0:
        return f"No held-out pair is true ({scope}), so nothing can be judged. Try another rule."
    best = summary.loc[summary["average_precision"].idxmax()]
    interval = f"95% interval {best['ap_low']:.2g} to {best['ap_high']:.2g}; "
    result = (
        f"average precision {best['average_precision']:.2g} "
        f"({interval if pd.notna(best['ap_low']) else ''}chance {best['ap_chance']:.2g})"
    )
    if not summary["beats_chance"].any():
        return f"No method beats chance ({scope}). The highest is {best['method']}, with {result}."
    opening = f"{best['method']} did best ({scope}), with {result}."
    rivals = summary[summary["method"] != PRIOR]
    chance = f"{_who(summary, 'beats_chance')} chance"
    if PRIOR not in set(summary["method"]):
        return f"{opening} Of those run, {chance}; the response prior was not run."
    prior = _who(rivals, "beats_prior").replace("every method", "every other method")
    return f"{opening} Of those run, {chance}; {prior} the response prior."


def _who(summary: pd.DataFrame, column: str) -> str:
    wins = summary[column].astype(bool)
    winners, others = list(summary["method"][wins]), list(summary["method"][~wins])
    if len(winners) > max(len(others), 2):
        return f"every method but {_listed(others)} beats" if others else "every method beats"
    return f"{_listed(winners or ['no method'])} beat{'s' * (len(winners) < 2)}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
