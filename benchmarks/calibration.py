"""What is claimed where there is nothing to find, and how many discoveries are false.

ANCHORSCREEN_SEEDS sets the number of screens of each kind.
"""

import os
from functools import cache, partial

import anndata
import numpy as np
import pandas as pd

from anchorscreen import simulate, validate
from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.validation.truth import TRUE, find_truth
from benchmarks.measure import PUBLIC, header, row

SEEDS = int(os.environ.get("ANCHORSCREEN_SEEDS", 100))
# The test must hold for any ranking, so rough ones will do.
RUN = {
    "methods": ["anchor", "correlation", "response_prior", "ensemble"],
    "subsamples": 2,
    "predict_with": "response_prior",  # the cheapest, as predictions are not looked at
}


def labelled(values, labels, **columns):
    obs = pd.DataFrame({"target": labels, **columns}).rename(index="sample{}".format)
    var = pd.DataFrame(index=[f"GENE{k}X" for k in range(values.shape[1])])
    return anndata.AnnData(values, obs, var)


# Screens in which a target's name says nothing of what other genes do. Each comes with settings.


def noise(rng, controls=20, replicates=1, own_change=-6):
    """Independent noise in 60 genes, with each of 30 targets moved in its own samples."""
    target = np.repeat(np.arange(-1, 30), [controls] + [replicates] * 30)
    values = rng.normal(size=(len(target), 60)) + own_change * (target[:, None] == np.arange(60))
    return labelled(values, [f"GENE{k}X" if k >= 0 else "control" for k in target]), {}


def noise_in_batches(rng):
    """Triplicates that lie in one of five libraries each, whose genes shift together."""
    adata, settings = noise(rng, controls=15, replicates=3)
    library = np.concatenate([np.arange(15), np.repeat(np.arange(30), 3)]) % 5
    adata.X += rng.normal(0, 2, (5, 60))[library]
    adata.obs["library"] = library
    return adata, settings


def noise_with_thin_targets(rng):
    adata, settings = noise(rng, controls=200, replicates=30, own_change=-2)
    thin = adata.obs["target"].isin(adata.var_names[:10])
    return adata[~thin | (adata.obs.groupby("target").cumcount() < 3)].copy(), settings


@cache
def public(name):
    if name.endswith(".h5ad"):
        return anndata.read_h5ad(PUBLIC / name)
    table = pd.read_csv(PUBLIC / name, sep="\t", index_col=0)
    labels = table.index.where(table.index.isin(table.columns), "control")
    return anndata.AnnData(table, pd.DataFrame({"target": labels}, table.index))


def mislabelled_controls(rng, thinned=None):
    """2000 of TAP-seq's control cells. Of one batch's, most get the name of one of 12 genes.

    With `thinned`, that gene is one of them, and its cells lose four fifths of its counts.
    """
    adata = public("screens/tapseq_k562.h5ad")
    adata = adata[rng.choice(np.flatnonzero(adata.obs["target"] == "non-targeting"), 2000, False)]
    names = [*rng.choice(adata.var_names.difference([thinned or ""]), 12, False), "control"]
    names[0] = thinned or names[0]
    labels = np.where(
        adata.obs["batch"] == "TAP1", rng.choice(names + names[-1:] * 3, 2000), "control"
    )
    counts = adata.to_df().astype(int)
    if thinned:
        counts.loc[labels == thinned, thinned] = rng.binomial(
            counts[thinned][labels == thinned], 0.2
        )
    obs = adata.obs[["batch"]].assign(target=labels)
    return anndata.AnnData(counts, obs), {} if thinned else {"covariates": "batch"}


def renamed(rng, name, cells=None, genes=None):
    """A real screen whose targets swap names at random, cut to so many cells or genes."""
    adata = public(name)
    labels = adata.obs["target"].astype(str)
    targets = adata.var_names.intersection(labels)
    rows = np.sort(rng.permutation(adata.n_obs)[:cells])
    others = rng.permutation(adata.var_names.difference(targets))[: genes and genes - len(targets)]
    adata = adata[rows, [*targets, *others]].copy()
    new = dict(zip(targets, rng.permutation(targets), strict=True))
    adata.obs = adata.obs.filter(["batch"]).assign(target=labels.map(lambda n: new.get(n, n)))
    return adata, {}


EMPTY = {
    "noise, single knockouts": noise,
    "noise, single activations": partial(noise, own_change=6),
    "noise, triplicates and 3 controls": partial(noise, controls=3, replicates=3),
    "noise, triplicates in shifted libraries": noise_in_batches,
    "noise, cells, a third of the targets with 3": noise_with_thin_targets,
    "TAP-seq controls of one batch, false labels": mislabelled_controls,
    "the same with HBE1 thinned": partial(mislabelled_controls, thinned="HBE1"),
    "yeast block 1, names shuffled": partial(renamed, name="yeast/blocks/block_01.tsv"),
    "RENGE, 4000 cells, names shuffled": partial(
        renamed, name="screens/renge_hipsc.h5ad", cells=4000
    ),
    "worm, 150 genes, names shuffled": partial(renamed, name="screens/worm_rnai.h5ad", genes=150),
}


