"""`anchorscreen check`: how a file is read and what a run would cost, with nothing fitted."""

from collections.abc import Iterable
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
from anchorscreen.effects.notes import guide_notes, knockdown_notes, measured_notes
from anchorscreen.effects.tables import measured_tables
from anchorscreen.errors import InputError
from anchorscreen.io.download import already_downloaded
from anchorscreen.io.raw import stacked
from anchorscreen.io.store import IN_MEMORY_BYTES
from anchorscreen.knowledge.library import Knowledge
from anchorscreen.machine import machine_memory_gb, usable_cpus
from anchorscreen.parallel import worker_count
from anchorscreen.pipeline.layout import batches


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
            screen = Screen(None, dataset.obs, dataset.var)
            shown = [*dataset.notes, *describe_targets(screen)]
            _show(shown)
            plan = plan_run(dataset, settings, limit)
            _show(Knowledge.read(settings, screen, settings).notes)
            findings = _findings(dataset, screen.targets, plan, worker_count(config.cores))
        notes = dict.fromkeys([*plan.notes, *dataset.notes, *findings])
        _show([*(note for note in notes if note not in shown), *_outlook(plan, config.cores)])
    return 0


def _findings(dataset: Dataset, targets: Iterable[str], plan: Plan, workers: int) -> list[str]:
    """From one pass over all values, which finds any that are bad.

    Of a large screen only the targets' own genes are kept, and so no negative control is tested.
    """
    whole = plan.design.stored_bytes <= IN_MEMORY_BYTES
    kept = dataset.var.index.isin(targets) | whole
    kept[0] = True
    matrix = stacked([block if whole else block[:, kept] for block in dataset.blocks()])
    screen = Screen(matrix, dataset.obs, dataset.var[kept], relative=dataset.relative)
    effects = Effects(screen, plan.settings, workers)
    measured = measured_tables(effects, plan.settings)
    if whole:
        return measured_notes(effects, measured, plan.settings.fdr)
    return [*knockdown_notes(effects), *guide_notes(measured.guides)]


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
