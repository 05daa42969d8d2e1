"""What the workflow does around its jobs: guarding the folder, and judging what is in it."""

import atexit
import os
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from anchorscreen.errors import InputError
from anchorscreen.files import write_text
from anchorscreen.io.folder import ResultsFolder
from anchorscreen.io.lock import locked
from anchorscreen.io.sources import is_zarr
from anchorscreen.pipeline.cleanup import remove_unfinished
from anchorscreen.pipeline.launching import SUPERVISOR
from anchorscreen.pipeline.layout import Layout

INDEX_TITLE = "<title>anchorscreen results</title>"


def check_out(out: Path, layouts: Iterable[Layout]) -> None:
    """Refuse to write among the inputs. A folder of tables is read without its subfolders."""
    layouts, place = list(layouts), out.resolve()
    folders = [Path(layout.settings.data).resolve() for layout in layouts if layout.settings.data]
    for folder in filter(Path.is_dir, folders):
        if folder == place or (is_zarr(folder) and folder in place.parents):
            raise InputError(f"{folder}: this is an input. Choose another folder (--out).")
    inputs = [path for layout in layouts for path in layout.settings.files()]
    for layout in layouts:
        ResultsFolder(layout.folder).check([], inputs)


def take_over(layouts: Iterable[Layout]) -> None:
    """Until this process ends."""
    held = ExitStack()
    atexit.register(held.close)
    os.environ[SUPERVISOR] = str(os.getpid())
    for layout in layouts:
        held.enter_context(locked(layout.folder / "work"))
        remove_unfinished(layout.folder)


def fetch_knowledge(layouts: Iterable[Layout]) -> None:
    """Where the run was started, since a cluster's nodes may have no internet."""
    for settings in (layout.settings for layout in layouts if layout.settings.knowledge):
        from anchorscreen.knowledge.public import fetch  # `requests` is slow to load

        fetch(settings)


def stamp_of(folder: Path) -> Path:
    return folder.parent / ".anchorscreen" / f"{folder.name}.stamp"


def create_stamp(folder: Path) -> None:
    if not stamp_of(folder).exists():
        write_text(stamp_of(folder), "")


def is_current(folder: Path, key: str, outputs: Iterable[str]) -> bool:
    """If it is not, its stamp is made newer than the outputs, which has Snakemake redo them.

    Snakemake deletes a rule's `outputs` before it runs the rule, so they must be ours.
    """
    results = ResultsFolder(folder)
    results.check(outputs, [])
    results.adopt()
    current = results.is_current(key)
    if not current:
        write_text(stamp_of(folder), f"{key} {time.time()}\n")
    return current


def has_our_index(out: Path) -> bool:
    index = out / "index.html"
    return index.is_file() and INDEX_TITLE in index.read_text(errors="replace")
