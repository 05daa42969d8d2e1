"""All that the rest of the package knows about a method."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from anchorscreen.methods.shared.cost import Cost, Size, every_pair
from anchorscreen.settings.strict import Strict

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from anchorscreen.data.design import Design
    from anchorscreen.methods.shared.edges import Edges, Tests
    from anchorscreen.methods.shared.fold import Profiles, TrainingFold
    from anchorscreen.methods.shared.training import Training


class NoOptions(Strict):
    pass


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method has either `select` or `predict`. Each callable's last argument is its options."""

    name: str
    # For the methods paragraph. `{gamma}` stands for the values that the option took in the run.
    sentence: str
    citations: tuple[str, ...] = ()
    # For the manual: what the two columns of its scores hold.
    score: str
    coefficient: str = "the slope, in the data's units"
    options: type[Strict] = NoOptions
    # Another method that this one becomes at some values of its options: its name, and those.
    special_case: tuple[str, dict[str, Any]] | None = None

    # Picks a few causes for each response. It is refitted on every subsample.
    select: Callable[[Training, Any], Edges] | None = None
    # Which of its pairs count as selected in a subsample, if not all.
    counts_as_selected: Callable[[Edges, Any], np.ndarray] | None = None
    own_gram: bool = False  # if so it goes first, and that Gram is gone before the shared one comes
    # Settles any `auto` option from a fold's training samples, once for all of its subsamples.
    tune: Callable[[Training, Any], Any] | None = None
    # How many of the run's subsamples a slow method takes, if not all.
    most_subsamples: Callable[[Any], int | None] = lambda options: None
    # P-values and intervals of its pairs, from one fit on all the data.
    infer: Callable[[Training, Any], Tests] | None = None
    # Scores the named causes against every gene, once a fold. It may be given them in blocks.
    predict: Callable[[TrainingFold, pd.Index, Any], Profiles] | None = None
    scores_unmeasured: bool = False  # whether `predict` takes causes that are not among the genes
    gives_slopes: bool = True  # or else its coefficient is the response's change itself
    stacks: bool = False  # whether it reads `TrainingFold.selections`

    # Why it cannot run on a screen, or on its halves if the flag is set. None if it can.
    unmet_need: Callable[[Design, bool, Any], str | None] = lambda design, halved, options: None
    # Of one fit, by part. Methods that name the same part share its work.
    cost: Callable[[Size, Any], dict[str, Cost]] = every_pair
    default: bool = True  # whether it runs unasked
    place: int = 50  # in tables and legends
    preference: int = 0  # the highest makes the predictions, unless `predict_with` is set
    colour: str | None = None
    baseline: bool = False
