"""Measured effects, against limma, SciPy, least squares and hand-worked cases."""

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats
from helpers import make_screen, public, random_screen

from anchorscreen.data.pooling import replicates
from anchorscreen.data.screen import Screen
from anchorscreen.effects import cells
from anchorscreen.effects.groups import Groups
from anchorscreen.effects.measured import Effects
from anchorscreen.effects.notes import design_notes, measured_notes
from anchorscreen.effects.single_pairs import pair_statistics
from anchorscreen.effects.tables import effect_blocks, measured_tables
from anchorscreen.errors import InputError
from anchorscreen.settings.effects import Comparison, Significance

# The change, its standard error and p from limma 3.54.1: eBayes(lmFit(x, ~ target + batch)), on
# log(1 + counts per million) of the worm screen's genes that every sample detects.
LIMMA = {
    ("WBGene00000107", "WBGene00019295"): (-0.038456202, 0.080623907, 0.63390594),
    ("WBGene00001564", "WBGene00004804"): (-0.016599847, 0.070407231, 0.81385807),
    ("WBGene00001872", "WBGene00004481"): (-0.097071628, 0.080158213, 0.22735358),
    ("WBGene00020185", "WBGene00019888"): (0.086346941, 0.093608277, 0.35743933),
    ("WBGene00021286", "WBGene00011119"): (-0.51285943, 0.067185441, 9.781066e-13),
}
LIMMA_DISCOVERIES = 29_147


def effects_of(adata, **settings):
    return Effects(Screen(adata.X, adata.obs, adata.var), Comparison(**settings))


def with_gaps(adata, share=0.03):
    adata.X[np.random.default_rng(0).random(adata.shape) < share] = np.nan
    return adata


def test_the_moderated_t_equals_limma_on_the_worm():
    worm = anndata.read_h5ad(public("screens/worm_rnai.h5ad"))
    values = np.log1p(worm.X / worm.X.sum(axis=1, keepdims=True, dtype=float) * 1e6)
    kept = (worm.X > 0).all(axis=0)
    labels, batch = list(worm.obs["target"]), worm.obs["batch"].to_numpy()
    effects = effects_of(make_screen(values[:, kept], labels, worm.var_names[kept], batch=batch))
    for (cause, response), expected in LIMMA.items():
        pair = effects.screen.perturbations.get_loc(cause), effects.screen.genes.get_loc(response)
        found = [effects.change[pair], effects.se[pair], effects.pvalue[pair]]
        np.testing.assert_allclose(found, expected, rtol=1e-5)
    assert effects.significant(Significance()).sum() == LIMMA_DISCOVERIES


def test_replicates_with_gaps_equal_least_squares():
    adata = with_gaps(random_screen(controls=30, targets=6, replicates=4))
    effects = effects_of(adata)
    targets = pd.get_dummies(adata.obs["perturbation"]).drop(columns="control")
    design = np.hstack([targets, pd.get_dummies(adata.obs["batch"])]).astype(float)
    for gene, values in enumerate(adata.X.T):
        X, y = design[~np.isnan(values)], values[~np.isnan(values)]
        np.testing.assert_allclose(effects.change[:, gene], np.linalg.lstsq(X, y)[0][:6])
        scale = effects.se[:, gene] / np.sqrt(np.diag(np.linalg.inv(X.T @ X))[:6])
        np.testing.assert_allclose(scale, effects.spread[gene], rtol=1e-6)


