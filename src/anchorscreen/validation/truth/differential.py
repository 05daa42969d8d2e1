"""Differential expression: a test against the controls, with the false discovery rate held."""

from typing import TYPE_CHECKING

import numpy as np

from anchorscreen.settings.effects import Significance
from anchorscreen.validation.rule import Calls, Rule, too_few_controls

if TYPE_CHECKING:
    from anchorscreen.data.design import Design
    from anchorscreen.effects.measured import Effects


def find(effects: "Effects", options: Significance) -> Calls:
    return Calls(effects.significant(options), ~np.isnan(effects.pvalue))


def unmet_need(design: "Design") -> str | None:
    """One control will do if replicates show the noise."""
    return None if design.controls and design.replicates >= 2 else too_few_controls(design, 2)


RULE = Rule(
    name="differential",
    title="differential expression",
    sentence="the response differed from the controls of the same batches (Mann-Whitney tests "
    "for cells, a moderated t for replicates) at a false discovery rate of {fdr:g}, by at least "
    "{min_effect:g} standard deviations",
    citations=(
        "Benjamini and Hochberg (1995). Controlling the false discovery rate. JRSS B 57.",
        "Smyth (2004). Linear models and empirical Bayes methods for assessing differential "
        "expression in microarray experiments. Stat Appl Genet Mol Biol 3.",
        "van Elteren (1960). On the combination of independent two sample tests of Wilcoxon. "
        "Bulletin of the International Statistical Institute 37.",
    ),
    find=find,
    options=Significance,
    unmet_need=unmet_need,
    is_default=lambda design: design.replicates >= 2,
    place=40,
)
