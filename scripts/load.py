from contextlib import ExitStack
from pathlib import Path

from anchorscreen.core.settings import Settings
from anchorscreen.core.source import open_source, plan_run, with_late_notes
from anchorscreen.core.study import StoredStudy
from anchorscreen.data.screen import Screen
from anchorscreen.files import write_text
from anchorscreen.knowledge.library import Knowledge
from anchorscreen.parallel import serial_blas, worker_count
from anchorscreen.pipeline.job import memory_limit, run
from anchorscreen.pipeline.layout import downloaded_file
from anchorscreen.progress import say


def main(
    folder: Path, settings: Settings, download: Path | None, threads: int, out: Path, design: Path
) -> None:
    """Read the screen once: label and normalise it, pool its cells, and measure its effects."""
    limit = memory_limit(settings)
    with serial_blas():
        with ExitStack() as opened:
            dataset = open_source(downloaded_file(folder, download), settings, opened, limit)
            plan = plan_run(dataset, settings, limit)
            # A bad file of knowledge should stop the run before the fits.
            Knowledge.read(settings, Screen(None, dataset.obs, dataset.var), settings)
            dataset.write(out)
        plan = with_late_notes(plan, dataset)
        for note in plan.notes:
            say(f"{folder.name}: {note}")
        StoredStudy(out, settings, worker_count(threads)).store()
    write_text(design, plan.design.model_dump_json())


run(main)
