from pathlib import Path

from anchorscreen.core.settings import Settings
from anchorscreen.files import write_text
from anchorscreen.io.download import download
from anchorscreen.pipeline.job import run


def main(settings: Settings, folder: Path, out: Path) -> None:
    """Download a screen from the first of its mirrors that works. `out` gets the file's name."""
    write_text(out, download(settings.url, settings.sha256, folder / "download").name)


run(main)
