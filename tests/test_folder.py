"""A results folder never gives an old answer, and never costs the user a file."""

import json
import os
import shutil
import socket
import tarfile
import time

import pandas as pd
import pytest
from helpers import ROOT, changed_since, cli, copied_package, random_screen, scores, snakemake, tree

from anchorscreen import InputError, load, validate
from anchorscreen.core.settings import Settings, completed
from anchorscreen.io.lock import locked
from anchorscreen.pipeline.layout import Layout
from anchorscreen.pipeline.supervision import check_out

QUICK = ["--methods", "response_prior", "--subsamples", "0"]
QUICK_CONFIG = ["--config", "data=a.h5ad", "methods=response_prior", "subsamples=0"]
slow = pytest.mark.slow


def is_current(folder, data, **settings):
    expected = validate(data, methods="response_prior", subsamples=0, progress=False, **settings)
    found = load(folder).scores["response_prior"]
    return found.equals(expected.scores["response_prior"])


@slow
def test_a_copy_without_snakemakes_records_is_redone_and_keeps_no_old_table(tmp_path):
    random_screen(replicates=9).write_h5ad(data := tmp_path / "a.h5ad")
    cli("run", data, *QUICK, "--", "all", "export_folds", cwd=tmp_path)
    shutil.copytree(tmp_path / "results/a", tmp_path / "moved/a", copy_function=shutil.copy)
    before, changed = tree(tmp_path / "moved/a"), changed_since(tmp_path / "moved/a")
    assert {"truth/differential.parquet", "training/fold_1.h5ad"} <= set(before)
    cli("run", data, *QUICK, "--out", "moved", cwd=tmp_path)
    assert not changed()

    random_screen(seed=1).write_h5ad(data)
    os.utime(data, (0, 0))
    cli("run", data, *QUICK, "--out", "moved", cwd=tmp_path)
    assert is_current(tmp_path / "moved/a", data)
    assert set(tree(tmp_path / "moved/a")) == changed()


@slow
def test_run_and_plain_snakemake_take_turns(tmp_path):
    folder, data = tmp_path / "results/a", tmp_path / "a.h5ad"
    random_screen().write_h5ad(data)
    snakemake(*QUICK_CONFIG, cwd=tmp_path)
    cli("run", "a.h5ad", *QUICK, "--seed", 1, cwd=tmp_path)
    assert is_current(folder, data, seed=1)
    snakemake("results/a/scores/response_prior.parquet", *QUICK_CONFIG, cwd=tmp_path)
    assert is_current(folder, data)

    random_screen(seed=1).write_h5ad(data)
    shutil.rmtree(tmp_path / ".snakemake")
    snakemake("results/a/summary.tsv", *QUICK_CONFIG, "jobs=1", cwd=tmp_path)
    assert is_current(folder, data)

    with locked(folder / "work"):
        text = snakemake(*QUICK_CONFIG, "seed=2", cwd=tmp_path, ok=False)
    assert "another run is using this folder" in text
    assert is_current(folder, data)


@slow
def test_a_changed_default_redoes_the_results(tmp_path):
    source, variables = copied_package(tmp_path)
    random_screen().write_h5ad(tmp_path / "a.h5ad")
    cli("run", "a.h5ad", *QUICK, cwd=tmp_path, env=variables)
    path = source / "settings/protocol.py"
    path.write_text(
        path.read_text().replace("folds: int = Field(default=3", "folds: int = Field(4")
    )
    cli("run", "a.h5ad", *QUICK, cwd=tmp_path, env=variables)
    assert set(scores(tmp_path / "results/a", "response_prior")["fold"]) == {1, 2, 3, 4}


@slow
def test_editing_a_file_that_a_methods_options_name_refits_it(tmp_path):
    random_screen().write_h5ad(tmp_path / "a.h5ad")
    (tmp_path / "mine.py").write_text(
        "import pandas\ndef known(adata, tables):\n    return pandas.read_csv(tables['pairs'])\n"
    )
    outside = {
        "function": "mine:known",
        "stability": False,
        "options": {"tables": {"pairs": "p.csv"}},
    }
    (tmp_path / "c.yaml").write_text(json.dumps({"methods": "m", "outside": {"m": outside}}))
    for score in (1, 2):
        (tmp_path / "p.csv").write_text(f"cause,response,score\ng0,g1,{score}\n")
        cli("run", "a.h5ad", "--config", "c.yaml", "--set", "chunks=2", cwd=tmp_path)
        assert list(scores(tmp_path / "results/a", "m")["score"]) == [score]
    planned = cli("run", "a.h5ad", "--config", "c.yaml", "--", "-nF", cwd=tmp_path).text
    assert all(str(tmp_path / name) in planned for name in ("a.h5ad", "p.csv", "mine.py"))


