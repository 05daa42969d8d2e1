"""What each setting means, from the docstring below it."""

import ast
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

from anchorscreen.settings.strict import Strict


def description(model: type[Strict], name: str) -> str:
    """pydantic can collect these, but takes a fifth of a second at every start to do so."""
    keys = (
        (base.__module__, (base.__name__, name))
        for base in model.__mro__
        if issubclass(base, Strict)
    )
    return next(_docstrings(module)[key] for module, key in keys if key in _docstrings(module))


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    tree = ast.parse(Path(str(sys.modules[module].__file__)).read_bytes())
    return {
        (model.name, ast.unparse(field.target)): " ".join(ast.literal_eval(below.value).split())
        for model in tree.body
        if isinstance(model, ast.ClassDef)
        for field, below in pairwise(model.body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }
