"""What each perturbation was measured to do."""

from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.report.contents import Contents

_NAMED_RESPONSES = 4
_HEATMAP_TARGETS, _HEATMAP_GENES = 40, 60  # as many labels as can be read across a page
_COLOUR_PERCENTILE = 90  # of the responses' sizes, or the largest would leave all others pale


def measured_responses(results: Contents) -> pd.DataFrame:
    """Every response, from the largest z down."""
    effects, screen = results.effects, results.effects.screen
    rows, genes = np.nonzero(results.responds)
    z = effects.change[rows, genes] / effects.spread[genes]
    order = np.argsort(-np.abs(z), kind="stable")
    pairs: Any = rows[order], genes[order]
    return pd.DataFrame(
        {
            "cause": pd.Categorical.from_codes(pairs[0], screen.perturbations),
            "response": pd.Categorical.from_codes(pairs[1], screen.genes),
            "change": effects.change[pairs],
            "z": z[order],
            "qvalue": effects.qvalues(pairs) if effects.tested else np.nan,
        }
    )


def target_table(results: Contents, responses: pd.DataFrame) -> pd.DataFrame:
    """targets.tsv with the ways and the names of the responses, the strongest targets first."""
    rises = (responses["change"] > 0).groupby(responses["cause"], observed=False).sum()
    named: dict[str, list[str]] = {}
    leading = responses.groupby("cause", observed=True).head(_NAMED_RESPONSES)
    for cause, response, change in leading[["cause", "response", "change"]].to_numpy():
        named.setdefault(cause, []).append(
            f"{response}\N{NO-BREAK SPACE}{'↑' if change > 0 else '↓'}"
        )
    table = results.tables["targets"]
    up = rises.to_numpy()
    return table.assign(
        up=table["responses"] * 0 + up,
        down=table["responses"] - up,
        largest=[", ".join(named.get(name, [])) for name in table["perturbation"]],
    ).sort_values("responses", ascending=False, kind="stable")


def heatmap(results: Contents, responses: pd.DataFrame) -> dict[str, Any] | None:
    """The perturbations with the most responses, by the largest responses of each in turn."""
    if responses.empty:
        return None
    effects, counts = results.effects, results.responds.sum(axis=1)
    rows = np.argsort(-counts, kind="stable")[: min(_HEATMAP_TARGETS, np.count_nonzero(counts))]
    own = responses[responses["cause"].cat.codes.isin(rows)]
    turn = own.groupby("cause", observed=True).cumcount().to_numpy()
    in_turn = own["response"].cat.codes.to_numpy()[np.argsort(turn, kind="stable")]
    genes = pd.unique(in_turn)[:_HEATMAP_GENES]
    grid = np.ix_(rows, genes)
    changes = np.where(effects.is_trans[grid], effects.change[grid], np.nan)
    responds = results.responds[grid]
    down, across = _clustered(changes), _clustered(changes.T)
    return {
        "targets": list(effects.screen.perturbations[rows[down]]),
        "genes": list(effects.screen.genes[genes[across]]),
        "changes": changes[np.ix_(down, across)],
        "responds": responds[np.ix_(down, across)].astype(int),
        "limit": float(np.percentile(np.abs(changes[responds]), _COLOUR_PERCENTILE)),
    }


def _clustered(values: np.ndarray) -> np.ndarray:
    """The rows in the order of average linkage on their cosine distances."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(values) < 3:
        return np.arange(len(values))
    values = np.nan_to_num(values)
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    # Between unit vectors the squared distance is twice the cosine one, and is defined for zeros.
    unit = values / np.where(lengths > 0, lengths, 1)
    return leaves_list(linkage(unit, "average", "sqeuclidean", optimal_ordering=True))
