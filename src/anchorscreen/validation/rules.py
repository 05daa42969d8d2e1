"""Which truth rules suit a screen, judged from its labels."""

from anchorscreen.data.pooling import replicates
from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError

_ENOUGH_FOR_RANKS = 4.0  # as a z: p = 6e-5, which passes if about one pair in 1000 reaches it
_NEED_CONTROLS = {"outside_controls": 2, "differential": 2}


def default_rules(screen: Screen) -> list[str]:
    count = replicates(screen)
    if count < 2:
        return ["sie"]
    if _need(screen, "differential"):
        return ["zscore"]
    # In small groups, even complete separation cannot survive the correction for many pairs.
    controls = screen.is_control.sum()
    largest_z = (3 * count * controls / (count + controls + 1)) ** 0.5
    return ["differential"] if largest_z >= _ENOUGH_FOR_RANKS else ["zscore", "differential"]


def _need(screen: Screen, rule: str) -> str | None:
    least, found = _NEED_CONTROLS.get(rule, 0), int(screen.is_control.sum())
    return f"it needs at least {least} controls, and there are {found}" if found < least else None


def check_rule(screen: Screen, rule: str) -> None:
    if need := _need(screen, rule):
        raise InputError(f"the truth rule {rule} cannot be used: {need}.")
