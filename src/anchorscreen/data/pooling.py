"""The samples that methods are fitted on: cells or pseudobulk, with covariates taken off."""

from dataclasses import replace

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen, design_matrix
from anchorscreen.errors import InputError
from anchorscreen.io.conventions import ALSO_NAMES
from anchorscreen.io.raw import row_blocks
from anchorscreen.settings.protocol import Samples

_MANY_PERTURBATIONS, _MANY_CELLS = 100, 20
_ROWS = 600  # with fewer perturbations than this, each is split into several pools
_SMALLEST_POOL, _MOST_CONTROL_POOLS = 10, 200


def replicates(screen: Screen) -> float:
    """The median number of samples of a perturbation."""
    return screen.typical(np.bincount(screen.codes[screen.codes >= 0]))


def wants_pooling(screen: Screen, settings: Samples) -> bool:
    if settings.unit != "auto":
        return settings.unit == "pseudobulk"
    count = int(screen.is_single.sum()) or len(screen.perturbations)
    return count >= _MANY_PERTURBATIONS and replicates(screen) >= _MANY_CELLS


def pool_labels(screen: Screen, settings: Samples) -> tuple[np.ndarray, pd.DataFrame]:
    """Each cell's pool, and the pools' annotations. Labels alone decide, and no pool mixes them."""
    columns = [screen.column(name) for name in ("perturbation", "environment", *settings.pool_by)]
    table = pd.concat(columns, axis=1).reset_index(drop=True)
    table = table.loc[:, ~table.columns.duplicated()]
    strata = table.groupby(list(table.columns), observed=True)
    stratum, sizes = strata.ngroup().to_numpy(), strata["environment"].transform("size").to_numpy()
    perturbed = ~screen.is_control
    n_strata = max(len(np.unique(stratum[perturbed])), 1)
    pools = np.clip(sizes // _SMALLEST_POOL, 1, max(_ROWS // n_strata, 1))
    if perturbed.any() and not perturbed.all():
        # Controls go in pools as large as the others, so that both environments are as noisy.
        typical = np.median((sizes / pools)[perturbed])
        size = max(typical, screen.is_control.sum() / _MOST_CONTROL_POOLS)
        pools = np.where(perturbed, pools, np.maximum(sizes // size, 1)).astype(int)
    turn = strata.cumcount().to_numpy() % pools
    _, first, groups, counts = np.unique(
        stratum * pools.max() + turn, return_index=True, return_inverse=True, return_counts=True
    )
    obs = table.iloc[first].assign(pooled_cells=counts)
    if ALSO_NAMES in screen.obs:
        obs[ALSO_NAMES] = screen.obs[ALSO_NAMES].to_numpy()[first]
    return groups, obs.set_axis([f"pool-{k + 1}" for k in range(len(obs))])


def fitting_samples(screen: Screen, settings: Samples) -> Screen:
    if screen.pooled:
        return screen
    screen = _adjusted(screen, settings.covariates)
    if not wants_pooling(screen, settings):
        return screen
    groups, obs = pool_labels(screen, settings)
    means = screen.group_means(groups, len(obs))
    return Screen(means, obs, screen.var, pooled=True, relative=screen.relative)


def covariate_design(screen: Screen, covariates: list[str]) -> np.ndarray:
    """The covariates, centred at the controls' mean."""
    design = design_matrix([screen.column(name) for name in covariates])
    if screen.is_control.sum() < 2:
        raise InputError("`covariates` are estimated in the controls, and there are none to do so.")
    return design - design[screen.is_control].mean(axis=0)


def _adjusted(screen: Screen, covariates: list[str]) -> Screen:
    """Controls always train, and no perturbation's effect can be mistaken for a batch's in them."""
    if not covariates:
        return screen
    design = covariate_design(screen, covariates)
    controls = screen.subset(np.flatnonzero(screen.is_control))
    mean = controls.group_means(np.zeros(len(controls.obs), dtype=int), 1)
    solver = np.linalg.pinv(design[screen.is_control], rcond=1e-10)
    effects = np.zeros((design.shape[1], len(screen.genes)))
    for span in row_blocks(controls.matrix):
        values = controls.take(np.arange(span.start, span.stop)) - mean
        effects += solver[:, span] @ np.nan_to_num(values)
    return replace(screen, adjustment=(design, effects))
