"""Any method's predictions as whole profiles: a score, a change to expect, and a direction."""

from typing import NamedTuple

import anndata
import numpy as np
import pandas as pd
from scipy.special import expit

from anchorscreen.effects.measured import column_means
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.validation.fold_scores import FoldScores


class Forecast(NamedTuple):
    """Causes by the fitted genes. The score is NaN for a cause's own gene, and if there is none."""

    score: np.ndarray
    change: np.ndarray
    rises: np.ndarray
    sd: np.ndarray


def along_slopes(
    variant: Variant, scores: np.ndarray, slopes: np.ndarray, own_change: float | np.ndarray
) -> np.ndarray:
    """The change if the slopes were causal. A subsample that passed a pair over counts as 0."""
    return np.nan_to_num(slopes * own_change * (np.minimum(scores, 1) if variant.subsamples else 1))


class Forecaster:
    """`slope_share` is how much of `along_slopes` came true for held-out causes."""

    def __init__(self, variant: Variant, scores: FoldScores, slope_share: float) -> None:
        self.variant, self.scores, self._slope_share = variant, scores, slope_share
        self.fold, self.genes = scores.training, scores.training.screen.genes

    def able(self, causes: pd.Index) -> np.ndarray:
        return causes.isin(self.genes) | self.variant.method.scores_unmeasured

    def forecast(self, causes: pd.Index) -> Forecast:
        fold, found = self.fold, self.scores.profiles(self.variant, causes)
        score, change = np.array(found.score, dtype=float), np.array(found.coefficient, dtype=float)
        own_change = fold.effects.typical_own_change
        if self.variant.method.gives_slopes:
            shifts = along_slopes(self.variant, score, change, own_change)
            change = fold.mean_change + self._slope_share * shifts
        sd = np.broadcast_to(
            fold.shared("sd", self._sd) if found.sd is None else found.sd, score.shape
        )
        # With Laplace errors, the odds of passing a threshold upwards do not depend on it.
        rises = (
            expit(8**0.5 * change / np.where(sd > 0, sd, np.inf))
            if found.rises is None
            else found.rises
        )
        own = np.flatnonzero(causes.isin(self.genes))
        own_gene = (own, self.genes.get_indexer(causes[own]))
        score[own_gene] = np.nan
        if not np.isnan(fold.effects.own_change).all():
            change[own_gene], rises[own_gene] = own_change, own_change > 0
        return Forecast(score, change, rises, sd)

    def _sd(self) -> np.ndarray:
        return np.sqrt(column_means(np.square(self.fold.effects.trans - self.fold.mean_change)))

    def profiles(self, causes: pd.Index) -> anndata.AnnData:
        layers = np.empty((len(Forecast._fields), len(causes), len(self.genes)))
        for span in self.scores.spans(len(causes)):
            layers[:, span] = self.forecast(causes[span])
        score, change, rises, sd = layers
        lowest = np.fmin.reduce(score, None, initial=np.inf)
        score[np.isnan(score)] = 0 if lowest > 0 else lowest - 1  # an unscored pair ranks last
        known = [rows >= 0 for rows in self.fold.knowledge.rows(causes)]
        about = {
            "measured": causes.isin(self.genes),
            "perturbed": causes.isin(self.fold.screen.targets),
            "sources": sum(known, np.zeros(len(causes), dtype=int)),
        }
        return anndata.AnnData(
            change,
            pd.DataFrame(about, causes),
            self.fold.screen.var.assign(control_mean=self.fold.effects.centre),
            {"method": self.variant.name},
            layers={"score": score, "rises": rises, "sd": sd},
        )
