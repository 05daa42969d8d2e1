"""How much likelier a pair is than a typical one, mostly from what each of its genes is like."""

import numpy as np
from sklearn.linear_model import PoissonRegressor

from anchorscreen.methods.ensemble_parts.features import Features, logarithm

# The prior SD of each departure from the blend, in log chance for one SD of the feature.
_OF_PAIRS = {
    **dict.fromkeys(["link", "link_size", "size", "correlation", "passed"], 0.15),
    **{f"response_{k}": 0.15 for k in ("prior", "scatter", "shared", "largest", "noise", "level")},
    "response_rate": 0.4,
}
_OF_CAUSES = {f"cause_{k}": 0.15 for k in ("depth", "prior", "spread", "links", "noise", "level")}
_SHAPE = 0.4  # of the gamma distribution of the causes' strengths: a few have most true pairs


def log_blend(features: Features) -> np.ndarray:
    """Responses that often move far, and causes that can fall far but seldom follow other genes."""
    size = np.abs(features["link_size"] * features["direct_size"])
    return (
        0.85 * logarithm(features, "response_rate")
        + 0.5 * np.log(features["cause_depth"])
        - 0.25 * logarithm(features, "cause_shared")
        + 0.7 * size / (1 + size)
    )


class _Departure:
    """From the `expected` labels, as a logarithm. A Poisson model can take those as exposures."""

    def __init__(
        self, features: Features, priors: dict[str, float], labels: np.ndarray,
        expected: np.ndarray, weights: np.ndarray,
    ) -> None:  # fmt: skip
        table = np.column_stack([logarithm(features, name) for name in priors]).astype(float)
        centres = np.average(table, axis=0, weights=weights)
        table -= centres
        deviations = np.sqrt(np.average(table**2, axis=0, weights=weights))
        factors = np.array([*priors.values()]) / (deviations + 0.01)
        model = PoissonRegressor(alpha=1 / (weights @ expected), solver="newton-cholesky")
        model.fit(table * factors, labels / expected, weights * expected)
        self._terms = list(zip(priors, centres, model.coef_ * factors, strict=True))

    def __call__(self, features: Features) -> np.ndarray:
        terms = (slope * (logarithm(features, name) - at) for name, at, slope in self._terms)
        return np.asarray(sum(terms))


class BroadModel:
    """The blend, and what the labels say against it: first within each cause, then between them."""

    def __init__(
        self, features: Features, causes: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> None:
        def typical(lift: np.ndarray) -> float:
            return (weights @ labels) / (weights @ lift)

        def of_cause(values: np.ndarray) -> np.ndarray:
            return np.bincount(causes, weights * values)[causes] + _SHAPE

        lift = np.exp(log_blend(features), dtype=float)
        expected = lift * typical(lift)
        expected *= of_cause(labels) / of_cause(expected)
        self._of_pairs = _Departure(features, _OF_PAIRS, labels, expected, weights)

        lift *= np.exp(self._of_pairs(features))
        expected = lift * typical(lift)
        # As in a negative binomial model, a cause's many pairs count for little more than one.
        fewer = weights * _SHAPE / of_cause(expected)
        self._of_causes = _Departure(features, _OF_CAUSES, labels, expected, fewer)
        self.typical_chance = typical(lift * np.exp(self._of_causes(features)))

    def __call__(self, features: Features) -> np.ndarray:
        return np.exp(log_blend(features) + self._of_pairs(features) + self._of_causes(features))
