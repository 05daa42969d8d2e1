"""Values that are calls already: 1 for up, -1 for down and 0 for unchanged, as in PerturbQA."""

from typing import TYPE_CHECKING

from anchorscreen.settings.strict import Strict
from anchorscreen.validation.rule import Calls, Rule

if TYPE_CHECKING:
    from anchorscreen.effects.measured import Effects


def find(effects: "Effects", options: Strict) -> Calls:
    return Calls(effects.change != 0)


RULE = Rule(
    name="nonzero",
    title="the table's own calls",
    sentence="the data gave it a change other than 0",
    find=find,
    unmet_need=lambda design: None if design.relative else "it needs `relative` values",
    is_default=lambda design: design.holds_calls,
    place=20,
)
