"""What `predictions.tsv` promises, against hand-worked cases and knockouts that it never saw."""

import numpy as np
import pandas as pd
import pytest
from helpers import cli, make_screen, random_screen
from scipy.stats import binomtest

from anchorscreen import simulate
from anchorscreen.io.result_tables import read_table
from anchorscreen.prediction.precision import HeldOut, track_record

SCORES = np.repeat([3.0, 2.0, 1.0], [30, 100, 1000])
IS_TRUE = np.r_[np.arange(30) < 15, np.arange(100) < 10, np.arange(1000) < 4]


def test_the_record_is_that_of_pairs_that_scored_alike():
    pairs = np.arange(len(SCORES))
    record = track_record(np.array([9, 2.5, 2, 0]), HeldOut(pairs, SCORES, IS_TRUE, pairs >= 3), 0)
    np.testing.assert_allclose(record["precision"], [0.5, 0.1, 0.1, 0.004])
    np.testing.assert_allclose(record["direction_right"], [0.8, 1, 1, np.nan])
    np.testing.assert_allclose(record.iloc[0, 1:3], binomtest(15, 30).proportion_ci(), atol=0.03)


def test_pairs_of_two_causes_promise_little():
    causes = np.r_[np.arange(30) % 2, np.arange(1100) % 50]
    record = track_record(np.array([3.0]), HeldOut(causes, SCORES, IS_TRUE, IS_TRUE), 0)
    assert list(record.iloc[0, :3]) == [0.5, 0, 1]


def run(adata, folder, *options):
    adata.write_h5ad(folder / "screen.h5ad")
    cli("run", folder / "screen.h5ad", "--out", folder / "out", *options)
    results = folder / "out/screen"
    page = " ".join((results / "report.html").read_text().split('<script type="app')[0].split())
    return read_table(results / "predictions.tsv"), page


def test_knockouts_done_later_bear_the_predictions_out(tmp_path):
    adata = simulate(genes=400, targets=380, seed=21)
    labels = adata.obs["perturbation"].astype(str)
    later = (labels != "control") & (np.arange(adata.n_obs) % 5 < 2)
    table, _ = run(adata[~later].copy(), tmp_path, "--methods", "ensemble", "--subsamples", "6")
    values = pd.DataFrame(adata.X, labels, adata.var_names)
    known, new = values[~later.to_numpy()], values[later.to_numpy()]
    best = table[table["cause"].isin(new.index)].head(40)
    seen = new.stack()[zip(best["cause"], best["response"], strict=True)].to_numpy()
    is_true = (seen > known.max()[best["response"]]) | (seen < known.min()[best["response"]])
    assert 0.2 < best["precision_low"].mean() < is_true.mean() < best["precision_high"].mean()
    ratios = (best["expected_change"] / seen)[is_true.to_numpy()]
    assert (ratios > 0).all()
    assert ratios.median() == pytest.approx(1, abs=0.3)


def test_predictions_come_from_the_blend_if_that_is_what_was_tested(tmp_path):
    adata = random_screen(genes=60, targets=24)
    _, page = run(adata, tmp_path, "--methods", "ensemble", "--subsamples", "0")
    assert "in fold 1, a fixed blend is used, as learning takes 20 causes" in page
    assert "in all the data, a fixed blend is used, as in the folds that test it" in page
    assert "We compared a fixed blend" in page


def test_an_activation_screen_is_called_one_and_the_prior_does_not_predict(tmp_path):
    values = np.random.default_rng(0).normal(size=(60, 30))
    values[:, 21] += 3 * values[:, 20]
    values[np.arange(48, 60), np.arange(12)] += 5
    adata = make_screen(values, ["control"] * 48 + [f"g{k}" for k in range(12)])
    table, page = run(adata, tmp_path, "--methods", "response_prior,correlation")
    assert set(table["method"]) == {"correlation"}
    assert set(table["cause"][:2]) == {"g20", "g21"}
    assert set(table["direction"][:2]) == {"up"}
    assert "Predictions for activations not yet done" in page
    assert "correlation does not beat chance" in page
