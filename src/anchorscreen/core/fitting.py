"""The fits on subsamples, which are most of a run. Any share of them can be done on its own."""

from itertools import groupby

from anchorscreen.core.plan import Task
from anchorscreen.core.study import Study
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.progress import Progress
from anchorscreen.validation.stability import tally_selections
from anchorscreen.validation.tally import Tallies


def fit_subsamples(
    study: Study, group: list[Variant], tasks: list[Task], chunk: tuple[int, int] = (0, 1)
) -> Tallies:
    """`chunk` is this share of the responses, out of so many."""
    progress = Progress(f"fits of {', '.join(variant.name for variant in group)}", len(tasks))
    tallies: Tallies = {}
    for number, own in groupby(tasks, key=lambda task: task[0]):
        fold, subsamples = study.fold(number), [subsample for _, subsample in own]
        tallies |= tally_selections(
            fold, group, subsamples, study.settings.seed, progress, study.workers, chunk
        )
    return tallies
