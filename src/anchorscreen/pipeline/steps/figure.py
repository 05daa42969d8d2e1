"""The figure of the curves."""

from pathlib import Path

from anchorscreen.io.result_tables import read_table
from anchorscreen.report.figures import draw_curves


def figure(curves: Path, band: Path, title: str, out: list[Path]) -> None:
    """Draw true against false positives."""
    draw_curves(read_table(curves), read_table(band), title, out)
