"""The rules for when perturbing one gene affects another. Each file here holds one, as `RULE`.

The command line and the Snakefile import them all, so they import little themselves.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anchorscreen.errors import InputError
from anchorscreen.settings.strict import Strict
from anchorscreen.validation.rule import Rule

if TYPE_CHECKING:
    from anchorscreen.data.design import Design
    from anchorscreen.effects.measured import Effects

FALSE, TRUE, UNDEFINED = 0, 1, -1
RULES: dict[str, Rule] = {}


class Truth(NamedTuple):
    """The screen's causes by its genes.

    UNDEFINED are a gene with itself, a missing value, and all of a target that is not judged.
    """

    states: np.ndarray
    effects: np.ndarray
    worked: np.ndarray  # for each cause: false if the rule gives it no true pair, as it failed


def register(rule: Rule) -> None:
    RULES[rule.name] = rule


def find_truth(effects: "Effects", rule: str, settings: Strict | None = None) -> Truth:
    """The rule takes its own options from `settings`."""
    record, rows = RULES[rule], effects.of_causes
    given = settings.model_dump(include=set(record.options.model_fields)) if settings else {}
    calls = record.find(effects, record.options(**given))
    defined = effects.is_trans if calls.known is None else effects.is_trans & calls.known
    states = np.where(defined, calls.true, np.int8(UNDEFINED))[rows]
    worked = np.ones(len(rows), dtype=bool) if calls.worked is None else calls.worked[rows]
    return Truth(states, effects.change[rows], worked)


def default_rules(design: "Design") -> list[str]:
    """The first rule that the data allow and that suits them."""
    suited = (r for r in RULES.values() if r.is_default(design) and not r.unmet_need(design))
    return [min(suited, key=lambda rule: rule.place).name]


def check_rule(design: "Design", rule: str) -> None:
    if need := RULES[rule].unmet_need(design):
        raise InputError(f"the truth rule {rule} cannot be used: {need}.")


_found = [import_module(f"{__name__}.{module.name}").RULE for module in iter_modules(__path__)]
for _rule in sorted(_found, key=lambda rule: rule.place):
    register(_rule)
