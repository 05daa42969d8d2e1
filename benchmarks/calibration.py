"""What is claimed where there is nothing to find, and how many discoveries are false.

ANCHORSCREEN_SEEDS sets the number of screens of each kind.
"""

import os
from functools import partial

import anndata
import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.validation.truth import TRUE, find_truth

SEEDS = int(os.environ.get("ANCHORSCREEN_SEEDS", 100))


def labelled(values, labels, **columns):
    obs = pd.DataFrame({"target": labels, **columns}).rename(index="sample{}".format)
    var = pd.DataFrame(index=[f"GENE{k}X" for k in range(values.shape[1])])
    return anndata.AnnData(values, obs, var)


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
