"""All that the page is made from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.data.design import Design
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.settings.effects import Significance
from anchorscreen.validation.truth import TRUE, Truth


@dataclass
class Contents:
    effects: Effects
    truths: dict[str, Truth]  # by rule, the leading one first
    folds: dict[str, int]
    design: Design
    variants: list[Variant]
    provenance: dict[str, Any]
    tables: dict[str, pd.DataFrame]  # by the stem of the file's name
    files: list[str]  # that lie beside the page
    figures: dict[tuple[str, str], str]  # by rule and set of pairs, each without its suffix
    indexed: bool  # whether a list of all the datasets lies one folder up

    @property
    def config(self) -> dict[str, Any]:
        return self.provenance["config"]

    def of_all_sets(self, stem: str) -> pd.DataFrame:
        """The tables that each set of pairs has a file of, as one."""
        names = [stem, *(f"{stem}_{pairs}" for pairs in self.config["pairs"][1:])]
        filled = [self.tables[name] for name in names if len(self.tables[name])]
        return pd.concat(filled or [self.tables[stem]], ignore_index=True)

    @cached_property
    def responds(self) -> np.ndarray:
        """Perturbations by genes: the pairs that `responses` counts in targets.tsv."""
        effects = self.effects
        if effects.tested:
            own = {key: self.config[key] for key in Significance.model_fields}
            return effects.significant(Significance(**own))
        responds = np.zeros(effects.change.shape, dtype=bool)
        responds[effects.of_causes] = next(iter(self.truths.values())).states == TRUE
        return responds
