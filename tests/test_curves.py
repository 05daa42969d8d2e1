"""Curves, chance and intervals, against hand-worked cases, scikit-learn and DREAM4."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import public
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen.methods.shared.edges import Edges
from anchorscreen.report.verdict import verdict
from anchorscreen.validation.chance import Resamples, chance_precision, random_band
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.scoring import Judge, restricted, score_methods


def test_ties_by_hand():
    # One true pair; a tie of two true and two false; a false one; and four unscored, one true.
    scores, is_true = np.array([5.0, 9, 5, 5, 1, 5]), np.array([0, 1, 1, 0, 0, 1], bool)
    for order in (slice(None), slice(None, None, -1)):
        curve = Curve.of(scores[order], is_true[order], n_pairs=10, n_true=4)
        assert np.transpose(curve.points()).tolist() == [[0, 0], [0, 1], [2, 3], [3, 3], [6, 4]]
        assert [curve.true_in_top(k) for k in (1, 2, 5, 8, 100)] == [1, 1.5, 3, 3.5, 4]
        assert curve.average_precision == pytest.approx((1 + 2 * 3 / 5 + 4 / 10) / 4)
        assert curve.auroc == pytest.approx((4 + 3 + 10.5) / 24)
        assert curve.leading_true == 1


@pytest.mark.parametrize("seed", range(10))
def test_summaries_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    is_true = rng.random(20_000) < rng.uniform(0.001, 0.5)
    scores, scored = (
        (rng.normal(size=20_000) + is_true).round(seed % 5),
        rng.random(20_000) < seed / 9,
    )
    curve = Curve.of(scores[scored], is_true[scored], 20_000, is_true.sum())
    scores[~scored] = -99
    assert curve.average_precision == pytest.approx(average_precision_score(is_true, scores))
    assert curve.auroc == pytest.approx(roc_auc_score(is_true, scores))
    assert np.transpose(curve.points())[-1].tolist() == [(~is_true).sum(), is_true.sum()]


@pytest.mark.parametrize(
    ("network", "auroc"), [(1, 0.5177063077), (2, 0.59869942), (3, 0.515280254692)]
)
def test_dream4_aurocs(network, auroc):
    gold, ranked = (
        pd.read_csv(public(f"dream4/DREAM4_{name}"), sep="\t", header=None, index_col=[0, 1])[2]
        for name in (
            f"GoldStandard_InSilico_Size100_{network}.tsv",
            f"Example_InSilico_Size100_{network}.txt",
        )
    )
    # DREAM ranks by line.
    curve = Curve.of(
        -np.arange(len(ranked), dtype=float),
        gold[ranked.index].to_numpy() == 1,
        len(gold),
        gold.sum(),
    )
    assert curve.auroc == pytest.approx(auroc, abs=1e-8)


def test_the_band_is_hypergeometric():
    called, low, high = random_band(2450, 39)
    for found, level in ((low, 0.025), (high, 0.975)):
        np.testing.assert_array_equal(
            found[1:], scipy.stats.hypergeom.ppf(level, 2450, 39, called[1:])
        )


def test_chance_is_the_mean_over_all_orders():
    precisions = [
        average_precision_score(order, range(6)) for order in permutations([1, 1, 0, 0, 0, 0])
    ]
    assert chance_precision(6, 2) == pytest.approx(np.mean(precisions))


def test_resampled_precision_equals_weighting_the_causes():
    rng = np.random.default_rng(0)
    rows, is_true = np.repeat(np.arange(12), 30), rng.random(360) < 0.2
    scores = rng.normal(size=360) + is_true
    resamples = Resamples(np.bincount(rows), np.bincount(rows, is_true).astype(int), 0)
    draws = resamples.precisions(
        Curve.of(scores, is_true, 360, is_true.sum()), rows, scores, is_true
    )
    for draw, weights in zip(draws[:5], resamples._weights, strict=False):
        assert draw == pytest.approx(
            average_precision_score(is_true, scores, sample_weight=weights[rows])
        )


def judged(seed, signal):
    """A few causes hold most true pairs, so that resampling pairs would be overconfident."""
    rng, causes = np.random.default_rng(seed), np.arange(40)
    states = (rng.random((40, 60)) < rng.beta(0.3, 6, (40, 1))).astype(np.int8)
    np.fill_diagonal(states, -1)
    scored = [
        (
            name,
            Edges.of_matrix(
                causes, rng.normal(size=(40, 1)) + rng.normal(size=(40, 60)) + lift * states, states
            ),
        )
        for name, lift in (("lasso", signal), ("response_prior", 0))
    ]
    return score_methods(scored, {("sie", "all"): Judge(causes, states)}, 0).summary


def test_noise_seldom_beats_chance_and_signal_does():
    summaries = [judged(seed, 0) for seed in range(100)]
    assert np.mean([summary["beats_chance"].any() for summary in summaries]) <= 0.05
    assert verdict(summaries[0]).startswith("No method beats chance")
    sentence = verdict(judged(0, 3))
    assert sentence.startswith("lasso did best")
    assert "lasso beats chance; lasso beats the response prior" in sentence


def test_pair_sets():
    states, causes = np.array([[-1, 1, 0, 1], [0, 1, -1, 0]]), np.array([0, 2])
    is_target, near = np.array([True, False, True, False]), np.array([[2, 3], [3, 2]])
    assert restricted(states, causes, "both_perturbed", is_target, near).tolist() == [
        [-1, -1, 0, -1],
        [0, -1, -1, -1],
    ]
    assert restricted(states, causes, "no_neighbours", is_target, near).tolist() == [
        [-1, 1, 0, 1],
        [0, 1, -1, -1],
    ]
