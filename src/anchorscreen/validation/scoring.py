"""Judging every method's held-out scores under every rule and set of pairs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from anchorscreen.methods.response_prior import PRIOR
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.chance import Resamples, chance_precision, random_band
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.truth import TRUE, UNDEFINED

TOPS = (10, 100, 1000)


class Tables(NamedTuple):
    summary: pd.DataFrame
    curves: pd.DataFrame
    band: pd.DataFrame


def restricted(
    states: np.ndarray, causes: np.ndarray, pairs: str, is_target: np.ndarray, neighbours: Any
) -> np.ndarray:
    """The truth's states, with UNDEFINED outside the named set of pairs."""
    states = states.copy()
    if pairs == "both_perturbed":
        states[:, ~is_target] = UNDEFINED
    elif pairs == "no_neighbours":
        near = neighbours[np.isin(neighbours[:, 0], causes)]
        states[np.searchsorted(causes, near[:, 0]), near[:, 1]] = UNDEFINED
    return states


@dataclass
class Judge:
    """One rule on one set of pairs. `states` has a row for each of `causes`, which rise."""

    causes: np.ndarray
    states: np.ndarray

    def __post_init__(self) -> None:
        self.pairs_by_cause = (self.states != UNDEFINED).sum(axis=1)
        self.true_by_cause = (self.states == TRUE).sum(axis=1)
        self.n_pairs, self.n_true = int(self.pairs_by_cause.sum()), int(self.true_by_cause.sum())
        self._row = np.zeros(self.states.shape[1], dtype=np.int64)
        self._row[self.causes] = np.arange(len(self.causes))

    def state_of(self, edges: Edges) -> np.ndarray:
        return self.states[self._row[edges.cause], edges.response]

    def judged(self, edges: Edges) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, scores and truth of the scored pairs that belong to the set."""
        states = self.state_of(edges)
        inside = states != UNDEFINED
        return self._row[edges.cause[inside]], edges.score[inside], states[inside] == TRUE


def score_methods(
    scored: Iterable[tuple[str, Edges]], judges: dict[tuple[str, str], Judge], seed: int
) -> Tables:
    """`scored` is gone through once, so only one method's scores are in memory at a time."""
    resamples = {k: Resamples(j.pairs_by_cause, j.true_by_cause, seed) for k, j in judges.items()}
    rows: list[dict[str, Any]] = []
    curves, draws = [], {}
    for method, edges in scored:
        for key, judge in judges.items():
            causes, scores, is_true = judge.judged(edges)
            curve = Curve.of(scores, is_true, judge.n_pairs, judge.n_true)
            draws[method, key] = resamples[key].precisions(curve, causes, scores, is_true)
            low, high = resamples[key].interval(draws[method, key])
            labels = {"method": method, "truth": key[0], "pairs": key[1]}
            false, true = curve.points()
            curves.append(
                pd.DataFrame({**labels, "false_positives": false, "true_positives": true})
            )
            rows.append(
                {
                    **labels,
                    "n_pairs": judge.n_pairs,
                    "n_true": judge.n_true,
                    **{f"tp_top{top}": curve.true_in_top(top) for top in TOPS},
                    "average_precision": curve.average_precision,
                    "auroc": curve.auroc,
                    "ap_low": low,
                    "ap_high": high,
                    "ap_chance": chance_precision(np.float64(judge.n_pairs), judge.n_true)
                    if judge.n_true
                    else np.nan,
                    "leading_true": curve.leading_true,
                }
            )
    n_methods = len(rows) // len(judges)
    for row in rows:
        key = row["truth"], row["pairs"]
        own, drawn = draws[row["method"], key], resamples[key]
        row["beats_chance"] = drawn.beats(own, drawn.chance, n_methods)
        prior = draws.get((PRIOR, key))
        row["beats_prior"] = (
            None if prior is None else drawn.beats(own, prior, max(n_methods - 1, 1))
        )
    return Tables(pd.DataFrame(rows), pd.concat(curves), _bands(judges))


def _bands(judges: dict[tuple[str, str], Judge]) -> pd.DataFrame:
    bands = []
    for (truth, pairs), judge in judges.items():
        called, low, high = random_band(judge.n_pairs, judge.n_true)
        columns = {"pairs_called": called, "true_low": low, "true_high": high}
        bands.append(pd.DataFrame({"truth": truth, "pairs": pairs, **columns}))
    return pd.concat(bands)