@pytest.mark.parametrize(
    "setting", ["data", "sample_sheet", "aliases", "control_data", "coordinates"]
)
def test_every_input_decides_the_working_files_names(setting, tmp_path):
    def keys(content):
        (tmp_path / "file").write_text(content)
        layout = Layout(tmp_path / "out", Settings(**{setting: tmp_path / "file"}))
        return {layout.screen_key, layout.results_key, layout.basis}

    assert keys("a") == keys("a")
    assert not keys("a") & keys("b")


@slow
def test_the_users_files_are_kept_whatever_is_forced(tmp_path):
    random_screen().write_h5ad(tmp_path / "a.h5ad")
    (folder := tmp_path / "results/a").mkdir(parents=True)
    for name in ("summary.tsv", "folds.tsv"):
        (folder / name).write_text("my own analysis")
        text = cli("run", "a.h5ad", *QUICK, "--", "--forceall", cwd=tmp_path, ok=False).text
        assert f"would replace '{name}'" in text
        (folder / name).rename(folder / f"my_{name}")
    cli("run", "a.h5ad", *QUICK, cwd=tmp_path)
    assert [path.read_text() for path in folder.glob("my_*")] == ["my own analysis"] * 2

    good = {name: mark for name, mark in tree(folder).items() if not name.startswith("logs")}
    (tmp_path / "a.h5ad").write_text("cut off")
    cli("run", "a.h5ad", *QUICK, cwd=tmp_path, ok=False)
    assert good.items() <= tree(folder).items()


@slow
def test_a_run_takes_over_a_folder_of_the_first_release(tmp_path):
    with tarfile.open(ROOT / "tests/stored/format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    changed = changed_since(tmp_path / "simulated")
    cli("run", "--config", "config.yaml", "--out", ".", cwd=tmp_path)
    assert set(tree(tmp_path / "simulated")) == changed()


@pytest.mark.parametrize(
    ("settings", "out"),
    [
        ({"data": "a/dataset.h5ad"}, "."),
        ({"data": "link.h5ad"}, "."),
        ({"data": "x.csv", "sample_sheet": "a/dataset.h5ad"}, "."),
        ({"data": "a"}, "."),
        ({"data": "a"}, "a"),
        ({"data": "s.zarr"}, "s.zarr/results"),
    ],
)
def test_no_results_go_among_the_inputs(settings, out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "s.zarr"):
        (tmp_path / name).mkdir()
    (tmp_path / "a/dataset.h5ad").write_text("data")
    (tmp_path / "link.h5ad").symlink_to("a/dataset.h5ad")
    checked = completed(Settings(**settings))
    with pytest.raises(InputError, match="input"):
        check_out(tmp_path / out, [Layout(tmp_path / out / "a", checked)])
    check_out(tmp_path / "results", [Layout(tmp_path / "results/a", checked)])


def test_simulate_replaces_only_its_own_files(tmp_path):
    from anchorscreen.settings.reading import Simulation
    from anchorscreen.simulation.export import write_simulated

    for seed in (0, 1):
        screen, effects = write_simulated(tmp_path / "s.csv", Simulation(genes=8, seed=seed))
    pd.read_csv(screen).head(70).to_csv(screen, index=False)
    os.utime(effects, (0, 0))
    for name in ("t.h5ad", "u.effects.tsv"):
        (tmp_path / name).write_text("mine")
    before = tree(tmp_path)
    for name in ("s.csv", "t.h5ad", "u.h5ad"):
        with pytest.raises(InputError, match="did not write it"):
            write_simulated(tmp_path / name, Simulation(genes=8))
    assert tree(tmp_path) == before


def test_the_lock_needs_no_flock_and_outlives_no_holder(tmp_path, monkeypatch):
    monkeypatch.delattr("fcntl.flock")
    (elsewhere := tmp_path / ".in-use-1@another-node").touch()
    with pytest.raises(InputError, match="process 1 on another-node"), locked(tmp_path):
        pass
    os.utime(elsewhere, (time.time() - 600,) * 2)
    (tmp_path / f".in-use-{2**22 + 1}@{socket.gethostname()}").touch()  # above any process number
    with locked(tmp_path):
        assert len(list(tmp_path.iterdir())) == 1
    assert not list(tmp_path.iterdir())
