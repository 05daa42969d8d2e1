"""Opening a dataset from its settings: a file, a download or a simulation."""

from contextlib import ExitStack
from pathlib import Path

from anchorscreen.data.dataset import Dataset, open_dataset, prepare
from anchorscreen.errors import InputError
from anchorscreen.io.footprint import least_bytes
from anchorscreen.io.formats.dispatch import reading_file
from anchorscreen.io.formats.tenx import find_mtx
from anchorscreen.io.sources import input_files
from anchorscreen.settings.analysis import Settings
from anchorscreen.settings.reading import Reading
from anchorscreen.simulation.screens import simulate_raw


def source_name(settings: Settings, download: Path | None) -> str:
    return settings.data or str(download or "the simulated screen")


def open_source(
    settings: Settings, download: Path | None, limit_gb: float | None = None
) -> Dataset:
    if path := settings.data or download:
        if limit_gb is not None:
            _check_room(Path(path), limit_gb)
        return open_dataset(Path(path), settings, ExitStack())  # open until the step ends
    assert settings.simulate is not None
    return prepare(simulate_raw(settings.simulate)[0], settings)


def _check_room(path: Path, limit_gb: float) -> None:
    with reading_file(path):
        files = [matrix] if (matrix := find_mtx(path)) else input_files(Reading(data=str(path)))
        # Of a folder, only the largest file is sure to be read.
        if (needed := max(map(least_bytes, files), default=0) / 2**30) > limit_gb:
            raise InputError(
                f"this format is read whole, which needs at least {needed:.3g} GB, and the limit "
                f"is {limit_gb:.3g} GB. Save it as h5ad, zarr or 10x h5, which are streamed."
            )
