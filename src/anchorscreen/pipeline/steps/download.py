"""The download of a dataset that is given by URL."""

from pathlib import Path
from typing import Any

from anchorscreen.io.download import download


def fetch(settings: dict[str, Any], out: Path) -> None:
    """Download a screen from the first of its mirrors that works."""
    download(settings["url"], settings["sha256"], out.parent).replace(out)
