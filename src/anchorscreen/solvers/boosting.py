"""Componentwise L2 boosting on the shared Gram, to choose each response's candidates.

A step waits for one row of the Gram to come from memory. So four responses step together, each in
a lane of its own, and their rows come at once.
"""

from typing import Any, NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import borrowed, float32, helper, int32, int64, kernel
from anchorscreen.solvers.gram import (
    Batch,
    Correction,
    Gram,
    dot,
    float_bits,
    largest,
    select_response,
)

STEPS, _RATE = 100, 0.1  # mboost's defaults, which the authors' R package uses
_LANES = 4
_BLOCK = 256  # scores that share one running maximum
_CLOSE = 4e-6  # float32 scores this near the best are told apart in float64
_EXHAUSTED = 1e-7  # a score this small is float32 rounding: nothing is left to explain


class _Lanes(NamedTuple):
    """A row for each lane. A score is the size of a product times the inverse norm."""

    products: np.ndarray  # with the residual, in float32; flat, and in the order of `_place`
    inverse_norms: np.ndarray  # likewise
    maxima: np.ndarray  # of each block of scores, as the bits of a float32
    n_terms: np.ndarray  # of the correction
    amounts: np.ndarray  # of the latest step, or 0 once the lane has finished
    variables: np.ndarray  # of each step, after the response itself as step 0


class _Replay(NamedTuple):
    """Each lane's steps, repeated in float64 only when a near tie has to be decided."""

    replayed: np.ndarray  # counts those
    residual: np.ndarray  # as the combination of the exact Gram's rows, or of its factor's
    along_terms: np.ndarray  # and as the same combination of each correction's entries


