"""How far a gene must move for a truth rule to call the pair true, and how near a pair came."""

from typing import NamedTuple

import numpy as np

from anchorscreen.effects.measured import Effects

_LEAST_SHARE = 1e-3
_LOPSIDED = 0.1  # the least that one side's hurdle can be, beside the other's


class Hurdles(NamedTuple):
    """For each gene, both above 0. Where no change can be true, they are infinite."""

    fall: np.ndarray
    rise: np.ndarray

    def towards(self, changes: np.ndarray) -> np.ndarray:
        return np.where(changes > 0, self.rise, self.fall)

    def scaled(self, changes: np.ndarray) -> np.ndarray:
        return changes / self.towards(changes)

    @property
    def ease(self) -> np.ndarray:
        """Hurdles for each unit of change, whichever way it goes."""
        return np.hypot(1 / self.fall, 1 / self.rise) / 2**0.5


def hurdles(profiles: Effects, rule: str, share: float) -> Hurdles:
    """`share` of the pairs are true under the rule."""
    sides = _extremes(profiles) if rule == "sie" else [_quantiles(profiles, rule, share)] * 2
    return Hurdles(*np.array(sides, dtype=np.float32))


def _extremes(profiles: Effects) -> np.ndarray:
    """Without each gene's own knockout: no fall passes that, but such a fall is no less real."""
    controls = np.array([profiles.controls.lowest, profiles.controls.highest]) - profiles.centre
    changes = np.vstack([profiles.trans, controls])
    sides = np.array([np.fmax.reduce(sign * changes, initial=0) for sign in (-1, 1)])
    sides = np.maximum(sides, _LOPSIDED * sides.max(axis=0))
    return np.where(sides > 0, sides, np.inf)


def _quantiles(profiles: Effects, rule: str, share: float) -> np.ndarray:
    """The rule's own scale, times what a `share` of the pairs exceed."""
    sizes = np.abs(profiles.trans)
    half_range = (profiles.controls.highest - profiles.controls.lowest) / 2
    scale = half_range if rule == "outside_controls" else profiles.spread
    varies = (scale > 0) & (scale < np.inf)
    # A gene that is constant in the controls has no z, but under the other rules any change counts.
    lowest = np.quantile(scale[varies], 0.05) if rule != "zscore" and varies.any() else np.inf
    scale = np.where(varies, scale, lowest)
    sizes /= scale
    sizes = sizes[sizes > 0]
    return scale * (np.quantile(sizes, 1 - max(share, _LEAST_SHARE)) if len(sizes) else 1)


def nearness(sizes: np.ndarray) -> np.ndarray:
    """From 0 to 1, and ½ for a size of one hurdle. Near misses say much where hits are few."""
    powers = np.square(np.square(np.clip(sizes, -1e3, 1e3)))
    return powers / (1 + powers)
