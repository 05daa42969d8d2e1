"""The adjusted p-values that came with a table of effects, as from DESeq2."""

from typing import TYPE_CHECKING

import numpy as np

from anchorscreen.settings.effects import Significance
from anchorscreen.validation.rule import Calls, Rule

if TYPE_CHECKING:
    from anchorscreen.effects.measured import Effects


def find(effects: "Effects", options: Significance) -> Calls:
    """A pair with a change but no p-value was filtered out before the test, and is not judged."""
    screen = effects.screen
    assert screen.padj is not None
    codes, rows = np.unique(screen.codes, return_index=True)  # such a table has one row a label
    padj = screen.padj[rows[codes >= 0]]
    return Calls(padj <= options.fdr, ~np.isnan(padj))


RULE = Rule(
    name="reported",
    title="the table's adjusted p-values",
    sentence="the adjusted p-value that came with the data was at most {fdr:g}",
    find=find,
    options=Significance,
    unmet_need=lambda design: None if design.has_padj else "the data have no adjusted p-values",
    is_default=lambda design: True,
    place=10,
)
