"""`read` and `fit`: a screen from a file, and scored pairs from a screen."""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.data.dataset import open_dataset, prepare
from anchorscreen.data.pooling import fitting_samples
from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError, nearest, some
from anchorscreen.io.conventions import INTERVENTIONAL, OBSERVATIONAL
from anchorscreen.io.raw import Raw, row_blocks
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.needs import unmet_need
from anchorscreen.methods.registry import ENSEMBLE, METHODS, NAMES
from anchorscreen.parallel import serial_blas, worker_count
from anchorscreen.settings.analysis import Samples
from anchorscreen.settings.reading import Reading


def read(
    path: str | PathLike[str],
    perturbation: str | None = None,
    control: str | list[str] | None = None,
    samples_in: str | None = None,
    **settings: Any,
) -> anndata.AnnData:
    """Read a screen as samples by genes, with `obs.perturbation` and `obs.environment`.

    `perturbation` is the column of labels, `control` the controls' labels, and `samples_in` is
    "rows" or "columns"; each is recognised where the file leaves no doubt. Any other reading
    setting of a config is a keyword. `uns["notes"]` says how the file was read.
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"`read` takes the path of a file, not a {type(path).__name__}.")
    given = {"perturbation": perturbation, "control": control, "samples_in": samples_in}
    with ExitStack() as opened:
        return open_dataset(Path(path), Reading.checked(given | settings), opened).to_anndata()


def fit(
    adata: anndata.AnnData,
    method: str = "anchor",
    *,
    n_jobs: int | None = None,
    causes: Iterable[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit a method with every gene once as the response, and return its pairs, best first.

    The columns are `cause`, `response`, `score` and `coefficient`, and `pvalue` for the ICPs.
    `options` are the method's, and `unit`, `pool_by`, `covariates` and `max_genes`. `causes` keeps
    only pairs with those causes, which saves memory with the methods that score every pair.

    >>> from anchorscreen import simulate
    >>> edges = fit(simulate(), "anchor", gamma=8)
    >>> int(edges.groupby("response").size().max())
    8
    """
    from anchorscreen.methods.training import Training  # `read` need not wait for numba
    from anchorscreen.validation.folds import ALL_DATA, Fold

    if method not in NAMES:
        raise InputError(f"there is no method {method!r}. {nearest(method, NAMES)}")
    samples = Samples.checked({k: options.pop(k) for k in Samples.model_fields if k in options})
    with serial_blas():
        screen = _as_screen(adata)
        fold = Fold(fitting_samples(screen, samples), {}, ALL_DATA, samples.max_genes)
        wanted = np.ones(len(fold.genes), dtype=bool)
        if causes is not None:
            if unknown := (causes := {causes} if isinstance(causes, str) else set(causes)) - set(
                screen.genes
            ):
                raise InputError(
                    f"these causes are not genes of the screen: {some(sorted(unknown))}."
                )
            wanted = fold.training.genes.isin(causes)
        if method == ENSEMBLE:
            from anchorscreen.validation.ensemble import fit_on_all

            edges = fit_on_all(screen, fold, np.flatnonzero(wanted), options, worker_count(n_jobs))
        else:
            checked = METHODS[method].options.checked(options)
            if need := unmet_need(fold.training, checked):
                raise InputError(f"{method} cannot run: {need}.")
            training = Training(fold.training, worker_count(n_jobs), causes=np.flatnonzero(wanted))
            edges = METHODS[method].load()(training, checked)
    return _as_table(
        edges if wanted.all() else edges.where(wanted[edges.cause]), fold.training.genes
    )


def _as_screen(adata: anndata.AnnData) -> Screen:
    if not isinstance(adata, anndata.AnnData) or adata.X is None or min(adata.shape) < 2:
        raise InputError(
            "expected AnnData with X of two or more samples and genes, as from `read`."
        )
    labelled = {"perturbation", "environment"} <= set(adata.obs) and adata.var_names.is_unique
    if not labelled or not adata.obs["environment"].isin([OBSERVATIONAL, INTERVENTIONAL]).all():
        adata = prepare(Raw(adata.X, adata.obs, adata.var), Reading()).to_anndata()
        notes = "; ".join(adata.uns["notes"])
        warnings.warn(f"the samples were labelled as `read` would do it ({notes}).", stacklevel=3)
    screen = Screen(adata.X, adata.obs, adata.var)
    if (~screen.is_control & (screen.codes < 0)).any():
        raise InputError("some interventional samples have no `obs.perturbation`. Drop them.")
    if scipy.sparse.issparse(screen.matrix):
        screen = replace(screen, matrix=screen.matrix.tocsr())
    for span in row_blocks(screen.matrix):
        block = screen.matrix[span]
        if np.isinf(block.data if scipy.sparse.issparse(block) else block).any():
            raise InputError("X holds infinite values. Use NaN for what is missing.")
    return screen


def _as_table(edges: Edges, genes: pd.Index) -> pd.DataFrame:
    order, names = np.argsort(-edges.score), genes.to_numpy(dtype=object)
    columns = {
        "cause": names[edges.cause[order]],
        "response": names[edges.response[order]],
        "score": edges.score[order],
        "coefficient": edges.coefficient[order],
    }
    if edges.pvalue is not None:
        columns["pvalue"] = edges.pvalue[order]
    return pd.DataFrame(columns, copy=False)
