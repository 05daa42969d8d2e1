"""Every format, and tables as people save them, give the clean file's screen."""

import fcntl
import gzip
import lzma

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from helpers import cli, public

from anchorscreen import InputError, fit, read
from anchorscreen.io import raw
from anchorscreen.io.formats import matrices
from anchorscreen.io.sources import input_files
from anchorscreen.pipeline.fingerprints import files_digest
from anchorscreen.settings.reading import Reading

GENES = ["MF(ALPHA)1", "ARG5,6", "IMP2'", "HLA-A", "NA", "=SUM(A1)"]
SAMPLES = ["wt-1", "wt-2", "wt-3", *GENES[:5]]
LABELS = ["control"] * 3 + GENES[:5]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 6)).round(4), SAMPLES, GENES)
TSV = TABLE.to_csv(sep="\t")


def assert_clean(adata, table=TABLE):
    assert list(adata.var_names) == GENES
    assert list(adata.obs["perturbation"]) == LABELS
    assert list(adata.obs["environment"]) == ["observational"] * 3 + ["interventional"] * 5
    np.testing.assert_array_equal(adata.X, table)


def counts_of(adata):
    return np.expm1(adata.to_df()).mul(adata.obs["counts_divisor"], axis=0)


def saved(tmp_path, content, name="screen.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def save_workbook(path, **sheets):
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, startrow=2, startcol=1)
            for cell in (cell for row in book.sheets[name] for cell in row):
                cell.data_type = cell.data_type.replace("f", "s")  # names are text, not formulas


