from pathlib import Path

from anchorscreen.files import read_json
from anchorscreen.io.folder import PROVENANCE, ResultsFolder
from anchorscreen.pipeline.job import run
from anchorscreen.report.render import render


def main(out: Path) -> None:
    """List the datasets whose results are in the folder, each with its answer and a link."""
    folders = [path.parent for path in sorted(out.parent.glob(f"*/{PROVENANCE}"))]
    ours = [folder for folder in folders if PROVENANCE in ResultsFolder(folder).results()]
    about = [{"answer": ""} | read_json(f / PROVENANCE) | {"name": f.name} for f in ours]
    render("index.html", out, datasets=about)


run(main)
