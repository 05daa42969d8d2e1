"""The settings, methods and truth rules written out for people: a config, and a page of the manual.

`python -m anchorscreen.core.reference` refreshes the page in a clone.
"""

import json
import textwrap
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from anchorscreen.core.config import Config
from anchorscreen.core.settings import SECTIONS, Settings
from anchorscreen.methods import METHODS
from anchorscreen.settings.descriptions import description
from anchorscreen.settings.outside import OutsideMethod
from anchorscreen.settings.reading import Simulation
from anchorscreen.settings.strict import Strict
from anchorscreen.validation.truth import RULES

PAGE = Path("docs/settings.md")
_OPTIONS = {name: method.options for name, method in METHODS.items() if method.options.model_fields}


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _rows(model: type[Strict], skip: Any = ()) -> list[tuple[str, str, str]]:
    """Name, default as YAML, and description."""
    rows = []
    for name, field in ((k, v) for k, v in model.model_fields.items() if k not in skip):
        text = description(model, name)
        if len(choices := _choices(field.annotation)) > 1:
            text += f" One of: {', '.join(map(str, choices))}."
        default = field.get_default(call_default_factory=True)
        rows.append((name, json.dumps(default, default=lambda _: {}).strip('"'), text))
    return rows


def _sections() -> dict[str, list[tuple[str, str, str]]]:
    sections = {
        title: [row for m in models for row in _rows(m)] for title, models in SECTIONS.items()
    }
    return {**sections, "The whole config": _rows(Config, skip=Settings.model_fields)}


def commented_config() -> str:
    def comment(text: str) -> list[str]:
        return textwrap.wrap(text, 96, initial_indent="## ", subsequent_indent="## ")

    def setting(name: str, default: str, text: str) -> list[str]:
        return [*comment(text), "data: screen.h5ad" if name == "data" else f"#{name}: {default}"]

    lines = ["## Remove the # before a setting to change it. The values shown are the defaults."]
    for title, rows in _sections().items():
        lines += [
            "",
            f"## {title} ".ljust(96, "-"),
            *(line for row in rows for line in setting(*row)),
        ]
    lines += ["", "## Methods' options. A list of values gives one curve each. ".ljust(96, "-")]
    for name, options in _OPTIONS.items():
        # On one line, so that no option can be switched on without its method.
        lines += [line for key, _, text in _rows(options) for line in comment(f"{key}: {text}")]
        values = ", ".join(f"{key}: {default}" for key, default, _ in _rows(options))
        lines.append(f"#{name}: {{{values}}}")
    return "\n".join(lines) + "\n"


def manual_page() -> str:
    sections = _sections()
    sections |= {f"Under `{name}`": _rows(options) for name, options in _OPTIONS.items()}
    sections["Under a name in `outside`"] = _rows(OutsideMethod)
    sections["Under `simulate`"] = _rows(Simulation)
    lines = ["# Every setting", "", "Written by `make reference`, from the code."]
    for title, rows in sections.items():
        cells = [
            (f"`{name}`", "" if default in ("null", "[]", "{}") else f"`{default}`", text)
            for name, default, text in rows
        ]
        lines += _table(title, ("setting", "default", "meaning"), cells)
    methods = [
        (f"`{name}`", "yes" if method.default else "no", method.score, method.coefficient)
        for name, method in METHODS.items()
    ]
    lines += _table(
        "Methods", ("method", "by default", "`score` of one fit", "`coefficient`"), methods
    )
    rules = [(f"`{name}`", rule.title, rule.sentence) for name, rule in RULES.items()]
    lines += _table("Truth rules", ("rule", "title", "a pair is true when"), rules)
    return "\n".join(lines) + "\n"


def _table(title: str, header: tuple[str, ...], rows: list[Any]) -> list[str]:
    lines = [
        "| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in [header, *rows]
    ]
    return ["", f"## {title}", "", lines[0], "|" + "---|" * len(header), *lines[1:]]


if __name__ == "__main__":
    PAGE.write_text(manual_page(), encoding="utf-8")
