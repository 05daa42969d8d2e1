"""What a result was made from."""

import platform
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from anchorscreen import __version__
from anchorscreen.core.plan import Plan
from anchorscreen.files import FORMAT_VERSION, sha256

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


def provenance(plan: Plan, download: Path | None) -> dict[str, Any]:
    """The inputs' checksums, the resolved settings, the seeds and the versions."""
    settings = plan.settings
    return {
        "format_version": FORMAT_VERSION,
        "simulated": plan.design.simulated,
        "inputs": [
            {"path": str(path), "bytes": path.stat().st_size, "sha256": sha256(path)}
            for path in filter(None, [download, *settings.files()])
        ],
        "config": settings.model_dump(mode="json") | {"truth": plan.truth, "pairs": plan.pairs},
        "methods": [variant.described() for variant in plan.variants],
        "seeds": {"run": settings.seed, "simulation": settings.simulate and settings.simulate.seed},
        "versions": {
            "anchorscreen": __version__,
            "python": platform.python_version(),
            **_versions(),
        },
    }


def _versions() -> dict[str, str]:
    found = {}
    for name in _LIBRARIES:
        try:
            found[name] = version(name)
        except PackageNotFoundError:  # a job's conda environment has no Snakemake
            continue
    return found
