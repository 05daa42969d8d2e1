from pathlib import Path

from anchorscreen.core.conclusion import conclude
from anchorscreen.core.costs import check_memory
from anchorscreen.core.settings import Settings
from anchorscreen.core.study import StoredStudy
from anchorscreen.files import atomic_folder
from anchorscreen.parallel import serial_blas, worker_count
from anchorscreen.pipeline.job import memory_limit, run
from anchorscreen.pipeline.layout import downloaded_file, read_plan
from anchorscreen.progress import say
from anchorscreen.validation.tally import read_tallies


def main(
    folder: Path, dataset: Path, design: Path, download: Path | None, tallies: list[Path],
    settings: Settings, indexed: int, threads: int, out: Path,
) -> None:  # fmt: skip
    """Score the held-out pairs, judge them, predict the untried genes, and write the report."""
    plan = read_plan(design, settings)
    check_memory(plan, memory_limit(settings))
    for note in plan.notes[len(plan.design.notes) :]:
        say(f"{folder.name}: {note}")
    study, source = (
        StoredStudy(dataset, settings, worker_count(threads)),
        downloaded_file(folder, download),
    )
    with serial_blas(), atomic_folder(out) as staging:
        results = conclude(folder.name, study, plan, read_tallies(tallies), source, bool(indexed))
        results.write(staging)


run(main)
