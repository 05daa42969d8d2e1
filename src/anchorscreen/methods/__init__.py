"""A screen in, scored pairs out. Each file here is one method, and holds its record as `METHOD`.

The command line and the Snakefile import them all, so a method imports its solvers where it runs.
"""

from importlib import import_module
from pkgutil import iter_modules

from anchorscreen.methods.shared.record import Method

_found = [
    import_module(f"{__name__}.{m.name}").METHOD for m in iter_modules(__path__) if not m.ispkg
]
METHODS: dict[str, Method] = {m.name: m for m in sorted(_found, key=lambda m: m.place)}
