"""The workflow from the command line: its results, its leaks and its reruns."""

import hashlib
import json
import shutil
import subprocess
import sys

import anndata
import networkx
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from helpers import ROOT, assert_same_scores, changed_since, cli, make_screen, random_screen, scores
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen import fit, simulate
from anchorscreen.io.result_tables import read_table

METHODS = [
    "anchor_gamma2",
    "anchor_gamma8",
    "lasso",
    "lava",
    "icp",
    "hidden_icp",
    "correlation",
    "response_prior",
    "ensemble",
]


def test_the_summary_can_be_recomputed_from_scores_and_truth(finished):
    adata, folds = anndata.read_h5ad(finished / "dataset.h5ad"), read_table(finished / "folds.tsv")
    summary = pd.read_csv(finished / "summary.tsv", sep="\t")
    assert list(summary["method"].unique()) == METHODS
    for row in summary.itertuples():
        responses = adata.var_names if row.pairs == "all" else folds["perturbation"]
        pairs = pd.MultiIndex.from_product([folds["perturbation"], responses])
        pairs = pairs[pairs.get_level_values(0) != pairs.get_level_values(1)]
        truth = pd.read_parquet(finished / f"truth/{row.truth}.parquet").set_index(
            ["cause", "response"]
        )
        table = scores(finished, row.method)
        assert (table["fold"] == table["cause"].map(folds.set_index("perturbation")["fold"])).all()
        ranking = table.set_index(["cause", "response"])["score"].reindex(pairs, fill_value=-1)
        is_true = pairs.isin(truth.index)
        assert (row.n_pairs, row.n_true) == (len(pairs), is_true.sum())
        assert row.average_precision == pytest.approx(average_precision_score(is_true, ranking))
        assert row.auroc == pytest.approx(roc_auc_score(is_true, ranking))


def test_results_carry_their_provenance_and_format(finished, screen_file):
    provenance = json.loads((finished / "provenance.json").read_text())
    assert provenance["inputs"][0]["sha256"] == hashlib.sha256(screen_file.read_bytes()).hexdigest()
    assert (provenance["config"]["folds"], provenance["seeds"]["run"], provenance["simulated"]) == (
        3,
        0,
        True,
    )
    assert provenance["versions"]["numpy"] == np.__version__
    assert pq.read_metadata(finished / "scores/lasso.parquet").metadata[b"format_version"] == b"1"
    assert (
        anndata.read_h5ad(finished / "dataset.h5ad").uns["format_version"]
        == provenance["format_version"]
        == 1
    )


def test_predictions_are_for_unperturbed_genes_and_stay_text(finished):
    table, folds = read_table(finished / "predictions.tsv"), read_table(finished / "folds.tsv")
    assert table["cause"].nunique() == 30
    assert {"NA", "@x $(y) {z}"} <= set(table["cause"])
    assert not table["cause"].isin(folds["perturbation"]).any()
    assert table["precision"].is_monotonic_decreasing
    assert ((table["direction"] == "up") == (table["expected_change"] > 0)).all()
    graph = networkx.read_graphml(finished / "network.graphml")
    assert set(graph.edges) == set(zip(table["cause"], table["response"], strict=True))
    for name in ("predictions", "folds", "top_pairs", "environments"):
        cells = (finished / f"{name}.tsv").read_text().replace("\n", "\t").split("\t")
        assert not any(cell.startswith(("=", "@")) for cell in cells)


@pytest.mark.parametrize("kind", ["bulk", "filtered cells"])
def test_noise_in_a_held_out_fold_moves_none_of_its_scores(kind, finished, screen_file, tmp_path):
    rng, config = np.random.default_rng(0), screen_file.with_name("config.yaml")
    if kind != "bulk":
        adata = simulate("cells", genes=120, controls=300, targets=60, replicates=20, seed=3)
        adata.X = np.where(rng.random(adata.shape) < 0.02, np.nan, adata.X.toarray())
        adata.obs["batch"] = rng.choice(["a", "b"], adata.n_obs)
        adata.write_h5ad(screen_file := tmp_path / "screen.h5ad")
        settings = {"subsamples": 3, "unit": "pseudobulk", "covariates": "batch", "max_genes": 90}
        (config := tmp_path / "c.yaml").write_text(yaml.safe_dump(settings))
        cli("run", screen_file, "--config", config, "--out", tmp_path / "clean")
        finished = tmp_path / "clean/screen"
    else:
        assert "learnt from" in (finished / "work/notes/ensemble.json").read_text()
    adata, folds = anndata.read_h5ad(screen_file), read_table(finished / "folds.tsv")
    rows = adata.obs["perturbation"].isin(folds["perturbation"][folds["fold"] == 2]).to_numpy()
    adata.X[rows] = rng.normal(0, 5, (rows.sum(), adata.n_vars))
    adata.write_h5ad(tmp_path / "noisy.h5ad")
    cli("run", tmp_path / "noisy.h5ad", "--config", config, "--out", tmp_path)
    for method in (path.stem for path in (finished / "scores").iterdir()):
        before, after = scores(finished, method), scores(tmp_path / "noisy", method)
        assert not before.equals(after)
        own = [table[table["fold"] == 2].reset_index(drop=True) for table in (before, after)]
        pd.testing.assert_frame_equal(*own, check_exact=True)


