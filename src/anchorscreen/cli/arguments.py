"""One config from a file and the flags. Flags win, also over a dataset's own settings."""

from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from anchorscreen.core.config import Config, load_config, merged, names_data, presets
from anchorscreen.core.settings import Settings
from anchorscreen.errors import InputError, some


def assemble(given: dict[str, Any]) -> Config:
    data, file = given.pop("data"), given.pop("config")
    flags = reduce(merged, map(_assignment, given.pop("set")), given)
    if data is not None:
        flags["data"] = data
    if file is None and not names_data(flags):
        file = str(presets()["config"])
        if Path("config.yaml").exists():
            print("This is the simulated demo. To use your config.yaml, add --config config.yaml")
    values = merged(load_config(file) if file else {}, flags)
    datasets = values.get("datasets") or {}
    if data is not None and len(datasets) > 1:
        raise InputError(f"{file} has several datasets ({some(datasets)}), so DATA could be any.")
    for name, own in datasets.items():
        datasets[name] = merged(own, {k: v for k, v in flags.items() if k in Settings.model_fields})
    if data is not None and any("simulate" in own for own in datasets.values()):
        # Real data must not go under the name of a simulation.
        values = merged(values, values.pop("datasets").popitem()[1]) | {
            "datasets": {},
            "simulate": None,
        }
    return Config.checked(values)


def _assignment(text: str) -> dict[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, not {text!r}.")
    try:
        parsed = yaml.safe_load(value)
    except yaml.YAMLError:
        parsed = value
    return reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), parsed)
