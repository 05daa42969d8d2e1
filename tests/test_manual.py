"""The manual's examples run, its links lead somewhere, and the layers are as it says."""

import ast
import doctest
import re
import shlex
import subprocess
import sys
from importlib import import_module

import pytest
import yaml
from helpers import ROOT

from anchorscreen.cli.arguments import assemble
from anchorscreen.cli.main import _parser
from anchorscreen.core.config import Config

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = ROOT / "src/anchorscreen"
# Each module or package may import only those before it.
LAYERS = [
    "errors", "files", "progress", "machine", "parallel", "spans", "resources", "settings", "io",
    "data", "simulation", "solvers", "estimators", "effects", "knowledge", "methods", "validation",
    "prediction", "report", "core", "api", "pipeline", "cli",
]  # fmt: skip
MODULES = sorted(path for path in SOURCE.rglob("*.py") if path != SOURCE / "__init__.py")


def blocks(language):
    return [
        pytest.param(code, id=f"{page.name}-{k}")
        for page in PAGES
        for k, code in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
        )
    ]


@pytest.mark.parametrize("code", blocks("pycon"))
def test_python_examples_print_what_they_show(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(code, {}, "", "", 0))
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("module", ["api", "simulation.sem", "estimators.anchor"])
def test_docstring_examples(module):
    result = doctest.testmod(import_module(f"anchorscreen.{module}"))
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("code", blocks("yaml"))
def test_example_configs_are_valid(code):
    assert Config.checked({"data": "screen.h5ad", **yaml.safe_load(code)}).resolved()


@pytest.mark.parametrize(
    "code", [b for b in blocks("sh") if re.search("(?m)^anchorscreen", b.values[0])]
)
def test_example_commands_are_valid(code):
    for line in re.findall(r"(?m)^anchorscreen (.*)", code.replace("\\\n", "")):
        given = vars(_parser().parse_args(shlex.split(line.partition(" -- ")[0], comments=True)))
        if given.pop("command") in ("run", "check") and given["config"] != "config.yaml":
            assert assemble(given).resolved()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def imports(path):
    """Every dotted name that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, path
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_module_imports_only_the_layers_before_it():
    assert len(MODULES) > len(LAYERS)
    for path in MODULES:
        place = LAYERS.index(path.relative_to(SOURCE).parts[0].removesuffix(".py"))
        ours = {name.split(".")[1] for name in imports(path) if name.startswith("anchorscreen.")}
        assert ours <= {"__version__", *LAYERS[: place + 1]}, path
        assert ours <= {"errors", "settings"} or LAYERS[place] != "settings", path


def test_no_library_is_reached_through_its_private_parts():
    for path in [*MODULES, *ROOT.glob("scripts/*.py")]:
        for name in imports(path):
            assert not re.search(r"^(gc|snakemake|llvmlite)\b|\._[^_]", name), (path, name)
        assert not re.search(r"os\._exit|__pyx|_nrt", path.read_text()), path


def test_the_command_line_and_the_snakefile_wait_for_no_large_library():
    program = (
        "import sys, anchorscreen.cli.main, anchorscreen.cli.run\n"
        "import anchorscreen.pipeline.job_resources\n"
        "print(*{'pandas', 'scipy', 'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
