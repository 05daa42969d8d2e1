"""The commands and their flags."""

import argparse
import sys
from importlib import import_module
from typing import Any, Literal, get_args, get_origin

from anchorscreen import __version__
from anchorscreen.core.config import Config
from anchorscreen.errors import InputError
from anchorscreen.progress import ERROR, allow_any_name
from anchorscreen.settings.descriptions import description
from anchorscreen.settings.reading import Simulation
from anchorscreen.settings.strict import Strict

# The settings that have a flag of their own, with what stands for the value. --set reaches all.
_FLAGS = {
    "out": "DIR", "cores": "N", "methods": "A,B", "folds": "K", "subsamples": "N", "truth": "RULE",
    "seed": "S", "perturbation": "COLUMN", "control": "LABEL", "samples_in": None, "layer": "NAME",
    "sample_sheet": "FILE", "row_per_gene": None, "control_data": "FILE", "memory_gb": "GB",
    "batch": "COLUMN", "labels": "FILE", "knowledge": "FILE",
}  # fmt: skip
_REPEATABLE = ("control", "knowledge", "batch")
_COMMA_SEPARATED = ("methods", "truth")


def _add_flags(parser: argparse.ArgumentParser, model: type[Strict], flags: dict[str, Any]) -> None:
    for name, placeholder in flags.items():
        field = model.model_fields[name]
        meaning = description(model, name).replace("%", "%%").replace("`", "")
        if field.default not in (None, False) and not field.default_factory:
            meaning += f" Default: {field.default}."
        options: dict[str, Any] = {"metavar": placeholder}
        for kind in (field.annotation, *get_args(field.annotation)):
            if get_origin(kind) is Literal:
                options = {"metavar": "|".join(get_args(kind))}
        if field.annotation is bool:
            options = {"action": "store_true"}
        elif name in _COMMA_SEPARATED:
            options["type"] = lambda text: [part.strip() for part in text.split(",")]
        elif name in _REPEATABLE:
            options["action"] = "append"
        flag = "--" + name.replace("_", "-")
        parser.add_argument(flag, default=argparse.SUPPRESS, help=meaning, **options)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="anchorscreen", description="If I knock out this gene, which others change?"
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    run = command(
        "run", "Fit, validate and report. With no data and no config: the simulated demo."
    )
    run.epilog = "What follows -- goes to Snakemake, as in: -- --profile profiles/slurm"
    check = command("check", "Show how a file is read, and what a run would cost.")
    for own in (run, check):
        own.add_argument("data", nargs="?", metavar="DATA", help=description(Config, "data"))
        own.add_argument("--config", metavar="FILE", help="A YAML file, or the name of a preset.")
        _add_flags(own, Config, _FLAGS)
        own.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE",
            help="Any other setting, as in --set anchor.gamma=[2,8] or --set duplicates=mean.",
        )  # fmt: skip
    command("init", "Write a commented config and cluster profiles into this folder.")
    simulate = command("simulate", "Write a simulated screen, and the true effects beside it.")
    simulate.add_argument("out", metavar="OUT", help="An .h5ad, .tsv, .csv or .RData file.")
    _add_flags(simulate, Simulation, dict.fromkeys(Simulation.model_fields, "N"))
    return parser


def main() -> None:
    allow_any_name()
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words and words[0] == "run" else len(words)
    parser = _parser()
    known, others = parser.parse_known_args(words[:cut])
    if others:
        key = others[0].lstrip("-").partition("=")[0].replace("-", "_")
        hint = f". It is a setting: use --set {key}=VALUE" if key in Config.model_fields else ""
        parser.error(f"unrecognized arguments: {' '.join(others)}{hint}")
    given = vars(known)
    command = given.pop("command")
    if command == "run":
        given["snakemake"] = words[cut + 1 :]
    try:
        sys.exit(import_module(f"anchorscreen.cli.{command}").main(given))
    except InputError as error:
        sys.exit(f"{ERROR}{error}")
    except OSError as error:
        sys.exit(
            f"{ERROR}{error.filename or ''}{': ' * bool(error.filename)}{error.strerror or error}."
        )
    except KeyboardInterrupt:
        sys.exit(130)
