"""How far a gene must move for a truth rule to call the pair true, and how near a pair came."""

import numpy as np

from anchorscreen.data.profiles import Profiles

_LEAST_SHARE = 1e-3


def hurdles(profiles: Profiles, rule: str, share: float) -> np.ndarray:
    """One for each gene: the rule's own scale, times what a `share` of the pairs exceed."""
    sizes = np.abs(profiles.answers)
    half_range = (profiles.controls.highest - profiles.controls.lowest) / 2
    if rule == "sie":
        hurdle = np.fmax(np.fmax.reduce(sizes, initial=0), half_range)
        return np.where(hurdle > 0, hurdle, np.inf)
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