@pytest.mark.parametrize("kind", [np.asarray, scipy.sparse.csr_matrix])
def test_cells_of_one_batch_equal_scipy(kind, monkeypatch):
    monkeypatch.setattr(cells, "_BLOCK_ENTRIES", 30 * 40)
    adata = with_gaps(random_screen(controls=90, targets=4, replicates=25))
    values = np.round(adata.X / np.nanstd(adata.X, axis=0))
    values[:, :5], values[:, 29] = adata.X[:, :5], 0
    adata.X = kind(values)
    effects = effects_of(adata, batch="none")
    controls, groups = values[:90], values[90:].reshape(4, 25, 30)
    tests = (
        scipy.stats.mannwhitneyu(g, controls, method="asymptotic", nan_policy="omit")
        for g in groups
    )
    expected = np.array([test.pvalue for test in tests])
    expected[:, 29] = 1
    # Only where ties skew the statistic is the tail another, and then it is the heavier.
    plain = (expected > 0.32) | (np.arange(30) < 5)
    np.testing.assert_allclose(effects.pvalue[plain], expected[plain], rtol=1e-9)
    assert (effects.pvalue >= expected * (1 - 1e-9)).all()
    np.testing.assert_allclose(effects.change, np.nanmean(groups, 1) - np.nanmean(controls, 0))
    errors = [scipy.stats.sem(s[..., :29], -2, nan_policy="omit") for s in (groups, controls)]
    np.testing.assert_allclose(effects.se[:, :29], np.hypot(*errors))
    np.testing.assert_allclose(effects.controls.deviation, np.nanstd(controls, axis=0, ddof=1))
    np.testing.assert_array_equal(effects.controls.lowest, np.nanmin(controls, axis=0))
    other = effects.is_trans
    adjusted = scipy.stats.false_discovery_control(effects.pvalue[other])
    np.testing.assert_allclose(effects.qvalue[other], adjusted)
    large = (np.abs(effects.change) >= 0.8 * effects.spread)[other]
    assert ((adjusted <= 0.05) & ~large).any()
    found = effects.significant(Significance(min_effect=0.8))[other]
    np.testing.assert_array_equal(found, (adjusted <= 0.05) & large)


def test_cells_in_batches_equal_van_elterens_test():
    adata = random_screen(controls=90, targets=2, replicates=40)
    effects, obs = effects_of(adata), adata.obs
    statistic, variance, weights, steps, change = 0, 0, 0, [], 0
    for batch in "xyz":
        own, controls = (
            adata.X[(obs["batch"] == batch) & (obs["perturbation"] == label)]
            for label in ("g1", "control")
        )
        n, m = len(own), len(controls)
        statistic += (scipy.stats.mannwhitneyu(own, controls).statistic - n * m / 2) / (n + m + 1)
        variance += n * m / 12 / (n + m + 1)
        change += n * m / (n + m) * (own.mean(axis=0) - controls.mean(axis=0))
        weights, steps = weights + n * m / (n + m), [*steps, 1 / (n + m + 1)]
    z = (np.abs(statistic) - max(steps) / 2) / np.sqrt(variance)
    np.testing.assert_allclose(effects.pvalue[1], np.minimum(2 * scipy.stats.norm.sf(z), 1))
    np.testing.assert_allclose(effects.change[1], change / weights)


@pytest.mark.parametrize(("in_controls", "in_target"), [(0, 1), (0, 2), (3, 1), (3, 3), (60, 6)])
def test_a_seldom_detected_gene_gets_no_smaller_p_than_the_exact_one(in_controls, in_target):
    values = np.zeros((3030, 2))
    values[:in_controls], values[3000 : 3000 + in_target] = 1, 1
    effects = effects_of(make_screen(values, ["control"] * 3000 + ["other"] * 30))
    exact = scipy.stats.hypergeom.sf(in_target - 1, 3030, in_controls + in_target, 30)
    assert scipy.stats.mannwhitneyu(values[3000:, 0], values[:3000, 0]).pvalue < exact / 100
    assert exact <= effects.pvalue[0, 0] <= 2 * exact**0.5


def test_a_stray_read_is_no_effect_but_a_gene_switched_on_is():
    labels = ["control"] * 6 + [f"g{k}" for k in range(30)] * 3
    values = np.random.default_rng(0).normal(size=(96, 60)) * np.geomspace(0.1, 1, 60)
    values[:, 58:], values[6, 58], values[7::30, 59] = 0, 3, [3, 3.2, 2.9]
    found = effects_of(make_screen(values, labels)).significant(Significance())
    assert np.argwhere(found[:, 58:]).tolist() == [[1, 1]]


