"""PC against causal-learn, GIES against its package and known graphs, and IDA by hand."""

import gies
import numpy as np
import pytest
from causallearn.search.ConstraintBased.PC import pc as their_pc
from causallearn.utils.cit import CIT
from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery
from causallearn.utils.PCUtils.UCSepset import uc_sepset
from helpers import make_screen, random_screen

from anchorscreen import InputError, fit, validate
from anchorscreen.solvers.gram import Gram
from anchorscreen.solvers.graphs.gies import search
from anchorscreen.solvers.graphs.ida import largest_effects, parent_sets
from anchorscreen.solvers.graphs.pc import Graph, pc
from anchorscreen.solvers.graphs.skeleton import find_skeleton


def random_dag(rng, size, density):
    """Weights, with the cause as the row."""
    weights = rng.uniform(0.4, 1, (size, size)) * rng.choice([-1, 1], (size, size))
    return np.triu(weights * (rng.random((size, size)) < density), 1)


def observe(rng, weights, n):
    return rng.normal(size=(n, len(weights))) @ np.linalg.inv(np.eye(len(weights)) - weights)


def correlations(data):
    return np.corrcoef(data.T).astype(np.float32)


def from_marks(marks):
    """causal-learn's matrix has 1 at [i, j] for an arrowhead at i."""
    return Graph(*([set(np.flatnonzero(row)) for row in m] for m in (marks != 0, marks == 1)))


def graph_of(size, directed=(), undirected=()):
    marks = np.zeros((size, size))
    for i, j in [*directed, *undirected]:
        marks[i, j], marks[j, i] = -1, 1 if (i, j) in directed else -1
    return from_marks(marks)


@pytest.mark.parametrize("most", [0, 1, 2, 3, 12])
@pytest.mark.parametrize("seed", range(3))
def test_skeleton_and_colliders_equal_causal_learns_where_tests_contradict(seed, most):
    rng = np.random.default_rng(seed)
    data = observe(rng, random_dag(rng, 12, 0.35), 300) + rng.normal(size=(300, 1))
    theirs = skeleton_discovery(data, 0.05, CIT(data, "fisherz"), show_progress=False, max_k=most)
    theirs = from_marks(uc_sepset(theirs, priority=1).G.graph)
    (starts, indices), into = find_skeleton(correlations(data), 300, 0.05, most)
    parts = list(map(slice, starts[:-1], starts[1:]))
    assert [set(indices[part]) for part in parts] == theirs.neighbours
    assert [set(indices[part][into[part]]) for part in parts] == theirs.arrows_from


def test_the_graph_equals_causal_learns_wherever_the_tests_agree():
    compared = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        data = observe(rng, random_dag(rng, 7, 0.35), 5000)
        graph = pc(correlations(data), 5000, 0.01, 7)
        if all(graph.parents(k) == graph.arrows_from[k] for k in range(7)):
            compared += 1
            assert graph == from_marks(their_pc(data, 0.01, show_progress=False).G.graph), seed
    assert compared >= 20


def test_no_order_of_the_genes_changes_the_graph_and_no_number_of_threads():
    rng = np.random.default_rng(0)
    matrix = correlations(observe(rng, random_dag(rng, 300, 0.01), 200) + rng.normal(size=(200, 1)))
    order = rng.permutation(300)
    first, second = pc(matrix, 200, 0.05, 3), pc(matrix[np.ix_(order, order)], 200, 0.05, 3, 2)
    assert any(first.arrows_from)
    for own, other in zip(first, second, strict=True):
        assert [own[k] for k in order] == [set(order[list(found)]) for found in other]


def test_parent_sets_make_no_new_collider():
    graph = graph_of(5, [(4, 0), (4, 1), (4, 2), (4, 3)], [(0, 1), (0, 2), (0, 3), (1, 2)])
    assert parent_sets(graph, 0) == [[4], [4, 1], [4, 2], [4, 3], [4, 1, 2]]


def test_effects_by_hand():
    # 0 → 1 → 3 ← 2, 3 → 4 and 0 → 3, of which 0 − 1 is undirected in the essential graph.
    weights = np.zeros((5, 5))
    weights[[0, 1, 2, 3, 0], [1, 3, 3, 4, 3]] = 1, 2, 1, 0.5, 1
    total = np.linalg.inv(np.eye(5) - weights)
    graph = graph_of(5, [(1, 3), (2, 3), (3, 4), (0, 3)], [(0, 1)])
    found = largest_effects(graph, Gram.of_matrix(total.T @ total), np.arange(5), 4)
    # On 3, gene 0 has 3 alone and 1 beside gene 1. Gene 1 has 2.5 alone and 2 beside gene 0.
    expected = {(0, 3): 1, (1, 3): 2, (2, 3): 1, (0, 4): 0.5, (1, 4): 1, (2, 4): 0.5, (3, 4): 0.5}
    assert {(i, j): slope for i, j, slope in zip(*found, strict=True)} == pytest.approx(expected)


