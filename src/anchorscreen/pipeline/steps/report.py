"""Each dataset's page, and the index of several."""

from pathlib import Path

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.files import read_json, write_json
from anchorscreen.io.result_tables import read_table
from anchorscreen.pipeline.steps.split import read_folds
from anchorscreen.report.page import Results, render, write_report
from anchorscreen.validation.stages import Stage


def report(
    dataset: Path, folds: Path, truth: Path, provenance: Path, notes: list[Path],
    tables: list[Path], out: Path, answer: Path,
) -> None:  # fmt: skip
    """Write the page, and its first sentence for the terminal and the index."""
    noted = [read_json(path) for path in notes]
    results = Results(
        out.parent.name,
        Effects.stored(Screen.open(dataset), truth),
        read_folds(folds),
        [note for file in noted for note in file["notes"]],
        {Stage(stage) for file in noted for stage in file.get("stages", [])},
        read_json(provenance),
        {path.stem: read_table(path) for path in tables},
    )
    sentence = write_report(results, out)
    write_json(
        answer,
        {"name": results.name, "simulated": results.provenance["simulated"], "answer": sentence},
    )


def index(answers: list[Path], out: Path) -> None:
    """List the datasets, each with its answer and a link to its page."""
    render("index.html", out, datasets=[read_json(path) for path in answers])
