"""The methods by name. Importing this module imports none of them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from anchorscreen.settings.options import (
    AnchorOptions,
    InvarianceOptions,
    LassoOptions,
    LavaOptions,
    NoOptions,
)
from anchorscreen.settings.strict import Strict


@dataclass(frozen=True)
class Method:
    """The module `methods/<name>.py` has `fit(training, options) -> Edges`."""

    name: str
    options: type[Strict]
    baseline: bool = False  # scores every pair, once a fold and without subsamples

    def load(self) -> Callable[..., Any]:
        return import_module(f"anchorscreen.methods.{self.name}").fit


METHODS = {
    method.name: method
    for method in [
        Method("anchor", AnchorOptions),
        Method("lasso", LassoOptions),
        Method("lava", LavaOptions),
        Method("icp", InvarianceOptions),
        Method("hidden_icp", InvarianceOptions),
        Method("correlation", NoOptions, baseline=True),
        Method("response_prior", NoOptions, baseline=True),
    ]
}
# The ensemble learns from the others' results, so it is not fitted the way they are.
ENSEMBLE = "ensemble"
PRIOR = "response_prior"
ENSEMBLE_SOURCES = ("anchor", "lasso", "lava", "icp", "hidden_icp")
NAMES = [*METHODS, ENSEMBLE]
