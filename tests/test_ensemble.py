"""The ensemble's parts, against planted structure and hand-worked cases."""

from collections import defaultdict

import numpy as np
import pytest
from anchorscreen.settings.analysis import Thresholds
from helpers import make_screen, random_screen
from sklearn.metrics import average_precision_score

from anchorscreen import InputError, fit, simulate
from anchorscreen.data.folds import assign_folds
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.ensemble_parts.broad import BroadModel
from anchorscreen.methods.ensemble_parts.hurdles import hurdles, nearness
from anchorscreen.methods.ensemble_parts.learning import Ensemble, EnsembleOptions
from anchorscreen.methods.ensemble_parts.links import Links
from anchorscreen.methods.ensemble_parts.programs import Programs
from anchorscreen.methods.shared.training import Training
from anchorscreen.settings.reading import Simulation
from anchorscreen.simulation.screens import simulate_raw
from anchorscreen.solvers.factors import sparsest, without_factors
from anchorscreen.validation.folds import Fold
from anchorscreen.validation.truth import TRUE, find_truth


def as_screen(adata):
    return Screen(adata.X, adata.obs, adata.var)


def planted(shape, seed=0):
    """Three strong factors, and noise whose SD differs between the variables."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    scale = rng.uniform(0.2, 1, shape[1])
    return shared, rng.normal(size=shape) * scale, scale


@pytest.mark.parametrize("shape", [(150, 400), (400, 150)])
def test_planted_factors_go_and_outliers_stay(shape):
    shared, noise, scale = planted(shape)
    noise[5, 7], noise[9, 1] = 40, np.nan
    found = without_factors(np.c_[shared + noise, np.zeros(shape[0])])
    assert np.median(found.noise[:-1] / scale) == pytest.approx(1, abs=0.05)
    assert np.median(np.abs(found.values[:, :-1] - np.nan_to_num(noise))) < 0.1
    assert found.values[5, 7] == pytest.approx(40, abs=1)
    assert found.values[9, 1] == found.noise[-1] == 0


def test_a_link_is_found_beneath_the_factors_and_the_responses_own_knockout():
    shared, noise, _ = planted((600, 120))
    noise[:, 1] -= 0.7 * noise[:, 0]
    values = shared + noise
    values[-1, 1] = -500
    links = Links(Training(as_screen(make_screen(values, ["control"] * 599 + ["g1"]))))
    z = links.correlations(np.array([0]))[0] / links.chance
    assert np.argmax(np.abs(np.corrcoef(values.T)[0, 1:])) != 0
    assert z[1] < -8
    assert np.abs(z[2:]).max() < 4.5
    assert links.slopes(np.array([0]))[0, 1] == pytest.approx(-0.7, abs=0.15)


def programs(seed, genes=600, count=12):
    """Loadings in which each factor moves a fifth of the genes, and an orthonormal mix of them."""
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(genes, count)) * (rng.random((genes, count)) < 0.2)
    loadings[:3] = 0
    loadings[0, :4], loadings[1, :4], loadings[2, :4] = [2, -1, 1, 2], [-1, 0.5, -0.5, -1], 2
    loadings[1, 4:7] = 3
    noisy = loadings + rng.normal(0, 0.03, loadings.shape)
    return loadings, np.linalg.qr(noisy @ rng.normal(size=(count, count)))[0]


@pytest.mark.parametrize("seed", range(3))
def test_mixed_programs_are_told_apart(seed):
    loadings, mixed = programs(seed)
    likeness = np.abs(np.corrcoef(loadings.T, sparsest(mixed).T)[:12, 12:])
    assert likeness.max(axis=1).min() > 0.99


def test_a_response_gets_the_same_share_of_each_of_its_causes_programs():
    loadings, mixed = programs(0)
    alike = np.corrcoef(loadings[:3])[0]
    assert abs(alike[2]) > abs(alike[1])  # gene 2 is in the same programs, but in other shares
    evidence, _, slopes = Programs(mixed).passed(np.array([0]), np.zeros((1, 600)), chance=0.5)
    assert evidence[0].argmax() == 1
    assert evidence[0, 1] > 5
    assert slopes[0, 1] == pytest.approx(-0.5, abs=0.1)


def test_one_strong_knockout_is_discounted_but_its_pairs_still_teach():
    rng, causes = np.random.default_rng(0), np.repeat(np.arange(40), 500)
    features = defaultdict(lambda: np.ones(len(causes)))
    features["cause_prior"] = np.where(causes == 0, 10.0, 1.0)
    features["response_noise"] = rng.choice([0.9, 3.9], len(causes))
    chance = np.where(causes == 0, 0.2, 0.01) * (features["response_noise"] + 0.1)
    labels = (rng.random(len(causes)) < chance).astype(float)
    lift = BroadModel(features, causes, labels, np.ones(len(causes)))(features)
    noisy = features["response_noise"] > 1
    assert lift[noisy].mean() / lift[~noisy].mean() == pytest.approx(4, rel=0.2)
    assert lift[causes == 0].mean() / lift[causes > 0].mean() < 12  # the labels alone say 20


def test_hurdles_are_where_the_rules_draw_their_line():
    profiles = Effects(as_screen(random_screen()))
    truth = find_truth(profiles, "zscore", Thresholds(top_share=0.1))
    near = nearness(hurdles(profiles, "zscore", 0.1).scaled(truth.effects))
    assert (near[truth.states == TRUE] > 0.49).all()
    assert (near[truth.states == 0] < 0.51).all()

    values = [[1, 0], [-1, 0], [0, 0], [-9, 2], [3, -7]]
    small = Effects(as_screen(make_screen(values, ["control"] * 3 + ["g0", "g1"])))
    np.testing.assert_allclose(hurdles(small, "sie", 0.1).rise, [3, 2])
    np.testing.assert_allclose(hurdles(small, "sie", 0.1).fall, [1, 0.2])


def test_it_finds_and_signs_true_effects():
    adata = simulate(genes=400, targets=250, seed=12)
    free = adata.var_names[~adata.var_names.isin(adata.obs["perturbation"])]
    best = fit(adata, "ensemble", subsamples=10, causes=free).head(20)
    model = simulate_raw(Simulation(genes=400, targets=250, seed=12))[1].model
    causes, responses = (adata.var_names.get_indexer(best[key]) for key in ("cause", "response"))
    real = model.total_effects(causes)[np.arange(20), responses]
    assert (np.abs(real) > 0.1).sum() >= 5  # guessing finds fewer than 0.3
    assert (np.sign(real) == np.sign(best["coefficient"]))[np.abs(real) > 0.1].all()


@pytest.mark.parametrize(("targets", "summary"), [(24, "a fixed blend"), (60, "learnt from")])
def test_with_or_without_learning_it_knows_which_genes_respond(targets, summary):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30 + targets, 80))
    values[30:, -4:] *= 8
    values[30 + np.arange(targets), np.arange(targets)] -= 10
    values[:, 70] = 3
    screen = as_screen(make_screen(values, ["control"] * 30 + [f"g{k}" for k in range(targets)]))
    fold = Fold(screen, assign_folds(screen.targets, 3, 0), 1)
    ensemble = Ensemble(Effects(screen), fold, {}, EnsembleOptions(subsamples=0, truth="zscore"))
    (edges,) = ensemble.blocks(fold.causes)
    assert ensemble.ranker.summary.startswith(summary)
    assert average_precision_score(edges.response >= 76, edges.score) > 0.9


@pytest.mark.parametrize("rule", ["sie", "outside_controls", "zscore", "differential"])
@pytest.mark.parametrize("seed", range(2))
def test_gaps_constants_and_copies_leave_every_score_finite(rule, seed):
    adata = random_screen(seed, genes=40, controls=3 + 20 * seed, targets=30, replicates=1 + seed)
    adata.X[np.random.default_rng(seed).random(adata.shape) < 0.1] = np.nan
    adata.X[:, 3], adata.X[:, 4], adata.X[:, 35] = 0.1, np.nan, adata.X[:, 36]
    edges = fit(adata, "ensemble", subsamples=2 * seed, truth=rule)
    assert len(edges) == 40 * 39
    assert np.isfinite(edges[["score", "coefficient"]]).all(axis=None)


def responsive_screen(moved):
    """Genes 30 to 34 fall by 2 in `moved` of nine knockouts. Nothing links them to the targets."""
    values = np.random.default_rng(0).normal(size=(10 * 100, 40))
    values[100 : 100 + 100 * moved, 30:35] -= 2
    values[np.arange(100, 1000), np.repeat(np.arange(9), 100)] -= 3
    labels = np.repeat(["control", *(f"g{k}" for k in range(9))], 100)
    return make_screen(values, list(labels))


def test_scores_do_not_sink_where_the_strong_knockouts_were_held_out():
    few, many = (fit(responsive_screen(k), "ensemble", subsamples=0)["score"] for k in (1, 8))
    assert few.mean() == pytest.approx(many.mean(), rel=0.4)


def test_without_a_link_the_change_is_the_one_the_response_usually_shows():
    edges = fit(responsive_screen(4), "ensemble", subsamples=0, causes=["g20", "g21"]).head(10)
    assert set(edges["response"]) == {"g30", "g31", "g32", "g33", "g34"}
    np.testing.assert_allclose(edges["coefficient"] * -3, -2, rtol=0.5)


def test_a_gene_that_only_knockouts_induce_is_not_ranked_last():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(40 + 8 * 30, 12))
    values[:, 11] = np.r_[np.zeros(40), rng.uniform(1, 2, 8 * 30)]
    labels = ["control"] * 40 + [f"g{k}" for k in range(8) for _ in range(30)]
    edges = fit(make_screen(values, labels), "ensemble", subsamples=0)
    assert (edges.groupby("cause")["response"].first().drop("g11") == "g11").all()


@pytest.mark.parametrize("rule", ["sie", "outside_controls", "zscore", "differential"])
def test_controls_alone_give_scores(rule):
    edges = fit(random_screen(targets=0, genes=6), "ensemble", subsamples=2, truth=rule)
    assert np.isfinite(edges["score"]).sum() == 30


def test_a_rule_that_the_screen_cannot_serve_is_refused():
    with pytest.raises(InputError, match="needs at least 2 controls"):
        fit(random_screen(controls=0), "ensemble", truth="differential")
