"""What some training samples say about a pair whose cause they never perturb."""

from functools import cached_property

import numpy as np
from scipy.special import expit

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.correlation import correlate
from anchorscreen.methods.ensemble_parts.links import Links
from anchorscreen.methods.ensemble_parts.programs import Programs
from anchorscreen.methods.ensemble_parts.traits import Traits
from anchorscreen.methods.shared.training import Training
from anchorscreen.solvers.limits import HELD_ENTRIES
from anchorscreen.spans import spread_out

Features = dict[str, np.ndarray]  # each broadcasts to causes by genes
_SMALL = 1e-12


class Evidence:
    """`screen` holds the samples as they are fitted, and `profiles` their means as measured.

    Sizes are in hurdles: 1 is as far as the response must move for `rule`, which calls a `share`
    of all pairs true.
    """

    def __init__(self, screen: Screen, profiles: Effects, rule: str, share: float) -> None:
        # No more samples than stay in memory, or each block of causes would read them again.
        rows = spread_out(np.arange(len(screen.obs)), HELD_ENTRIES // len(screen.genes))
        self.training, self.profiles = Training(screen.subset(rows)), profiles
        self.links = Links(self.training)
        self._programs = Programs(self.links.loadings)
        self.traits = Traits(profiles, self.links, rule, share)
        self.z = np.nan_to_num(profiles.trans / profiles.spread).astype(np.float32)

    @cached_property
    def _controls(self) -> np.ndarray:
        screen = self.training.screen
        rows = np.flatnonzero(screen.is_control)[:2000]
        if len(rows) < 3:
            return np.zeros((1, len(screen.genes)), dtype=np.float32)
        moments = Training(screen.subset(rows)).moments
        return moments.standardised(moments.rows).astype(np.float32)

    def sizes(self, slopes: np.ndarray, causes: np.ndarray) -> np.ndarray:
        """How the responses would move at these slopes, were the causes knocked out."""
        depths = self.traits.depths[causes, None]
        return self.traits.hurdles.scaled(np.multiply(slopes, depths, dtype=np.float32))

    def features(self, causes: np.ndarray) -> Features:
        links, traits, z = self.links, self.traits, self.z
        correlation, slopes = correlate(self.training, causes)
        link = links.correlations(causes)
        link_z = link / links.chance
        paths = links.along_paths(link_z)
        ahead, back = links.outliers_passed(causes)
        passed = self._programs.passed(causes, link_z, links.chance)
        # How the response behaved in the mutants where the cause moved as its own knockout would.
        mimics = np.maximum(z[:, causes] * np.sign(traits.typical_own_change), 0).T ** 2
        mimics /= np.maximum(mimics.sum(axis=1, keepdims=True), _SMALL)
        reverse = np.zeros(link.shape, dtype=np.float32)
        tried = self.profiles.screen.measured_causes
        reverse[:, tried] = z[:, causes][self.profiles.of_causes[: len(tried)]].T
        hub = 100 * np.mean(np.maximum(np.abs(link_z) - 2.5, 0) ** 2, axis=1, keepdims=True)
        return {
            "correlation": correlation.astype(np.float32),
            "in_controls": self._controls[:, causes].T @ self._controls,
            "link": link_z,
            "paths": paths,
            "link_and_paths": link_z + paths * np.minimum(hub, 1),
            "outliers_ahead": ahead,
            "outliers_back": back,
            "passed": np.logaddexp(0, passed.evidence),
            "passed_programs": np.logaddexp(0, passed.of_programs),
            "passed_slope": passed.slopes,
            "reverse": reverse,
            "size": self.sizes(slopes, causes),
            "direct_size": self.sizes(links.slopes(causes), causes),
            "link_size": self.sizes(links.in_units(link, causes), causes),
            "passed_size": self.sizes(links.in_units(passed.slopes, causes), causes),
            "mimicked": (mimics @ z) * traits.hurdles_per_z,
            "cause_links": hub,
            "cause_passes": 100 * expit(passed.evidence - 5).mean(axis=1, keepdims=True),
            **traits.as_response,
            **{name: values[causes, None] for name, values in traits.as_cause.items()},
        }

    def slopes(self, features: Features) -> np.ndarray:
        """The change to expect if the pair is true, for each unit of a typical knockdown.

        Without a clear link, a response that moves at all moves the way it usually does.
        """
        traits, plain = self.traits, features["correlation"]
        plain = plain / np.maximum(np.abs(plain).mean(axis=1, keepdims=True), _SMALL)
        follows = 0.5 * np.arcsinh(features["link"]) + 0.7 * np.arcsinh(plain)
        rises = np.sign(traits.typical_own_change) * follows + 1.1 * traits.log_odds_of_rising
        usual = np.where(rises > 0, traits.usual_rise, traits.usual_fall)
        sizes = np.maximum(np.abs(features["passed_size"]), usual)
        sizes *= np.nan_to_num(traits.hurdles.towards(rises), posinf=0)
        return np.sign(rises) * sizes / (traits.typical_own_change or np.inf)


def logarithm(features: Features, name: str) -> np.ndarray:
    """Sizes act by their ratios, down to a floor below which they are all alike."""
    floor = 0.05 if name in ("broad", "response_rate") else 0.1
    if name.endswith(("frequency", "reversed", "reverse", "link", "passed", "programs", "level")):
        floor = 1
    return np.log(np.abs(features[name], dtype=np.float32) + floor)
