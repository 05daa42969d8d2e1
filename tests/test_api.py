"""`read`, `fit`, `validate` and `load`, as a notebook calls them."""

import json
import subprocess
import sys
import tarfile

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import ROOT, random_screen, tree
from matplotlib.figure import Figure

from anchorscreen import InputError, fit, load, read, validate
from anchorscreen.core.config import Config, load_config
from anchorscreen.errors import MethodError

QUICK = {"methods": ["lasso", "response_prior"], "subsamples": 2, "progress": False}


@pytest.fixture(scope="module")
def results():
    return validate(random_screen(), **QUICK)


def as_a_lab_has_it():
    """The labels under another name, and the values in a layer."""
    adata = random_screen()
    adata.obs = adata.obs[["batch"]].assign(
        ko=adata.obs["perturbation"].replace("control", "empty")
    )
    adata.layers["logs"], adata.X = scipy.sparse.csc_matrix(adata.X), np.ones(adata.shape)
    adata.obsm["X_umap"] = np.arange(2.0 * adata.n_obs).reshape(-1, 2)
    return adata


@pytest.mark.parametrize("form", ["memory", "path", "backed"])
def test_each_call_takes_any_form_with_settings_as_keywords(form, results, tmp_path):
    data = original = as_a_lab_has_it()
    if form != "memory":
        original.write_h5ad(data := tmp_path / "a.h5ad")
        data = anndata.read_h5ad(data, backed="r") if form == "backed" else data
    settings = {"perturbation": "ko", "control": "empty", "layer": "logs"}
    np.testing.assert_array_equal(read(data, **settings).obsm["X_umap"], original.obsm["X_umap"])
    pd.testing.assert_frame_equal(
        fit(data, "anchor", gamma=8, **settings), fit(random_screen(), anchor={"gamma": 8})
    )
    pd.testing.assert_frame_equal(validate(data, **settings, **QUICK).summary, results.summary)
    assert list(original.obs) == ["batch", "ko"]
    assert (original.X == 1).all()


def test_validate_writes_nothing_starts_nothing_and_shows_progress(tmp_path):
    program = """
import os, sys, anchorscreen, anchorscreen.progress
adata, seen = anchorscreen.simulate(genes=20), []
anchorscreen.validate(adata, subsamples=1, progress=False)  # libraries load, and kernels compile
def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.mkdir"):
        seen.append((event, arguments))
sys.addaudithook(watch)
anchorscreen.progress._SECONDS = 0
anchorscreen.validate(adata, subsamples=2, n_jobs=2)
print(seen)
"""
    lines = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "8 of 8 fits" in lines
    assert lines.splitlines()[-1] == "[]"
    assert not list(tmp_path.iterdir())


def test_saved_results_load_as_they_were(results, tmp_path):
    results.save(tmp_path / "a")
    loaded = load(tmp_path / "a")
    for name in ("summary", "curves", "folds"):
        pd.testing.assert_frame_equal(
            getattr(loaded, name), getattr(results, name), check_dtype=False
        )
    pd.testing.assert_frame_equal(loaded.scores["lasso"], results.scores["lasso"])
    pd.testing.assert_frame_equal(loaded.truth["sie"], results.truth["sie"])
    np.testing.assert_array_equal(loaded.dataset.X, random_screen().X)
    assert loaded.answer == results.answer
    loaded.save(tmp_path / "b")
    assert tree(tmp_path / "b") == tree(tmp_path / "a")


def test_results_show_themselves(results):
    assert results.answer in repr(results)
    assert "<td>response_prior</td>" in results._repr_html_()
    figure = results.plot()
    assert isinstance(figure, Figure)
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(AttributeError, match="Did you mean 'summary'"):
        _ = results.sumary


def test_saving_replaces_earlier_results_and_nothing_else(results, tmp_path):
    results.save(tmp_path)
    (tmp_path / "scores/mine.parquet").write_text("mine")
    earlier, other = load(tmp_path), validate(random_screen(1), **QUICK | {"methods": "lava"})
    other.save(tmp_path)
    assert {path.stem for path in (tmp_path / "scores").iterdir()} == {"lava", "mine"}
    with pytest.raises(InputError, match="changed since it was loaded"):
        _ = earlier.summary
    (tmp_path / "summary.tsv").write_text("my own analysis")
    before = tree(tmp_path)
    with pytest.raises(InputError, match=r"would replace 'summary\.tsv'"):
        results.save(tmp_path)
    assert tree(tmp_path) == before


def test_a_folder_of_the_first_release_opens_whole(results, tmp_path):
    with tarfile.open(ROOT / "tests/stored/format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / "simulated"
    assert Config.checked(load_config(str(tmp_path / "config.yaml"))).resolved()
    before, old = tree(folder), load(folder)
    assert old.answer == json.loads((folder / "work/answer.json").read_text())["answer"]
    assert list(old.scores) == list(old.summary["method"].unique())
    assert list(old.truth) == ["differential", "zscore"]
    for path in folder.glob("*.tsv"):
        assert getattr(old, path.stem).shape == pd.read_csv(path, sep="\t").shape
    assert len(old.scores["correlation"]) == 6 * 7
    assert old.network.number_of_edges() == len(old.predictions) > 0
    assert old.plot().axes
    assert "correlation" in old._repr_html_()
    np.testing.assert_array_equal(read(folder / "dataset.h5ad").X, old.dataset.X)
    old.save(tmp_path / "copy")
    assert tree(folder) == before
    lost = {name for name in before.keys() - tree(tmp_path / "copy").keys() if "work/" not in name}
    assert lost == {"scores/icp.parquet", "truth/sie.parquet"}  # left by an earlier run

    results.save(folder)
    assert not before.items() & tree(folder).items()


def test_load_says_what_a_folder_lacks(results, tmp_path):
    results.save(tmp_path / "screen")
    with pytest.raises(InputError, match=r"no finished results.*Did you mean .*screen"):
        load(tmp_path)
    path = tmp_path / "screen/provenance.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="later release"):
        load(tmp_path / "screen")


def test_a_function_of_the_notebook_is_a_method(results, monkeypatch):
    def mine(adata):
        return fit(adata, "lasso")

    def broken(adata):
        raise KeyError("dose")

    for function in (mine, broken):
        function.__module__ = "__main__"
        monkeypatch.setattr(sys.modules["__main__"], function.__name__, function, raising=False)
    own = validate(random_screen(), **QUICK | {"methods": [mine]})
    pd.testing.assert_frame_equal(own.scores["mine"], results.scores["lasso"], atol=1e-9)
    with pytest.raises(MethodError, match="broken raised KeyError: 'dose'"):
        validate(random_screen(), **QUICK | {"methods": [broken]})


def test_threads_change_no_number(results):
    threaded = validate(random_screen(), n_jobs=2, **QUICK)
    pd.testing.assert_frame_equal(threaded.scores["lasso"], results.scores["lasso"], atol=1e-12)


def test_a_table_from_elsewhere_may_score_targets_that_are_not_measured(tmp_path):
    adata = random_screen()[:, 1:].copy()
    folds = validate(adata, **QUICK).folds.set_index("perturbation")["fold"]
    (tmp_path / "t.csv").write_text(f"cause,response,score,fold\ng0,g5,2,{folds['g0']}\n")
    outside = {"methods": "table", "outside": {"table": {"scores": tmp_path / "t.csv"}}}
    scores = validate(adata, **QUICK | outside).scores["table"]
    assert scores[["cause", "response", "score"]].to_numpy().tolist() == [["g0", "g5", 2]]
