from pathlib import Path
from tempfile import TemporaryDirectory

from anchorscreen.files import PARTIAL
from anchorscreen.io.folder import ResultsFolder
from anchorscreen.io.result_tables import write_table
from anchorscreen.pipeline.job import run
from anchorscreen.report.figures import draw_shifts, save_figure
from anchorscreen.validation.shifts import shift_errors


def main(seed: int, folder: Path, key: str) -> None:
    """Test least squares, anchor regression and instrumental variables under growing shifts."""
    errors = shift_errors(seed)
    figure = draw_shifts(errors)
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as staging:
        write_table(Path(staging, "shifts.tsv"), errors)
        for name in ("shifts.png", "shifts.pdf"):
            save_figure(figure, Path(staging, name))
        ResultsFolder(folder).publish(Path(staging), key=key)


run(main)
