"""What some training samples say about a pair whose cause they never perturb."""

from functools import cached_property

import numpy as np
from sklearn.linear_model import RidgeCV

from anchorscreen.data.profiles import Profiles, column_means
from anchorscreen.data.screen import Screen
from anchorscreen.methods.correlation import correlate
from anchorscreen.methods.training import Training
from anchorscreen.solvers.limits import HELD_ENTRIES
from anchorscreen.spans import spread_out
from anchorscreen.validation.hurdles import hurdles, nearness
from anchorscreen.validation.links import Links

Features = dict[str, np.ndarray]  # none negative; each broadcasts to causes by genes
_LEAST_DEPTHS = 10
_SMALL = 1e-12


class Evidence:
    """`screen` holds the samples as they are fitted, and `profiles` their means as measured.

    Sizes are in hurdles: 1 is as far as the response must move for `rule`, which calls a `share`
    of all pairs true.
    """

    def __init__(self, screen: Screen, profiles: Profiles, rule: str, share: float) -> None:
        # No more samples than stay in memory, or each block of causes would read them again.
        rows = spread_out(np.arange(len(screen.obs)), HELD_ENTRIES // len(screen.genes))
        self.training, self.profiles = Training(screen.subset(rows)), profiles
        self.links = Links(self.training)
        shifts = profiles.answers
        self.hurdle = hurdles(profiles, rule, share)
        self.z = np.nan_to_num(shifts / profiles.spread).astype(np.float32)
        self.prior = profiles.responsiveness
        self.scatter = np.sqrt(column_means(shifts**2))
        self.largest = np.nan_to_num(np.fmax.reduce(np.abs(shifts), initial=0))
        self.depth = profiles.typical_depth
        # Under `sie` every gene has just two extremes to give, however readily it moves.
        rate = np.ones(len(self.prior))
        if rule != "sie":
            rate = column_means(nearness(shifts / self.hurdle))
        self.rate = rate / max(rate.mean(), _SMALL)

    @cached_property
    def _relative_depths(self) -> np.ndarray:
        """How far each gene would fall, beside the typical: a faint gene cannot fall far."""
        profiles, known = self.profiles, ~np.isnan(self.profiles.depths)
        if known.sum() < _LEAST_DEPTHS or self.depth == 0:
            return np.ones(len(self.prior))
        spreads = (self.scatter, self.links.shared, self.links.noise, profiles.controls.deviation)
        table = np.column_stack(
            [*(np.log(_relative(s) + 0.01) for s in spreads), np.nan_to_num(profiles.controls.mean)]
        )
        table /= np.maximum(table.std(axis=0), _SMALL)
        model = RidgeCV(np.geomspace(0.1, 1e4, 11)).fit(
            table[profiles.screen.causes[known]], profiles.depths[known] / self.depth
        )
        return np.clip(model.predict(table), 0.1, 3)

    @cached_property
    def _controls(self) -> np.ndarray:
        screen = self.training.screen
        rows = np.flatnonzero(screen.is_control)[:2000]
        if len(rows) < 3:
            return np.zeros((1, len(screen.genes)), dtype=np.float32)
        moments = Training(screen.subset(rows)).moments
        return moments.standardised(moments.rows).astype(np.float32)

    def sizes(self, slopes: np.ndarray, causes: np.ndarray) -> np.ndarray:
        """How far the responses would move at these slopes, were the causes knocked out."""
        sizes = np.abs(slopes, dtype=np.float32)
        sizes *= abs(self.depth) * self._relative_depths[causes, None].astype(np.float32)
        return sizes / self.hurdle.astype(np.float32)

    def features(self, causes: np.ndarray) -> Features:
        self.training.causes, links, z = causes, self.links, self.z
        correlation, slopes = correlate(self.training)
        link = links.correlations(causes)
        link_z = link / links.chance
        paths = links.along_paths(link_z)
        ahead, back = links.outliers_passed(causes)
        # How the response behaved in the mutants where the cause moved as its own knockout would.
        mimics = np.maximum(z[:, causes] * (1 if self.depth > 0 else -1), 0).T ** 2
        mimics /= np.maximum(mimics.sum(axis=1, keepdims=True), _SMALL)
        reach = np.nan_to_num(self.profiles.spread, posinf=0) / self.hurdle
        reverse = np.zeros(link.shape, dtype=np.float32)
        reverse[:, self.profiles.screen.causes] = np.abs(z[:, causes][self.profiles.of_causes].T)
        hub = 100 * np.mean(np.maximum(np.abs(link_z) - 2.5, 0) ** 2, axis=1, keepdims=True)
        return {
            "correlation": np.abs(correlation, dtype=np.float32),
            "in_controls": np.abs(self._controls[:, causes].T @ self._controls),
            "link": np.abs(link_z),
            "paths": np.abs(paths),
            "link_and_paths": np.abs(link_z + paths * np.minimum(hub, 1)),
            "outliers_ahead": np.abs(ahead),
            "outliers_back": np.abs(back),
            "reverse": reverse,
            "size": self.sizes(slopes, causes),
            "direct_size": self.sizes(links.slopes(causes), causes),
            "link_size": self.sizes(links.in_units(link, causes), causes),
            "mimicked": np.abs(mimics @ z) * reach.astype(np.float32),
            "response_rate": self.rate,
            "response_prior": self.prior * reach,
            "response_scatter": self.scatter / self.hurdle,
            "response_largest": self.largest / self.hurdle,
            "response_noise": _relative(links.noise),
            "cause_depth": self._relative_depths[causes, None],
            "cause_prior": _relative(self.prior)[causes, None],
            "cause_spread": _relative(self.scatter)[causes, None],
            "cause_noise": _relative(links.noise)[causes, None],
            "cause_shared": _relative(links.shared)[causes, None],
            "cause_links": hub,
        }


def _relative(values: np.ndarray) -> np.ndarray:
    return values / np.median(values[values > 0]) if (values > 0).any() else np.zeros(len(values))
