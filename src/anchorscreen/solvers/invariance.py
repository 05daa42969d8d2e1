"""Invariant causal prediction from per-environment moments: every set of candidates is tested.

A set is a bit mask over the candidates. No step here looks at a row of data.
"""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import helper, int32, kernel
from anchorscreen.solvers.gram import BLOCK, block_maximum, pop_maximum
from anchorscreen.solvers.limits import MIN_SAMPLES
from anchorscreen.solvers.special import betainc

_GOODNESS_OF_FIT = 0.01  # the R package's `gof`: some set must have a larger p-value
_EXPLAINED = 1e-12  # share of a sum of squares that is left when a fit is perfect


class Invariance(NamedTuple):
    """Per regression. A rejected model has every p-value 1."""

    pvalues: np.ndarray
    best_set: np.ndarray
    rejected: np.ndarray
    set_pvalues: np.ndarray  # empty unless asked for


def find_invariant_sets(
    products: np.ndarray, sizes: np.ndarray, alpha: float, every_set: bool = False
) -> Invariance:
    """Test the subsets of each regression's first `sizes[k]` predictors."""
    count, width = len(products), products.shape[-1] - 2
    set_pvalues = np.zeros((count, 2**width if every_set else 0))
    result = Invariance(
        np.ones((count, width)), np.zeros(count, np.int64), np.ones(count, bool), set_pvalues
    )
    _test_all(_pool_centred(products), sizes, max(_GOODNESS_OF_FIT, alpha), result)
    return result


def members(sets: np.ndarray, width: int) -> np.ndarray:
    return (sets[:, None] >> np.arange(width) & 1).astype(bool)


