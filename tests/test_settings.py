"""Configs, presets, and what is planned or refused before anything is fitted."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, cli, random_screen

from anchorscreen import InputError
from anchorscreen.cli.arguments import assemble
from anchorscreen.cli.snakemake_options import snakemake_command
from anchorscreen.core.config import Config, load_config, presets, workflow_config
from anchorscreen.core.costs import estimate
from anchorscreen.core.reference import PAGE, commented_config, manual_page
from anchorscreen.core.settings import Settings
from anchorscreen.core.source import open_source, plan_run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold: 3", "unknown setting 'fold'. Did you mean 'folds'?"),
        ("anchor: {gama: 3}", "anchor: unknown setting 'gama'. Did you mean 'gamma'?"),
        ("gamma: 3", "belongs under a method"),
        ("truth: z-score", "truth: 'z-score' is not valid. Did you mean 'zscore'?"),
        ("methods: [laso]", "Did you mean 'lasso'?"),
        ("folds: 1", "folds: 1 is not valid"),
        ("anchor: {gamma: [2, -1]}", "anchor.gamma: -1 is not valid"),
        ("anchor: {norm: inf, gamma: 0}", "at least 1"),
        ("folds: 3\nfolds: 4", "'folds' is given twice"),
        ("folds: [3", "not valid YAML"),
        (
            "datasets: {a: {data: x, sead: 1}}",
            "datasets.a: unknown setting 'sead'. Did you mean 'seed'?",
        ),
        ("datasets: {../a: {data: x}}", "cannot name a folder"),
        ("folds: 4", "there is no data"),
        ("format_version: 2", "format_version"),
    ],
)
def test_a_bad_config_is_named(text, message, tmp_path):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=re.escape(message)):
        workflow_config(load_config(str(tmp_path / "c.yaml")), from_file=True).resolved()


@pytest.mark.parametrize(
    ("file", "name"),
    [("a/b.tsv.gz", "b"), ("v1.2.h5ad", "v1.2"), ("it's {x}.csv", "it_s _x_"), ("dir/", "dir")],
)
def test_a_dataset_is_named_after_its_file(file, name):
    assert list(Config(data=file).resolved()) == [name]


def test_flags_win_and_real_data_never_runs_as_the_demo():
    def datasets(data=None, config=None, **flags):
        return assemble(
            {"data": data, "config": config, "set": ["anchor.gamma=[3,4]"], **flags}
        ).resolved()

    assert datasets(folds=4)["demo"].folds == 4
    assert list(datasets("mine.tsv")) == list(datasets("mine.tsv", "config")) == ["mine"]
    preset = datasets("copy.RData", "kemmeren", subsamples=5)["kemmeren"]
    assert (preset.data.endswith("copy.RData"), preset.subsamples, preset.anchor.gamma) == (
        True,
        5,
        [3, 4],
    )


def test_the_page_of_settings_is_current():
    assert (ROOT / PAGE).read_text() == manual_page(), "run `make reference`"


@pytest.mark.parametrize("name", presets())
def test_presets_are_valid(name):
    assert Config.checked({"data": "screen.h5ad", **load_config(name)}).resolved()


def test_the_commented_config_holds_the_defaults():
    values = yaml.safe_load(re.sub(r"(?m)^#(?!#)", "", commented_config()))
    assert Config.checked(values).model_dump() == Config(data="screen.h5ad").model_dump()


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    cli("init", cwd=tmp_path)
    assert (tmp_path / "config.yaml").read_text() == "mine"
    assert (
        yaml.safe_load((tmp_path / "profiles/slurm/config.yaml").read_text())["executor"] == "slurm"
    )


def plan_for(adata, memory_gb=None, **values):
    settings = Settings.checked(values)
    return plan_run(open_source(adata, settings, ExitStack(), None), settings, memory_gb)


def test_lists_of_values_become_curves():
    plan = plan_for(
        random_screen(),
        methods=["anchor"],
        anchor={"gamma": [0.5, 8], "anchors": ["pooled", ["batch", "dose"]]},
    )
    assert {variant.name for variant in plan.variants} == {
        f"anchor_gamma{gamma}_anchors-{anchors}"
        for gamma in (0.5, 8)
        for anchors in ("pooled", "batch+dose")
    }


def test_without_controls_the_defaults_shrink_and_a_named_method_is_refused():
    plan = plan_for(random_screen(controls=0))
    usual = {variant.name for variant in plan_for(random_screen()).variants}
    assert usual - {variant.name for variant in plan.variants} == {"icp", "hidden_icp"}
    assert sum(note.startswith("left out") for note in plan.notes) == 2
    with pytest.raises(InputError, match="anchor cannot run: pooled anchors need controls"):
        plan_for(random_screen(controls=0), methods="anchor", anchor={"anchors": "pooled"})
    with pytest.raises(InputError, match=r"icp cannot run.*only one"):
        plan_for(random_screen(controls=1), methods="icp")


@pytest.mark.parametrize(
    ("replicates", "rules"),
    [
        (1, ["sie"]),
        (3, ["differential"]),
        (6, ["differential"]),
        (9, ["differential"]),
    ],
)
def test_the_default_rule_follows_the_replicates(replicates, rules):
    assert plan_for(random_screen(replicates=replicates)).truth == rules


def test_a_job_that_cannot_fit_is_refused_with_a_setting_that_would():
    adata = random_screen(genes=20_000)
    with pytest.raises(
        InputError, match=r"needs about [\d.]+ GB, and the limit is 2.0 GB"
    ) as caught:
        plan_for(adata, memory_gb=2)
    genes = json.loads(re.search(r"max_genes: (\d+)", str(caught.value))[1])
    assert 1.7 < estimate(plan_for(adata), genes).peak_gb <= 2


def test_any_one_line_of_the_commented_config_can_be_switched_on():
    lines = commented_config().splitlines()
    for line in filter(re.compile(r"#\w").match, lines):
        values = yaml.safe_load("\n".join(x[1:] if x == line else x for x in lines))
        assert len(Config.checked(values).model_fields_set) == 2


def test_a_setting_given_as_a_flag_points_to_set():
    assert "use --set top_share=VALUE" in cli("check", "--top-share", "0.1", ok=False).text


@pytest.mark.parametrize(
    ("words", "variable", "capped"),
    [
        ([], None, True),
        (["--workflow-profile", "here"], None, True),
        (["--executor", "local"], "cluster", True),
        (["--profile", "none"], "cluster", True),
        ([], "cluster", False),
        ([], "named", False),
        (["--profile=cluster"], None, False),
        (["--workflow-profile", "cluster"], None, False),
        (["--executor=slurm"], None, False),
        (["-eslurm"], None, False),
    ],
)
def test_only_local_jobs_are_held_to_this_machine(words, variable, capped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", "home")
    monkeypatch.setenv("SNAKEMAKE_PROFILE", variable or "")
    for name in ("cluster", "home/snakemake/named", "here"):
        Path(name).mkdir(parents=True)
        Path(name, "config.yaml").write_text(
            "retries: 1\n" + "executor: slurm\n" * (name != "here")
        )
    command = snakemake_command(Path("c.json"), None, words)
    assert ("--cores" in command, "--resources" in command) == (capped, capped)
