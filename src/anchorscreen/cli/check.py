"""`anchorscreen check`: how a file is read and what a run would cost, with nothing fitted."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from anchorscreen.cli.arguments import assemble
from anchorscreen.core.costs import estimate
from anchorscreen.core.description import describe_targets
from anchorscreen.core.plan import Plan
from anchorscreen.core.source import open_source, plan_run
from anchorscreen.data.dataset import Dataset
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.errors import InputError
from anchorscreen.io.download import already_downloaded
from anchorscreen.io.raw import stacked
from anchorscreen.machine import machine_memory_gb, usable_cpus
from anchorscreen.pipeline.layout import batches
from anchorscreen.report.quality import depth_note


def main(given: dict[str, Any]) -> int:
    if given["data"] is None and given["config"] is None:
        raise InputError("give the file to check, or a config.")
    config = assemble(given)
    for name, settings in config.resolved().items():
        download, limit = None, settings.memory_gb or machine_memory_gb()
        if settings.url and not settings.data:
            folder = Path(config.out, name, "download")
            download = already_downloaded(settings.url, settings.sha256, folder)
            if download is None:
                raise InputError(f"{name} is not downloaded yet. `anchorscreen run` does that.")
        with ExitStack() as opened:
            dataset = open_source(download, settings, opened, limit)
            print(name + (" (simulated)" if dataset.simulated else ""))
            screen = _targets_only(dataset)
            shown = [*dataset.notes, *describe_targets(Screen(None, dataset.obs, dataset.var))]
            _show([*shown, depth_note(Effects(screen))])
            plan = plan_run(dataset, settings, limit)
        _show([*(note for note in plan.notes if note not in shown), *_outlook(plan, config.cores)])
    return 0


def _targets_only(dataset: Dataset) -> Screen:
    """One pass over all values, which finds any that are bad, keeping the targets' columns."""
    columns = dataset.var.index.isin(Screen(None, dataset.obs, dataset.var).targets)
    columns[0] = True
    return Screen(
        stacked([block[:, columns] for block in dataset.blocks()]),
        dataset.obs,
        dataset.var[columns],
    )


def _outlook(plan: Plan, cores: int | None) -> list[str]:
    cores = min(cores or usable_cpus(), usable_cpus())
    costs = estimate(plan, plan.settings.max_genes)
    jobs = sum(len(batches(plan, group)) for group in plan.groups)
    seconds = (
        costs.load.seconds + costs.fit.seconds / min(cores, jobs or 1) + costs.conclude.seconds
    )
    time = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(seconds / 60, 1):.0f} min"
    return [
        f"methods: {', '.join(variant.name for variant in plan.variants)}",
        f"truth: {', '.join(plan.truth)}",
        f"pairs: {', '.join(plan.pairs)}",
        f"cost: about {time} on {cores} cores, {costs.peak_gb:.1f} GB for the largest job",
    ]


def _show(notes: list[str]) -> None:
    for topic, _, text in (note.partition(": ") for note in notes):
        print(f"  {topic:<16} {text}", flush=True)
