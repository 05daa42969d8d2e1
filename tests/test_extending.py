"""A method or a truth rule is one file: the settings, plan, report and manual follow from it."""

import subprocess
import sys

import pytest
from helpers import cli, copied_package, random_screen

from anchorscreen import load

METHOD = '''
from anchorscreen.methods.shared.record import Method
from anchorscreen.settings.strict import Strict


class Options(Strict):
    step: int = 1
    """How far along the list of genes to look."""


def select(training, options):
    from anchorscreen.methods.shared.edges import Edges

    responses = training.responses[training.responses >= options.step]
    return Edges(responses - options.step, responses, 1.0 * responses, 0.0 * responses)


METHOD = Method(
    name="next_gene",
    sentence="the gene {step} places on (Doe 2020)",
    citations=("Doe (2020). On lists.",),
    score="the response's number",
    options=Options,
    select=select,
    unmet_need=lambda design, halved, options: "too long a step" if options.step > 20 else None,
)
'''
RULE = '''
from anchorscreen.settings.strict import Strict
from anchorscreen.validation.rule import Calls, Rule


class Options(Strict):
    least_rise: float = 1.0
    """The rise that counts."""


RULE = Rule(
    name="rises",
    title="plain rises",
    sentence="the response rose by {least_rise:g}",
    options=Options,
    find=lambda effects, options: Calls(effects.change > options.least_rise),
)
'''


@pytest.mark.slow
def test_a_method_and_a_rule_of_one_file_each(tmp_path):
    source, variables = copied_package(tmp_path)
    (source / "methods/next_gene.py").write_text(METHOD)
    (source / "validation/truth/rises.py").write_text(RULE)
    adata = random_screen()
    adata.obs = adata.obs[["perturbation"]]
    adata.write_h5ad(tmp_path / "a.h5ad")
    flags = ["--truth", "rises", "--set", "least_rise=5", "--subsamples", "0"]

    planned = cli(
        "check", "a.h5ad", *flags, "--set", "next_gene.step=[1,25]", cwd=tmp_path, env=variables
    )
    assert "next_gene_step25, as too long a step" in planned.text
    flags += ["--methods", "next_gene", "--set", "next_gene.step=[1,2]"]
    cli("run", "a.h5ad", *flags, cwd=tmp_path, env=variables)

    results = load(tmp_path / "results/a")
    pairs = results.scores["next_gene_step2"]
    assert set(zip(pairs["cause"], pairs["response"], strict=True)) == {
        (f"g{k}", f"g{k + 2}") for k in range(18)
    }
    rises = adata.X[20:] - adata.X[:20].mean(axis=0) > 5
    assert len(results.truth["rises"]) == rises.sum() - rises.diagonal().sum() > 0
    page = " ".join((tmp_path / "results/a/report.html").read_text().split())
    for text in ("the gene 1, 2 places on", "Doe (2020). On lists.", "rose by 5", "plain rises"):
        assert text in page
    (tmp_path / "docs").mkdir()
    command = [sys.executable, "-m", "anchorscreen.core.reference"]
    subprocess.run(command, cwd=tmp_path, env=variables, check=True)
    manual = (tmp_path / "docs/settings.md").read_text()
    for text in ("How far along the list", "the response's number", "The rise that counts."):
        assert text in manual
