"""Which samples are compared with which, and by what test. Labels alone decide."""

from functools import cached_property

import numpy as np

from anchorscreen.data.batches import batch_codes, batch_columns
from anchorscreen.data.pooling import replicates
from anchorscreen.data.screen import Screen
from anchorscreen.settings.effects import Comparison

# Ranks are used if a complete separation reaches this z. Its p of 6e-7 passes the correction for
# many pairs even where effects are rare. That takes 9 samples against many, or 17 against 17.
_ENOUGH_FOR_RANKS = 5.0
_CELLS_WITHOUT_CONTROLS = 20  # samples of a typical perturbation


class Groups:
    def __init__(self, screen: Screen, settings: Comparison) -> None:
        self.screen, self._given = screen, settings
        self.columns = batch_columns(screen, settings)
        self.has_controls = bool(screen.is_control.any())
        codes = batch_codes(screen.obs, self.columns)
        usable = np.bincount(codes, screen.is_control | (not self.has_controls)) > 0
        self.n_batches, self.n_without_controls = int(usable.sum()), int((~usable).sum())
        # Each sample's number among the batches with controls, or -1: it is compared with nothing.
        self.batches = np.where(usable, np.cumsum(usable) - 1, -1)[codes]
        self._compared = ~screen.is_control & (self.batches >= 0)
        self.samples = np.bincount(
            screen.codes[self._compared], minlength=len(screen.perturbations)
        )

    @cached_property
    def are_cells(self) -> bool:
        if self._given.test != "auto":
            return self._given.test == "ranks"
        if not self.has_controls:
            return replicates(self.screen) >= _CELLS_WITHOUT_CONTROLS
        return self.screen.typical(self._largest_z()) >= _ENOUGH_FOR_RANKS

    def _largest_z(self) -> np.ndarray:
        """Of van Elteren's test, for each perturbation, if it lay above all its controls."""
        keys = (self.screen.codes * self.n_batches + self.batches)[self._compared]
        keys, own = np.unique(keys, return_counts=True)
        perturbation, batch = np.divmod(keys, self.n_batches)
        controls = np.bincount(self.batches[self.screen.is_control])[batch]
        information = np.bincount(
            perturbation, own * controls / (own + controls + 1), len(self.samples)
        )
        return np.sqrt(3 * information)

    @property
    def judged(self) -> np.ndarray:
        """Whether each perturbation has enough samples beside controls to say what it did."""
        return self.samples >= (self._given.min_cells if self.are_cells else 1)

    @property
    def settings(self) -> Comparison:
        """With the batches and the test spelt out, so that a part of the screen gets the same."""
        chosen = {"batch": self.columns, "test": "ranks" if self.are_cells else "t"}
        return self._given.model_copy(update=chosen)
