"""Which values are normalised, and size factors that neither a gene nor a held-out sample moves."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from helpers import public

from anchorscreen import InputError, read

RNG = np.random.default_rng(0)
DEPTH = RNG.lognormal(0, 0.4, 90)
MEANS = RNG.gamma(0.4, 4, 600)
COUNTS = RNG.poisson(DEPTH[:, None] * MEANS).astype(float)
SCALED = COUNTS / COUNTS.sum(axis=1, keepdims=True) * np.median(COUNTS.sum(axis=1))
NOISE = RNG.uniform(0.8, 1, COUNTS.shape)


def screen(values, first="control"):
    labels = np.repeat([first, "G1", "G2"], len(values) // 3)
    obs = pd.DataFrame({"target": labels}, [f"c{k}" for k in range(len(labels))])
    genes = pd.DataFrame(index=[f"G{k}" for k in range(values.shape[1])])
    return anndata.AnnData(values, obs, genes)


def divisors(values, **options):
    return read(screen(values, **options)).obs["counts_divisor"].to_numpy()


def test_with_no_large_gene_the_size_is_the_total():
    counts = RNG.poisson(DEPTH[:, None] * RNG.uniform(1, 5, 600))
    expected = np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True))
    for first in ("control", "G3"):
        np.testing.assert_allclose(read(screen(counts, first)).X, expected, rtol=1e-6)
    bulk = np.log1p(1e6 * counts / counts.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(read(screen(counts * 1000)).X, bulk, rtol=1e-6)


@pytest.mark.parametrize("first", ["control", "G3"])
@pytest.mark.parametrize(("before", "after"), [(1000, 100), (1000, 0), (1, 1000)])
def test_one_gene_does_not_move_the_sizes(before, after, first):
    plain, changed = COUNTS.copy(), COUNTS.copy()
    plain[:, 0] = changed[:, 0] = np.round(before * DEPTH)
    changed[30:, 0] = np.round(after * DEPTH[30:])
    assert np.abs(np.log(changed.sum(axis=1) / plain.sum(axis=1))[30:]).min() > 0.4
    shift = np.log(divisors(changed, first=first) / divisors(plain, first=first))
    assert np.abs(shift).max() < (0.005 if first == "control" else 0.03)


@pytest.mark.parametrize("first", ["control", "G3"])
def test_no_perturbed_sample_influences_another(first):
    changed = COUNTS.copy()
    changed[60:] = RNG.permuted(COUNTS[60:], axis=1) * 7
    changed[60:, 5] = 10**4
    np.testing.assert_array_equal(
        divisors(changed, first=first)[:60], divisors(COUNTS, first=first)[:60]
    )


def test_thinning_hbe1_leaves_the_other_genes_alone():
    adata = anndata.read_h5ad(public("screens/tapseq_k562.h5ad"))
    adata = adata[adata.obs["target"] == "non-targeting"][:3000].copy()
    counts, gene = adata.X.toarray(), adata.var_names.get_loc("HBE1")
    adata.obs["target"] = ["control"] * 2000 + ["HBE1"] * 1000
    before = read(adata)
    counts[2000:, gene] = RNG.binomial(counts[2000:, gene].astype(int), 0.1)
    adata.X = counts
    others = adata.var_names != "HBE1"
    np.testing.assert_allclose(read(adata).X[:, others], before.to_df().loc[:, others], rtol=1e-6)
    assert any(note.startswith("dominant genes: HBE1 4") for note in before.uns["notes"])


def test_a_column_of_size_factors_or_totals():
    adata = screen(COUNTS)
    adata.obs["factor"], adata.obs["umis"] = DEPTH, 1e4 * DEPTH
    for column in ("factor", "umis"):
        found = read(adata, size_factors=column)
        np.testing.assert_allclose(found.X, np.log1p(COUNTS / DEPTH[:, None]), rtol=1e-6)
        np.testing.assert_array_equal(found.obs["counts_total"], COUNTS.sum(axis=1))
    adata.obs.loc["c7", "factor"] = 0
    with pytest.raises(InputError, match="no positive number for 'c7'"):
        read(adata, size_factors="factor")


WITH_DEPTH = {
    "scaled totals": SCALED,
    "scaled totals, some genes": SCALED[:, MEANS < 4],
    "shares": SCALED / SCALED.sum(axis=1, keepdims=True),
    "ambient RNA taken off": COUNTS * NOISE,
    "shallow, ambient RNA taken off": (COUNTS * NOISE)[:, MEANS < 6],
    "mean counts of pools": DEPTH[:, None] * (MEANS + 0.01) * NOISE,
    "TPM": 1e6 * (COUNTS * NOISE) / (COUNTS * NOISE).sum(axis=1, keepdims=True),
}
LOGGED = {
    "log1p": np.log1p(SCALED),
    "log2 CPM": np.log2(1 + WITH_DEPTH["TPM"]),
    "rounded log2 CPM": np.log2(1 + WITH_DEPTH["mean counts of pools"]).round(2),
    "log of raw counts": np.log1p(COUNTS),
    "arrays": RNG.uniform(3, 14, 600) + RNG.normal(0, 0.2, COUNTS.shape),
    "quantile-normalised arrays": RNG.permuted(np.tile(RNG.uniform(3, 14, 600), (90, 1)), axis=1),
    "z-scores": RNG.normal(size=COUNTS.shape),
}


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_matrix])
@pytest.mark.parametrize("name", WITH_DEPTH | LOGGED)
def test_values_are_normalised_if_they_carry_depth(name, kind):
    values = (WITH_DEPTH | LOGGED)[name].astype(np.float32)
    adata = screen(values)
    adata.X = kind(values)
    expected = read(adata, normalize="counts" if name in WITH_DEPTH else "none")
    pd.testing.assert_frame_equal(read(adata).to_df(), expected.to_df())


@pytest.mark.parametrize("raw", [COUNTS, SCALED])
@pytest.mark.parametrize("rows", [slice(0, 30), slice(30, 90), slice(75, 90), slice(0, 90, 2)])
def test_a_mix_of_raw_and_logged_samples_is_refused(raw, rows):
    for first, second in ((raw, np.log1p(SCALED)), (np.log1p(SCALED), raw)):
        mixed = first.copy()
        mixed[rows] = second[rows]
        with pytest.raises(InputError, match="not on one scale"):
            read(screen(mixed))


def test_a_few_infinite_values_are_missing(tmp_path):
    adata = screen(RNG.normal(size=(9, 6)))
    adata.X[4, 5], adata.X[0, 1] = np.inf, -np.inf
    adata.to_df().join(adata.obs).to_csv(tmp_path / "a.csv")
    for found in (read(adata), read(tmp_path / "a.csv")):
        np.testing.assert_allclose(found.X, np.where(np.isinf(adata.X), np.nan, adata.X))
        assert "infinite values: 2, read as missing" in found.uns["notes"]
    adata.X[:, :3] = -np.inf
    with pytest.raises(InputError, match="holds -inf"):
        read(adata)
