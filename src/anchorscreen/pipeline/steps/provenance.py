"""What a result was made from."""

import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from anchorscreen import __version__
from anchorscreen.files import read_json, sha256, write_json
from anchorscreen.io.sources import input_files
from anchorscreen.settings.analysis import Settings

_LIBRARIES = (
    "snakemake",
    "numpy",
    "scipy",
    "numba",
    "pandas",
    "anndata",
    "scikit-learn",
    "pyarrow",
)


def provenance(settings: dict[str, Any], plan: Path, download: list[Path], out: Path) -> None:
    """Record the inputs' checksums, the resolved settings, the seeds and the versions."""
    checked, planned = Settings.checked(settings["settings"]), read_json(plan)
    others = [checked.coordinates, *(method.scores for method in checked.outside.values())]
    files = [*download, *input_files(checked), *(Path(name) for name in others if name)]
    config = checked.model_dump(mode="json") | {
        key: planned[key] for key in ("truth", "pairs", "jobs")
    }
    write_json(
        out,
        {
            "simulated": planned["simulated"],
            "inputs": [
                {"path": str(path), "bytes": path.stat().st_size, "sha256": sha256(path)}
                for path in files
                if path.is_file()
            ],
            "config": config,
            "methods": planned["variants"],
            "seeds": {
                "run": checked.seed,
                "simulation": checked.simulate and checked.simulate.seed,
            },
            "versions": {
                "anchorscreen": __version__,
                "python": platform.python_version(),
                **_versions(),
            },
        },
    )


def _versions() -> dict[str, str]:
    found = {}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:  # a job's conda environment has no Snakemake
            continue
    return found