def test_ida_gives_least_squares_slopes_in_the_datas_units():
    rng = np.random.default_rng(0)
    weights = np.zeros((4, 4))
    weights[[0, 1, 2], [2, 2, 3]] = 1, -1, 0.8
    data = observe(rng, weights, 2000) * [1, 10, 0.1, 5]
    edges = fit(make_screen(data, ["control"] * 1999 + ["other"]), "ida")
    slopes = edges.set_index(["cause", "response"])["coefficient"]
    assert slopes["g0", "g3"] == pytest.approx(np.polyfit(data[:, 0], data[:, 3], 1)[0])
    beside_parents = np.linalg.lstsq(np.column_stack([data[:, :3], np.ones(2000)]), data[:, 3])[0]
    assert slopes["g2", "g3"] == pytest.approx(beside_parents[2])
    assert ("g3", "g2") not in slopes


@pytest.mark.parametrize("method", ["ida", "gies"])
def test_constants_and_copies_simply_work(method):
    adata = random_screen(genes=8, targets=5, replicates=3)
    adata.X[:, 6], adata.X[:, 7] = 1.0, adata.X[:, 5]
    edges = fit(adata, method)
    assert len(edges) and np.isfinite(edges["coefficient"]).all()
    assert "g6" not in {*edges["cause"], *edges["response"]}


def knockouts(rng, weights, n, targets, depth):
    parts = [observe(rng, weights, n)]
    for target in targets:
        cut, noise = weights * (np.arange(len(weights)) != target), rng.normal(size=parts[0].shape)
        noise[:, target] += depth
        parts.append(noise @ np.linalg.inv(np.eye(len(weights)) - cut))
    return parts


@pytest.mark.parametrize("seed", range(3))
def test_gies_equals_its_packages_own_score_where_no_mean_shifts(seed):
    rng = np.random.default_rng(seed)
    parts = [p - p.mean(axis=0) for p in knockouts(rng, random_dag(rng, 6, 0.4), 300, [1, 4], 0)]
    intervened = np.repeat([-1, 1, 4], 300)[:, None] == np.arange(6)
    theirs = gies.fit_bic(parts, [[], [1], [4]])[0] != 0
    marks = np.where(theirs.T & ~theirs, 1, -1 * (theirs | theirs.T))
    assert search(np.vstack(parts), intervened, 5)[0] == from_marks(marks)


def test_gies_orients_a_chain_by_knockouts_and_finds_its_total_effects():
    weights = np.diag([0.8, -0.5, 1.0], 1)
    data = np.vstack(knockouts(np.random.default_rng(0), weights, 1000, [1, 2], -5))
    edges = fit(make_screen(data, np.repeat(["control", "g1", "g2"], 1000)), "gies")
    total = np.linalg.inv(np.eye(4) - weights)
    expected = {(f"g{i}", f"g{j}"): total[i, j] for i in range(4) for j in range(i + 1, 4)}
    found = edges.set_index(["cause", "response"])["coefficient"].to_dict()
    assert found == pytest.approx(expected, abs=0.06)


def test_gies_refuses_many_genes_and_names_a_limit_that_does():
    adata = random_screen(genes=40, targets=4, replicates=5)
    with pytest.raises(InputError, match=r"at most 25 genes, not 40\. Set `max_genes: 25`"):
        validate(adata, methods=["gies"], progress=False)
    assert fit(adata, "gies", max_genes=6)["response"].nunique() <= 6
    with pytest.raises(InputError, match="keeps all 30 measured targets"):
        fit(random_screen(genes=40, targets=30), "gies")


def test_ida_takes_fewer_subsamples_than_the_others():
    results = validate(
        random_screen(), methods=["ida", "lasso"], subsamples=5, ida={"most_subsamples": 2},
        truth="zscore", progress=False,
    )  # fmt: skip
    frequencies = results.edges.groupby("method")["frequency"].agg(set)
    assert frequencies["ida"] == {0.5, 1}
    assert frequencies["lasso"] == {0.4, 0.6, 0.8, 1}
