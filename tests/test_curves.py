"""Curves, chance and intervals, against hand-worked cases, scikit-learn and DREAM4."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from helpers import public
from sklearn.metrics import average_precision_score, roc_auc_score

from anchorscreen.methods.shared.edges import Edges
from anchorscreen.report.verdict import verdict
from anchorscreen.validation import shuffles
from anchorscreen.validation.by_response import auroc_by_response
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


def summary_of(scores, states, folds, causes=None, worked=None):
    causes = np.arange(len(states)) if causes is None else causes
    scored = []
    for name, values in scores.items():
        row, response = np.nonzero(
            (causes[:, None] != np.arange(states.shape[1])) & (values > -np.inf)
        )
        scored.append((name, Edges(causes[row], response, values[row, response], row)))
    judges = {("sie", "all"): Judge(causes, states, worked)}
    return score_methods(scored, judges, folds, 0).summary


def lopsided_truth(rng, missing=0.0):
    """A few causes and a few responses hold most true pairs, as in real screens."""
    prior = rng.beta(0.5, 2, 60)
    states = (rng.random((40, 60)) < rng.beta(0.4, 1, (40, 1)) * prior).astype(np.int8)
    states[np.eye(40, 60, dtype=bool) | (rng.random((40, 60)) < missing)] = -1
    return states, np.broadcast_to(prior, states.shape)


@pytest.mark.parametrize("missing", [0, 0.7])
def test_knowing_only_the_responses_seldom_beats_chance_and_signal_does(missing):
    wins, folds = [], np.arange(40) % 3
    for seed in range(60):
        rng = np.random.default_rng(seed)
        states, prior = lopsided_truth(rng, missing)
        noisy = 8 * prior + rng.normal(size=(40, 1)) + rng.normal(size=(40, 60))
        summary = summary_of({"lasso": noisy, "response_prior": prior}, states, folds)
        wins.append(summary["p_shuffled"][0] <= 0.05)
        blind = summary.iloc[1]
        assert (blind["p_shuffled"], blind["auroc_by_response"]) == (1, 0.5)
        assert blind["ap_shuffled"] == pytest.approx(blind["average_precision"])
    assert sum(wins) <= scipy.stats.binom.ppf(0.99, 60, 0.05)
    assert verdict(summary).startswith("No method beats chance")
    summary = summary_of(
        {"lasso": noisy + 6 * (states == 1), "response_prior": prior}, states, folds
    )
    assert summary[["beats_chance", "beats_prior"]].to_numpy().tolist() == [[True] * 2, [False] * 2]
    assert verdict(summary).startswith("lasso beats chance")
    assert "lasso is clearly better" in verdict(summary) and verdict(summary).count(". ") == 1
    both = dict.fromkeys(["lasso", "anchor"], noisy + 6 * (states == 1))
    answer = verdict(summary_of({**both, "response_prior": prior}, states, folds))
    assert answer.startswith("lasso and anchor beat chance") and "; all are clearly" in answer


def test_shuffles_equal_dealing_out_every_order():
    rng, folds = np.random.default_rng(0), np.array([1, 2, 1, 2, 1, 2])
    states = (rng.random((6, 9)) < 0.3).astype(np.int8)
    scores = (rng.normal(size=(6, 9)) + states / 2).round(1)
    scores[scores < -0.5] = -np.inf  # not scored
    precisions = []
    for odd, even in product(permutations([0, 2, 4]), permutations([1, 3, 5])):
        dealt = np.maximum(scores, -9)[np.ravel([odd, even], "F")]
        precisions.append(average_precision_score(states.ravel(), dealt.ravel()))
    found = summary_of({"lasso": scores}, states, folds, causes=9 + np.arange(6)).iloc[0]
    assert found["average_precision"] == pytest.approx(precisions[0])
    assert found["ap_shuffled"] == pytest.approx(np.mean(precisions), rel=0.01)
    assert found["p_shuffled"] == pytest.approx(
        np.mean(np.array(precisions) >= precisions[0]), abs=0.03
    )


def test_a_choice_of_many_true_pairs_gives_the_same_answer(monkeypatch):
    rng, folds = np.random.default_rng(0), np.arange(40) % 3
    states, prior = lopsided_truth(rng)
    scores = {"lasso": 8 * prior + 3 * states + rng.normal(size=(40, 60)), "response_prior": prior}
    whole = summary_of(scores, states, folds)
    monkeypatch.setattr(shuffles, "_MOST_TRUE", 60)
    part = summary_of(scores, states, folds)
    assert whole["n_true"][0] > 120
    np.testing.assert_allclose(part["ap_shuffled"], whole["ap_shuffled"], rtol=0.03)
    assert part["p_shuffled"].tolist() == whole["p_shuffled"].tolist() == [1 / 2001, 1]


def test_telling_kinds_of_causes_apart_is_no_win():
    """Only the first 20 causes have true pairs, and only they are scored."""
    states, prior = lopsided_truth(np.random.default_rng(0))
    first, folds = np.arange(40) < 20, np.arange(40) % 3
    states[~first], scores = 0, {"lasso": np.where(first[:, None], prior, -np.inf)}
    unmeasured = np.where(first, 0, 60) + np.arange(40)
    assert summary_of(scores, states, folds)["beats_chance"][0]
    assert summary_of(scores, states, folds, worked=first)["p_shuffled"][0] == 1
    assert summary_of(scores, states, folds, causes=unmeasured)["p_shuffled"][0] == 1
    assert summary_of(scores, states, first.astype(int))["p_shuffled"][0] == 1


def test_holm_by_hand():
    pvalues = np.array([0.03, 0.012, np.nan, 0.01, 0.02])  # against 0.05 / 5, / 4, / 3 and / 2
    assert shuffles.holm(pvalues, 0.05).tolist() == [False, True, False, True, False]
    assert not shuffles.holm(np.array([0.03, 0.04]), 0.05).any()


def test_auroc_by_response_is_scikit_learns_within_folds():
    rng, folds = np.random.default_rng(0), np.arange(40) % 2
    states, _ = lopsided_truth(rng, missing=0.3)
    scores, aurocs = (rng.normal(size=(40, 60)) + states).round() + 5 * folds[:, None], []
    for score, state in zip(scores.T, states.T, strict=True):
        parts = [(folds == fold) & (state >= 0) for fold in (0, 1)]
        pairs = {k: np.bincount(state[rows], minlength=2).prod() for k, rows in enumerate(parts)}
        own = {k: roc_auc_score(state[parts[k]], score[parts[k]]) for k in pairs if pairs[k]}
        if own:
            aurocs.append(np.average(list(own.values()), weights=[pairs[k] for k in own]))
    assert auroc_by_response(scores, states, folds) == pytest.approx(np.mean(aurocs))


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
    unmeasured = np.array([0, 4])
    assert restricted(states, unmeasured, "all", is_target, near)[1].tolist() == [-1] * 4
    assert (restricted(states, unmeasured, "every_target", is_target, near) == states).all()
