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
EXPLAINED = 1e-12  # share of a sum of squares that is left when a fit is perfect
# What is wanted of a set: its p-value; that only if it is above some level; or, at a tenth of the
# cost, an upper bound that is not cut off at 1.
_EXACT, _ABOVE, _BOUND = np.arange(3)


class Invariance(NamedTuple):
    """Per regression. A rejected model has every p-value 1."""

    pvalues: np.ndarray
    best_set: np.ndarray
    rejected: np.ndarray
    set_pvalues: np.ndarray  # empty unless asked for


def find_invariant_sets(
    products: np.ndarray,
    sizes: np.ndarray,
    alpha: float,
    every_set: bool = False,
    wanted: np.ndarray | None = None,
) -> Invariance:
    """Test the subsets of each regression's first `sizes[k]` predictors.

    Marking the `wanted` predictors is quicker, and says only which p-values are at most α. They are
    given as α, and a regression that has none among the wanted is given as rejected.
    """
    count, width = len(products), products.shape[-1] - 2
    set_pvalues = np.zeros((count, 2**width if every_set else 0))
    result = Invariance(
        np.ones((count, width)), np.zeros(count, np.int64), np.ones(count, bool), set_pvalues
    )
    lowest, masks = (0.0, sizes) if wanted is None else (alpha, wanted @ (1 << np.arange(width)))
    _test_all(pool_centred(products), sizes, masks, rejection_level(alpha), float(lowest), result)
    return result


def rejection_level(alpha: float) -> float:
    """The model is rejected unless some set has a p-value above this."""
    return max(_GOODNESS_OF_FIT, alpha)


def members(sets: np.ndarray, width: int) -> np.ndarray:
    return (sets[:, None] >> np.arange(width) & 1).astype(bool)


def pool_centred(products: np.ndarray) -> np.ndarray:
    """The products about the variables' means over all environments."""
    totals = products[:, :, -1].sum(axis=1)
    transform = np.tile(np.eye(products.shape[-1]), (len(products), 1, 1))
    transform[:, :-1, -1] = -totals[:, :-1] / np.maximum(totals[:, -1:], 1)
    return transform[:, None] @ products @ transform[:, None].swapaxes(-1, -2)


