"""Settings for methods from elsewhere, and the files that they depend on."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from anchorscreen.settings.strict import FilePath, Strict


class OutsideMethod(Strict):
    function: str | None = Field(default=None, pattern=r"^.+:\w+$")
    """`module:function` or `file.py:function`. It gets the training samples as AnnData, and
    returns a table of `cause`, `response`, `score` and, if it likes, `coefficient`."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Keywords for the function. Editing a file that they name refits it."""
    folder: FilePath = "."
    """Where to look for the module or file, if it is not installed."""
    working_folder: FilePath = "."
    """Where the function runs, and so where relative paths in its `options` start."""
    stability: bool = True
    """Call the function on every subsample, as for the built-in methods, or once a fold."""
    scores: FilePath | None = None
    """In place of a function: a table of `cause`, `response`, `score` and `fold`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.function is None) == (self.scores is None):
            raise ValueError("give either `function` or `scores`.")
        return self

    def files(self) -> list[Path]:
        """The table, or else the function's source and the files that its options name."""
        if self.scores:
            return [Path(self.scores)]
        named = [
            Path(self.working_folder, text) for text in _texts(self.options) if text.strip("./")
        ]
        # Unlike pathlib's, these tests take any text, however long.
        inside = [file for path in named if os.path.isdir(path) for file in path.glob("[!.]*")]
        return sorted(
            {path for path in [*self._sources(), *named, *inside] if os.path.isfile(path)}
        )

    def _sources(self) -> list[Path]:
        """A package whole, or a module with those beside it, which it may import."""
        module = str(self.function).rpartition(":")[0]
        if module.endswith(".py"):
            return list(Path(self.folder, module).parent.glob("*.py"))
        top = module.partition(".")[0]
        if local := PathFinder.find_spec(top, [self.folder]):
            inside = [Path(self.folder, top).rglob("*.py")] * bool(local.submodule_search_locations)
            return [path for paths in [Path(self.folder).glob("*.py"), *inside] for path in paths]
        with suppress(ValueError):  # a notebook's own `__main__` has no source
            if (spec := find_spec(top)) and spec.origin:
                origin = Path(spec.origin)
                return list(origin.parent.rglob("*.py")) if spec.parent else [origin]
        return []


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(item)
