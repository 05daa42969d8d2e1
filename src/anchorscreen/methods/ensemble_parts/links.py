"""How two genes move together once the hidden factors, such as slow growth, are taken out."""

import numpy as np

from anchorscreen.effects.measured import column_means
from anchorscreen.methods.shared.training import Training
from anchorscreen.solvers.factors import MAD_TO_SD, OUTLYING, without_factors
from anchorscreen.solvers.limits import LINKED_ENTRIES, LINKED_SAMPLES
from anchorscreen.spans import spread_out

_MEDIATING = 2.0  # the z from which a gene stands in for the cause
_SMALL = 1e-9


class Links:
    """Methods give causes by genes. No gene's own knockouts count."""

    def __init__(self, training: Training) -> None:
        screen = training.screen
        most = max(LINKED_ENTRIES // len(screen.genes), LINKED_SAMPLES)
        rows = spread_out(np.arange(len(screen.obs)), most)
        values = np.where(screen.hits[rows].toarray(), np.nan, screen.take(rows))
        values -= column_means(values)
        values[:, training.moments.norms == 0] = 0
        residuals, self.noise, self.shared, self.loadings = without_factors(values)
        self._inverse_noise = 1 / np.where(self.noise > 0, self.noise, np.inf)
        self._residuals = residuals * self._inverse_noise
        self._outliers = self._residuals - np.clip(self._residuals, -OUTLYING, OUTLYING)
        usual = self._residuals - self._outliers
        usual -= usual.mean(axis=0)
        self._usual = usual / np.maximum(np.linalg.norm(usual, axis=0), _SMALL)
        self._outlying = np.linalg.norm(self._outliers, axis=0)
        sizes = np.abs(self.correlations(spread_out(np.arange(usual.shape[1]), 200)))
        # Most pairs have no link, so their correlations say what chance gives.
        self.chance = MAD_TO_SD * float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0

    def correlations(self, causes: np.ndarray) -> np.ndarray:
        """With outliers clipped: one knockout upstream of both genes would link them."""
        correlations = self._usual[:, causes].T @ self._usual
        correlations[np.arange(len(causes)), causes] = 0
        return correlations

    def in_units(self, slopes: np.ndarray, causes: np.ndarray) -> np.ndarray:
        return slopes * self.noise * self._inverse_noise[causes, None]

    def slopes(self, causes: np.ndarray) -> np.ndarray:
        own = self._residuals[:, causes]
        squares = np.maximum((own**2).sum(axis=0), _SMALL)
        return self.in_units((own / squares).T @ self._residuals, causes)

    def along_paths(self, z: np.ndarray) -> np.ndarray:
        """The z of each gene against the sum of the cause's other links, whose own z are given."""
        weights = z - np.clip(z, -_MEDIATING, _MEDIATING)
        mediated = weights @ self._usual.T
        norms = np.maximum(np.linalg.norm(mediated, axis=1, keepdims=True), 1e-3)
        return (mediated @ self._usual - weights) / (norms * self.chance)

    def outliers_passed(self, causes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The z of the response where the cause is an outlier, and the reverse.

        A cause passes each of its outliers on, but need not share those of its response.
        """
        ahead = self._outliers[:, causes].T @ self._residuals
        back = self._residuals[:, causes].T @ self._outliers
        return ahead / np.hypot(self._outlying[causes, None], 1), back / np.hypot(self._outlying, 1)
