"""The records that stand for a user's function, and for a table of scores made elsewhere."""

from typing import TYPE_CHECKING

from anchorscreen.methods.shared.cost import samples
from anchorscreen.methods.shared.record import Method
from anchorscreen.settings.outside import OutsideMethod

if TYPE_CHECKING:
    from anchorscreen.methods.shared.edges import Edges
    from anchorscreen.methods.shared.training import Training


def _select(training: "Training", options: OutsideMethod) -> "Edges":
    import numpy as np

    from anchorscreen.methods.shared.outside_scores import function_edges

    edges = function_edges(training.screen, options)
    return edges.where(np.isin(edges.response, training.responses))  # another chunk has the rest


FUNCTION = Method(
    name="function",
    sentence="a method supplied as the function {function}",
    score="its own",
    options=OutsideMethod,
    select=_select,
    cost=lambda size, options: samples(size),
)
TABLE = Method(
    name="table", sentence="scores computed elsewhere", score="its own", options=OutsideMethod
)
