from pathlib import Path

from anchorscreen.core.in_memory import validate_in_memory
from anchorscreen.core.settings import Settings
from anchorscreen.files import atomic_folder
from anchorscreen.parallel import serial_blas, worker_count
from anchorscreen.pipeline.job import memory_limit, run


def main(folder: Path, settings: Settings, indexed: int, threads: int, out: Path) -> None:
    """Load, fit and conclude in one job, as `anchorscreen.validate` does."""
    workers, limit = worker_count(threads), memory_limit(settings)
    with serial_blas():
        results = validate_in_memory(folder.name, None, settings, workers, limit, bool(indexed))
        with atomic_folder(out) as staging:
            results.write(staging)


run(main)
