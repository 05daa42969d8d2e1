"""ICP without labels: rows in time order, and a screen with an ordering column."""

from itertools import combinations

import numpy as np
import pytest
from helpers import make_screen

from anchorscreen import InputError, SequentialICP, fit
from anchorscreen.solvers.sequential import sequential_pvalues


def regimes(rng, n, noise):
    """x0 → y → x1, and x2 apart. The regimes of x0 and x1 change at times that are not given."""
    regime = np.searchsorted(np.sort(rng.uniform(0.15, 0.85, 2)), np.arange(n) / n)
    cause = rng.normal(size=n) * np.array([1, 2, 1])[regime] + np.array([0, 2, -1])[regime]
    y = cause + noise(n)
    child = y + rng.normal(size=n) + np.array([0, -2, 2])[regime]
    return np.column_stack([cause, child, rng.normal(size=n)]), y


def test_pvalues_equal_those_from_refitting_the_rows():
    n, rng = 60, np.random.default_rng(0)
    data = rng.normal(size=(n, 3))
    data[:20, 2] += 0.5 * data[:20, 0] + 0.3
    data -= data.mean(axis=0)
    orders = np.random.default_rng(1).permuted(np.tile(np.arange(n), (49, 1)), axis=1)

    def residuals(Z, y):
        return y - Z @ np.linalg.lstsq(Z, y)[0]

    def statistics(Z, y):
        r, found = residuals(Z, y), []
        for start, stop in combinations(range(0, n + 1, 15), 2):
            if (inside := (np.arange(n) >= start) & (np.arange(n) < stop)).all():
                continue
            sides = (inside, ~inside)
            apart = sum((residuals(Z[side], y[side]) ** 2).sum() for side in sides)
            ratio = sum(side.sum() * np.log((r @ r / n) / (r[side] ** 2).mean()) for side in sides)
            found.append([1 - apart / (r @ r), ratio])
        return np.max(found, axis=0)

    expected = []
    for columns in [], [0], [1], [0, 1]:
        Z = np.column_stack([data[:, columns], np.ones(n)])
        r = residuals(Z, data[:, 2])
        found = np.array([statistics(Z, r[order]) for order in [np.arange(n), *orders]])
        expected.append(min(1, 2 * (found >= found[0]).mean(axis=0).min()))
    assert sequential_pvalues(data, 4, 49, np.random.default_rng(1)) == pytest.approx(expected)


@pytest.mark.parametrize("tails", ["normal", "heavy"])
def test_it_holds_its_level_and_finds_the_cause(tails):
    rng = np.random.default_rng(0)
    noise = rng.standard_normal if tails == "normal" else lambda n: rng.standard_t(3, n) / 3**0.5
    models = [
        SequentialICP(0.1, resamples=99, random_state=k).fit(*regimes(rng, 200, noise))
        for k in range(200)
    ]
    # 200 draws at a level of 0.1 reject 31 or more with a chance of 1%.
    assert sum(model.set_pvalues_[1] <= 0.1 for model in models) <= 30
    found = np.mean([model.pvalues_ <= 0.1 for model in models], axis=0)
    assert found[0] > 0.7 and found[1:].max() <= 0.1


def test_shuffled_rows_show_no_cause_and_a_shifted_response_rejects_the_model():
    rng = np.random.default_rng(1)
    X, y = regimes(rng, 400, rng.standard_normal)
    model = SequentialICP().fit(X, y)
    assert (0,) in model.accepted_sets_ and model.conf_int_[0, 0] < 1 < model.conf_int_[0, 1]
    assert list(model.pvalues_ <= 0.05) == [True, False, False]
    order = rng.permutation(400)
    assert SequentialICP().fit(X[order], y[order]).pvalues_.min() > 0.05
    assert SequentialICP().fit(X, y + 3 * (np.arange(400) // 80 % 2)).rejected_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"blocks": 1}, "blocks must be from 2"),
        ({"alpha": 0.001}, "at alpha 0.001, resamples must be at least 2000"),
        ({"selection": "all"}, "at most 12"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        SequentialICP(**settings).fit(np.eye(20), np.arange(20.0))


def test_an_ordering_column_gives_icp_its_environments():
    rng = np.random.default_rng(2)
    X, y = regimes(rng, 600, rng.standard_normal)
    labels, order = ["control"] * 599 + ["other"], rng.permutation(600)
    time = np.sort(rng.exponential(size=600))
    adata = make_screen(np.column_stack([X, y]), labels, time=time, shuffled=time[order])
    edges = fit(adata[order].copy(), "icp", environments="time").query("pvalue <= 0.01")
    assert list(edges.query("response == 'g3'")["cause"]) == ["g0"]
    assert fit(adata, "icp", environments="shuffled").query("pvalue <= 0.01").empty
