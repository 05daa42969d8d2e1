"""Every public dataset runs, or is told its real defect."""

import pandas as pd
import pytest
import yaml
from helpers import cli, public
from scipy.stats import mannwhitneyu

from anchorscreen import load, read
from anchorscreen.io.result_tables import read_table


@pytest.mark.slow
def test_every_kind_of_dataset_runs(tmp_path):
    sachs = {
        "sample_sheet": str(public("sachs/conditions.csv")),
        "perturbation": "target_column",
        "control_column": "effect",
        "control": "baseline",
        "normalize": "log",
    }
    dream = {
        "row_per_gene": True,
        "control_data": str(public("dream4/insilico_size100_1_wildtype.tsv")),
    }
    cases = {  # the file, its settings, and its pairs if none is undefined
        "rdata": ("yeast/layouts/Kemmeren.RData", {"published": True}, 50 * 49),
        "mutants": ("yeast/mutants_194genes.tsv.gz", {}, 62 * 193),
        "missing": ("yeast/missing_values_38genes.tsv.gz", {"truth": "outside_controls"}, None),
        "renge": ("screens/renge_hipsc.h5ad", {"anchor": {"anchors": "day"}}, 23 * 102),
        "tapseq": ("screens/tapseq_k562.h5ad", {}, 10 * 71),
        "dixit": ("screens/dixit_bmdc.h5ad", {}, 8 * 23),
        "sachs": ("sachs", sachs, 6 * 10),
        "dream4": ("dream4/insilico_size100_1_knockouts.tsv", dream, 100 * 99),
    }
    datasets = {
        name: {"data": str(public(file)), **more} for name, (file, more, _) in cases.items()
    }
    (tmp_path / "c.yaml").write_text(
        yaml.safe_dump({"datasets": datasets, "subsamples": 2, "jobs": 1})
    )
    text = cli("run", "--config", "c.yaml", cwd=tmp_path).text
    assert "mutants: left out: icp, as it needs at least 5 controls, and there are none" in text
    assert (tmp_path / "results/mutants/scores/anchor.parquet").exists()
    assert "dream4: left out: icp, as it needs at least 5 controls, and there is only one" in text
    assert "tapseq: normalisation: raw counts" in text
    for name, (_, _, pairs) in cases.items():
        summary = read_table(tmp_path / "results" / name / "summary.tsv").query("pairs == 'all'")
        assert "ensemble" in set(summary["method"])
        truth = pd.read_parquet(
            tmp_path / "results" / name / f"truth/{summary['truth'][0]}.parquet"
        )
        measured = truth["cause"].isin(read(tmp_path / "results" / name / "dataset.h5ad").var_names)
        assert (summary["n_true"] == measured.sum()).all()
        assert pairs is None or (summary["n_pairs"] == pairs).all()
    published = pd.read_csv(tmp_path / "results/rdata/published.tsv", sep="\t", index_col=0)
    assert list(published["this_run"][["genes", "wild types", "deletions"]]) == ["50", "60", "50"]
    renge = load(tmp_path / "results/renge")
    values, labels = renge.dataset.to_df(), renge.dataset.obs["perturbation"]
    top = renge.top_pairs.query("method == 'correlation' and rank <= 100")
    hits = sum(
        mannwhitneyu(values[response][labels == cause], values[response][labels == "control"])[1]
        < 0.05
        for cause, response in zip(top["cause"], top["response"], strict=True)
    )
    found = renge.causalbench.query("method == 'correlation' and top == 100")
    assert found["mann_whitney_hits"].item() == hits


@pytest.mark.parametrize("name", ["norman_subset.h5ad", "rpe1_no_controls.csv.gz"])
def test_screens_without_a_measured_target_say_so(name):
    assert (
        "no target is among the genes" in cli("check", public(f"screens/{name}"), ok=False).stderr
    )


def test_check_shows_how_a_file_was_read():
    text = cli("check", public("screens/tapseq_k562.h5ad")).stdout
    for part in (
        "column 'target'",
        "7,760, labelled 'non-targeting'",
        "14, of which 10 are measured",
        "'MYC_enh'",
        "raw counts",
        "10 of 10 clearly go down",
        "GB for the largest job",
    ):
        assert part in text


def test_the_other_files_read_as_described():
    for number in range(1, 21):
        adata = read(public(f"yeast/blocks/block_{number:02}.tsv"))
        assert list(adata.obs["perturbation"]) == ["control"] * 76 + list(adata.var_names)
    for path in public("dream4").glob("*_knock*.tsv"):
        assert list(read(path, row_per_gene=True).obs["perturbation"]) == [
            f"G{k + 1}" for k in range(100)
        ]
    norman = read(public("screens/norman_subset.h5ad")).obs["perturbation"]
    assert (
        (norman == "control").sum(),
        (norman == "ETS2").sum(),
        (norman == "CEBPB+OSR2").sum(),
    ) == (6, 2, 1)
