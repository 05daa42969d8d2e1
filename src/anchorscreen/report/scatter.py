"""The samples behind each leading pair: a random few to draw, and the means of them all."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.effects.measured import Effects
from anchorscreen.io.raw import dense, take_rows

# The fewest and the most samples to draw, of the controls, of all perturbations, and of the one.
_CONTROLS, _OTHERS, _OWN = (100, 300), (150, 900), (10, 200)
# Values, of a byte each, for those three. Many genes leave room for fewer samples.
_CONTROL_VALUES, _OTHER_VALUES, _OWN_VALUES = 500_000, 1_200_000, 400_000
_OWN_ROWS = 20_000  # in all, since each may have to be read from the disk
_LEVELS = 254  # about the pixels along an axis; one more stands for a missing value
_DIGITS = 6  # of a position on an axis, which is never printed


def scatter_data(
    effects: Effects, pairs: pd.DataFrame, folds: dict[str, int], seed: int
) -> dict[str, Any] | None:
    """Values have their batch's controls' mean replaced by that of all controls."""
    if pairs.empty:
        return None
    screen, rng = effects.screen, np.random.default_rng(seed)
    pairs = pairs[["cause", "response"]].drop_duplicates()
    genes = screen.genes.intersection(pd.unique(pairs.to_numpy().ravel()), sort=False)
    columns = screen.genes.get_indexer(genes)
    offsets, batches = _batch_offsets(effects, columns), effects.groups.batches

    def drawn(rows: np.ndarray, limits: tuple[int, int], room: int) -> np.ndarray:
        return np.sort(rng.permutation(rows)[: np.clip(room, *limits)])

    def packed(rows: np.ndarray, places: np.ndarray) -> dict[str, Any]:
        values = dense(take_rows(screen.matrix, rows)[:, columns[places]])
        return _packed(values - offsets[:, places][batches[rows]])

    compared = np.flatnonzero(batches >= 0)
    rows_of = pd.Series(compared).groupby(screen.codes[compared]).indices
    is_control = screen.is_control[compared]
    background = np.union1d(
        drawn(compared[is_control], _CONTROLS, _CONTROL_VALUES // len(genes)),
        drawn(compared[~is_control], _OTHERS, _OTHER_VALUES // len(genes)),
    )
    by_cause, causes = pairs.groupby("cause", sort=False)["response"], []
    room = min(_OWN_VALUES // len(pairs), _OWN_ROWS // by_cause.ngroups)
    for cause, responses in by_cause:
        row, places = screen.perturbations.get_loc(cause), genes.get_indexer([cause, *responses])
        places = places[places >= 0]
        causes.append(
            {
                "name": cause,
                "fold": folds[cause],
                "samples": int(effects.samples[row]),
                "genes": places,
                "changes": effects.change[row, columns[places]],
                "means": _positions(
                    effects.change[row, columns[places]] + effects.centre[columns[places]]
                ),
                **packed(drawn(compared[rows_of[row]], _OWN, room), places),
            }
        )
    targets = [screen.target_lists[code] if code >= 0 else [] for code in screen.codes[background]]
    return {
        "genes": list(genes),
        "controls": {
            "samples": int(is_control.sum()),
            "means": _positions(effects.centre[columns]),
        },
        "training": _training_means(effects, columns, folds),
        "causes": causes,
        "background": {
            "targets": targets,
            "folds": [sorted({folds[name] for name in own}) for own in targets],
            **packed(background, np.arange(len(genes))),
        },
    }


def _batch_offsets(effects: Effects, columns: np.ndarray) -> np.ndarray:
    """Batches by genes: how far each batch's controls lie from all of them."""
    screen, groups = effects.screen, effects.groups
    if groups.n_batches == 1:
        return np.zeros((1, len(columns)))
    rows = np.flatnonzero(screen.is_control)
    controls = screen.subset(rows).with_genes(columns)
    return controls.group_means(groups.batches[rows], groups.n_batches) - effects.centre[columns]


def _training_means(effects: Effects, columns: np.ndarray, folds: dict[str, int]) -> dict[int, Any]:
    """For each fold, over the perturbed samples that it does not hold out."""
    changes, found = effects.change[:, columns], {}
    for fold in set(folds.values()):
        trains = [all(folds[name] != fold for name in own) for own in effects.screen.target_lists]
        weights = effects.samples * trains
        known = np.maximum(weights @ ~np.isnan(changes), 1)
        means = effects.centre[columns] + weights @ np.nan_to_num(changes) / known
        found[fold] = {"samples": int(weights.sum()), "means": _positions(means)}
    return found


def _packed(values: np.ndarray) -> dict[str, Any]:
    """Samples by genes as bytes, gene after gene, each between its own lowest and highest."""
    low = np.nan_to_num(np.fmin.reduce(values))
    step = np.nan_to_num(np.fmax.reduce(values) - low) / _LEVELS
    levels = np.round((values - low) / np.where(step > 0, step, 1))
    levels = np.nan_to_num(levels, nan=_LEVELS + 1).astype(np.uint8)
    return {
        "count": len(values),
        "low": _positions(low),
        "step": _positions(step),
        "levels": base64.b64encode(levels.T.tobytes()).decode(),
    }


def _positions(values: np.ndarray) -> list[float | None]:
    return [float(f"{v:.{_DIGITS}g}") if v == v else None for v in values.tolist()]
