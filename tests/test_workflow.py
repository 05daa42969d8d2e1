"""The workflow from the command line: its results, its leaks and its reruns."""

import hashlib
import json
import re
from pathlib import Path

import anndata
import networkx
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from helpers import (
    ROOT,
    SMALL_RUN,
    assert_same_scores,
    changed_since,
    cli,
    random_screen,
    scores,
    snakemake,
    tree,
)
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen import fit, validate
from anchorscreen.io.result_tables import read_table
from anchorscreen.validation.tally import read_tallies, write_tallies

pytestmark = pytest.mark.slow


def test_validate_gives_the_numbers_and_files_of_a_run(finished, screen_file, tmp_path):
    validate(screen_file, n_jobs=2, progress=False, **SMALL_RUN).save(tmp_path)
    names = [
        {n for n in tree(f) if not re.match("(work|logs|bench)", n)} for f in (finished, tmp_path)
    ]
    assert names[0] == names[1]
    assert_same_scores(finished, tmp_path)
    assert list(finished.glob("logs/fit_*"))
    for path in finished.glob("*.tsv"):
        pd.testing.assert_frame_equal(read_table(path), read_table(tmp_path / path.name), rtol=1e-6)


def test_the_summary_can_be_recomputed_from_scores_and_truth(finished):
    adata, folds = anndata.read_h5ad(finished / "dataset.h5ad"), read_table(finished / "folds.tsv")
    summary = pd.read_csv(finished / "summary.tsv", sep="\t")
    assert {"anchor_gamma2", "anchor_gamma8", "icp", "ensemble"} < set(summary["method"])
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
    edges = {"predicted": set(), "measured": set()}
    for cause, response, kind in graph.edges(data="kind"):
        edges[kind].add((cause, response))
    assert edges["predicted"] == set(zip(table["cause"], table["response"], strict=True))
    truth = pd.read_parquet(finished / "truth/sie.parquet")
    assert edges["measured"] == set(zip(truth["cause"], truth["response"], strict=True))
    for name in ("predictions", "folds", "top_pairs", "environments"):
        cells = (finished / f"{name}.tsv").read_text().replace("\n", "\t").split("\t")
        assert not any(cell.startswith(("=", "@")) for cell in cells)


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
    assert 'href="../index.html"' in (tmp_path / "results/whole/report.html").read_text()
    assert not (tmp_path / "results/demo").exists()


def test_reruns_redo_only_what_changed(tmp_path):
    """A mark on the stored fits shows in the scores for as long as they are not made again."""
    adata, folder = random_screen(genes=18), tmp_path / "results/a"
    adata.write_h5ad(tmp_path / "a.h5ad")

    def redone(*flags):
        changed = changed_since(folder)
        cli("run", "a.h5ad", "--subsamples", 2, "--set", "jobs=1", *flags, cwd=tmp_path)
        return {Path(name).name.partition("_")[0] for name in changed() if name.startswith("logs/")}

    first = ["--methods", "lasso,correlation"]
    assert redone(*first) == {"load", "fit", "conclude"}
    (tmp_path / "a.h5ad").touch()
    assert redone(*first) == set()
    for path in folder.glob("work/*/fits/*/*/*.npz"):
        tallies = read_tallies([path]).items()
        write_tallies(path, {key: t._replace(coefficient=7 * t.counts) for key, t in tallies})
    assert redone(*first, "--truth", "sie,zscore") == {"conclude"}
    assert redone("--methods", "lasso,anchor") == {"fit", "conclude"}
    assert set(scores(folder, "lasso")["coefficient"]) == {7}
    assert not (folder / "scores/correlation.parquet").exists()
    (folder / "curves.pdf").unlink()
    assert redone("--methods", "lasso,anchor") == {"conclude"}
    (folder / "curves.pdf").unlink()
    assert redone("--methods", "lasso,anchor", "--", "--forcerun", "fit") == {"fit", "conclude"}
    adata.X[0, 0] += 1
    adata.write_h5ad(tmp_path / "a.h5ad")
    assert redone(*first) == {"load", "fit", "conclude"}
    assert 7 not in set(scores(folder, "lasso")["coefficient"])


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
        ("sample,A,B\nwt,1.5,x\nA,2,3\nB,2,3\n", "'x' is not a number"),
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


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 3", "failed: mine.py:wrong: the scores must be a table"),
        ("raise KeyError('dose')", "failed: mine.py:wrong raised KeyError: 'dose'"),
        ("import os; os.abort()", "stopped without a message"),
    ],
)
def test_a_failing_function_is_named_with_its_log(body, message, tmp_path):
    random_screen().write_h5ad(tmp_path / "a.h5ad")
    (tmp_path / "mine.py").write_text(f"def wrong(adata):\n    {body}\n")
    (line,) = cli(
        "run", "a.h5ad", "--methods", "mine.py:wrong", cwd=tmp_path, ok=False
    ).stderr.splitlines()
    assert f"your method wrong {message}" in line
    log = Path(line.partition("Its log is ")[2]).read_text()
    assert ('mine.py", line 2' in log) == ("raise" in body)


def test_plain_snakemake_a_module_and_the_shifts_target(finished, screen_file, tmp_path):
    assert "results/demo/" in snakemake("-n", cwd=tmp_path)
    config = {"data": str(screen_file), "methods": "lasso", "subsamples": 6}
    (tmp_path / "Snakefile").write_text(
        f"module screens:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n"
        f"    config: {config!r}\nuse rule * from screens as screens_*\n"
    )
    snakemake("screens_all", "screens_shifts", cwd=tmp_path, snakefile="Snakefile")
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
