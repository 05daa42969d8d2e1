"""What the predictions promise, against hand-worked cases and knockouts that they never saw."""

from xml.dom import minidom

import numpy as np
import pandas as pd
import pytest
from helpers import make_screen, modular_screen, public, random_screen
from scipy.stats import binomtest

from anchorscreen import InputError, load, predict, simulate, validate
from anchorscreen.prediction.precision import HeldOut, TrackRecord

SCORES = np.repeat([3.0, 2.0, 1.0], [30, 100, 1000])
IS_TRUE = np.r_[np.arange(30) < 15, np.arange(100) < 10, np.arange(1000) < 4]
PAIRS = np.arange(len(SCORES))


def test_the_record_is_that_of_pairs_that_scored_alike():
    held_out = HeldOut(PAIRS, SCORES, IS_TRUE, SCORES / 100, PAIRS < 6, PAIRS >= 3)
    record = TrackRecord(held_out, 0, unscored=0.001)
    table = record.of(np.array([9, 2.5, 2, 0]))
    np.testing.assert_allclose(table["precision"], [0.5, 0.1, 0.1, 0.004])
    np.testing.assert_allclose(table["precision_blind"], [0.03, 0.02, 0.02, 0.01])
    np.testing.assert_allclose(table["direction_right"], [0.8, 1, 1, np.nan])
    np.testing.assert_allclose(table["direction_commoner"], [0.6, 1, 1, np.nan])
    np.testing.assert_allclose(table.iloc[0, 1:3], binomtest(15, 30).proportion_ci(), atol=0.03)
    np.testing.assert_allclose(record.chance(np.array([9, 2.5, np.nan])), [0.5, 0.3, 0.001])


def test_pairs_of_two_causes_promise_little():
    causes = np.r_[np.arange(30) % 2, np.arange(1100) % 50]
    record = TrackRecord(HeldOut(causes, SCORES, IS_TRUE, SCORES, IS_TRUE, IS_TRUE), 0)
    assert list(record.of(np.array([3.0])).iloc[0, :3]) == [0.5, 0, 1]


def test_knockouts_done_later_bear_the_predictions_out():
    adata = simulate(genes=400, targets=380, seed=21)
    labels = adata.obs["perturbation"].astype(str)
    later = ((labels != "control") & (np.arange(adata.n_obs) % 5 < 2)).to_numpy()
    table = validate(adata[~later], methods="ensemble", subsamples=6, progress=False).predictions
    values = pd.DataFrame(adata.X, labels, adata.var_names)
    known, new = values[~later], values[later]
    best = table[table["cause"].isin(new.index)].head(40)
    seen = new.stack()[zip(best["cause"], best["response"], strict=True)].to_numpy()
    others = known.mask(known.index.to_numpy()[:, None] == known.columns.to_numpy())
    is_true = (seen > others.max()[best["response"]]) | (seen < others.min()[best["response"]])
    assert 0.2 < best["precision_low"].mean() < is_true.mean() < best["precision_high"].mean()
    assert best["precision_blind"].max() < 0.05
    expected = best["expected_change"].to_numpy()
    assert (expected * seen > 0)[is_true.to_numpy()].all()
    assert expected @ seen > 0.8 * (expected @ expected)  # it promises no more than comes true
    assert np.square(seen - expected).sum() < 0.8 * np.square(seen).sum()


@pytest.mark.parametrize("method", ["ensemble", "correlation"])
def test_expected_changes_stay_within_what_tapseq_has_shown(method):
    path = public("screens/tapseq_k562.h5ad")
    results = validate(path, methods=method, subsamples=0, progress=False)
    largest = results.effects.query("cause != response")["change"].abs().max()
    assert 0 < results.predictions["expected_change"].abs().max() < largest


def test_an_activation_screen_is_called_one_and_the_prior_does_not_predict():
    values = np.random.default_rng(0).normal(size=(60, 30))
    values[np.arange(48, 60), np.arange(12)] += 8
    values[:, 12:24] += values[:, :12]
    values[:, 29] += 2 * values[:, 28]
    adata = make_screen(values, ["control"] * 48 + [f"g{k}" for k in range(12)])
    results = validate(adata, methods=["response_prior", "correlation"], progress=False)
    assert any("for activations" in note for note in results.provenance["notes"])
    assert set(results.predictions["method"]) == {"correlation"}
    assert set(results.predictions["cause"][:2]) == {"g28", "g29"}
    assert set(results.predictions["direction"][:2]) == {"up"}