def pooled_fits(products: np.ndarray, included: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares on an intercept and the `included` predictors: coefficients and errors."""
    pooled = _pool_centred(products).sum(axis=1)
    both = included[:, :, None] & included[:, None, :]
    inverse = np.linalg.pinv(pooled[:, :-2, :-2] * both, rcond=_EXPLAINED, hermitian=True) * both
    cross = pooled[:, :-2, -2]
    coefficients = (inverse @ cross[:, :, None])[:, :, 0]
    left = np.maximum(pooled[:, -2, -2] - (coefficients * cross).sum(axis=1), 0)
    variance = left / np.maximum(pooled[:, -1, -1] - included.sum(axis=1) - 1, 1)
    return coefficients, np.sqrt(variance[:, None] * np.abs(inverse.diagonal(axis1=1, axis2=2)))


def _pool_centred(products: np.ndarray) -> np.ndarray:
    totals = products[:, :, -1].sum(axis=1)
    transform = np.tile(np.eye(products.shape[-1]), (len(products), 1, 1))
    transform[:, :-1, -1] = -totals[:, :-1] / np.maximum(totals[:, -1:], 1)
    return transform[:, None] @ products @ transform[:, None].swapaxes(-1, -2)


@kernel
def _test_all(products: np.ndarray, sizes: np.ndarray, level: float, result: Invariance) -> None:
    n_environments, width = products.shape[1], products.shape[2]
    every_set, most_sets = result.set_pvalues.shape[1] > 0, 1 << (width - 2)
    # states[d] holds the moments of what is left of each variable after d candidates.
    states = np.empty((width - 1, n_environments, width, width), np.float64)
    floors = np.empty(width, np.float64)  # sums of squares below these are rounding error
    slopes = np.empty(width, np.float64)  # on the candidate that is being regressed out
    order = np.empty(width, np.int64)  # the set in hand, in the order of regressing out
    residuals = np.empty((1 if every_set else most_sets, 3 * n_environments), np.float64)
    keys = np.empty(most_sets, np.float32)  # rise with the bound on each set's p-value
    maxima = np.empty(most_sets // BLOCK + 1, np.int32)  # of each block of keys
    for regression in range(len(products)):
        size, given = sizes[regression], products[regression]
        for a in range(width):
            source = a if a < size else a - size + width - 2
            floors[a] = 0.0
            if source < width:
                for environment in range(n_environments):
                    floors[a] += _EXPLAINED * given[environment, source, source]
                    for b in range(size + 2):
                        other = b if b < size else b - size + width - 2
                        states[0, environment, a, b] = given[environment, source, other]
        if floors[size] <= 0:
            continue
        # Depth first, so that each set extends one that is already regressed out.
        depth, members, following = 0, 0, 0
        while True:
            summary = residuals[0 if every_set else members]
            _summarise(states[depth], size, floors[size], summary)
            if every_set:
                result.set_pvalues[regression, members] = _pvalue(summary, False)
                keys[members] = 1.0
            else:
                keys[members] = _key(_pvalue(summary, True))
            while following == size and depth > 0:
                depth -= 1
                members ^= 1 << order[depth]
                following = order[depth] + 1
            if following == size:
                break
            _regress_out(states[depth], states[depth + 1], following, size, floors, slopes)
            order[depth] = following
            members |= 1 << following
            depth, following = depth + 1, following + 1
        bits, blocks = keys[: 1 << size].view(np.int32), ((1 << size) + BLOCK - 1) // BLOCK
        _largest_pvalues(bits, maxima[:blocks], residuals, size, level, result, regression)


@helper
def _regress_out(
    state: np.ndarray,
    out: np.ndarray,
    pivot: int,
    size: int,
    floors: np.ndarray,
    slopes: np.ndarray,
) -> None:
    for a in range(pivot, size + 1):
        slopes[a] = 0.0
        for environment in range(len(state)):
            slopes[a] += state[environment, pivot, a]
    scale = 1 / slopes[pivot] if slopes[pivot] > floors[pivot] else 0.0
    for a in range(pivot + 1, size + 1):
        slopes[a] *= scale
    slopes[size + 1] = 0.0
    for e in range(len(state)):
        for a in range(pivot + 1, size + 2):
            shared = state[e, pivot, a] - slopes[a] * state[e, pivot, pivot]
            for b in range(a, size + 2):
                out[e, a, b] = state[e, a, b] - slopes[a] * state[e, pivot, b] - slopes[b] * shared


@helper
def _summarise(state: np.ndarray, size: int, floor: float, summary: np.ndarray) -> None:
    """The residuals' count, sum and sum of squares in each environment; zero if they vanish."""
    total = 0.0
    for e in range(len(state)):
        total += state[e, size, size]
    for e in range(len(state)):
        summary[3 * e] = state[e, size + 1, size + 1]
        summary[3 * e + 1] = state[e, size, size + 1] if total > floor else 0.0
        summary[3 * e + 2] = state[e, size, size] if total > floor else 0.0


@helper
def _pvalue(summary: np.ndarray, bound: bool) -> float:
    """A set's p-value or, at a tenth of the cost, an upper bound that is not cut off at 1."""
    count = total = squares = 0.0
    tested = 0
    for e in range(0, len(summary), 3):
        count, total, squares = count + summary[e], total + summary[e + 1], squares + summary[e + 2]
        tested += summary[e] >= MIN_SAMPLES
    if tested < 2:
        return 0.0
    smallest = 2.0
    for e in range(0, len(summary), 3):
        n1, n2 = summary[e], count - summary[e]
        if n1 < MIN_SAMPLES or (e > 0 and len(summary) == 6):
            continue
        mean1, mean2 = summary[e + 1] / n1, (total - summary[e + 1]) / n2
        scatter1 = max(summary[e + 2] - n1 * mean1 * mean1, 0.0)
        scatter2 = max(squares - summary[e + 2] - n2 * mean2 * mean2, 0.0)
        if scatter1 + scatter2 <= 0:
            smallest = min(smallest, 1.0 if mean1 == mean2 else 0.0)
            continue
        error1, error2 = scatter1 / (n1 * (n1 - 1)), scatter2 / (n2 * (n2 - 1))
        error = error1 + error2
        freedom = error * error / (error1 * error1 / (n1 - 1) + error2 * error2 / (n2 - 1))
        welch = freedom / (freedom + (mean1 - mean2) ** 2 / error)
        a, b, share = (n1 - 1) / 2, (n2 - 1) / 2, scatter1 / (scatter1 + scatter2)
        if bound:  # I_x(a, ½) ≤ x^a, and Chernoff's bound for the beta distribution
            expected = a / (a + b)
            spread = a * np.log(share / expected) + b * np.log((1 - share) / (1 - expected))
            smallest = min(smallest, np.exp(min(freedom / 2 * np.log(welch), spread + 0.6932)))
        else:
            below = betainc(a, b, share)
            above = 1 - below
            if above < 1e-4:
                above = betainc(b, a, scatter2 / (scatter1 + scatter2))
            smallest = min(smallest, 2 * min(below, above), betainc(freedom / 2, 0.5, welch))
    pvalue = 2 * (tested - 1) * smallest
    return pvalue if bound else min(pvalue, 1.0)


@helper
def _key(pvalue: float) -> float:
    """Increasing in the p-value, and within float32's range."""
    return np.sqrt(np.sqrt(np.sqrt(np.sqrt(pvalue))))


@helper
def _largest_pvalues(
    bits: np.ndarray,
    maxima: np.ndarray,
    residuals: np.ndarray,
    size: int,
    level: float,
    result: Invariance,
    regression: int,
) -> None:
    """Go through the sets by falling bound, and test only those that could raise a maximum."""
    pvalues, keys = result.pvalues[regression], bits.view(np.float32)
    known = result.set_pvalues[regression]
    for k in range(size):
        pvalues[k] = 0.0
    for block in range(len(maxima)):
        maxima[block] = block_maximum(bits, block)
    best = 0.0
    for _ in range(len(keys)):
        top = 0
        for block in range(len(maxima)):
            top = max(top, maxima[block])
        ceiling = min((1.000001 * int32(top).view(np.float32)) ** 16, 1.0)
        lowest = best
        for k in range(size):
            lowest = min(lowest, pvalues[k])
        if ceiling <= lowest or max(ceiling, best) <= level:
            break
        members = pop_maximum(bits, maxima, 0)
        useful = ceiling > best
        for k in range(size):
            useful |= ceiling > pvalues[k] and not members >> k & 1
        if useful:
            pvalue = known[members] if len(known) else _pvalue(residuals[members], False)
            if pvalue > best:
                best, result.best_set[regression] = pvalue, members
            for k in range(size):
                if not members >> k & 1:
                    pvalues[k] = max(pvalues[k], pvalue)
    result.rejected[regression] = best <= level
    if best <= level:
        for k in range(size):
            pvalues[k] = 1.0