SAVED_AS = {
    "tabs": TSV,
    "commas": TABLE.to_csv(),
    "semicolons and decimal commas": TABLE.to_csv(sep=";", decimal=","),
    "tabs and decimal commas": TABLE.to_csv(sep="\t", decimal=","),
    "quoted decimal commas": TABLE.to_csv(decimal=","),
    "spaces": TABLE.to_csv(sep=" ", index_label="sample"),
    "samples in columns": TABLE.T.to_csv(),
    "byte order mark": "\ufeff" + TSV,
    "windows": TSV.replace("\n", "\r\n"),
    "title": "Deletions, second batch\n\n" + TABLE.to_csv(),
    "padded title": "Deletions;;;;;;\n;;;;;;\n" + TABLE.to_csv(sep=";"),
    "empty rows": TSV.replace("\n", "\n\n\t\t\n"),
    "footnote": TSV + "\nExported on Monday\n",
    "no corner, as from R": TSV[1:],
    "trailing delimiters": TSV.replace("\n", "\t\n"),
    "typeset minus": TSV.replace("\t-", "\t−"),
    "annotation columns": TABLE.assign(note="fine", batch=range(8), nUMI=9, sample_id=4).to_csv(),
    "annotated genes": TABLE.T.assign(description="a, b", chromosome=4).to_csv(),
    "gene names last": TABLE.T.assign(gene=GENES).to_csv(index=False),
    "label column": TABLE.reset_index(drop=True).assign(target=LABELS).to_csv(),
    "label column alone": TABLE.assign(knocked_out=SAMPLES).to_csv(index=False),
    "label row": TABLE.reset_index(drop=True)
    .assign(perturbation=LABELS)
    .add_prefix("s", axis=0)
    .T.to_csv(),
    "total row": pd.concat([TABLE, TABLE.sum().to_frame("Total").T]).to_csv(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_tables_as_people_save_them(form, tmp_path):
    assert_clean(read(saved(tmp_path, SAVED_AS[form])))


def test_compressed_tables_workbooks_and_parquet(tmp_path):
    assert_clean(read(saved(tmp_path, gzip.compress(TSV.encode()), "a.tsv.gz")))
    assert_clean(read(saved(tmp_path, lzma.compress(TSV.encode()), "a.tsv.xz")))
    assert_clean(read(saved(tmp_path, TSV.encode("utf-16")), encoding="utf-16"))
    for table in (TABLE, TABLE.T):
        table.to_parquet(tmp_path / "a.parquet")
        save_workbook(tmp_path / "a.xlsx", only=table)
        assert_clean(read(tmp_path / "a.parquet"))
        assert_clean(read(tmp_path / "a.xlsx"))


def test_a_workbook_of_several_tables_asks_which(tmp_path):
    save_workbook(tmp_path / "a.xlsx", old=TABLE * 2, new=TABLE)
    with pytest.raises(InputError, match="Set `worksheet` to one of 'old', 'new'"):
        read(tmp_path / "a.xlsx")
    assert_clean(read(tmp_path / "a.xlsx", worksheet="new"))
    labels = pd.DataFrame({"target": LABELS, "batch": "a"}, SAMPLES)
    save_workbook(tmp_path / "b.xlsx", labels=labels, unused=pd.DataFrame())
    assert_clean(read(tmp_path / "a.xlsx", worksheet="new", sample_sheet=tmp_path / "b.xlsx"))
    save_workbook(both := tmp_path / "both.xlsx", values=TABLE.T, labels=labels)
    with pytest.raises(InputError, match="`sample_worksheet`"):
        read(both, worksheet="values", sample_sheet=both)
    assert_clean(read(both, worksheet="values", sample_sheet=both, sample_worksheet="labels"))


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
def test_a_label_merged_over_its_replicates_names_them_all(samples_in, tmp_path):
    table = TABLE.add_prefix("s", axis=0)
    table.insert(0, "perturbation", ["control", "", "", *GENES[:5]])
    save_workbook(tmp_path / "a.xlsx", only=table if samples_in == "rows" else table.T)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.active["B1"] = "Deletions, second batch"
    book.active["B2"], book.active["D2"] = "Sample ID", "Log ratios"
    for cells in ("B1:I1", "D2:I2", "C4:C6" if samples_in == "rows" else "C4:E4"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "a.xlsx")
    assert_clean(read(tmp_path / "a.xlsx"))


def test_rewritten_labels_are_listed(tmp_path):
    adata = read(saved(tmp_path, TABLE.rename(index={"HLA-A": "hla-a_sg2"}).to_csv()))
    assert "read as: 'hla-a_sg2 → HLA-A'" in adata.uns["notes"]


def test_missing_values_in_any_spelling(tmp_path):
    table = TABLE.astype(object)
    table.iloc[0, :4], table.iloc[4, 5] = ["", "NA", "#N/A", "nan"], ""
    assert_clean(read(saved(tmp_path, table.to_csv())), table.apply(pd.to_numeric, errors="coerce"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV.replace(str(TABLE.iloc[2, 3]), "oops"), "line 4, column 'HLA-A': 'oops' is not a"),
        (TSV.replace("HLA-A\tNA", "HLA-A\tHLA-A"), "duplicate genes: 'HLA-A'"),
        (TABLE.assign(last=["ND"] * 6 + [1.2, 1.3]).to_csv(), "'ND' is not a number"),
        ("sample;A;B\nwt;1.234;5\nA;2;12.000\n", "Set `decimal`"),
        (TSV[:-30], "line 9 has"),
        ("", "no table"),
        (TSV.partition("\n")[2], "numbers where a header"),
        (TSV.encode("utf-16"), "Save it as UTF-8"),
        (TABLE[3:].to_csv(), "set `samples_in`"),
        (TABLE[3:].to_csv(index_label="gene"), "set `samples_in`"),
        (TABLE.to_csv(index=False), "`row_per_gene`"),
        (TABLE.assign(target=SAMPLES, gene=SAMPLES[::-1]).to_csv(), "Set `perturbation`"),
        ("sample\tA\tB\nwt\t1,234\t5\nA\t2\t3\n", "Set `decimal`"),
        (gzip.compress(TSV.encode())[:-30], "cut off"),
    ],
)
def test_bad_tables_name_the_file_and_the_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=message) as caught:
        read(path := saved(tmp_path, content))
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize("name", ["a.h5ad", "a.npz", "a.parquet", "a.xlsx", "a.RData", "a.h5"])
def test_a_file_that_is_not_what_its_name_says(name, tmp_path):
    with pytest.raises(InputError, match=name):
        read(saved(tmp_path, "<html>Not found</html>", name))


def test_thousands_separators(tmp_path):
    path = saved(tmp_path, "sample\tA\tB\nwt\t1,234\t5\nA\t2\t3\n")
    assert read(path, decimal=".", normalize="none").X[0, 0] == 1234
    assert read(path, decimal=",").X[0, 0] == 1.234
    assert read(saved(tmp_path, "sample;A;B\nwt;1.234,5;5\nA;2;3\n")).X[0, 0] == 1234.5


def test_dates_are_reported_and_not_guessed(tmp_path):
    adata = read(saved(tmp_path, TABLE.rename(columns={"HLA-A": "1-Oct"}).to_csv()))
    assert "1-Oct" in adata.var_names
    assert any("dates: '1-Oct'" in note for note in adata.uns["notes"])


