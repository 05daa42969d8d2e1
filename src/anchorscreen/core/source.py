"""Opening a dataset from its settings, and planning its run."""

from contextlib import ExitStack
from pathlib import Path

import anndata

from anchorscreen.core.costs import check_memory
from anchorscreen.core.description import describe
from anchorscreen.core.plan import Plan, make_plan
from anchorscreen.core.settings import Settings
from anchorscreen.data.dataset import Dataset, open_dataset, prepare
from anchorscreen.errors import naming
from anchorscreen.files import sha256
from anchorscreen.simulation.screens import simulate_raw


def open_source(
    source: anndata.AnnData | Path | None,
    settings: Settings,
    opened: ExitStack,
    limit_gb: float | None,
) -> Dataset:
    """`source` stands in place of the settings' `data`: AnnData, or a download."""
    if source is None and settings.data is None:
        return prepare(simulate_raw(settings.simulate)[0], settings)
    dataset = open_dataset(settings.data if source is None else source, settings, opened, limit_gb)
    local = Path(settings.data or "")
    if settings.sha256 and local.is_file() and sha256(local) != settings.sha256.lower():
        dataset.notes.append("warning: this is not the file that `sha256` stands for")
    return dataset


def plan_run(dataset: Dataset, settings: Settings, limit_gb: float | None) -> Plan:
    """From the labels, before the values are read, so that a refusal comes at once."""
    with naming(settings.data):
        plan = make_plan(describe(dataset, settings), settings)
        check_memory(plan, limit_gb)
    return plan


def with_late_notes(plan: Plan, dataset: Dataset) -> Plan:
    """Some things are noticed only once all the values have been read."""
    notes = list(dict.fromkeys([*plan.design.notes, *dataset.notes]))
    return make_plan(plan.design.model_copy(update={"notes": notes}), plan.settings)
