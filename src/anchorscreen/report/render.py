"""Filling a page's template."""

from pathlib import Path
from typing import Any

import jinja2

from anchorscreen.files import FORMAT_VERSION, write_text


def render(template: str, path: Path, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("anchorscreen.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": _plain}
    write_text(
        path, environment.get_template(template).render(format_version=FORMAT_VERSION, **values)
    )


def _plain(value: Any) -> list[Any]:
    """Arrays as JSON, with four digits and null for what is missing."""
    import numpy as np  # the index page has no arrays, and should not wait for it

    array = np.asarray(value)
    if array.ndim > 1:
        return list(array)
    if array.dtype.kind == "f":
        return [float(f"{v:.4g}") if v - v == 0 else None for v in array.tolist()]
    return [None if v != v else v for v in array.tolist()]
