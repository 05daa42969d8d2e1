"""Checking what the estimators are given, with errors that name the argument."""

import warnings
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from anchorscreen.errors import InputError, some
from anchorscreen.solvers.anchor import Anchors
from anchorscreen.solvers.limits import MIN_SAMPLES


def checked_data(
    estimator: Any, X: Any, y: Any, several: bool = False, dtype: Any = np.float64
) -> tuple[np.ndarray, np.ndarray]:
    """X as `dtype`, y as float64. Clean arrays skip scikit-learn's slower checks."""
    clean = all(type(a) is np.ndarray and a.dtype == np.float64 and a.size for a in (X, y))
    if clean and X.ndim == 2 and y.shape == X.shape[:1] and np.isfinite(X.sum() + y.sum()):
        vars(estimator).pop("feature_names_in_", None)
        estimator.n_features_in_ = X.shape[1]
        return X, y
    if all(hasattr(a, "shape") and a.shape for a in (X, y)) and X.shape[0] != y.shape[0]:
        raise InputError(f"X has {X.shape[0]} samples, but y has {y.shape[0]}.")
    X, y = validate_data(estimator, X, y, dtype=dtype, multi_output=several, y_numeric=True)
    return X, y.astype(np.float64)


def checked_features(estimator: Any, X: Any, dtype: Any = np.float64) -> np.ndarray:
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=dtype, reset=False)


def check_number(name: str, value: Any, low: float = 0.0, infinite: bool = False) -> None:
    if not isinstance(value, Real) or not float(value) >= low or (value == np.inf and not infinite):
        kind = "a number" if infinite else "a finite number"
        raise InputError(f"{name} must be {kind} of at least {low:g}, not {value!r}.")


def check_count(name: str, value: Any, low: int, high: float = np.inf) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        allowed = f"at least {low}" if high == np.inf else f"from {low} to {high}"
        raise InputError(f"{name} must be {allowed}, not {value!r}.")


def check_level(alpha: Any) -> None:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"alpha must be between 0 and 1, not {alpha!r}.")


def checked_norm(norm: Any, gammas: Any, alphas: Any) -> float:
    if norm not in (2, np.inf, "inf"):
        raise InputError(f"norm must be 2 or inf, not {norm!r}.")
    for gamma in gammas:
        name, low = ("gamma", 0) if norm == 2 else ("with norm inf, gamma", 1)
        check_number(name, gamma, low, infinite=True)
    for alpha in alphas:
        check_number("alpha", alpha)
    return float(norm)


def _check_length(name: str, values: Any, n_samples: int) -> None:
    if values.ndim not in (1, 2) or len(values) != n_samples:
        raise InputError(f"X has {n_samples} samples, but {name} has shape {values.shape}.")


def checked_anchors(anchors: Any, n_samples: int) -> Anchors:
    """Numbers are continuous. Text, booleans and pandas categoricals are categorical."""
    if anchors is None:
        warnings.warn("no anchors were given, so gamma has no effect.", stacklevel=3)
        return Anchors(np.empty((n_samples, 0)), [])
    if not isinstance(anchors, np.ndarray | pd.DataFrame):
        anchors = pd.DataFrame(anchors)
    _check_length("anchors", anchors, n_samples)
    categorical = []
    if isinstance(anchors, pd.DataFrame) or anchors.dtype.kind not in "iuf":
        columns = [column for _, column in pd.DataFrame(anchors).infer_objects().items()]
        categorical = [pd.factorize(c)[0] for c in columns if c.dtype.kind not in "iuf"]
        numbers = [
            c.to_numpy(np.float64, na_value=np.nan) for c in columns if c.dtype.kind in "iuf"
        ]
        anchors = np.reshape(numbers, (len(numbers), n_samples)).T
    continuous = np.asarray(anchors, dtype=np.float64)
    if not np.isfinite(continuous).all() or any(codes.min() < 0 for codes in categorical):
        raise InputError("anchors contains NaN or infinity.")
    return Anchors(continuous[:, None] if continuous.ndim == 1 else continuous, categorical)


def checked_labels(name: str, labels: Any, n_samples: int) -> tuple[np.ndarray, pd.Index]:
    """Level numbers and levels, for labels of any kind."""
    if np.isscalar(labels):
        raise InputError(f"{name} must have a label for each sample.")
    series = pd.Series(labels) if isinstance(labels, list) else pd.DataFrame(labels).squeeze(axis=1)
    _check_length(name, series, n_samples)
    if series.ndim != 1:
        raise InputError(f"{name} must be one column of labels, not of shape {series.shape}.")
    codes, levels = pd.factorize(series)
    if codes.min() < 0:
        raise InputError(f"{name} contains NaN.")
    return codes, levels


def checked_environments(environments: Any, n_samples: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The order that sorts the samples by environment, and where each environment then starts."""
    if environments is None:
        warnings.warn("no environments were given, so nothing can be found.", stacklevel=3)
        return None
    codes, levels = checked_labels("environments", environments, n_samples)
    counts = np.bincount(codes)
    if len(levels) < 2:
        raise InputError("environments must hold at least two different labels.")
    if (small := counts < MIN_SAMPLES).any():
        raise InputError(
            f"environments need {MIN_SAMPLES} samples each, unlike {some(levels[small])}."
        )
    return np.argsort(codes, kind="stable"), np.concatenate([[0], np.cumsum(counts)])


def warn_unless(converged: bool) -> None:
    if not converged:
        message = "the solver did not converge, and the coefficients may be inexact."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
