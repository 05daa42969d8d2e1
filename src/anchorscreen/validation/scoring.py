"""Judging every method's held-out scores under every rule and set of pairs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from anchorscreen.methods.response_prior import PRIOR
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.parallel import thread_map
from anchorscreen.validation.by_response import auroc_by_response
from anchorscreen.validation.chance import Resamples, chance_precision, random_band
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.shuffles import Shuffles, holm, ranked
from anchorscreen.validation.truth import TRUE, UNDEFINED

TOPS = (10, 100, 1000)
LEVEL = 0.05  # the chance that any method is said to beat chance when none does


class Tables(NamedTuple):
    summary: pd.DataFrame
    curves: pd.DataFrame
    band: pd.DataFrame


def restricted(
    states: np.ndarray, causes: np.ndarray, pairs: str, is_target: np.ndarray, neighbours: Any
) -> np.ndarray:
    """The truth's states, with UNDEFINED outside the named set of pairs."""
    states = states.copy()
    if pairs != "every_target":
        states[causes >= states.shape[1]] = UNDEFINED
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
    worked: np.ndarray | None = None  # as in `Truth`

    def __post_init__(self) -> None:
        self.pairs_by_cause = (self.states != UNDEFINED).sum(axis=1)
        self.true_by_cause = (self.states == TRUE).sum(axis=1)
        self.n_pairs, self.n_true = int(self.pairs_by_cause.sum()), int(self.true_by_cause.sum())
        self._row = np.full(self.causes.max(initial=0) + 2, -1, dtype=np.int32)
        self._row[self.causes] = np.arange(len(self.causes))

    def rows_of(self, edges: Edges) -> np.ndarray:
        """Each pair's row, or -1 if its cause is none of `causes`."""
        return self._row.take(edges.cause, mode="clip")

    def state_of(self, edges: Edges) -> np.ndarray:
        rows = self.rows_of(edges)
        return np.where(rows >= 0, self.states[rows, edges.response], np.int8(UNDEFINED))

    def judged(self, edges: Edges) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rows, scores and truth of the scored pairs that belong to the set."""
        states = self.state_of(edges)
        inside = states != UNDEFINED
        return self.rows_of(edges)[inside], edges.score[inside], states[inside] == TRUE

    def strata(self, folds: np.ndarray) -> np.ndarray:
        """Causes that may swap scores: of one fold, and alike in whether they are measured and
        whether they worked. A method would otherwise win by telling those kinds apart."""
        worked = True if self.worked is None else self.worked
        return 4 * folds + 2 * (self.causes < self.states.shape[1]) + worked


def score_methods(
    scored: Iterable[tuple[str, Edges]],
    judges: dict[tuple[str, str], Judge],
    folds: np.ndarray,
    seed: int,
    workers: int = 1,
) -> Tables:
    """The judges share their causes, and `folds` has the fold of each.

    `scored` is gone through once, so only one method's scores are in memory at a time.
    """
    resamples = {k: Resamples(j.pairs_by_cause, j.true_by_cause, seed) for k, j in judges.items()}
    shuffles = {k: Shuffles(j.causes, j.states, j.strata(folds), seed) for k, j in judges.items()}
    first = next(iter(judges.values()))
    rows: list[dict[str, Any]] = []
    curves, draws = [], {}

    def score(
        method: str, edges: Edges, ranks: np.ndarray, key: tuple[str, str]
    ) -> tuple[dict[str, Any], pd.DataFrame]:
        judge, labels = judges[key], {"method": method, "truth": key[0], "pairs": key[1]}
        causes, scores, is_true = judge.judged(edges)
        curve = Curve.of(scores, is_true, judge.n_pairs, judge.n_true)
        draws[method, key] = resamples[key].precisions(curve, causes, scores, is_true)
        low, high = resamples[key].interval(draws[method, key])
        shuffled, pvalue = shuffles[key].test(ranks)
        false, true = curve.points()
        row = {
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
            "auroc_by_response": auroc_by_response(-ranks, judge.states, folds),
            "ap_shuffled": shuffled,
            "p_shuffled": pvalue,
        }
        return row, pd.DataFrame({**labels, "false_positives": false, "true_positives": true})

    for method, edges in scored:
        ranks = ranked(edges, first.rows_of(edges), first.states.shape)
        for row, points in thread_map(partial(score, method, edges, ranks), judges, workers):
            rows.append(row)
            curves.append(points)
    for key, drawn in resamples.items():
        judged = [row for row in rows if (row["truth"], row["pairs"]) == key]
        # The prior is the same under every shuffle. It cannot win, and so needs no correction.
        rivals = {row["method"]: row["p_shuffled"] for row in judged if row["method"] != PRIOR}
        winners = set(compress(rivals, holm(np.array(list(rivals.values())), LEVEL)))
        for row in judged:
            row["beats_chance"], row["beats_prior"] = row["method"] in winners, None
            if (PRIOR, key) in draws:
                ahead = drawn.beats(draws[row["method"], key], draws[PRIOR, key], len(rivals) or 1)
                row["beats_prior"] = row["beats_chance"] and ahead
    return Tables(pd.DataFrame(rows), pd.concat(curves), _bands(judges))


def _bands(judges: dict[tuple[str, str], Judge]) -> pd.DataFrame:
    bands = []
    for (truth, pairs), judge in judges.items():
        called, low, high = random_band(judge.n_pairs, judge.n_true)
        columns = {"pairs_called": called, "true_low": low, "true_high": high}
        bands.append(pd.DataFrame({"truth": truth, "pairs": pairs, **columns}))
    return pd.concat(bands)
