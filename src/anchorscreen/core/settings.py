"""One dataset's settings: the general ones, and those that the methods and truth rules bring."""

import re
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, create_model, field_validator, model_validator

from anchorscreen.errors import nearest
from anchorscreen.io.sources import input_files
from anchorscreen.methods import METHODS
from anchorscreen.settings.effects import Comparison
from anchorscreen.settings.outside import OutsideMethod
from anchorscreen.settings.prediction import ORGANISMS, Prediction, knowledge_files
from anchorscreen.settings.protocol import Protocol, Resampling, Samples
from anchorscreen.settings.reading import PATH_SETTINGS, Reading
from anchorscreen.settings.strict import Many, Strict
from anchorscreen.validation.truth import RULES

SOURCES = ("data", "url", "simulate")
_SAFE_NAME = r"\w[\w.+-]*"
RuleName: Any = Literal[tuple(RULES)]


class Truth(Strict):
    truth: Many[RuleName] | None = Field(default=None, min_length=1)
    """Rules for which pairs are true. The first leads the report and trains the ensemble. By
    default they follow from the replicates and the controls."""


class Sweep(Strict):
    """A method's options, each with a list of values."""

    def combinations(self) -> list[dict[str, Any]]:
        lists = self.model_dump(exclude_unset=True)
        return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


def _sweep_of(options: type[Strict]) -> type[Sweep]:
    fields: dict[str, Any] = {
        name: (
            Many[field.rebuild_annotation()],  # type: ignore[misc]
            Field([field.default], min_length=1),
        )
        for name, field in options.model_fields.items()
    }
    return create_model(options.__name__, __base__=Sweep, **fields)


_SWEEPS = {name: _sweep_of(m.options) for name, m in METHODS.items() if m.options.model_fields}
_blocks: dict[str, Any] = {
    name: (kind, Field(default_factory=kind)) for name, kind in _SWEEPS.items()
}

# Every setting but the methods' own, under its heading in the manual.
SECTIONS: dict[str, list[type[Strict]]] = {
    "Reading": [Reading],
    "The run": [Protocol, Resampling],
    "Prediction": [Prediction],
    "Samples": [Samples],
    "Measured effects": [Comparison],
    "Truth": [Truth, *dict.fromkeys(r.options for r in RULES.values() if r.options.model_fields)],
}
# What the loaded screen depends on: its values, its pools and its effects.
SCREEN_SETTINGS = {
    *Reading.model_fields, *Samples.model_fields, *Comparison.model_fields, *SOURCES,
    "sha256", "coordinates",
} - {"max_genes"}  # fmt: skip
_models = tuple(model for models in SECTIONS.values() for model in models)
_Fields: Any = create_model("Fields", __base__=_models[::-1], **_blocks)


class Settings(_Fields):
    """All that is known of one dataset before it is read."""

    @classmethod
    def hint(cls, key: str) -> str:
        for name, method in METHODS.items():
            if key in method.options.model_fields:
                return f"It belongs under a method, as in `{name}: {{{key}: …}}`."
        return super().hint(key)

    @field_validator("outside")
    @classmethod
    def _free_names(cls, outside: dict[str, OutsideMethod]) -> dict[str, OutsideMethod]:
        for name in outside:
            if name in METHODS or not re.fullmatch(_SAFE_NAME, name):
                raise ValueError(f"{name!r} must be a new name, of letters, digits and _ . + -")
        return outside

    @model_validator(mode="after")
    def _valid_methods(self) -> Self:
        known = [*METHODS, *self.outside]
        for name in self.methods or []:
            if name not in known and not re.fullmatch(r".+:\w+", name):
                raise ValueError(f"methods: {name!r} is not valid. {nearest(name, known)}")
        for name in _SWEEPS:
            for options in self.options_of(name):
                METHODS[name].options.checked(options)
        return self

    def options_of(self, method: str) -> list[dict[str, Any]]:
        """Each combination of the values that are listed under a built-in method."""
        return getattr(self, method).combinations() if method in _SWEEPS else [{}]

    def given(self) -> dict[str, Any]:
        """The settings that were given, as plain values that make the same Settings again."""
        return self.model_dump(mode="json", exclude_unset=True)

    def screen_files(self) -> list[Path]:
        """Every file that the screen is made from."""
        return [*input_files(self), *([Path(self.coordinates)] if self.coordinates else [])]

    def files(self) -> list[Path]:
        """Every file that a result depends on."""
        used = (m for name, m in self.outside.items() if name in (self.methods or [name]))
        files = [*self.screen_files(), *(path for method in used for path in method.files())]
        files += knowledge_files(self)
        return [path for path in dict.fromkeys(files) if path.is_file()]


def completed(settings: Settings) -> Settings:
    """With absolute paths, and each `module:function` among the methods given a name."""
    values = settings.given()
    for key in (*PATH_SETTINGS, "coordinates"):
        if values.get(key):
            values[key] = _absolute(values[key])
    for entry in values.get("knowledge", []):
        if entry["path"] not in ORGANISMS:
            entry["path"] = _absolute(entry["path"])
        for key in entry.get("reading", {}).keys() & PATH_SETTINGS:
            entry["reading"][key] = _absolute(entry["reading"][key])
    if "knowledge_folder" in values:
        values["knowledge_folder"] = _absolute(values["knowledge_folder"])
    for k, address in enumerate(settings.methods or []):
        if ":" in address:
            name, outside = address.rpartition(":")[2], values.setdefault("outside", {})
            while name in METHODS or name in outside:
                name = f"my_{name}"
            values["methods"][k], outside[name] = name, {"function": address}
    for method in values.get("outside", {}).values():
        for key in ("scores",) if method.get("scores") else ("folder", "working_folder"):
            method[key] = _absolute(method.get(key, "."))
    return Settings.checked(values)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())
