"""From predicted changes to the change that is to be expected."""

import numpy as np


def trusted_weights(
    predicted: np.ndarray, observed: np.ndarray, causes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """How much of each column of `predicted` comes true, from out-of-fold pairs.

    They are the non-negative least squares, shrunk by 1 − k/t² as in James and Stein's estimator.
    k counts the columns in use, and t measures the gain against its scatter between the causes:
    one lucky knockout is no reason to leave the mean.
    """
    from sklearn.linear_model import LinearRegression

    scales = np.sqrt(np.square(predicted).sum(axis=0))
    unit, found = np.sqrt(np.square(observed).sum()), np.zeros(len(scales))
    used = scales > 1e-6 * unit  # less is rounding error
    if unit == 0 or not used.any():
        return found
    design, target = predicted[:, used] / scales[used], observed / unit
    model = LinearRegression(fit_intercept=False, positive=True).fit(design, target, weights)
    gains = np.bincount(causes, weights * target * (design @ model.coef_))
    if gains.sum() > 0:
        squared_t = gains.sum() ** 2 / np.square(gains).sum()
        shrink = max(1 - (np.count_nonzero(model.coef_) + 1) / squared_t, 0)
        found[used] = shrink * model.coef_ * unit / scales[used]
    return found
