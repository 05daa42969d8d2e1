"""Which perturbations are held out together. Their names and the seed alone decide."""

from collections.abc import Iterable

import numpy as np


def assign_folds(targets: Iterable[str], folds: int, seed: int) -> dict[str, int]:
    names = sorted(targets)
    places = np.random.default_rng(seed).permutation(len(names))
    return {name: int(place % folds) + 1 for name, place in zip(names, places, strict=True)}


def held_out_of(folds: dict[str, int], number: int) -> set[str]:
    return {name for name, fold in folds.items() if fold == number}
