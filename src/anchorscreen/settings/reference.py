"""The settings written out for people and editors: a config, a page of the manual and a schema.

`python -m anchorscreen.settings.reference` refreshes the last two in a clone.
"""

import json
import textwrap
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml

from anchorscreen.methods.registry import METHODS
from anchorscreen.settings.analysis import Protocol, Resampling, Samples, Settings, Thresholds
from anchorscreen.settings.config import Config
from anchorscreen.settings.options import OutsideMethod
from anchorscreen.settings.reading import Reading, Simulation
from anchorscreen.settings.strict import Strict

_SECTIONS: dict[str, list[type[Strict]]] = {
    "Reading": [Reading],
    "The run": [Protocol, Resampling],
    "Samples": [Samples],
    "Truth": [Thresholds],
}
_OPTIONS = {name: method.options for name, method in METHODS.items() if method.options.model_fields}


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def _rows(model: type[Strict], skip: Any = ()) -> list[tuple[str, str, str]]:
    """Name, default as YAML, and description."""
    rows = []
    for name, field in model.model_fields.items():
        text = " ".join(str(field.description).split())
        if len(choices := _choices(field.annotation)) > 1:
            text += f" One of: {', '.join(map(str, choices))}."
        if name not in skip:
            default = field.get_default(call_default_factory=True)
            rows.append((name, json.dumps(default, default=lambda _: {}).strip('"'), text))
    return rows


def _sections() -> dict[str, list[tuple[str, str, str]]]:
    sections = {
        title: [row for m in models for row in _rows(m)] for title, models in _SECTIONS.items()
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
    lines = ["# Every setting", "", "Written by `make reference` from the models in `settings/`."]
    for title, rows in sections.items():
        lines += ["", f"## {title}", "", "| setting | default | meaning |", "|---|---|---|"]
        for name, default, text in rows:
            shown = "" if default in ("null", "[]", "{}") else f"`{default}`"
            lines.append(f"| `{name}` | {shown} | {text.replace('|', chr(92) + '|')} |")
    return "\n".join(lines) + "\n"


def schema() -> str:
    def allow_bare_values(node: Any) -> Any:
        if not isinstance(node, dict):
            return [allow_bare_values(item) for item in node] if isinstance(node, list) else node
        node = {key: allow_bare_values(value) for key, value in node.items()}
        if node.get("type") != "array":
            return node
        about = {key: node.pop(key) for key in ("description", "default") if key in node}
        return {**about, "anyOf": [node["items"], node]}

    whole = allow_bare_values(Config.model_json_schema())
    whole["properties"]["datasets"]["additionalProperties"] = {"$ref": "#"}
    whole = {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}
    return yaml.safe_dump(
        json.loads(json.dumps(whole)), allow_unicode=True, sort_keys=False, width=100
    )


GENERATED = {"docs/settings.md": manual_page, "workflow/schemas/config.schema.yaml": schema}

if __name__ == "__main__":
    for name, write in GENERATED.items():
        Path(name).write_text(write(), encoding="utf-8")
