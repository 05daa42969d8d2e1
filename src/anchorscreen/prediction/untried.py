"""Predictions for the genes that nobody has perturbed, from a fit on all the data."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from anchorscreen.knowledge.reasons import reasons
from anchorscreen.prediction.forecast import Forecast, Forecaster
from anchorscreen.prediction.precision import RECORD, TrackRecord

RESPONSES_EACH = 20
COLUMNS = [
    "cause", "response", "rank", "score", "direction", "expected_change", "sd", "rises", *RECORD,
    "like", "shared",
]  # fmt: skip


class Untried(NamedTuple):
    pairs: pd.DataFrame  # each cause's best, with the best of all first
    expected: pd.Series  # each cause's number of responses among the wanted genes
    wanted_pairs: pd.DataFrame  # its best among those


def predict_untried(
    forecaster: Forecaster,
    record: TrackRecord,
    causes: pd.Index,
    wanted: np.ndarray,
    explained: bool,
) -> Untried:
    """`wanted` marks some of the fitted genes, or all. `explained` adds the reasons."""
    pairs, wanted_pairs, expected = [], [], np.zeros(len(causes))
    for span in forecaster.scores.spans(len(causes)):
        names = causes[span]
        found = forecaster.forecast(names)
        counted = wanted & (forecaster.genes.get_indexer(names)[:, None] != np.arange(len(wanted)))
        expected[span] = (record.chance(found.score) * counted).sum(axis=1)
        pairs.append(_best_pairs(forecaster, record, names, found, explained))
        if not wanted.all():
            found = found._replace(score=np.where(wanted, found.score, np.nan))
            wanted_pairs.append(_best_pairs(forecaster, record, names, found, explained))
    table = _ranked(pairs)
    return Untried(
        table, pd.Series(expected, causes), table if wanted.all() else _ranked(wanted_pairs)
    )


def _best_pairs(
    forecaster: Forecaster, record: TrackRecord, causes: pd.Index, found: Forecast, explained: bool
) -> pd.DataFrame:
    count = min(RESPONSES_EACH, found.score.shape[1])
    best = np.sort(np.argpartition(-found.score, count - 1, axis=1)[:, :count])  # NaN comes last
    rows, places = np.nonzero(~np.isnan(np.take_along_axis(found.score, best, 1)))
    responses = best[rows, places]
    score, change, rises, sd = (layer[rows, responses] for layer in found)
    why = {"like": "", "shared": ""}
    if explained:
        why = reasons(forecaster.fold.similarity, causes, rows, responses, np.sign(change))
    return pd.DataFrame(
        {
            "cause": causes[rows],
            "response": forecaster.genes[responses],
            "score": score,
            "direction": np.select([change > 0, change < 0], ["up", "down"], ""),
            "expected_change": change,
            "sd": sd,
            "rises": rises,
            **record.of(score),
            **why,
        }
    )


def _ranked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    if not (parts := [part for part in parts if len(part)]):
        return pd.DataFrame(columns=COLUMNS)
    table = pd.concat(parts).sort_values("score", ascending=False, kind="stable", ignore_index=True)
    return table.assign(rank=table.groupby("cause").cumcount() + 1)[COLUMNS]
