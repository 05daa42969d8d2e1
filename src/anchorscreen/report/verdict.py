"""The answer in a sentence."""

import pandas as pd

from anchorscreen.methods.response_prior import PRIOR
from anchorscreen.report.style import PAIR_SETS, RULES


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


def trust(summary: pd.DataFrame, predictions: pd.DataFrame) -> str:
    """How the method behind the predictions did, under the first rule and set of pairs."""
    if predictions.empty:
        return ""
    own = summary[summary["method"] == predictions["method"].iloc[0]].iloc[0]
    scope = f"{RULES[own['truth']]}, {PAIR_SETS[own['pairs']]}"
    guess = f"A guess has a precision of {own['n_true'] / max(own['n_pairs'], 1):.2g}."
    if not own["beats_chance"]:
        return f"{own['method']} does not beat chance ({scope}), so these may be no better. {guess}"
    tested = pd.notna(own["beats_prior"]) and own["method"] != PRIOR
    prior = f"{' and' if own['beats_prior'] else ', but not'} the response prior" if tested else ""
    return f"{own['method']} beats chance{prior} ({scope}). {guess}"


def _who(summary: pd.DataFrame, column: str) -> str:
    wins = summary[column].astype(bool)
    winners, others = list(summary["method"][wins]), list(summary["method"][~wins])
    if len(winners) > max(len(others), 2):
        return f"every method but {_listed(others)} beats" if others else "every method beats"
    return f"{_listed(winners or ['no method'])} beat{'s' * (len(winners) < 2)}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
