"""Componentwise L2 boosting on the shared Gram, to choose each response's candidates."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import float32, helper, inlined, int32, kernel
from anchorscreen.solvers.gram import (
    Batch,
    Correction,
    Gram,
    dot,
    float_bits,
    select_response,
)

STEPS, _RATE = 100, 0.1  # mboost's defaults, which the authors' R package uses
_BLOCK = 512  # scores that share one running maximum
_CLOSE = 4e-6  # float32 scores this near the best are told apart in float64
_EXHAUSTED = 1e-7  # a score this small is float32 rounding: nothing is left to explain


class _Scores(NamedTuple):
    """Float32 inner products with the residual. A score is their size times `inverse_norms`."""

    products: np.ndarray
    inverse_norms: np.ndarray
    maxima: np.ndarray  # of each block of scores, as the bits of a float32


class _Replay(NamedTuple):
    """The steps taken, repeated in float64 only when a near tie has to be decided."""

    variables: np.ndarray  # of each step, after the response itself as step 0
    replayed: np.ndarray  # its one entry counts those
    residual: np.ndarray  # as the combination of the exact Gram's rows, or of its factor's
    along_terms: np.ndarray  # and as the same combination of each correction's entries


def boosted_candidates(gram: Gram, batch: Batch, squares: np.ndarray, most: int) -> np.ndarray:
    """Per response, the variables chosen strictly more often than the one ranked `most` + 1.

    Rows are padded with -1. `squares` must be 1, or 0 for a constant.
    """
    chosen = np.full((len(batch.responses), max(STEPS, most + 1)), -1)
    counts = np.zeros(chosen.shape, dtype=np.int64)
    size = len(squares)
    scores = _Scores(
        products=np.empty(size, np.float32),
        inverse_norms=np.empty(size, np.float32),
        maxima=np.empty(-(-size // _BLOCK), np.int64),
    )
    correction = Correction.empty(batch)
    replay = _Replay(
        variables=np.empty(1 + STEPS, np.int64),
        replayed=np.empty(1, np.int64),
        residual=np.empty(gram.exact.shape[1]),
        along_terms=np.empty(len(correction.terms)),
    )
    _boost_all(gram, batch, squares, correction, scores, replay, chosen, counts)
    order = np.argsort(-counts, axis=1)[:, : most + 1]
    chosen, counts = np.take_along_axis(chosen, order, 1), np.take_along_axis(counts, order, 1)
    return np.where(counts > counts[:, most:], chosen, -1)[:, :most]


@kernel
def _boost_all(
    gram: Gram,
    batch: Batch,
    squares: np.ndarray,
    correction: Correction,
    scores: _Scores,
    replay: _Replay,
    chosen: np.ndarray,
    counts: np.ndarray,
) -> None:
    norms = correction.norms
    for position in range(len(batch.responses)):
        count, changed = select_response(batch, position, squares, correction)
        j, terms = batch.responses[position], correction.terms[:count]
        for i in range(len(norms) if changed else 0):
            scores.inverse_norms[i] = 1 / norms[i] if norms[i] > 0 else 0
        if norms[j] == 0:
            continue
        scores.products[:], scores.inverse_norms[j] = 0, 0
        replay.variables[0], replay.replayed[0] = j, 0
        variable, amount = j, -1.0
        for step in range(1, 1 + STEPS):
            for slot in range(count):
                weighted = batch.weights[terms[slot]] * batch.rows[terms[slot], variable]
                _subtract_term(scores.products, correction.rounded_rows[slot], amount * weighted)
            highest = _subtract(scores, gram.rounded[variable], amount, count > 0, j)
            if highest < _EXHAUSTED * norms[j]:
                break
            floor = float32(max(highest - _CLOSE * gram.size, highest / 2))
            variable = _only_one_above(scores, floor)
            if variable < 0:
                variable = _decide_tie(gram, batch, terms, norms, scores, floor, replay, step)
            amount = _RATE * scores.products[variable] / norms[variable] ** 2
            replay.variables[step], slot = variable, 0
            while counts[position, slot] and chosen[position, slot] != variable:
                slot += 1
            chosen[position, slot] = variable
            counts[position, slot] += 1
        scores.inverse_norms[j] = 1 / norms[j]


@inlined
def _subtract_term(products: np.ndarray, row: np.ndarray, amount: float) -> None:
    factor = float32(amount)
    for i in range(len(products)):
        products[i] -= factor * row[i]


@inlined
def _subtract(
    scores: _Scores, row: np.ndarray, amount: float, corrected: bool, response: int
) -> float:
    """Take `amount` of a variable off the residual. Finds each block's best score, and the best."""
    products, inverse_norms, maxima = scores
    factor, top = float32(amount), int32(0)
    for block in range(len(maxima)):
        start, stop = _ends(block, len(products))
        best = int32(0)
        if corrected or block == response // _BLOCK:
            for i in range(start, stop):
                products[i] -= factor * row[i]
                best = max(best, float32(abs(products[i]) * inverse_norms[i]).view(np.int32))
        else:  # every norm is 1, and the pass is bound by what it loads
            for i in range(start, stop):
                products[i] -= factor * row[i]
                best = max(best, float32(abs(products[i])).view(np.int32))
        maxima[block], top = best, max(top, best)
    return int32(top).view(np.float32)


