"""Pseudobulk samples."""

from pathlib import Path
from typing import Any

from anchorscreen.data.pooling import fitting_samples
from anchorscreen.data.screen import Screen
from anchorscreen.io.store import write_h5ad
from anchorscreen.settings.analysis import Samples


def pool(dataset: Path, settings: dict[str, Any], out: Path) -> None:
    """Average each perturbation's cells into pseudobulk samples."""
    pooled = fitting_samples(Screen.open(dataset), Samples.checked(settings))
    write_h5ad(out, [pooled.matrix], pooled.obs, pooled.var, {})
