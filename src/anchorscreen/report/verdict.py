"""The answer in two sentences, for a reader who has seen nothing else of the run."""

import pandas as pd

from anchorscreen.methods.response_prior import PRIOR
from anchorscreen.report.style import PAIR_SETS
from anchorscreen.validation.truth import RULES

_BLIND = "ranking genes by how often they respond to any perturbation"


def verdict(summary: pd.DataFrame) -> str:
    """For the rows of one rule and one set of pairs."""
    first = summary.iloc[0]
    if first["n_true"] == 0:
        return (
            f"No method can be judged, since no held-out perturbation has a measured effect "
            f"({_scope(first)}). See targets.tsv for what was measured, or try another `truth`."
        )
    winners = summary[summary["beats_chance"].astype(bool)]
    among = summary if winners.empty else winners
    best = among.loc[among["average_precision"].idxmax()]
    if winners.empty:
        return (
            f"No method beats chance at predicting what a held-out perturbation does "
            f"({_scope(first)}). {_record(best)}"
        )
    ahead = winners[winners["beats_prior"].eq(True)]
    subject = "all are" if len(ahead) == len(winners) > 1 else _subject(ahead, "none")
    prior = f"; {subject} clearly better than {_BLIND}"
    opening = _listed(winners["method"]) + (" beats" if len(winners) == 1 else " beat")
    return (
        f"{opening} chance at predicting what a held-out perturbation does ({_scope(first)})"
        f"{prior if PRIOR in set(summary['method']) else ''}. "
        f"{_record(best)}"
    )


def trust(summary: pd.DataFrame, predictions: pd.DataFrame) -> str:
    """How the method behind the predictions did, under the first rule and set of pairs."""
    if predictions.empty:
        return ""
    own = summary[summary["method"] == predictions["method"].iloc[0]].iloc[0]
    if not own["beats_chance"]:
        return (
            f"{own['method']} does not beat chance on held-out perturbations ({_scope(own)}), so "
            "these may say only which genes respond often, and nothing of the perturbed gene."
        )
    clearly = "and is" if own["beats_prior"] else "but is not"
    prior = f", {clearly} clearly better than {_BLIND}" if pd.notna(own["beats_prior"]) else ""
    return f"{own['method']} beats chance on held-out perturbations ({_scope(own)}){prior}."


def _scope(row: pd.Series) -> str:
    found = f"{row['n_true']:,} of {row['n_pairs']:,} gene pairs count as effects"
    pairs = "" if row["pairs"] == "all" else f"; {PAIR_SETS[row['pairs']]}"
    return f"{found}, by {RULES[row['truth']].title}{pairs}"


def _record(best: pd.Series) -> str:
    precision = f"an average precision of {best['average_precision']:.2g}"
    if best["method"] == PRIOR:
        return f"None does better than {_BLIND}, which has {precision}."
    return (
        f"The best, {best['method']}, has {precision}, against {best['ap_shuffled']:.2g} with the "
        f"perturbed genes shuffled (p = {best['p_shuffled']:.2g}, before correcting for the "
        "number of methods)."
    )


def _subject(rows: pd.DataFrame, nobody: str) -> str:
    return f"{_listed(rows['method']) or nobody} {'are' if len(rows) > 1 else 'is'}"


def _listed(methods: pd.Series) -> str:
    names = list(methods)
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
