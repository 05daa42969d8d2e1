"""A config: settings for all datasets, and for each one the settings that differ."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml
from pydantic import Field

from anchorscreen.core.settings import SOURCES, Settings, completed
from anchorscreen.errors import InputError, naming, nearest
from anchorscreen.resources import bundled
from anchorscreen.settings.strict import FilePath

_EXTENSIONS = r"(\.(gz|bz2|xz|zst))?$"
_RESERVED = {"shifts", "index.html"}


class Config(Settings):
    datasets: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Several datasets by name, each with its own `data` and any settings that differ."""
    out: FilePath = "results"
    """Folder for the results."""
    cores: int | None = Field(default=None, ge=1)
    """Cores for `anchorscreen run`. By default, all that it may use."""
    format_version: int = Field(default=1, ge=1, le=1)
    """Version of the config format."""

    def resolved(self) -> dict[str, Settings]:
        """Each dataset's settings by name."""
        shared = {key: value for key, value in self.given().items() if key in Settings.model_fields}
        datasets: dict[str, Settings] = {}
        for name, own in self.datasets.items():
            with naming(f"datasets.{name}"):
                if name != folder_name(name):
                    raise InputError(f"this cannot name a folder. Use {folder_name(name)!r}.")
                datasets[name] = _with_data(Settings.checked(merged(shared, own)))
        if not datasets:
            settings = _with_data(Settings.checked(shared))
            datasets[dataset_name(settings)] = settings
        return datasets


def names_data(values: Mapping[str, Any]) -> bool:
    return any(values.get(key) for key in (*SOURCES, "datasets"))


def merged(base: Mapping[str, Any], update: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in update.items():
        both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result


def folder_name(name: str) -> str:
    """A name that is safe in a path, a Snakemake pattern and a scheduler's command."""
    safe = re.sub(r"^\W|[^\w.+ -]| $", "_", name) or "_"
    return f"{safe}_" if safe in _RESERVED else safe


def _with_data(settings: Settings) -> Settings:
    if not any(getattr(settings, key) for key in SOURCES):
        raise InputError("there is no data. Give a file, or set `data`, `url` or `simulate`.")
    return completed(settings)


def dataset_name(settings: Settings) -> str:
    """After its file or address, without the extensions."""
    if not (settings.data or settings.url):
        return "simulated" if settings.simulate else "screen"
    address = settings.data or unquote(urlsplit(settings.url[0]).path)
    name = Path(os.path.normpath(address)).name or "download"
    return folder_name(re.sub(r"(?<=.)\.[A-Za-z]\w*" + _EXTENSIONS, "", name, count=1))


def workflow_config(values: Mapping[str, Any], from_file: bool) -> Config:
    """With neither data nor a config file, the simulated demo. A user's config never brings it."""
    if not from_file and not names_data(values):
        values = merged(load_config(str(presets()["config"])), values)
    config = Config.checked(values)
    if re.search("[{}]", config.out):
        raise InputError(
            "out: Snakemake reads braces as wildcards. Use --directory for this folder."
        )
    return config


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("config").glob("*.yaml"))}


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:  # YAML would keep the last without a word
                raise InputError(f"the setting {key!r} is given twice.")
        return super().construct_mapping(node, deep)


def load_config(name: str) -> dict[str, Any]:
    """The values in a YAML file, or in the preset of that name."""
    path, known = Path(name), presets()
    with naming(name):
        if not path.is_file():
            if path.stem not in known or str(path.parent) not in (".", "config"):
                raise InputError(f"no such file or preset. {nearest(path.stem, known)}")
            path = known[path.stem]
        try:
            values = yaml.load(path.read_bytes(), _Loader) or {}
        except yaml.YAMLError as error:
            raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(values, dict):
            raise InputError("a config is a list of `setting: value` lines.")
        Config.checked(values)
    return values
