"""One look for each curve, in the figures and on the page."""

from collections.abc import Iterable
from itertools import cycle
from typing import NamedTuple

from anchorscreen.methods import METHODS

# Paul Tol's muted colours. The methods' own are Okabe and Ito's. Both suit colour-blind readers.
_SPARE = ("#332288", "#882255", "#999933", "#44AA99", "#AA4499", "#661100", "#117733")
BAND = "#DDDDDD"
PAIR_SETS = {
    "all": "all pairs",
    "both_perturbed": "pairs of two targets",
    "no_neighbours": "pairs that are not neighbours",
    "every_target": "all targets, measured or not",
}
PAIR_MEANINGS = {
    "all": "every target that is a measured gene, with every other gene",
    "both_perturbed": "only the pairs whose response is a target too, since targets are often "
    "picked for being regulators, which can flatter a method",
    "no_neighbours": "without genes that lie side by side on a chromosome, where perturbing one "
    "can disturb the other or its probe",
    "every_target": "every target with every other gene, though only some methods can score a "
    "target that was not measured",
}


class Look(NamedTuple):
    colour: str
    dashed: bool


def looks(names: Iterable[str]) -> dict[str, Look]:
    """A method keeps its colour. Its further settings, and outside methods, take spare ones."""
    spare, unused, result = cycle(_SPARE), dict(METHODS), {}
    for name in dict.fromkeys(names):
        family = next((key for key in unused if f"{name}_".startswith(f"{key}_")), None)
        method = unused.pop(family) if family else None
        result[name] = Look(
            (method and method.colour) or next(spare), bool(method and method.baseline)
        )
    return result
