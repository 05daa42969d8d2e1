"""The experiment on shifts."""

from pathlib import Path

from anchorscreen.io.result_tables import write_table
from anchorscreen.report.figures import draw_shifts
from anchorscreen.validation.shifts import shift_errors


def shifts(seed: int, table: Path, figures: list[Path]) -> None:
    """Test least squares, anchor regression and instrumental variables under growing shifts."""
    errors = shift_errors(seed)
    write_table(table, errors)
    draw_shifts(errors, figures)
