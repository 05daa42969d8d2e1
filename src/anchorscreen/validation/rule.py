"""The record in which a truth rule says all about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from anchorscreen.settings.strict import Strict

if TYPE_CHECKING:
    from anchorscreen.data.design import Design
    from anchorscreen.effects.measured import Effects

# In units of a gene's spread: two values that are nearer than this differ by rounding alone.
TIED = 1e-5


class Calls(NamedTuple):
    """A row for each of the screen's perturbations, and a column for each gene."""

    true: np.ndarray
    known: np.ndarray | None = None  # false where the rule cannot tell, though there is a value
    worked: np.ndarray | None = None  # by perturbation, if the rule gives failed ones no true pair


@dataclass(frozen=True)
class Rule:
    name: str
    title: str  # a few plain words, for a heading
    sentence: str  # completes "A pair was true when"; may hold an option as {name}
    find: Callable[["Effects", Any], Calls]  # from the effects and the rule's options
    citations: tuple[str, ...] = ()  # whole references
    options: type[Strict] = Strict  # its fields are top-level settings
    unmet_need: Callable[["Design"], str | None] = lambda design: None
    is_default: Callable[["Design"], bool] = lambda design: False
    place: int = 100  # of the rules that could be the default, the lowest is


def too_few_controls(design: "Design", least: int) -> str | None:
    if design.controls >= least:
        return None
    return f"it needs at least {least} controls, and there are {design.controls}"
