"""Folds, subsamples, pools, truth rules and neighbours, against hand-worked cases and SciPy."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
from helpers import make_screen, random_screen

from anchorscreen.data.folds import assign_folds
from anchorscreen.data.neighbours import neighbour_pairs
from anchorscreen.data.pooling import fitting_samples
from anchorscreen.data.screen import Screen
from anchorscreen.effects.differential import pair_statistics, rank_pvalues
from anchorscreen.effects.measured import Effects
from anchorscreen.methods import METHODS
from anchorscreen.methods.anchor import AnchorOptions
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.settings.analysis import Thresholds
from anchorscreen.settings.protocol import Samples
from anchorscreen.solvers import gram
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.stability import tally_selections
from anchorscreen.validation.tally import Tally
from anchorscreen.validation.truth import find_truth

NAN = np.nan
LABELS = ["control"] * 3 + ["g0", "g1", "g2"]
VALUES = [
    [-1, -1, -1, -2, 5],
    [0, 0, 0, 0, 5],
    [1, 1, 1, 2, 5],
    [-9, 4, -8, 1, 5],  # g0's minimum, g1's maximum and g2's minimum
    [0.5, -7, 0, NAN, 5],  # g1's minimum, and nothing else
    [6, 0, -3, 9, 5],  # not g2's minimum
]


def screen_of(adata):
    return Screen(adata.X, adata.obs, adata.var)


def states(adata, rule, **thresholds):
    return find_truth(Effects(screen_of(adata)), rule, Thresholds(**thresholds)).states.tolist()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("sie", [[-1, 1, 1, 0, 0], [0, -1, 0, -1, 0], [0, 0, -1, 0, 0]]),
        ("outside_controls", [[-1, 1, 1, 0, 0], [0, -1, 0, -1, 0], [1, 0, -1, 1, 0]]),
        ("zscore", [[-1, 0, 1, 0, 0], [0, -1, 0, -1, 0], [1, 0, -1, 1, 0]]),  # z of 8, 6 and 4.5
    ],
)
def test_rules_by_hand(rule, expected):
    assert states(make_screen(VALUES, LABELS), rule, top_share=3 / 11) == expected


def test_zscore_without_controls_uses_median_and_mad():
    adata = random_screen(controls=0)
    z = np.abs(adata.X - np.median(adata.X, axis=0)) / scipy.stats.median_abs_deviation(adata.X)
    np.fill_diagonal(z, 0)
    expected = z >= np.sort(z, axis=None)[-round(0.1 * 18 * 29)]
    np.testing.assert_array_equal(np.array(states(adata, "zscore", top_share=0.1)) == 1, expected)


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_matrix])
def test_differential_equals_scipy(kind):
    adata = random_screen(controls=90, targets=4, replicates=25)
    values = np.round(adata.X / adata.X.std(axis=0))
    values[np.random.default_rng(0).random(values.shape) < 0.03], values[:, 29] = NAN, 0
    adata.X = kind(values)
    controls, groups = values[:90], values[90:].reshape(4, 25, 30)
    expected = np.array(
        [
            scipy.stats.mannwhitneyu(g, controls, method="asymptotic", nan_policy="omit").pvalue
            for g in groups
        ]
    )
    expected[:, 29] = 1
    np.testing.assert_allclose(rank_pvalues(screen_of(adata)), expected, rtol=1e-9)

    other = ~np.eye(4, 30, dtype=bool)
    change = np.abs(np.nanmean(groups, axis=1) - np.nanmean(controls, axis=0))
    large = (change >= 0.8 * np.nanstd(controls, axis=0, ddof=1))[other]
    significant = scipy.stats.false_discovery_control(expected[other]) <= 0.05
    assert (significant & ~large).any()
    found = np.array(states(adata, "differential", min_effect=0.8))
    np.testing.assert_array_equal(found[other], significant & large)

    sides = [side[~np.isnan(side)] for side in (groups[2, :, 7], controls[:, 7])]
    found = pair_statistics(screen_of(adata), np.array([2]), np.array([7]))
    np.testing.assert_allclose(found[0], [expected[2, 7], scipy.stats.wasserstein_distance(*sides)])


def test_folds_come_from_labels_and_seed_alone():
    names = [f"g{k}" for k in range(11)]
    folds = assign_folds(names, 3, seed=4)
    assert folds == assign_folds(names[::-1], 3, seed=4) != assign_folds(names, 3, seed=5)
    assert sorted(np.bincount(list(folds.values()))) == [0, 3, 4, 4]


def test_no_sample_that_perturbs_a_held_out_gene_trains():
    labels = ["g0", "control", "g0", "g1", "g0+g1", "g1+other", "other", "g0_enh"]
    screen = screen_of(make_screen(np.eye(8), labels))
    fold = Fold(screen, {"g0": 1, "g1": 2, "other": 2, "g2": 1, "g3": 2}, 1)
    assert list(fold.training.obs["perturbation"]) == ["control", "g1", "g1+other", "other"]
    assert list(fold.causes) == [0]


def test_halves_keep_replicates_together():
    screen = screen_of(random_screen(controls=21, replicates=3))
    fold = Fold(screen, assign_folds(screen.targets, 3, 0), 1)
    counts = fold.training.obs["perturbation"].iloc[fold.half(0, 0)].value_counts()
    assert counts.tolist() == [11] + [3] * 6
    assert list(fold.half(0, 0)) == list(fold.half(0, 0)) != list(fold.half(0, 1))


def test_frequency_ranks_first_and_size_breaks_ties():
    def tally(responses, sizes):
        sizes = np.array(sizes)
        return Tally.of(
            Edges(np.zeros(len(sizes), int), np.array(responses), sizes, 2 * sizes, sizes), 4, True
        )

    edges = Tally.summed([tally([1, 2, 3], [0.1, 0.1, 500.0]), tally([1, 2], [0.1, -0.3])]).ranked(
        4, 2
    )
    assert list(edges.response[np.argsort(-edges.score)]) == [2, 1, 3]
    np.testing.assert_allclose(np.floor(edges.score * 2) / 2, [1, 1, 0.5])
    np.testing.assert_allclose(edges.coefficient, [0.2, -0.2, 1000])


def test_further_gammas_and_methods_need_no_second_gram(monkeypatch):
    products, real = [], gram.outer_product
    monkeypatch.setattr(gram, "outer_product", lambda *a: products.append(real(*a)))
    screen = screen_of(random_screen(genes=60))
    variants = [Variant("", METHODS["anchor"], AnchorOptions(gamma=g), 3) for g in (0, 2, 50)]
    variants += [Variant("", METHODS[n], METHODS[n].options(), 3) for n in ("lasso", "icp")]
    tally_selections(Fold(screen, {}, 0), variants, range(3), seed=0)
    assert len(products) == 3


def test_pools_are_means_that_mix_no_labels():
    adata = random_screen(controls=60, targets=3, replicates=45)
    pooled = fitting_samples(screen_of(adata), Samples(unit="pseudobulk", pool_by=["batch"]))
    totals = pd.DataFrame(pooled.matrix * pooled.obs[["pooled_cells"]].to_numpy(), pooled.obs.index)
    by = ["perturbation", "batch"]
    np.testing.assert_allclose(
        totals.groupby([pooled.obs[k] for k in by]).sum(),
        adata.to_df().groupby([adata.obs[k] for k in by]).sum(),
    )
    assert pooled.obs["pooled_cells"].min() > 5


def named_pairs(var, coordinates=None, window=1):
    pairs = neighbour_pairs(var, coordinates and str(coordinates), window)
    return {(var.index[a], var.index[b]) for a, b in pairs if a < b}


def test_yeast_names_give_the_order():
    var = pd.DataFrame(
        index=[
            "YAL001C",
            "YAR001W",
            "YMR103C",
            "YMR104C",
            "YMR104W-A",
            "YMR106C",
            "YNR105C",
            "Q0010",
        ]
    )
    near = {
        ("YAL001C", "YAR001W"),
        ("YMR103C", "YMR104C"),
        ("YMR103C", "YMR104W-A"),
        ("YMR104C", "YMR104W-A"),
    }
    assert named_pairs(var) == near
    assert named_pairs(var, window=2) == near | {("YMR104C", "YMR106C"), ("YMR104W-A", "YMR106C")}
    assert neighbour_pairs(pd.DataFrame(index=["MYC", "KLF1"]), None, 1) is None


def test_coordinates_from_var_gff_and_bed(tmp_path):
    genes = [
        ("1", 100, "A"),
        ("1", 900, "B"),
        ("1", 1500, "unmeasured"),
        ("1", 2000, "C"),
        ("2", 950, "D"),
    ]
    (tmp_path / "g.bed").write_text("".join(f"{c}\t{s}\t{s + 9}\t{n}\n" for c, s, n in genes))
    rows = (
        f"{c}\t.\t{kind}\t{s}\t{s + 9}\t.\t+\t.\tID=gene:X{s};Name={n}\n"
        for c, s, n in genes
        for kind in ("gene", "exon")
    )
    (tmp_path / "g.gff3").write_text("##gff-version 3\n" + "".join(rows))
    var = pd.DataFrame(genes, columns=["chr", "start", "name"]).set_index("name").drop("unmeasured")
    assert named_pairs(var) == {("A", "B"), ("B", "C")}
    assert (
        named_pairs(var, tmp_path / "g.bed")
        == named_pairs(var, tmp_path / "g.gff3")
        == {("A", "B")}
    )