def test_duplicates_made_by_aliases_are_named_and_can_be_merged(tmp_path):
    aliases = saved(tmp_path, "YAL1\tFOO\tBAR\nYAL2\tBAZ\t\n", "aliases.tsv")
    path = saved(tmp_path, "sample,FOO,BAR,BAZ\nwt,1.5,2.5,0\nfoo,-1,,2\n")
    with pytest.raises(InputError, match=r"YAL1 \(from FOO and BAR\)"):
        read(path, aliases=aliases)
    adata = read(path, aliases=aliases, duplicates="mean")
    assert adata.to_df().to_dict("list") == {"YAL1": [2, -1], "YAL2": [0, 2]}
    assert list(adata.obs["perturbation"]) == ["control", "YAL1"]
    assert "aliases: rename 'FOO → YAL1', 'BAR → YAL1', 'BAZ → YAL2'" in adata.uns["notes"]
    assert list(read(path, aliases=aliases, duplicates="sum").X[:, 0]) == [4, -1]


@pytest.fixture
def counts():
    rng = np.random.default_rng(1)
    labels = rng.choice(["non-targeting", *GENES[:4]], 200)
    obs = pd.DataFrame({"target_gene": labels}, index=[f"cell-{k}" for k in range(200)])
    return anndata.AnnData(rng.poisson(rng.gamma(1, 2, (200, 6))), obs, pd.DataFrame(index=GENES))


