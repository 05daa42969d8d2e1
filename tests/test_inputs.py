"""Sample sheets, tables with more than values in them, AnnData in memory, and tables of effects."""

import gzip
import subprocess
import sys
from contextlib import ExitStack

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import public

from anchorscreen import InputError, read
from anchorscreen.data.dataset import open_dataset
from anchorscreen.data.neighbours import neighbour_pairs
from anchorscreen.io.result_tables import write_table
from anchorscreen.io.store import read_relative
from anchorscreen.settings.reading import Reading

GENES = ["TP53", "MYC", "KRAS", "EGFR", "GATA1", "SOX2", "PTEN", "STAT3"]
LABELS = ["control"] * 6 + GENES[:6]
NAMES = [f"{k}-a" for k in range(1, 13)]
MEANS = [50, 1500, 20, 3000, 5, 700, 12000, 90]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(MEANS, (12, 8)), NAMES, GENES)
LOGS = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 8)).round(4), NAMES, GENES)
SHEET = pd.DataFrame({"sample": NAMES, "condition": LABELS})


@pytest.fixture
def saved(tmp_path):
    def save(table, name="t.csv", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        text = table if isinstance(table, str) else table.to_csv(**options)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def cells(labels=LABELS, matrix=np.asarray):
    obs = pd.DataFrame({"target": labels}, NAMES)
    return anndata.AnnData(matrix(COUNTS.to_numpy()), obs, pd.DataFrame(index=GENES))


def labels_of(adata):
    return list(adata.obs["perturbation"])


def assert_same(found, expected):
    assert labels_of(found) == labels_of(expected)
    assert list(found.var_names) == list(expected.var_names)
    np.testing.assert_array_equal(found.to_df(), expected.to_df())


@pytest.mark.parametrize("form", ["{}", "bam/{}.sorted.bam", "{}/Aligned.out.bam", "X{}"])
def test_names_that_a_program_has_changed_still_join(form, saved):
    names = [form.format(x.replace("-", ".") if form == "X{}" else x) for x in NAMES]
    found = read(saved(COUNTS.set_axis(names).T), sample_sheet=saved(SHEET[::-1], "s.csv"))
    assert_same(found, read(cells()))


def test_row_numbers_never_join(saved):
    numbered = COUNTS.set_axis(range(1, 13))
    sheet = SHEET.assign(sample=range(1, 13))[::-1].set_axis(range(1, 13))
    assert labels_of(read(saved(numbered.T), sample_sheet=saved(sheet, "s.csv"))) == LABELS
    with pytest.raises(InputError, match="Row numbers are no names"):
        read(saved(numbered.T), sample_sheet=saved(sheet[["condition"]], "s.csv"))
    with pytest.raises(InputError, match="Row numbers are no names"):
        read(anndata.AnnData(COUNTS.to_numpy()), sample_sheet=saved(sheet, "s.csv"))
    with pytest.raises(InputError, match="'number', 'order' could each name the samples"):
        read(
            saved(numbered.T),
            sample_sheet=saved(
                sheet.rename(columns={"sample": "number"}).assign(order=range(1, 13)), "s.csv"
            ),
        )
    beside = numbered.assign(sample=NAMES)
    assert labels_of(read(saved(beside), sample_sheet=saved(SHEET[::-1], "s.csv"))) == LABELS


def test_a_failed_join_shows_both_sides(saved):
    sheet = saved(SHEET.assign(sample=[f"other{k}" for k in range(12)]), "s.csv", index=False)
    for data in (saved(COUNTS), cells()):
        with pytest.raises(InputError, match=r"'1-a'.*'other0'"):
            read(data, sample_sheet=sheet)


def test_names_that_repeat_across_plates(saved):
    wells, plates = [f"A{k}" for k in range(6)] * 2, [1] * 6 + [2] * 6
    table = COUNTS.set_axis(wells).assign(plate=plates)
    sheet = saved(SHEET.assign(sample=wells, Plate=plates)[::-1], "s.csv", index=False)
    assert labels_of(read(saved(table), sample_sheet=sheet)) == LABELS
    assert labels_of(read(saved(table[6:]), sample_sheet=sheet)) == LABELS[6:]
    with pytest.raises(InputError, match="several samples have the name 'A0'"):
        read(saved(table[GENES]), sample_sheet=sheet)
    with pytest.raises(InputError, match="rows that disagree for 'A0'"):
        read(saved(table[GENES][6:]), sample_sheet=sheet)


def test_a_sheet_can_list_a_library_by_guide(saved):
    adata = cells()
    adata.obs = pd.DataFrame({"guide": ["x"] * 6 + ["y", "z"] * 3}, NAMES)
    sheet = saved("guide,gene\nz,MYC\ny,TP53\nx,NT\n", "s.csv")
    assert labels_of(read(adata, sample_sheet=sheet)) == ["control"] * 6 + ["TP53", "MYC"] * 3


def test_the_tapseq_files_give_each_cell_the_targets_of_its_guides():
    calls = pd.read_csv(sheet := public("guides/tapseq_calls.csv.gz"))
    targets = calls["gRNA"].str.extract("DS_(non-targeting|[A-Z0-9]+)")[0].groupby(calls["cell"])
    expected = targets.agg(lambda own: "+".join(sorted({*own} - {"non-targeting"})) or "control")
    obs = read(public("guides/tapseq_counts.csv.gz"), sample_sheet=sheet).obs
    assert obs["perturbation"].to_dict() == expected.to_dict()
    assert set("|".join(obs["guide"]).split("|")) == set(calls["gRNA"])


def test_labels_can_be_corrected_and_given_back(saved, tmp_path):
    adata = cells(["NT"] * 5 + ["=odd", "TP53_g1", "MYC_g1", "MYC_g1", "-", None, "KRAS"])
    first = read(adata)
    table = first.uns["labels"].set_index("label")
    assert list(table.loc["MYC_g1"]) == [2, "MYC"]
    assert list(table.loc[["-", ""], "read_as"]) == ["dropped"] * 2
    write_table(path := tmp_path / "labels.tsv", table.reset_index())
    assert_same(read(adata, labels=path), first)
    table.loc[["=odd", "-", "KRAS"], "read_as"] = ["control", "sox2 + egfr", "dropped"]
    write_table(path, table.reset_index())
    expected = ["control"] * 6 + ["TP53", "MYC", "MYC", "EGFR+SOX2"]
    assert labels_of(read(adata, labels=path)) == expected
    settled = saved("label,read_as\nTP53_WT,control\n")
    assert labels_of(read(cells(["TP53_WT"] * 6 + GENES[:6]), labels=settled)) == LABELS
    with pytest.raises(InputError, match="`labels` lists 'TP53_WT', but column 'target' has"):
        read(adata, labels=settled)


@pytest.mark.parametrize("table", [COUNTS, LOGS])
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_ids_and_statistics_are_neither_samples_nor_genes(table, suffix, tmp_path):
    table, path = (
        table.set_axis([f"{x}_{k}" for k, x in enumerate(LABELS)]),
        tmp_path / f"t{suffix}",
    )
    of_genes = [
        "ENTREZ_ID",
        "NCBI Gene ID",
        "LENGTH",
        "GC",
        "P.Value",
        "adj.P.Val",
        "logFC",
        "stat",
    ]
    of_samples = {"RIN": np.linspace(7, 9, 12), "Rep": [1, 2, 3] * 4, "moi": 0.3, "BATCH": 2}
    results = []
    for each in (table, table.T.assign(**dict.fromkeys(of_genes, 7)), table.assign(**of_samples)):
        each.to_csv(path) if suffix == ".csv" else each.to_parquet(path)
        results.append(read(path))
        assert_same(results[-1], results[0])


@pytest.mark.parametrize("table", [COUNTS, LOGS])
def test_genes_named_like_annotations_stay(table, saved):
    table = table.set_axis(["Rep", "MYC", "rin", "Gc", "sd", "tin", "PTEN", "moi"], axis=1)
    table = table.set_axis([*(f"ctrl_{k}" for k in range(9)), "moi", "RANK", "N_KO1"])
    for each in (table, table.T):
        assert read(saved(each)).to_df().axes[0].equals(table.index)
        assert list(read(saved(each)).var_names) == list(table)


def test_a_column_of_unknown_ids_is_no_sample(saved):
    rng = np.random.default_rng(0)
    names = [f"{x}_{k}" for x in ("ctrl", "G1") for k in range(3)]
    table = pd.DataFrame(rng.poisson(rng.gamma(1, 300, (80, 1)), (80, 6)), columns=names)
    table = table.add_prefix("G", axis=0).assign(locus=rng.permutation(80) + 7000)
    with pytest.raises(InputError, match="'locus' is unlike the samples"):
        read(saved(table))
    assert read(saved(table), annotations="locus").shape == (6, 80)


@pytest.mark.parametrize("mark", [".", ",", " ", "\xa0", "\u202f", "'"])
def test_thousands_marks(mark, saved):
    table = COUNTS.map(lambda n: f"{n:,}".replace(",", mark)).assign(target=LABELS)
    assert_same(read(saved(table, sep="\t")), read(cells()))


def test_three_decimals_are_not_thousands(saved):
    table = (LOGS + 7).round(3).assign(target=LABELS)
    np.testing.assert_allclose(read(saved(table, float_format="%.3f")).X, table[GENES])
    with pytest.raises(InputError, match="Set `decimal`"):
        read(saved(table.assign(JUN=700), float_format="%.3f"))


def test_stacked_tables(saved):
    table = LOGS.assign(target=LABELS)
    text = table[:7].to_csv() + "\nSecond plate\n" + table[7:].iloc[:, ::-1].to_csv()
    assert_same(read(saved(text)), read(saved(table)))
    with pytest.raises(InputError, match="line 9 seems to head a second table"):
        read(saved(table[:7].to_csv() + table[7:].rename(columns={"MYC": "JUN"}).to_csv()))


def test_file_names_keep_their_dots_and_yield_to_the_tables_labels(saved):
    table = LOGS.rename(columns={"MYC": "AC004.1", "KRAS": "AC004.2"})
    for name in ("AC004.1", "AC004.2", "control"):
        folder = saved(table[:1], f"dots/{name}.csv").parent
    assert labels_of(read(folder)) == ["AC004.1", "AC004.2", "control"]
    for k in (0, 6):
        folder = saved(LOGS.assign(condition=LABELS)[k : k + 6], f"plates/plate{k}.csv").parent
    assert labels_of(read(folder)) == LABELS


@pytest.mark.parametrize("matrix", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
def test_anndata_in_any_state_reads_as_its_file_and_is_not_changed(matrix, tmp_path):
    adata = cells([*LABELS[:-1], "doublet"], matrix)
    adata.layers["counts"], adata.raw = adata.X.copy(), adata.copy()
    adata.obsm = {"X_umap": np.arange(24.0).reshape(12, 2), "calls": COUNTS.copy()}
    adata.write_h5ad(path := tmp_path / "a.h5ad")
    (tmp_path / "a.h5ad.gz").write_bytes(gzip.compress(path.read_bytes()))
    before, backed = adata.copy(), anndata.read_h5ad(path, backed="r")
    expected = read(path)
    for source in (adata, backed, adata[:, :], backed[:], tmp_path / "a.h5ad.gz"):
        for layer in (None, "counts", "raw"):
            assert_same(found := read(source, layer=layer), expected)
            np.testing.assert_array_equal(found.obsm["X_umap"], before.obsm["X_umap"][:-1])
            pd.testing.assert_frame_equal(found.obsm["calls"], COUNTS[:-1])
    assert_same(read(backed[2:]), read(adata[2:].copy()))
    read(adata, normalize="none").X[0, 0] = 9
    pd.testing.assert_frame_equal(adata.to_df(), before.to_df())
    pd.testing.assert_frame_equal(adata.obs, before.obs)


@pytest.mark.parametrize("normalize", ["auto", "none", "log"])
def test_a_dataset_that_was_written_reads_the_same_again(normalize, saved, tmp_path):
    adata = cells(["safe"] * 6 + ["MYC_g1", "MYC_enh", "WT_x", "a", "NT", "doublet"])
    adata.X, adata.obsm["X_pca"] = adata.X + 1, np.ones((12, 2))
    labels = saved("label,read_as\nWT_x,TP53_WT\n")
    reading = Reading.checked({"control": "safe", "labels": labels, "normalize": normalize})
    with ExitStack() as opened:
        open_dataset(adata, reading, opened).write(path := tmp_path / "dataset.h5ad")
    first, again = anndata.read_h5ad(path), read(path)
    assert_same(again, first)
    pd.testing.assert_frame_equal(again.obs, first.obs)
    pd.testing.assert_frame_equal(again.uns["labels"], first.uns["labels"])
    assert list(again.uns["notes"]) == list(first.uns["notes"])
    assert list(again.obsm) == ["X_pca"]


def test_mudata_with_labels_beside_the_expression(tmp_path):
    rna, guides = cells(), cells()[::-1].copy()
    del rna.obs["target"]
    with h5py.File(tmp_path / "a.h5mu", "w") as file:
        for key, part in {
            "mod/rna": rna,
            "mod/gdo": guides,
            "obs": rna.obs,
            "var": rna.var,
        }.items():
            anndata.io.write_elem(file, key, part)
    assert_same(read(tmp_path / "a.h5mu"), read(cells()))


def test_cell_ranger_1(saved):
    with h5py.File(path := public("guides/cellranger_1.2.h5")) as file:
        (genome,) = file.values()
        barcodes, total = genome["barcodes"][:].astype(str), genome["data"][:].sum()
    sheet = saved(pd.DataFrame({"cell": barcodes, "target": "control"}), index=False)
    assert read(path, sample_sheet=sheet, normalize="none").X.sum() == total


def test_an_antibody_leaves_its_gene_the_name(saved):
    saved("%%MatrixMarket matrix coordinate integer general\n3 1 1\n1 1 4\n", "x/matrix.mtx")
    saved("A-1\n", "x/barcodes.tsv")
    rows = "E1\tCD4\tGene Expression\nE2\tMYC\tGene Expression \nCD4\tCD4\tAntibody Capture\n"
    folder = saved(rows, "x/features.tsv").parent
    found = read(folder, sample_sheet=saved("cell,gene\nA-1,CD4\n"))
    assert (list(found.var_names), labels_of(found)) == (["CD4", "MYC"], ["CD4"])


@pytest.mark.parametrize(
    "header",
    [
        "perturbation,gene,log2FoldChange,padj",
        "grna_target,response_id,log_2_fold_change,p_adj",
        "contrast,symbol,logFC,adj.P.Val",
    ],
)
def test_long_tables_of_effects(header, saved, tmp_path):
    rows = "B,A,2,0.01\nA,B,-1,NA\nA,A,-3,1e-9\nnon-targeting,A,0.1,1\nB,C,5,0.5\nTotal,,3,2\n"
    path = saved(f"{header}\n{rows}")
    pd.read_csv(path).to_parquet(tmp_path / "t.parquet")
    values, padj = [[-3, -1, np.nan], [2, np.nan, 5]], [[1e-9, np.nan, np.nan], [0.01, np.nan, 0.5]]
    with ExitStack() as opened:
        open_dataset(path, Reading(), opened).write(tmp_path / "dataset.h5ad")
    for found in map(read, (path, tmp_path / "t.parquet", tmp_path / "dataset.h5ad")):
        assert (labels_of(found), list(found.var_names)) == (["A", "B"], ["A", "B", "C"])
        np.testing.assert_array_equal(found.X, values)
        np.testing.assert_array_equal(found.layers["padj"], padj)
        assert found.uns["relative"]
    np.testing.assert_equal(read_relative(tmp_path / "dataset.h5ad"), (True, np.array(padj)))
    with pytest.raises(InputError, match="more than once, such as 'B → A'"):
        read(saved(f"{header}\n{rows}{rows}"))


def test_perturbqa_keeps_its_split():
    table = pd.read_csv(path := public("perturbqa/k562.csv.gz"))
    found = read(path)
    assert found.obs["split"].to_dict() == table.groupby("pert")["split"].first().to_dict()
    assert np.isfinite(found.X).sum() == len(table)
    assert labels_of(found) == list(found.obs_names)


def test_compressed_text_past_the_limit_is_refused_unread(tmp_path):
    row = b"c,control" + b",0" * 10_000 + b"\n"
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress(row * 4000, 1))
    with ExitStack() as opened, pytest.raises(InputError, match=r"the limit is 0\.2 GB"):
        open_dataset(path, Reading(), opened, limit_gb=0.2)
    program = f"""
import psutil, resource, anchorscreen.api
room = psutil.Process().memory_info().vms + 2**29
resource.setrlimit(resource.RLIMIT_AS, (room, room))
anchorscreen.read({str(path)!r})"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "InputError" in done.stderr
    assert "this format is read whole" in done.stderr


def test_coordinates_as_r_writes_them(saved):
    bed = saved('"1"\t5\t9\t"A"\n"1"\t1e+05\t2e+05\t"B"\n"1"\t3e+05\t4e+05\t"C"\n', "a.bed")
    pairs = neighbour_pairs(pd.DataFrame(index=list("ABC")), str(bed), 1)
    assert sorted(map(tuple, pairs)) == [(0, 1), (1, 0), (1, 2), (2, 1)]