@kernel
def _test_all(
    products: np.ndarray, sizes: np.ndarray, wanted: np.ndarray, level: float, lowest: float,
    result: Invariance,
) -> None:  # fmt: skip
    """P-values below `lowest` are not told apart. If that is 0, the sets `wanted` do not matter."""
    n_environments, width = products.shape[1], products.shape[2]
    every_set, most_sets = result.set_pvalues.shape[1] > 0, 1 << (width - 2)
    # states[d] holds the moments of what is left of each variable after d candidates.
    states = np.empty((width - 1, n_environments, width, width), np.float64)
    floors = np.empty(width, np.float64)  # sums of squares below these are rounding error
    slopes = np.empty(width, np.float64)  # on the candidate that is being regressed out
    order = np.empty(width, np.int64)  # the set in hand, in the order of regressing out
    residuals = np.empty((1 if every_set else most_sets, n_environments, 3), np.float64)
    keys = np.empty(most_sets, np.float32)  # rise with the bound on each set's p-value
    maxima = np.empty(most_sets // BLOCK + 1, np.int32)  # of each block of keys
    for regression in range(len(products)):
        size, given = sizes[regression], products[regression]
        for a in range(width):
            source = a if a < size else a - size + width - 2
            floors[a] = 0.0
            if source < width:
                for environment in range(n_environments):
                    floors[a] += EXPLAINED * given[environment, source, source]
                    for b in range(size + 2):
                        other = b if b < size else b - size + width - 2
                        states[0, environment, a, b] = given[environment, source, other]
        if floors[size] <= 0:
            continue
        # Depth first, so that each set extends one that is already regressed out.
        depth, members, following = 0, 0, 0
        shared, accepted = wanted[regression], False  # by the sets with p > `lowest` so far
        while True:
            row = 0 if every_set else members
            _summarise(states, depth, size, floors[size], residuals, row)
            if every_set:
                result.set_pvalues[regression, members] = _pvalue(residuals, row, _EXACT, 0.0)
            elif lowest > 0 and (shared & ~members or not accepted):
                pvalue = _pvalue(residuals, row, _ABOVE, lowest)
                shared &= members if pvalue > lowest else shared
                accepted |= pvalue > level
                if not shared:
                    break
            while following == size and depth > 0:
                depth -= 1
                members ^= 1 << order[depth]
                following = order[depth] + 1
            if following == size:
                break
            _regress_out(states, depth, following, size, floors, slopes)
            order[depth] = following
            members |= 1 << following
            depth, following = depth + 1, following + 1
        if lowest > 0 and not (shared and accepted):
            continue
        for members in range(1 << size):
            keys[members] = 1.0 if every_set else _key(_pvalue(residuals, members, _BOUND, 0.0))
        bits, blocks = keys[: 1 << size].view(np.int32), ((1 << size) + BLOCK - 1) // BLOCK
        _largest_pvalues(bits, maxima[:blocks], residuals, size, level, lowest, result, regression)


@helper
def _regress_out(
    states: np.ndarray, depth: int, pivot: int, size: int, floors: np.ndarray, slopes: np.ndarray
) -> None:
    for a in range(pivot, size + 1):
        slopes[a] = 0.0
        for e in range(states.shape[1]):
            slopes[a] += states[depth, e, pivot, a]
    scale = 1 / slopes[pivot] if slopes[pivot] > floors[pivot] else 0.0
    for a in range(pivot + 1, size + 1):
        slopes[a] *= scale
    slopes[size + 1] = 0.0
    for e in range(states.shape[1]):
        state, out = states[depth, e], states[depth + 1, e]
        for a in range(pivot + 1, size + 2):
            shared = state[pivot, a] - slopes[a] * state[pivot, pivot]
            for b in range(a, size + 2):
                out[a, b] = state[a, b] - slopes[a] * state[pivot, b] - slopes[b] * shared


@helper
def _summarise(
    states: np.ndarray, depth: int, size: int, floor: float, residuals: np.ndarray, row: int
) -> None:
    """The residuals' count, sum and sum of squares in each environment; zero if they vanish."""
    total = 0.0
    for e in range(states.shape[1]):
        total += states[depth, e, size, size]
    for e in range(states.shape[1]):
        residuals[row, e, 0] = states[depth, e, size + 1, size + 1]
        residuals[row, e, 1] = states[depth, e, size, size + 1] if total > floor else 0.0
        residuals[row, e, 2] = states[depth, e, size, size] if total > floor else 0.0


@helper
def _pvalue(residuals: np.ndarray, row: int, wanted: np.int64, lowest: float) -> float:
    count = total = squares = 0.0
    tested, n_environments = 0, residuals.shape[1]
    for e in range(n_environments):
        count, total = count + residuals[row, e, 0], total + residuals[row, e, 1]
        squares += residuals[row, e, 2]
        tested += residuals[row, e, 0] >= MIN_SAMPLES
    if tested < 2:
        return 0.0
    smallest, tests = 2.0, 2 * (tested - 1)
    for e in range(n_environments if n_environments > 2 else 1):
        n1, n2 = residuals[row, e, 0], count - residuals[row, e, 0]
        if n1 < MIN_SAMPLES:
            continue
        mean1, mean2 = residuals[row, e, 1] / n1, (total - residuals[row, e, 1]) / n2
        scatter1 = max(residuals[row, e, 2] - n1 * mean1 * mean1, 0.0)
        scatter2 = max(squares - residuals[row, e, 2] - n2 * mean2 * mean2, 0.0)
        if scatter1 + scatter2 <= 0:
            smallest = min(smallest, 1.0 if mean1 == mean2 else 0.0)
            continue
        pvalue = _two_samples(n1, n2, mean1 - mean2, scatter1, scatter2, wanted, lowest / tests)
        smallest = min(smallest, pvalue)
    return tests * smallest if wanted == _BOUND else min(tests * smallest, 1.0)


@helper
def _two_samples(
    n1: float,
    n2: float,
    gap: float,
    scatter1: float,
    scatter2: float,
    wanted: np.int64,
    lowest: float,
) -> float:
    """The smaller p-value of the F test and Welch's t."""
    a, b, share = (n1 - 1) / 2, (n2 - 1) / 2, scatter1 / (scatter1 + scatter2)
    if wanted != _EXACT:  # Chernoff's bound for the beta distribution, on both sides
        expected = a / (a + b)
        spread = a * np.log(share / expected) + b * np.log((1 - share) / (1 - expected)) + 0.6932
        if wanted == _ABOVE and np.exp(spread) <= lowest:
            return 0.0
    error1, error2 = scatter1 / (n1 * (n1 - 1)), scatter2 / (n2 * (n2 - 1))
    error = error1 + error2
    freedom = error * error / (error1 * error1 / (n1 - 1) + error2 * error2 / (n2 - 1))
    welch = freedom / (freedom + gap**2 / error)
    if wanted != _EXACT:  # I_x(a, ½) ≤ x^a
        bound = np.exp(min(freedom / 2 * np.log(welch), spread))
        if wanted == _BOUND or bound <= lowest:
            return bound
    below = betainc(a, b, share)
    above = 1 - below
    if above < 1e-4:
        above = betainc(b, a, scatter2 / (scatter1 + scatter2))
    variances = 2 * min(below, above)
    return variances if variances <= lowest else min(variances, betainc(freedom / 2, 0.5, welch))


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
    lowest: float,
    result: Invariance,
    regression: int,
) -> None:
    """Go through the sets by falling bound, and test only those that could raise a maximum."""
    pvalues, keys = result.pvalues[regression], bits.view(np.float32)
    known = result.set_pvalues[regression]
    for k in range(size):
        pvalues[k] = lowest
    for block in range(len(maxima)):
        maxima[block] = block_maximum(bits, block)
    best = 0.0
    for _ in range(len(keys)):
        top = 0
        for block in range(len(maxima)):
            top = max(top, maxima[block])
        ceiling = min((1.000001 * int32(top).view(np.float32)) ** 16, 1.0)
        least = best
        for k in range(size):
            least = min(least, pvalues[k])
        if ceiling <= least or max(ceiling, best) <= level:
            break
        members = pop_maximum(bits, maxima, 0)
        useful = ceiling > best
        for k in range(size):
            useful |= ceiling > pvalues[k] and not members >> k & 1
        if useful:
            pvalue = known[members] if len(known) else _pvalue(residuals, members, _EXACT, 0.0)
            if pvalue > best:
                best, result.best_set[regression] = pvalue, members
            for k in range(size):
                if not members >> k & 1:
                    pvalues[k] = max(pvalues[k], pvalue)
    result.rejected[regression] = best <= level
    if best <= level:
        for k in range(size):
            pvalues[k] = 1.0