@pytest.mark.parametrize(
    "scatter",
    [
        ["--cores", 1, "--set", "jobs=1"],
        ["--set", "jobs=3", "--set", "chunks=2", "--set", "threads=2"],
    ],
)
def test_cores_jobs_and_chunks_change_no_score(scatter, finished, screen_file, tmp_path):
    cli(
        "run",
        screen_file,
        "--config",
        screen_file.with_name("config.yaml"),
        "--out",
        tmp_path,
        *scatter,
    )
    assert_same_scores(finished, tmp_path / "screen")


def test_more_chunks_than_genes_in_a_config_of_two_datasets(tmp_path):
    random_screen(genes=4, targets=4, replicates=3).write_h5ad(tmp_path / "a.h5ad")
    config = {
        "data": "a.h5ad",
        "methods": "hidden_icp",
        "subsamples": 0,
        "jobs": 1,
        "truth": "zscore",
        "datasets": {"whole": {}, "in chunks": {"chunks": 6}},
    }
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
    cli("run", "--config", "c.yaml", cwd=tmp_path)
    assert len(scores(tmp_path / "results/whole", "hidden_icp"))
    assert_same_scores(tmp_path / "results/whole", tmp_path / "results/in chunks")
    assert 'href="./in%20chunks/report.html"' in (tmp_path / "results/index.html").read_text()
    assert not (tmp_path / "results/demo").exists()