def every_format(counts, folder):
    sheet = {"sample_sheet": folder / "calls.csv"}
    calls = counts.obs.set_axis(["feature_call"], axis=1)[::-1]
    calls.replace({"HLA-A": "HLA-A_sg2"}).to_csv(sheet["sample_sheet"], index_label="cell_barcode")
    table = counts.to_df()
    table.T.to_csv(folder / "sheeted.csv")
    yield folder / "sheeted.csv", sheet
    table.join(counts.obs).to_parquet(folder / "a.parquet")
    yield folder / "a.parquet", {}
    labels = counts.obs["target_gene"].to_numpy(dtype=str)
    np.savez(folder / "a.npz", expression_matrix=counts.X, var_names=GENES, interventions=labels)
    yield folder / "a.npz", {}
    for kind in (np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix):
        copy = counts.copy()
        copy.layers["counts"], copy.X = kind(counts.X), np.zeros(counts.shape)
        copy.write_h5ad(folder / f"{kind.__name__}.h5ad")
        copy.write_zarr(folder / f"{kind.__name__}.zarr")
        yield folder / f"{kind.__name__}.h5ad", {"layer": "counts"}
        yield folder / f"{kind.__name__}.zarr", {"layer": "counts"}

    matrix = scipy.sparse.csr_matrix(np.c_[counts.X, np.full(200, 50)])
    features = {
        "id": [f"ENSG{k}" for k in range(7)],
        "name": [*GENES, "guide"],
        "feature_type": ["Gene Expression"] * 6 + ["CRISPR Guide Capture"],
    }
    (folder / "tenx").mkdir()
    with gzip.open(folder / "tenx/matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, matrix.T)
    pd.DataFrame(features).to_csv(
        folder / "tenx/features.tsv.gz", sep="\t", header=False, index=False
    )
    np.savetxt(folder / "tenx/barcodes.tsv.gz", counts.obs_names, "%s")
    yield folder / "tenx", sheet
    with h5py.File(folder / "tenx.h5", "w") as file:
        parts = {key: getattr(matrix, key) for key in ("data", "indices", "indptr")}
        parts |= {"shape": [7, 200], "barcodes": counts.obs_names.to_numpy(dtype="S")}
        for key, values in (
            parts | {f"features/{k}": np.array(v, "S") for k, v in features.items()}
        ).items():
            file[f"matrix/{key}"] = values
    yield folder / "tenx.h5", sheet


@pytest.mark.filterwarnings("ignore:Writing zarr v2")
@pytest.mark.parametrize("strip", [250, 10**6])
def test_the_same_counts_give_the_same_scores_in_every_format(strip, counts, tmp_path, monkeypatch):
    monkeypatch.setattr(matrices, "_STRIP_VALUES", strip)
    monkeypatch.setattr(raw, "_BLOCK_ENTRIES", 500)
    results = []
    for path, settings in every_format(counts, tmp_path):
        adata = read(path, **settings)
        np.testing.assert_allclose(counts_of(adata), counts.X, rtol=1e-5)
        assert any("raw counts" in note for note in adata.uns["notes"])
        results.append(fit(adata, "anchor", max_predictors=3))
        pd.testing.assert_frame_equal(results[-1], results[0], check_exact=True)
    assert len(results) == 11


def test_one_stray_column_does_not_switch_normalisation_off(counts, tmp_path):
    table = counts.to_df().join(counts.obs)
    expected = read(saved(tmp_path, table.to_csv())).X
    path = saved(tmp_path, table.assign(purity=8.5).to_csv())
    with pytest.raises(InputError, match="raw counts, except in 'purity'"):
        read(path)
    np.testing.assert_array_equal(read(path, annotations="purity").X, expected)
    anndata.AnnData(counts.to_df().assign(purity=8.5).astype(float), counts.obs).write_h5ad(
        tmp_path / "a.h5ad"
    )
    np.testing.assert_array_equal(read(tmp_path / "a.h5ad", annotations="purity").X, expected)
    usual = table.assign(age=3, RIN=8.5, **{"library size": 9000, "S.Score": -0.2})
    np.testing.assert_array_equal(read(saved(tmp_path, usual.to_csv())).X, expected)


def test_estimated_counts_are_counts_and_intensities_are_not(tmp_path):
    table = (400 * 2**TABLE).round(2)
    intensities = read(saved(tmp_path, table.to_csv()))
    assert_clean(intensities, table)
    assert any("not to be logarithms" in note for note in intensities.uns["notes"])
    table.iloc[0, 0] = 0
    np.testing.assert_allclose(counts_of(read(saved(tmp_path, table.to_csv()))), table, rtol=1e-5)


def test_samples_that_the_sheet_lacks_are_named(counts, tmp_path):
    counts.obs[2:].to_csv(sheet := tmp_path / "sheet.csv")
    notes = read(saved(tmp_path, counts.to_df().to_csv()), sample_sheet=sheet).uns["notes"]
    assert "not in the sheet: 2 of the samples, 'cell-0', 'cell-1'" in notes


def test_a_table_in_memory_is_no_path(tmp_path):
    with pytest.raises(InputError, match="a path or AnnData, not a DataFrame"):
        read(TABLE)
    with pytest.raises(InputError, match="sample_sheet: a DataFrame is not valid"):
        read(saved(tmp_path, TSV), sample_sheet=TABLE)


def test_a_file_too_large_to_hold_is_refused_from_its_header(tmp_path):
    header = "%%MatrixMarket matrix coordinate integer general\n20000 900000 1000000000\n"
    text = cli("check", saved(tmp_path, header, "matrix.mtx"), "--memory-gb", 8, ok=False).text
    assert "at least 22.4 GB, and the limit is 8 GB. Save it as h5ad" in text


def test_a_file_that_another_process_has_locked(counts, tmp_path):
    counts.write_h5ad(path := tmp_path / "a.h5ad")
    before = path.read_bytes()
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert read(path).shape == (200, 6)
    assert path.read_bytes() == before
    counts.write_h5ad(path)  # which HDF5 refuses while a reader has it open


def test_a_folders_digest_follows_its_tables_names_and_not_the_results(tmp_path):
    def digest():
        return files_digest(input_files(Reading(data=tmp_path)))

    table = saved(tmp_path, TSV, "MYC.tsv")
    before = digest()
    (tmp_path / "results").mkdir()
    saved(tmp_path, "done", "results/log")
    assert digest() == before
    table.rename(tmp_path / "KRAS.tsv")
    assert digest() != before


def test_a_file_for_each_condition(tmp_path):
    for name, rows in (("wt.csv", TABLE[:3]), ("HLA-A.csv", TABLE[3:].iloc[:, ::-1])):
        rows.to_csv(tmp_path / name, index=False)
    adata = read(tmp_path)
    assert list(adata.obs["perturbation"]) == ["HLA-A"] * 5 + ["control"] * 3
    np.testing.assert_array_equal(adata.to_df()[GENES], pd.concat([TABLE[3:], TABLE[:3]]))


@pytest.mark.parametrize(
    "name", ["Kemmeren.RData", "kemmeren.hdf5", "KemmerenInt.csv.gz", "deleteome.txt"]
)
def test_the_published_layouts_agree(name):
    expected = pd.read_csv(public("yeast/blocks/block_01.tsv"), sep="\t", index_col=0)
    adata = read(public(f"yeast/layouts/{name}"), wild_types="all")
    deleted = adata[adata.obs["environment"] == "interventional"]
    assert list(deleted.obs["perturbation"]) == list(adata.var_names) == list(expected.columns)
    np.testing.assert_allclose(adata.X, expected[76 * (name == "deleteome.txt") :], rtol=1e-12)


@pytest.mark.parametrize("name", ["Kemmeren.RData", "kemmeren.hdf5"])
def test_the_papers_wild_types_are_chosen_by_plate_flag(name):
    paper, everything = (
        read(public(f"yeast/layouts/{name}"), wild_types=w) for w in ("paper", "all")
    )
    flagged = everything.obs["extra_plate"] & (everything.obs["environment"] == "observational")
    assert flagged.sum() == 16
    np.testing.assert_array_equal(paper.X, everything.X[~flagged])
