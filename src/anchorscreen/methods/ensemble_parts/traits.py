"""What each gene is like, as a cause and as a response, whatever the other gene of the pair."""

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import RidgeCV

from anchorscreen.effects.measured import Effects, column_means
from anchorscreen.methods.ensemble_parts.hurdles import hurdles, nearness
from anchorscreen.methods.ensemble_parts.links import Links

_LEAST_DEPTHS = 5
_SIGNIFICANT = 3.0  # about the z of a rank test that survives the correction
_SLIGHT = 0.3  # of the usual noise: below it, the factors' share of a gene says nothing
_TYPICAL_TRUE = 1.4  # the median size of a true effect, in hurdles
_SMALL = 1e-12


class Traits:
    """Arrays have an entry for each gene. `rule` calls a `share` of all pairs true."""

    def __init__(self, profiles: Effects, links: Links, rule: str, share: float) -> None:
        shifts, centre = profiles.trans, np.nan_to_num(profiles.centre)
        self.hurdles, self.typical_own_change = (
            hurdles(profiles, rule, share),
            profiles.typical_own_change,
        )
        ease = self.hurdles.ease
        self.hurdles_per_z = (np.nan_to_num(profiles.spread, posinf=0) * ease).astype(np.float32)

        sizes = self.hurdles.scaled(shifts)
        self.usual_fall, self.usual_rise = _usual_true(-sizes), _usual_true(sizes)
        near = nearness(sizes)
        rises, falls = (column_means(near * side) for side in (shifts > 0, shifts < 0))
        floor = 0.1 * (rises + falls).mean() + _SMALL
        self.log_odds_of_rising = np.log((rises + floor) / (falls + floor))
        # Under `sie` every gene has just two extremes to give, however readily it moves.
        rate = np.ones(len(centre)) if rule == "sie" else rises + falls
        if rule == "differential" and profiles.tested:
            tested = np.where(np.isnan(shifts), np.nan, ndtri(profiles.pvalue / 2))
            rate = column_means(nearness(tested / _SIGNIFICANT))

        scatter, prior = np.sqrt(column_means(shifts**2)), profiles.responsiveness
        spreads = (scatter, links.shared, links.noise, profiles.controls.deviation)
        relative_depths = _depths(
            profiles, [centre, *(np.log(_relative(s) + 0.01) for s in spreads)]
        )
        self.depths = relative_depths * self.typical_own_change
        noise = _relative(links.noise)
        level = np.searchsorted(np.sort(centre), centre) / len(centre)
        self.as_response = {
            "response_rate": rate / max(rate.mean(), _SMALL),
            "response_prior": prior * self.hurdles_per_z,
            "response_scatter": scatter * ease,
            "response_shared": links.shared * ease,
            "response_largest": np.fmax.reduce(np.abs(shifts), initial=0) * ease,
            "response_noise": noise,
            "response_level": level,
        }
        self.as_cause = {
            "cause_depth": relative_depths,
            "cause_prior": _relative(prior),
            "cause_spread": _relative(scatter),
            "cause_noise": noise,
            "cause_shared": _relative(links.shared + _SLIGHT * np.median(links.noise)),
            "cause_level": level,
        }


def _usual_true(sizes: np.ndarray) -> np.ndarray:
    """The mean of each gene's sizes past one hurdle, and of one typical true effect."""
    return (sizes.sum(axis=0, where=sizes > 1) + _TYPICAL_TRUE) / ((sizes > 1).sum(axis=0) + 1)


def _depths(profiles: Effects, predictors: list[np.ndarray]) -> np.ndarray:
    """How far each gene would fall, beside the typical: a faint gene cannot fall far."""
    table, known = np.column_stack(predictors), ~np.isnan(profiles.own_change)
    if known.sum() < _LEAST_DEPTHS or profiles.typical_own_change == 0:
        return np.ones(len(table))
    table /= np.maximum(table.std(axis=0), _SMALL)
    # Where the targets barely move, ratios to their mean would be all noise.
    depths = profiles.own_change[known] * np.sign(profiles.typical_own_change)
    depths = 1 + (depths - depths.mean()) / (2 * np.abs(depths).mean() - depths.mean())
    model = RidgeCV(np.geomspace(0.1, 1e4, 11)).fit(table[profiles.screen.causes[known]], depths)
    return np.clip(model.predict(table), 0.1, 3)


def _relative(values: np.ndarray) -> np.ndarray:
    return values / np.median(values[values > 0]) if (values > 0).any() else np.ones(len(values))