def claims(make, seed, **settings):
    """The true pairs and whether any method beats chance: under the default rule, and under
    `zscore`, which always has true pairs."""
    adata, own = make(np.random.default_rng(seed))
    default = "differential" if adata.obs["target"].value_counts().median() > 1 else "sie"
    summary = validate(
        adata, truth=[default, "zscore"], pairs="all", seed=seed, progress=False, **own, **settings
    ).summary
    rules = summary.groupby("truth", sort=False)
    return [rules["n_true"].first().iloc[0], *rules["beats_chance"].any()]


# Screens with planted effects


def planted_replicates(rng, replicates, controls, batches=1, counts=False):
    """30 targets by 300 genes of unequal noise, with effects of 4 SD in 1% of the pairs.

    A target's replicates lie in one batch. As counts, the genes' means go down to 0.05.
    """
    target = np.repeat(np.arange(-1, 30), [controls * batches] + [replicates] * 30)
    batch = np.where(target < 0, np.arange(len(target)), target) % batches
    planted = (rng.random((31, 300)) < 0.01) * rng.choice([-4, 4], (31, 300))
    planted[-1] = 0
    values = rng.normal(size=(len(target), 300)) + planted[target]
    values = (values + rng.normal(0, 2, (batches, 300))[batch]) * rng.lognormal(-1.5, 0.5, 300)
    if counts:
        values = np.log1p(rng.poisson(np.exp(values + rng.uniform(-3, 7, 300))))
    return values, target, batch, planted[:-1] != 0


def planted_cells(rng, cells, batches=1):
    """30 targets by 300 genes, most of them seldom detected, with 1% of the pairs tripled.

    Each target has its own mix of the batches.
    """
    target = np.repeat(np.arange(-1, 30), [2000] + [cells] * 30)
    mixes = rng.dirichlet(np.ones(batches), 31).cumsum(axis=1)
    mixes[-1] = np.linspace(0, 1, batches + 1)[1:]
    batch = (rng.random((len(target), 1)) > mixes[target, :-1]).sum(axis=1)
    planted = rng.random((31, 300)) < 0.01
    planted[-1] = False
    means = rng.lognormal(-2, 2, 300) * rng.lognormal(0, 0.5, (batches, 300))
    depth = rng.lognormal(0, 0.3, (len(target), 1))
    counts = rng.poisson(means[batch] * np.where(planted, 3, 1)[target] * depth)
    return np.log1p(counts / depth).astype(np.float32), target, batch, planted[:-1]


def discoveries(make, seed):
    """The share of the true pairs under `differential` that are false, and of the planted found."""
    values, target, batch, planted = make(np.random.default_rng(seed))
    obs = {
        "perturbation": [f"target{k:02d}" for k in target],
        "environment": np.where(target < 0, "observational", "interventional"),
        "batch": batch,
    }
    screen = Screen(values, pd.DataFrame(obs), labelled(values, target).var)
    found = find_truth(Effects(screen), "differential").states == TRUE
    return (found & ~planted).sum() / max(found.sum(), 1), found[planted].mean()


PLANTED = {
    **{
        f"{count} replicates, {where}": partial(planted_replicates, replicates=count, **design)
        for where, design in {
            "3 controls": {"controls": 3},
            "12 controls": {"controls": 12},
            "3 batches of 3 controls": {"controls": 3, "batches": 3},
        }.items()
        for count in (2, 3, 4, 6)
    },
    **{
        f"{count} replicates as counts, 6 controls": partial(
            planted_replicates, replicates=count, controls=6, counts=True
        )
        for count in (2, 3, 6)
    },
    **{
        f"{cells} cells, {batches} batch{'es' * (batches > 1)}": partial(
            planted_cells, cells=cells, batches=batches
        )
        for cells in (15, 100)
        for batches in (1, 4)
    },
}


def real_controls():
    header("screen", "groups of controls", "false effects each", "effects of a target")
    for name in ("tapseq_k562", "renge_hipsc", "dixit_bmdc", "worm_rnai"):
        data = PUBLIC / f"screens/{name}.h5ad"
        results = validate(data, methods="response_prior", pairs="all", progress=False)
        false, found = results.negative_controls["responses"], results.targets["responses"]
        row(name, len(false), false.mean(), found.mean())


def real_wins():
    """With the default methods."""
    screens = {"demo": (simulate(), 100), "RENGE": (PUBLIC / "screens/renge_hipsc.h5ad", 10)}
    header("screen", "best method", "average precision", "shuffled", "p", "methods that win")
    for name, (data, subsamples) in screens.items():
        results = validate(data, pairs="all", subsamples=subsamples, progress=False)
        summary = results.summary.set_index("method")
        best = summary["average_precision"].idxmax()
        figures = summary.loc[best, ["average_precision", "ap_shuffled", "p_shuffled"]]
        row(name, best, *figures, ", ".join(summary.index[summary["beats_chance"]]) or "none")


def main(_, seed):
    seeds = range(seed, seed + SEEDS)
    header("design", "false discovery rate", "its standard error", "planted effects found")
    for name, make in PLANTED.items():
        false, found = np.transpose([discoveries(make, k) for k in seeds])
        row(name, f"{false.mean():.3f}", f"{false.std() / SEEDS**0.5:.3f}", f"{found.mean():.0%}")
    print()
    header("screen", "true pairs, mean", f"wins in {SEEDS} seeds", "under `zscore`")
    for name, make in EMPTY.items():
        true, *wins = np.transpose([claims(make, k, **RUN) for k in seeds])
        row(name, true.mean(), *(int(own.sum()) for own in wins))
    for table in (real_controls, real_wins):
        print()
        table()