def boosted_candidates(gram: Gram, batch: Batch, squares: np.ndarray, most: int) -> np.ndarray:
    """Per response, the variables chosen strictly more often than the one ranked `most` + 1.

    Rows are padded with -1. `squares` must be 1, or 0 for a constant.
    """
    n_blocks = -(-len(squares) // _BLOCK)
    lanes = _Lanes(
        products=np.zeros(n_blocks * _LANES * _BLOCK, np.float32),
        inverse_norms=np.zeros(n_blocks * _LANES * _BLOCK, np.float32),
        maxima=np.empty((_LANES, n_blocks), np.int32),
        n_terms=np.zeros(_LANES, np.int64),
        amounts=np.zeros(_LANES),
        variables=np.zeros((_LANES, 1 + STEPS), np.int64),
    )
    corrections = Correction(*map(np.stack, zip(*[Correction.empty(batch)] * _LANES, strict=True)))
    replay = _Replay(
        replayed=np.empty(_LANES, np.int64),
        residual=np.empty((_LANES, gram.exact.shape[1])),
        along_terms=np.empty(corrections.terms.shape),
    )
    chosen = np.full((len(batch.responses), most), -1)
    _boost_all(gram, batch, squares, corrections, lanes, replay, chosen)
    return chosen


@kernel
def _boost_all(
    gram: Gram,
    batch: Batch,
    squares: np.ndarray,
    corrections: Correction,
    lanes: _Lanes,
    replay: _Replay,
    chosen: np.ndarray,
) -> None:
    gram, batch, corrections = borrowed(gram), borrowed(batch), borrowed(corrections)
    lanes, replay = borrowed(lanes), borrowed(replay)
    counts, frequencies = np.zeros(len(squares), np.int64), np.empty(1 + STEPS, np.int64)
    for first in range(0, len(chosen), _LANES):
        used = min(_LANES, len(chosen) - first)
        for lane in range(used):
            _start(batch, first + lane, squares, corrections, lanes, lane)
            replay.replayed[lane] = 0
        for place in range(len(lanes.products)):
            lanes.products[place] = 0
        for step in range(1, 1 + STEPS):
            _subtract(gram, batch, corrections, lanes, step - 1)
            for lane in range(_LANES):
                _choose(gram, batch, corrections, lanes, replay, lane, step)
        for lane in range(used):
            _most_chosen(lanes.variables[lane], counts, frequencies, chosen[first + lane])
            lanes.amounts[lane] = 0


@helper
def _most_chosen(
    variables: np.ndarray, counts: np.ndarray, frequencies: np.ndarray, out: np.ndarray
) -> None:
    """`counts` are zero before and after. `frequencies[k]` counts those chosen k times or more."""
    for k in range(len(frequencies)):
        frequencies[k] = 0
    for variable in variables:
        if variable != variables[0]:
            counts[variable] += 1
            frequencies[counts[variable]] += 1
    least, slot = 1, 0
    while frequencies[least] > len(out):
        least += 1
    for variable in variables:
        if counts[variable] >= least:
            out[slot], slot = variable, slot + 1
        counts[variable] = 0


@helper
def _start(
    batch: Batch, position: int, squares: np.ndarray, corrections: Correction, lanes: _Lanes,
    lane: int,
) -> None:  # fmt: skip
    norms, j = corrections.norms[lane], batch.responses[position]
    own = Correction(corrections.terms[lane], corrections.rounded_rows[lane], norms)
    lanes.n_terms[lane], changed = select_response(batch, position, position - _LANES, squares, own)
    for i in range(len(norms) if changed else 0):
        lanes.inverse_norms[_place(lane, i)] = 1 / norms[i] if norms[i] > 0 else 0
    lanes.variables[lane, 0], lanes.amounts[lane] = j, -1.0 if norms[j] > 0 else 0.0


@helper
def _place(lane: int, variable: int) -> np.uint64:
    """The lanes alternate block by block, so the compiler can see that they never overlap.

    It is unsigned, as an index that could be negative keeps a loop from being vectorised.
    """
    block, offset = divmod(np.uint64(variable), np.uint64(_BLOCK))
    return (block * np.uint64(_LANES) + np.uint64(lane)) * np.uint64(_BLOCK) + offset


@helper
def _subtract(gram: Gram, batch: Batch, corrections: Correction, lanes: _Lanes, step: int) -> None:
    """Take each lane's step off its residual, and find each block's best score."""
    corrected, size = False, len(gram.rounded)
    for lane in range(_LANES):
        amount, variable = lanes.amounts[lane], lanes.variables[lane, step]
        for slot in range(lanes.n_terms[lane]):
            term, corrected = corrections.terms[lane, slot], True
            factor = float32(amount * batch.weights[term] * batch.rows[term, variable])
            for start in range(0, size, _BLOCK):
                row = corrections.rounded_rows[lane, slot, start : start + _BLOCK]
                products = lanes.products[_place(lane, start) :]
                for i in range(len(row)):
                    products[i] -= factor * row[i]
        # The response is no candidate, so its product is made to cancel.
        j = lanes.variables[lane, 0]
        lanes.products[_place(lane, j)] = float32(amount) * gram.rounded[j, variable]

    if corrected:
        _subtract_rows(gram, lanes, step, lanes.inverse_norms)
    else:  # every norm is 1, and the pass is bound by what it loads
        _subtract_rows(gram, lanes, step, None)


@helper
def _subtract_rows(gram: Gram, lanes: _Lanes, step: int, inverse_norms: np.ndarray | None) -> None:
    a, b = _step(gram, lanes, step, int64(0)), _step(gram, lanes, step, int64(1))
    c, d = _step(gram, lanes, step, int64(2)), _step(gram, lanes, step, int64(3))
    for block in range(lanes.maxima.shape[1]):
        start, place = np.uint64(block * _BLOCK), np.uint64(block * _LANES * _BLOCK)
        of_a = of_b = of_c = of_d = int32(0)
        for i in range(min(len(gram.rounded) - block * _BLOCK, _BLOCK)):
            at = (start + np.uint64(i), place + np.uint64(i))
            of_a = max(of_a, _new_score(lanes.products, inverse_norms, a, at, int64(0)))
            of_b = max(of_b, _new_score(lanes.products, inverse_norms, b, at, int64(1)))
            of_c = max(of_c, _new_score(lanes.products, inverse_norms, c, at, int64(2)))
            of_d = max(of_d, _new_score(lanes.products, inverse_norms, d, at, int64(3)))
        lanes.maxima[0, block], lanes.maxima[1, block] = of_a, of_b
        lanes.maxima[2, block], lanes.maxima[3, block] = of_c, of_d


@helper
def _step(gram: Gram, lanes: _Lanes, step: int, lane: int) -> tuple[np.ndarray, float]:
    return gram.rounded[lanes.variables[lane, step]], float32(lanes.amounts[lane])


@helper
def _new_score(
    products: np.ndarray, inverse_norms: np.ndarray | None, step: Any, at: Any, lane: int
) -> int:
    """As bits. `at` has the variable, and its place in the first lane."""
    (row, amount), place = step, at[1] + np.uint64(lane * _BLOCK)
    products[place] = product = products[place] - amount * row[at[0]]
    score = abs(product) if inverse_norms is None else abs(product) * inverse_norms[place]
    return float32(score).view(np.int32)


@helper
def _choose(
    gram: Gram, batch: Batch, corrections: Correction, lanes: _Lanes, replay: _Replay, lane: int,
    step: int,
) -> None:  # fmt: skip
    """Set the lane's next step. Once nothing is left to explain, that is none of the response."""
    norms, j, variable = corrections.norms[lane], lanes.variables[lane, 0], -1
    highest = int32(largest(lanes.maxima[lane])).view(np.float32)
    if lanes.amounts[lane] != 0 and highest >= _EXHAUSTED * norms[j]:
        lanes.products[_place(lane, j)] = 0
        floor = float32(max(highest - _CLOSE * gram.size, highest / 2))
        variable = _only_one_above(lanes, lane, floor)
        if variable < 0:
            terms = corrections.terms[lane, : lanes.n_terms[lane]]
            variable = _decide_tie(gram, batch, terms, norms, lanes, replay, lane, floor, step)
    lanes.variables[lane, step], lanes.amounts[lane] = j, 0
    if variable >= 0:
        place, lanes.variables[lane, step] = _place(lane, variable), variable
        lanes.amounts[lane] = _RATE * lanes.products[place] * lanes.inverse_norms[place] ** 2


@helper
def _only_one_above(lanes: _Lanes, lane: int, floor: float) -> int:
    """The variable whose score reaches `floor`, or -1 if there are several."""
    count, where, found = int32(0), int32(0), -1
    for block in range(lanes.maxima.shape[1]):
        if lanes.maxima[lane, block] >= float_bits(floor):
            first = _place(lane, block * _BLOCK)
            products, inverse_norms = lanes.products[first:], lanes.inverse_norms[first:]
            for i in range(min(len(products), _BLOCK)):
                hit = int32(abs(products[i]) * inverse_norms[i] >= floor)
                count, where = int32(count + hit), int32(where + hit * int32(i))
            found = block
    return found * _BLOCK + where if count == 1 else -1


@helper
def _decide_tie(
    gram: Gram,
    batch: Batch,
    terms: np.ndarray,
    norms: np.ndarray,
    lanes: _Lanes,
    replay: _Replay,
    lane: int,
    floor: float,
    step: int,
) -> int:
    """The best in float64 of those that reach `floor`, and the first of any that still tie."""
    residual, along_terms = replay.residual[lane], replay.along_terms[lane]
    for past in range(replay.replayed[lane], step):
        variable, amount = lanes.variables[lane, past], -1.0
        if past == 0:
            residual[:], along_terms[:] = 0.0, 0.0
        else:
            product = _product(gram, batch, terms, residual, along_terms, variable)
            amount = _RATE * product / norms[variable] ** 2
        row = gram.exact[variable]
        for k in range(len(residual)):
            residual[k] -= amount * row[k]
        for slot in range(len(terms)):
            along_terms[slot] -= amount * batch.rows[terms[slot], variable]
    replay.replayed[lane], best, best_score = step, -1, -1.0
    for block in range(lanes.maxima.shape[1]):
        reaches = lanes.maxima[lane, block] >= float_bits(floor)
        for i in range(block * _BLOCK, min((block + 1) * _BLOCK, len(norms)) if reaches else 0):
            place = _place(lane, i)
            if abs(lanes.products[place]) * lanes.inverse_norms[place] >= floor:
                score = abs(_product(gram, batch, terms, residual, along_terms, i)) / norms[i]
                if score > best_score * (1 + 1e-12):
                    best, best_score = i, score
    return best


@helper
def _product(
    gram: Gram, batch: Batch, terms: np.ndarray, residual: np.ndarray, along_terms: np.ndarray,
    i: int,
) -> float:  # fmt: skip
    """Of variable i with the replayed residual."""
    product = dot(gram.exact[i], residual, len(residual)) if gram.factored else residual[i]
    for slot in range(len(terms)):
        product += batch.weights[terms[slot]] * batch.rows[terms[slot], i] * along_terms[slot]
    return product
