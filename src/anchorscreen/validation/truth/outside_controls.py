"""The response leaves the range of the controls."""

from typing import TYPE_CHECKING

from anchorscreen.settings.strict import Strict
from anchorscreen.validation.rule import TIED, Calls, Rule, too_few_controls

if TYPE_CHECKING:
    from anchorscreen.effects.measured import Effects


def find(effects: "Effects", options: Strict) -> Calls:
    controls, margin = effects.controls, TIED * effects.spread
    below = effects.change < controls.lowest - effects.centre - margin
    above = effects.change > controls.highest - effects.centre + margin
    return Calls(below | above, controls.lowest <= controls.highest)


RULE = Rule(
    name="outside_controls",
    title="outside the controls' range",
    sentence="the response left the range of the controls",
    citations=(
        "Long and Ha (2022). Sample selection bias in evaluation of prediction performance of "
        "causal models. Statistical Analysis and Data Mining 15.",
    ),
    find=find,
    unmet_need=lambda design: too_few_controls(design, 2),
    place=60,
)
