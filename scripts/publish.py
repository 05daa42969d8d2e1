from pathlib import Path

from anchorscreen.io.folder import ResultsFolder
from anchorscreen.pipeline.cleanup import remove_other_screens
from anchorscreen.pipeline.job import run


def main(staging: Path, folder: Path, key: str, basis: str) -> None:
    """Put finished results in the place of the earlier ones."""
    ResultsFolder(folder).publish(staging, key=key, basis=basis)
    remove_other_screens(staging.parent)


run(main)