@helper
def _ends(block: int, size: int) -> tuple[np.uint64, np.uint64]:
    """Unsigned, as an index that could be negative keeps a loop from being vectorised."""
    return np.uint64(block * _BLOCK), np.uint64(min((block + 1) * _BLOCK, size))


@inlined
def _only_one_above(scores: _Scores, floor: float) -> int:
    """The variable whose score reaches `floor`, or -1 if there are several."""
    products, inverse_norms, maxima = scores
    count = where = int32(0)
    for block in range(len(maxima)):
        if maxima[block] >= float_bits(floor):
            start, stop = _ends(block, len(products))
            for i in range(start, stop):
                hit = int32(abs(products[i]) * inverse_norms[i] >= floor)
                count, where = int32(count + hit), int32(where + hit * int32(i))
    return where if count == 1 else -1


@helper
def _decide_tie(
    gram: Gram,
    batch: Batch,
    terms: np.ndarray,
    norms: np.ndarray,
    scores: _Scores,
    floor: float,
    replay: _Replay,
    step: int,
) -> int:
    """The best in float64 of those that reach `floor`, and the first of any that still tie."""
    residual, along_terms = replay.residual, replay.along_terms
    for past in range(replay.replayed[0], step):
        variable, amount = replay.variables[past], -1.0
        if past == 0:
            residual[:], along_terms[:] = 0.0, 0.0
        else:
            amount = _RATE * _product(gram, batch, terms, replay, variable) / norms[variable] ** 2
        row = gram.exact[variable]
        for k in range(len(residual)):
            residual[k] -= amount * row[k]
        for slot in range(len(terms)):
            along_terms[slot] -= amount * batch.rows[terms[slot], variable]
    replay.replayed[0], best, best_score = step, -1, -1.0
    for block in range(len(scores.maxima)):
        reaches = scores.maxima[block] >= float_bits(floor)
        for i in range(block * _BLOCK, min((block + 1) * _BLOCK, len(norms)) if reaches else 0):
            if abs(scores.products[i]) * scores.inverse_norms[i] >= floor:
                score = abs(_product(gram, batch, terms, replay, i)) / norms[i]
                if score > best_score * (1 + 1e-12):
                    best, best_score = i, score
    return best


@inlined
def _product(gram: Gram, batch: Batch, terms: np.ndarray, replay: _Replay, i: int) -> float:
    """Of variable i with the replayed residual."""
    residual = replay.residual
    product = dot(gram.exact[i], residual, len(residual)) if gram.factored else residual[i]
    for slot in range(len(terms)):
        product += (
            batch.weights[terms[slot]] * batch.rows[terms[slot], i] * replay.along_terms[slot]
        )
    return product