def test_reruns_redo_only_what_changed(tmp_path):
    for folder in ("src", "scripts", "workflow", "config", "envs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    adata = random_screen(genes=18)
    adata.write_h5ad(tmp_path / "a.h5ad")

    def redone(*flags):
        changed = changed_since(tmp_path / "results/a")
        cli(
            "run",
            "a.h5ad",
            "--subsamples",
            2,
            *flags,
            cwd=tmp_path,
            env={"PYTHONPATH": str(tmp_path / "src")},
        )
        names = changed()
        fits = len({name.split("/")[2] for name in names if name.startswith("work/fits/")})
        return (
            fits,
            {
                name.removesuffix(".parquet")
                for name in names
                if name.endswith((".parquet", ".h5ad"))
            },
            names,
        )

    first = ["--methods", "lasso,correlation"]
    assert redone(*first)[:2] == (
        1,
        {"dataset.h5ad", "scores/lasso", "scores/correlation", "truth/sie"},
    )
    (tmp_path / "a.h5ad").touch()
    assert redone(*first)[2] == set()
    more = ["--methods", "lasso,correlation,anchor", "--truth", "sie,zscore"]
    assert redone(*more)[:2] == (1, {"scores/anchor", "truth/zscore"})
    more += ["--set", "anchor.gamma=5"]
    assert redone(*more)[:2] == (1, {"scores/anchor"})
    with (tmp_path / "src/anchorscreen/methods/lasso.py").open("a") as file:
        file.write("# edited\n")
    assert redone(*more)[:2] == (1, {"scores/lasso"})
    adata.X[0, 0] += 1
    adata.write_h5ad(tmp_path / "a.h5ad")
    fits, files, _ = redone(*more)
    assert (fits, len(files)) == (2, 6)


def test_a_change_of_any_solver_changes_the_fits_digest(monkeypatch):
    from anchorscreen.pipeline import fingerprints

    def digests():
        fingerprints.code_digest.cache_clear()
        return [fingerprints.code_digest(m) for m in ("methods.anchor", "pipeline.steps.load")]

    before, source = digests(), fingerprints._source
    monkeypatch.setattr(
        fingerprints, "_source", lambda m: source(m) + "#" * (m == "solvers.symmetric")
    )
    after = digests()
    fingerprints.code_digest.cache_clear()
    assert (before[0] != after[0], before[1] == after[1]) == (True, True)


def test_outside_methods_run_on_equal_terms(tmp_path):
    adata = random_screen()
    adata.write_h5ad(tmp_path / "a.h5ad")
    (tmp_path / "mine.py").write_text(
        "import anchorscreen\n\ndef copy(adata):\n    return anchorscreen.fit(adata, 'lasso')\n"
    )
    cli("run", "a.h5ad", "--", "export_folds", cwd=tmp_path)
    tables = []
    for fold in (1, 2, 3):
        training = anndata.read_h5ad(tmp_path / f"results/a/training/fold_{fold}.h5ad")
        text = pd.read_csv(
            tmp_path / f"results/a/training/fold_{fold}.tsv.gz", sep="\t", index_col=0
        )
        np.testing.assert_allclose(text[training.var_names], training.X)
        tables.append(fit(training, "correlation").assign(fold=fold))
    pd.concat(tables).to_csv(tmp_path / "made_elsewhere.csv", index=False)
    cli(
        "run",
        "a.h5ad",
        "--methods",
        "lasso,mine:copy,correlation,table",
        "--subsamples",
        4,
        "--set",
        "outside.table.scores=made_elsewhere.csv",
        cwd=tmp_path,
    )
    for ours, theirs in (("lasso", "copy"), ("correlation", "table")):
        pd.testing.assert_frame_equal(
            *(scores(tmp_path / "results/a", m) for m in (ours, theirs)), atol=1e-9
        )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        ("sample,A,B\nwt,1.5,x\nA,2,3\nB,2,3\n", "'x' is not a finite number"),
        ("sample,A,A\nwt,1.5,1\nA,2,3\n", "duplicate genes"),
        ("sample,A,B\nwt,1.5,1\nC,2,3\n", "no target is among the genes"),
        ("sample,A,B\nwt,1.5,1\nA,2,3\nB,2,3\n", "too few perturbations for 3 folds"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_result(content, message, tmp_path):
    if content:
        (tmp_path / "bad.csv").write_text(content)
    (line,) = cli("run", "bad.csv", cwd=tmp_path, ok=False).text.splitlines()
    assert "bad.csv" in line
    assert message in line
    assert {path.suffix for path in tmp_path.glob("results/bad/**/*.*")} <= {".log"}


def test_a_failing_function_is_named(tmp_path):
    random_screen().write_h5ad(tmp_path / "a.h5ad")
    (tmp_path / "mine.py").write_text("def wrong(adata):\n    return 3\n")
    text = cli("run", "a.h5ad", "--methods", "mine.py:wrong", cwd=tmp_path, ok=False).stderr
    assert text.count("mine.py:wrong: the scores must be a table") == 1


def test_plain_snakemake_a_module_and_the_shifts_target(finished, screen_file, tmp_path):
    def snakemake(*words):
        command = [sys.executable, "-m", "snakemake", "--cores", "2", *map(str, words)]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, check=True
        ).stdout

    assert "results/demo/" in snakemake("-s", ROOT / "Snakefile", "-n")
    config = {"data": str(screen_file), "methods": "lasso", "subsamples": 6}
    (tmp_path / "Snakefile").write_text(
        f"module screens:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n"
        f"    config: {config!r}\nuse rule * from screens as screens_*\n"
    )
    snakemake("screens_all", "screens_shifts")
    assert_same_scores(tmp_path / "results/screen", finished)
    errors = pd.read_csv(tmp_path / "results/shifts/shifts.tsv", sep="\t")
    np.testing.assert_allclose(errors["test_error"], errors["bound"], rtol=0.03)
    best = errors.loc[errors.groupby("strength")["test_error"].idxmin()].set_index("strength")[
        "method"
    ]
    assert list(best[[0, 2, 5]]) == ["least squares", "anchor regression", "instrumental variables"]


def test_snakemakes_own_report_has_the_figures(finished, screen_file, tmp_path):
    config = screen_file.with_name("config.yaml")
    cli(
        "run",
        screen_file,
        "--config",
        config,
        "--out",
        finished.parent,
        "--",
        "--report",
        tmp_path / "r.html",
    )
    text = (tmp_path / "r.html").read_text()
    assert "curves.png" in text
    assert "report.html" in text


@pytest.mark.parametrize("subsamples", [0, 2])
def test_a_screen_with_one_query_gene_in_every_mutant(subsamples, tmp_path):
    values = np.random.default_rng(0).normal(size=(15, 6))
    make_screen(values, ["control"] * 12 + ["g0", "g0+g1", "g0+g2"]).write_h5ad(tmp_path / "a.h5ad")
    flags = ["--methods", "ensemble", "--subsamples", subsamples]
    cli("run", tmp_path / "a.h5ad", *flags, "--out", tmp_path)
    assert list(scores(tmp_path / "a", "ensemble")["cause"]) == ["g0"] * 5
    assert (tmp_path / "a/work/fits").exists() == bool(subsamples)
