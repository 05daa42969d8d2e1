"""The sizes of effects, on a scale that genes and screens share."""

import numpy as np

from anchorscreen.effects.measured import Effects

_STRONG = 0.99
# A table is scattered if under this share is measured, and a response has this few causes.
_SCATTERED_SHARE, _SCATTERED_CAUSES = 0.3, 200


def is_scattered(table: np.ndarray) -> bool:
    causes_each = np.count_nonzero(~np.isnan(table)) / table.shape[1]
    return causes_each < min(_SCATTERED_SHARE * len(table), _SCATTERED_CAUSES)


def comparable(effects: Effects, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's spread, and the z of some perturbations.

    A scattered table, or one that is mostly zeros, lists pairs that were picked for their effect.
    Those say nothing of a gene's noise, so there all genes get the same spread.
    """
    changes = effects.trans[rows]
    sizes = np.abs(changes[~np.isnan(changes)])
    if sizes.any() and (is_scattered(changes) or 2 * np.count_nonzero(sizes) < len(sizes)):
        spread = sizes.mean(dtype=float)
        return np.full(changes.shape[1], spread), (changes / spread).astype(np.float32)
    return effects.spread, effects.z[rows].astype(np.float32)


def strong_effect(z: np.ndarray) -> float:
    """The size of z that one pair in a hundred reaches."""
    sizes = np.abs(z[~np.isnan(z)])
    return float(np.quantile(sizes, _STRONG) or sizes.max() or 1) if len(sizes) else 1.0


def damped(z: np.ndarray, strong: float | None = None) -> np.ndarray:
    """In units of a strong effect, and compressed beyond it, so that a few pairs do not rule.

    Its square is log(1 + (z / strong)²), the size by which pairs are ranked.
    """
    return np.sign(z) * np.sqrt(np.log1p(np.square(z / (strong or strong_effect(z)))))
