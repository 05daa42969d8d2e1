"""Filling a page's template."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2

from anchorscreen.files import FORMAT_VERSION, write_text


def render(
    template: str, path: Path, to_json: Callable[[Any], Any] | None = None, **values: Any
) -> None:
    """`to_json` converts what JSON cannot hold."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("anchorscreen.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["commas"] = "{:,}".format
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": to_json}
    write_text(
        path, environment.get_template(template).render(format_version=FORMAT_VERSION, **values)
    )
