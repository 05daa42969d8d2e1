"""The manual's examples run, its links lead somewhere, and the layers are as it says."""

import doctest
import re
import shlex
from importlib import import_module

import pytest
import yaml
from helpers import ROOT

from anchorscreen.cli.arguments import assemble
from anchorscreen.cli.main import _parser
from anchorscreen.core.config import Config

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCE = ROOT / "src/anchorscreen"
LAYERS = ["solvers", "estimators", "data", "methods", "validation", "report", "pipeline", "cli"]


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


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    for path in (SOURCE / layer).rglob("*.py"):
        imported = set(re.findall(r"from anchorscreen\.(\w+)", path.read_text()))
        assert not imported & set(LAYERS[LAYERS.index(layer) + 1 :]), path
        assert not re.search(r"(import|from) snakemake", path.read_text()), path
