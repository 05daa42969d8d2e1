"""If I knock out this gene, which others change?"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Names load on first use, so that the command line and light jobs start at once.
_HOMES = {
    "AnchorRegression": "estimators.anchor",
    "AnchorRegressionCV": "estimators.anchor_cv",
    "HiddenICP": "estimators.hidden_icp",
    "ICP": "estimators.icp",
    "InputError": "errors",
    "Lava": "estimators.lava",
    "Results": "core.results",
    "SequentialICP": "estimators.sequential_icp",
    "StructuralEquationModel": "simulation.sem",
    "fit": "api",
    "load": "core.results",
    "predict": "api",
    "read": "api",
    "simulate": "simulation.screens",
    "validate": "api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
