"""A whole validation in this process."""

from contextlib import ExitStack

import anndata

from anchorscreen.core.conclusion import conclude
from anchorscreen.core.fitting import fit_subsamples
from anchorscreen.core.results import Results
from anchorscreen.core.settings import Settings
from anchorscreen.core.source import open_source, plan_run, with_late_notes
from anchorscreen.core.study import Study
from anchorscreen.progress import say
from anchorscreen.validation.tally import Tallies


def validate_in_memory(
    name: str,
    adata: anndata.AnnData | None,
    settings: Settings,
    workers: int,
    limit_gb: float | None,
    indexed: bool = False,
) -> Results:
    with ExitStack() as opened:
        dataset = open_source(adata, settings, opened, limit_gb)
        plan = plan_run(dataset, settings, limit_gb)
        study = Study(dataset.to_anndata(), settings, workers)
    plan = with_late_notes(plan, dataset)
    for note in plan.notes:
        say(f"{name}: {note}")
    _ = study.knowledge  # a bad file should stop the run before the fits
    tallies: Tallies = {}
    for group in plan.groups:
        tallies |= fit_subsamples(study, group, plan.tasks(group))
    return conclude(name, study, plan, tallies, indexed=indexed)
