"""Folds, subsamples, pools, truth rules and neighbours, against hand-worked cases and SciPy."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import make_screen, random_screen

from anchorscreen.data.folds import assign_folds
from anchorscreen.data.neighbours import neighbour_pairs
from anchorscreen.data.pooling import fitting_samples
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods import METHODS
from anchorscreen.methods.anchor import AnchorOptions
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.progress import Progress
from anchorscreen.settings.protocol import Samples
from anchorscreen.solvers import gram
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.stability import tally_selections
from anchorscreen.validation.tally import Tally
from anchorscreen.validation.truth import RULES, find_truth

NAN = np.nan
LABELS = ["control"] * 3 + ["g0", "g1", "g2"]
VALUES = [
    [-1, -1, -1, -2, 5],
    [0, 0, 0, 0, 5],
    [1, 1, 1, 2, 5],
    [-9, 4, -8, 1, 5],  # g0's minimum, g1's maximum and g2's minimum
    [-2, -7, 0, NAN, 5],  # g1's minimum, and g0's but for its own knockout
    [6, 0, -3, 9, 5],  # not g2's minimum
]


def screen_of(adata, **fields):
    return Screen(adata.X, adata.obs, adata.var, **fields)


def states(adata, rule, **options):
    return find_truth(Effects(screen_of(adata)), rule, RULES[rule].options(**options)).states


@pytest.mark.parametrize("sign", [1, -1], ids=["knockouts", "activations"])
@pytest.mark.parametrize(
    ("rule", "options", "expected"),
    [
        ("sie", {}, [[-1, 1, 1, 0, 0], [1, -1, 0, -1, 0], [0, 0, -1, 0, 0]]),
        ("outside_controls", {}, [[-1, 1, 1, 0, 0], [1, -1, 0, -1, 0], [1, 0, -1, 1, 0]]),
        ("zscore", {"top_share": 3 / 11}, [[-1, 0, 1, 0, 0], [0, -1, 0, -1, 0], [1, 0, -1, 1, 0]]),
    ],
)
def test_rules_by_hand(rule, options, expected, sign):
    assert (
        states(make_screen(sign * np.array(VALUES), LABELS), rule, **options).tolist() == expected
    )


def test_unmeasured_targets_are_causes_too():
    adata = make_screen([*VALUES, [0, 0, 0, -9, 5], [0, 9, 0, 0, 5]], [*LABELS, "far", "g3+away"])
    screen = screen_of(adata)
    assert list(screen.names[screen.causes]) == ["g0", "g1", "g2", "far"]
    assert list(screen.names[5:]) == ["away", "far"] and list(screen.measured_causes) == [0, 1, 2]
    truth = find_truth(Effects(screen), "sie")
    assert truth.states[3].tolist() == [0, 0, 0, 1, 0]
    assert truth.worked.tolist() == [True, True, False, True]


def test_zscore_without_controls_uses_median_and_mad():
    adata = random_screen(controls=0)
    z = np.abs(adata.X - np.median(adata.X, axis=0)) / scipy.stats.median_abs_deviation(adata.X)
    np.fill_diagonal(z, 0)
    expected = z >= np.sort(z, axis=None)[-round(0.1 * 18 * 29)]
    np.testing.assert_array_equal(states(adata, "zscore", top_share=0.1) == 1, expected)


@pytest.mark.parametrize(
    ("rule", "replicates", "controls"),
    [("zscore", 1, 3), ("zscore", 1, 40), ("zscore", 3, 3), ("differential", 3, 3)],
)
def test_few_controls_or_a_gene_that_is_off_in_them_do_not_decide(rule, replicates, controls):
    rng = np.random.default_rng(0)
    labels = np.array(["control"] * controls + [f"t{k:02d}" for k in range(30)] * replicates)
    spread, planted = rng.lognormal(0, 0.4, 300), rng.random((30, 300)) < 0.01
    values = rng.normal(size=(len(labels), 300))
    values[:, 0], planted[:, 0] = 0, np.arange(30) == 4
    values[controls:] += np.tile(planted * rng.normal(6, 0.01, planted.shape), (replicates, 1))
    found = states(make_screen(values * spread, labels), rule) == 1
    assert found[:, 0].tolist() == planted[:, 0].tolist()
    assert (found & planted).sum() >= 0.8 * max(found.sum(), planted.sum())


@pytest.mark.parametrize("rule", ["sie", "outside_controls", "zscore", "differential"])
@pytest.mark.parametrize("replicates", [1, 3, 30])
def test_a_shift_of_each_batch_changes_no_pair(rule, replicates):
    adata = random_screen(controls=60, replicates=replicates)
    shifted = adata.copy()
    shifted.X += pd.get_dummies(adata.obs["batch"]).to_numpy() @ np.arange(90.0).reshape(3, 30)
    np.testing.assert_array_equal(states(shifted, rule), states(adata, rule))


def test_a_table_of_effects_brings_its_own_truth():
    adata = make_screen([[-1, 1, 0, NAN], [0, NAN, -1, 1]], ["g0", "away"])
    padj = np.array([[0, 0.01, NAN, NAN], [0.9, NAN, 0.06, 0.05]])
    effects = Effects(screen_of(adata, relative=True, padj=padj))
    assert find_truth(effects, "reported").states.tolist() == [[-1, 1, -1, -1], [0, -1, 0, 1]]
    assert find_truth(effects, "nonzero").states.tolist() == [[-1, 1, 0, -1], [0, -1, 1, 1]]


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
    tally_selections(Fold(screen, {}, 0), variants, range(3), 0, Progress("fits"))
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


def test_a_subset_inherits_the_labels_that_it_would_read():
    labels = ["g2", "control", "g0+g1", "g1", "away", "g0", "control", "g2"]
    adata = make_screen(np.eye(8), labels, lane=list("bbacacab"))
    part = screen_of(adata).subset(np.array([7, 6, 2, 4, 0, 5])).subset(np.arange(5))
    anew = Screen(None, part.obs, part.var)
    for name in ("is_control", "codes", "perturbations", "target_lists", "names", "causes"):
        assert list(getattr(part, name)) == list(getattr(anew, name))
    assert (part.hits != anew.hits).nnz == 0
    assert list(part.column_codes("lane")) == list(anew.column_codes("lane")) == [0, 1, 1, 1, 0]