@pytest.mark.parametrize("count", [1, 3, 30])
@pytest.mark.parametrize("controls", [0, 3, 60])
def test_nothing_of_the_removed_samples_stays(count, controls, tmp_path):
    adata = random_screen(controls=controls, replicates=count)
    changed, removed = adata.copy(), {"g1", "g2", "g5"}
    changed.X[changed.obs["perturbation"].isin(removed)] = 1e3
    whole = effects_of(changed)
    np.savez(tmp_path / "effects.npz", **whole.arrays())
    stored, genes = Effects.stored(whole.screen, tmp_path / "effects.npz"), np.arange(2, 25)
    first, second = (e.without(removed, genes) for e in (effects_of(adata), stored))
    anew = Effects(first.screen, whole.groups.settings)
    for name in ("change", "se", "pvalue", "z", "spread", "centre", "direction", "own_change"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
        np.testing.assert_allclose(getattr(first, name), getattr(anew, name), rtol=1e-6)


def groups_of(settings=None, **columns):
    adata = make_screen(np.eye(8), ["control", "g0", "control", "g0"] * 2, **columns)
    return Groups(Screen(None, adata.obs, adata.var), Comparison(**settings or {}))


def test_which_columns_are_batches():
    halves = list("aaaabbbb")
    for name in ("batch", "Gem Group", "seq_batch", "plate_id", "donor"):
        assert groups_of(**{name: halves}).columns == [name]
    assert groups_of(day=halves, library=list("abcdefgh"), lane=["a"] * 8).columns == []
    for off in ("none", None, False, []):
        assert groups_of({"batch": off}, batch=halves).columns == []
    assert groups_of({"batch": "day"}, day=halves, batch=halves).columns == ["day"]
    assert groups_of({"covariates": ["day", "mito"]}, day=halves, mito=range(8)).columns == ["day"]
    assert groups_of(batch=halves, lane=[1, 1, None, None] * 2).n_batches == 4
    with pytest.raises(InputError, match="Did you mean 'day'"):
        groups_of({"batch": "dya"}, day=halves)
    with pytest.raises(InputError, match="no perturbed sample shares its 'plate' with a control"):
        design_notes(groups_of(plate=list("abababab")))


def test_stray_combinations_do_not_hide_a_screen_of_cells():
    labels = ["control", "g0", "g1"] * 50 + [f"g0+other{k}" for k in range(9)]
    adata = make_screen(np.zeros((159, 2)), labels)
    screen = Screen(None, adata.obs, adata.var)
    assert replicates(screen) == 50 and Groups(screen, Comparison()).are_cells
    assert replicates(screen.subset(np.arange(150, 159))) == 1


def test_thin_and_confounded_targets_are_named_and_not_judged():
    labels = ["control"] * 100 + ["g0"] * 40 + ["g1"] * 40 + ["g2"] * 3 + ["g3"] * 40
    values = np.random.default_rng(0).normal(size=(223, 6))
    effects = effects_of(make_screen(values, labels, lane=[1] * 183 + [2] * 40))
    assert effects.judged.tolist() == [True, True, False, False]
    assert effects.is_trans.sum(axis=1).tolist() == [5, 5, 0, 0]
    confounded, thin = design_notes(effects.groups)[1:]
    assert "40 samples" in confounded and "'g3'" in confounded and "'g2'" in thin
    targets = measured_tables(effects, Significance()).targets
    assert targets["samples"].tolist() == [40, 40, 3, 40]
    assert targets["responses"].isna().tolist() == [False, False, True, True]
    assert np.bincount(next(effect_blocks(effects))["cause"]).tolist() == [6, 6, 6]


@pytest.mark.parametrize("seed", range(20))
def test_the_direction_does_not_follow_noise(seed):
    values = np.random.default_rng(seed).normal(size=(40, 30))
    labels, own = ["control"] * 20 + [f"g{k}" for k in range(20)], np.eye(40, 30, -20)
    assert effects_of(make_screen(values, labels)).direction == -1
    assert effects_of(make_screen(values, labels), direction="up").direction == 1
    assert effects_of(make_screen(values + 10 * own * (np.arange(30) < 9), labels)).direction == 1


def counted_cells(off_target=0):
    """g0's guides leave 20%, 20% and all of it. An enhancer's lower g5, but for the last."""
    rng = np.random.default_rng(0)
    guides = [f"{t}-{k}" for t in ("g0", "enhancer", "control", "control") for k in "abc"] * 200
    guide, means = np.array(guides), np.full((len(guides), 8), 20.0)
    means[np.isin(guide, ["g0-a", "g0-b"]), 0] = 4
    means[np.isin(guide, ["enhancer-a", "enhancer-b"]), 5] = 10
    means[guide == "control-c", 1:5] += off_target
    labels = [name[:-2] for name in guides]
    return make_screen(np.log1p(rng.poisson(means)), labels, guide=guide, counts_divisor=1.0)


def test_guides_that_disagree_are_named():
    effects = effects_of(counted_cells())
    measured = measured_tables(effects, Significance())
    guides = measured.guides.set_index("guide")
    assert list(guides.index[~guides["agrees"]]) == ["enhancer-c", "g0-c"]
    assert guides["worked"].tolist() == [pd.NA] * 3 + [True, True, False]
    assert guides["responses"].tolist() == [1, 1, 0, 0, 0, 0]
    np.testing.assert_allclose(guides["own_ratio"][3:], [0.2, 0.2, 1], atol=0.04)
    assert measured.targets["own_ratio"][1] == pytest.approx(1.4 / 3, abs=0.02)
    assert measured.negative_controls["samples"].tolist() == [400] * 3
    notes = "\n".join(measured_notes(effects, measured, 0.05))
    assert "'g0-c'" in notes and "false effects: 0 in 3" in notes and "warning" not in notes


def test_a_control_guide_with_effects_gives_a_warning():
    effects = effects_of(counted_cells(off_target=4))
    measured = measured_tables(effects, Significance())
    assert measured.negative_controls["responses"].iloc[2] == 4
    assert measured_notes(effects, measured, 0.05)[-1].startswith("warning: ")


def test_causalbench_scales_counts_to_the_median_total():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(1, 9, (60, 1)), (60, 5))
    totals, divisors = counts.sum(axis=1), rng.uniform(0.1, 2, 60)
    columns = {"counts_total": totals, "counts_divisor": divisors}
    adata = make_screen(np.log1p(counts / divisors[:, None]), ["control", "g0"] * 30, **columns)
    scaled = np.log1p(counts[:, 3] / totals * np.median(totals))
    found = pair_statistics(effects_of(adata).screen, np.array([0]), np.array([3]))[0]
    sides = scaled[1::2], scaled[::2]
    assert found[1] == pytest.approx(scipy.stats.wasserstein_distance(*sides))
    assert found[0] == pytest.approx(scipy.stats.mannwhitneyu(*sides).pvalue)


@pytest.mark.parametrize("count", [1, 3, 40])
def test_held_out_controls_reach_the_level_as_often_as_it_says(count):
    rng = np.random.default_rng(0)
    labels = np.array(["control"] * 12 * count + [f"t{k}" for k in range(10)] * count)
    lane = np.arange(len(labels)) % 3
    values = rng.normal(size=(len(labels), 1000)) + rng.normal(size=(3, 1000))[lane]
    values[labels != "control", :300] += 9
    effects = effects_of(make_screen(values, labels, lane=lane))
    table = measured_tables(effects, Significance()).negative_controls
    assert table["samples"].tolist() == [count] * 12
    assert table["responses"].mean() == pytest.approx(1000 * effects.level(0.05), rel=0.3)
