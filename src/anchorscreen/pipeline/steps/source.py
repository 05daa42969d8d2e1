"""Opening a dataset from its settings: a file, a download or a simulation."""

from contextlib import ExitStack
from pathlib import Path

from anchorscreen.data.dataset import Dataset, open_dataset, prepare
from anchorscreen.settings.analysis import Settings
from anchorscreen.simulation.screens import simulate_raw


def source_name(settings: Settings, download: Path | None) -> str:
    return settings.data or str(download or "the simulated screen")


def open_source(
    settings: Settings, download: Path | None, limit_gb: float | None = None
) -> Dataset:
    if path := settings.data or download:
        return open_dataset(Path(path), settings, ExitStack(), limit_gb)  # open until the step ends
    assert settings.simulate is not None
    return prepare(simulate_raw(settings.simulate)[0], settings)
