"""The screen as AnnData."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from anchorscreen.io.raw import Matrix
from anchorscreen.io.store import write_h5ad
from anchorscreen.pipeline.steps.source import open_source
from anchorscreen.progress import Progress
from anchorscreen.settings.analysis import Settings


def load(settings: dict[str, Any], download: Path | None, out: Path) -> None:
    """Write the screen as samples by genes, labelled and normalised."""
    dataset = open_source(Settings.checked(settings["reading"]), download)

    def blocks() -> Iterator[Matrix]:
        progress = Progress("samples loaded", len(dataset.obs))
        for block in dataset.blocks():
            yield block
            progress.update(block.shape[0])

    write_h5ad(out, blocks(), dataset.obs, dataset.var, dataset.uns)