def test_unproven_predictions_say_so_and_the_network_is_valid_xml(tmp_path):
    adata = random_screen()
    adata.var_names = [*adata.var_names[:-1], "\x1b[31mg29"]
    validate(adata, methods="response_prior", progress=False).save(tmp_path)
    minidom.parse(str(tmp_path / "network.graphml"))
    results = load(tmp_path)
    table, graph = results.predictions, results.network
    assert not table["beats_chance"].any()
    assert set(table["warning"]) == {
        "response_prior does not beat chance on held-out perturbations"
    }
    assert "does not beat chance" in graph.graph["note"]
    assert "\\x1b[31mg29" in graph
    np.testing.assert_allclose(table["precision_blind"], table["precision"], atol=0.02)
    kinds = pd.Series({(a, b): kind for a, b, kind in graph.edges(data="kind")})
    assert (kinds == "predicted").sum() == len(table)
    assert (kinds == "measured").sum() == len(results.truth["sie"]) > 0


def modular_results(folder, **settings):
    adata, truth, sets, _ = modular_screen(folder)
    with sets.open("a") as file:
        file.writelines(f"\ntwin{k},module 9" for k in range(5))
    among = [*truth.index, *(f"twin{k}" for k in range(5))]
    given = {"knowledge": sets, "next_among": among, "next_targets": 4, "truth": "zscore"}
    results = validate(
        adata, methods="ensemble", top_share=0.1, progress=False, **given, **settings
    )
    return results, truth


def test_next_targets_do_much_and_differ_and_the_reasons_name_the_module(tmp_path):
    results, truth = modular_results(tmp_path, predict_for=["T129"])
    batch = results.next_targets
    modules = [9 if gene.startswith("twin") else int(gene[1:]) % 10 for gene in batch["gene"]]
    assert modules[0] == 9  # which by value alone would fill the batch
    assert len(set(modules[:3])) == 3
    assert set(modules) <= set(np.argsort(-(truth**2).sum(axis=1))[:6])
    best = results.predictions.query("cause == 'T129'").iloc[0]
    assert [name[-1] for name in best["like"].split(", ")] == ["9"] * 3
    assert best["shared"] == "sets: module 9"
    assert results.profiles["T129", best["response"]].X.item() == pytest.approx(
        best["expected_change"]
    )


def test_next_targets_can_be_aimed_at_listed_genes(tmp_path):
    truth = modular_screen(tmp_path)[1]
    gene = truth.loc["t126"].abs().sub(truth.drop("t126").abs().max()).idxmax()
    batch = modular_results(tmp_path, next_to_move=f"g{gene}")[0].next_targets
    assert list(batch.loc[0, ["gene", "responses"]]) == ["t126", f"g{gene}"]


def test_predict_keeps_the_order_and_spelling_of_the_causes_and_leaves_the_data_alone():
    adata = random_screen()
    before = adata.X.copy()
    found = predict(adata, ["G25", "g2", "g25"], "lasso", subsamples=0)
    assert list(found.obs_names) == ["G25", "g2", "g25"]
    assert list(found.obs["perturbed"]) == [False, True, False]
    np.testing.assert_array_equal(found.X[0], found.X[2])
    assert found.X[0, 25] < -2
    np.testing.assert_array_equal(adata.X, before)


def test_causes_that_cannot_be_predicted_are_named(tmp_path):
    with pytest.raises(InputError, match="neither the screen nor its `knowledge` has 'TP53'"):
        predict(random_screen(), ["TP53"])
    with pytest.warns(UserWarning, match="nothing is known of 'TP53'"):
        assert predict(random_screen(), ["g1", "TP53"], "similarity").shape == (2, 30)
    (tmp_path / "a.gmt").write_text("x\t\tg1\tTP53\n")
    with pytest.raises(InputError, match="lasso scores only the genes that it fits"):
        predict(random_screen(), "TP53", "lasso", knowledge=tmp_path / "a.gmt")
