"""Componentwise L2 boosting on the shared Gram, to choose each response's candidates."""

from typing import NamedTuple

import numpy as np

from anchorscreen.solvers.compiled import float32, helper, int32, kernel
from anchorscreen.solvers.gram import (
    Batch,
    Correction,
    Gram,
    entry,
    float_bits,
    select_response,
)

STEPS, _RATE = 100, 0.1  # mboost's defaults, which the authors' R package uses
_BLOCK = 1024  # scores that share one running maximum
_CLOSE = 4e-6  # float32 scores this near the best are told apart in float64
_EXHAUSTED = 1e-7  # a score this small is float32 rounding: nothing is left to explain


class _Scores(NamedTuple):
    """Float32 inner products with the residual. A score is their size times `inverse_norms`."""

    products: np.ndarray
    inverse_norms: np.ndarray
    maxima: np.ndarray  # of each block of scores, as the bits of a float32


class _History(NamedTuple):
    """The steps taken, and their float64 replay, which is brought up to date only for near ties."""

    chosen: np.ndarray  # the distinct variables
    steps: np.ndarray  # each step's position in `chosen`
    progress: np.ndarray  # how many steps, and how many of `chosen`, have been replayed
    coefficients: np.ndarray  # of `chosen`
    cross: np.ndarray  # their Gram entries with the response
    matrix: np.ndarray  # and with each other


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
    history = _History(
        chosen=np.empty(STEPS, np.int64),
        steps=np.empty(STEPS, np.int64),
        progress=np.empty(2, np.int64),
        coefficients=np.empty(STEPS),
        cross=np.empty(STEPS),
        matrix=np.empty((STEPS, STEPS)),
    )
    _boost_all(gram, batch, squares, Correction.empty(batch), scores, history, chosen, counts)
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
    history: _History,
    chosen: np.ndarray,
    counts: np.ndarray,
) -> None:
    norms = correction.norms
    for position in range(len(batch.responses)):
        count, _ = select_response(batch, position, squares, correction)
        j, terms = batch.responses[position], correction.terms[:count]
        if norms[j] == 0:
            continue
        for i in range(len(norms)):
            scores.products[i] = 0
            scores.inverse_norms[i] = 1 / norms[i] if norms[i] > 0 else 0
        scores.inverse_norms[j] = 0
        history.progress[0] = history.progress[1] = 0
        distinct, variable, step_size = 0, j, -1.0
        for step in range(STEPS):
            _subtract(gram, batch, terms, correction.rounded_rows, scores, j, variable, step_size)
            variable = _best(gram, batch, terms, norms, scores, history, j, step)
            if variable < 0:
                break
            step_size = _RATE * scores.products[variable] / norms[variable] ** 2
            slot = 0
            while slot < distinct and history.chosen[slot] != variable:
                slot += 1
            distinct = max(distinct, slot + 1)
            history.chosen[slot], history.steps[step] = variable, slot
            chosen[position, slot] = variable
            counts[position, slot] += 1


@helper
def _subtract(
    gram: Gram,
    batch: Batch,
    terms: np.ndarray,
    rounded_rows: np.ndarray,
    scores: _Scores,
    response: int,
    variable: int,
    amount: float,
) -> None:
    """Take `amount` of a variable off the residual, and find each block's best score."""
    products = scores.products
    for slot in range(len(terms)):
        term, row = terms[slot], rounded_rows[slot]
        factor = float32(amount * batch.weights[term] * batch.rows[term, variable])
        for i in range(len(products)):
            products[i] -= factor * row[i]
    factor = float32(amount)
    for block in range(len(scores.maxima)):
        start, stop = block * _BLOCK, (block + 1) * _BLOCK
        part, inverse = products[start:stop], scores.inverse_norms[start:stop]
        row, best = gram.rounded[variable, start:stop], int32(0)
        if len(terms) or start <= response < stop:
            for i in range(len(part)):
                part[i] -= factor * row[i]
                best = max(best, float32(abs(part[i]) * inverse[i]).view(np.int32))
        else:  # every norm is 1, and the pass is bound by what it loads
            for i in range(len(part)):
                part[i] -= factor * row[i]
                best = max(best, float32(abs(part[i])).view(np.int32))
        scores.maxima[block] = best


@helper
def _best(
    gram: Gram,
    batch: Batch,
    terms: np.ndarray,
    norms: np.ndarray,
    scores: _Scores,
    history: _History,
    response: int,
    step: int,
) -> int:
    top = 0
    for block in range(len(scores.maxima)):
        top = max(top, scores.maxima[block])
    highest = int32(top).view(np.float32)
    if highest < _EXHAUSTED * norms[response]:
        return -1
    floor = float32(max(highest - _CLOSE * gram.size, highest / 2))
    best, best_score = -1, -1.0
    for block in range(len(scores.maxima)):
        if scores.maxima[block] < float_bits(floor):
            continue
        start, stop = block * _BLOCK, (block + 1) * _BLOCK
        part, inverse = scores.products[start:stop], scores.inverse_norms[start:stop]
        near = where = int32(0)
        for i in range(len(part)):
            hit = int32(abs(part[i]) * inverse[i] >= floor)
            near, where = int32(near + hit), int32(where + hit * int32(i))
        if near == 1 and best < 0:
            best = start + where
            continue
        for i in range(len(part)):
            if abs(part[i]) * inverse[i] >= floor:
                if best >= 0 and best_score < 0:
                    best_score = _exact_score(gram, batch, terms, history, response, step, best)
                score = _exact_score(gram, batch, terms, history, response, step, start + i)
                if score > best_score * (1 + 1e-12):
                    best, best_score = start + i, score
    return best


@helper
def _exact_score(
    gram: Gram,
    batch: Batch,
    terms: np.ndarray,
    history: _History,
    response: int,
    step: int,
    variable: int,
) -> float:
    chosen, coefficients, known = history.chosen, history.coefficients, history.progress[1]
    for past in range(history.progress[0], step):
        slot = history.steps[past]
        if slot == known:
            known += 1
            coefficients[slot] = 0
            history.cross[slot] = entry(gram, batch, terms, chosen[slot], response)
            for other in range(known):
                value = entry(gram, batch, terms, chosen[slot], chosen[other])
                history.matrix[slot, other] = history.matrix[other, slot] = value
        product = history.cross[slot]
        for other in range(known):
            product -= history.matrix[slot, other] * coefficients[other]
        coefficients[slot] += _RATE * product / history.matrix[slot, slot]
    history.progress[0], history.progress[1] = step, known
    product = entry(gram, batch, terms, variable, response)
    for other in range(known):
        product -= entry(gram, batch, terms, variable, chosen[other]) * coefficients[other]
    return abs(product) / np.sqrt(entry(gram, batch, terms, variable, variable))
