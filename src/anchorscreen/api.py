"""`read`, `fit`, `validate` and `predict`: each takes a path or AnnData, and settings by name."""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen.core.config import dataset_name
from anchorscreen.core.settings import Settings, completed
from anchorscreen.core.source import open_source, plan_run
from anchorscreen.errors import InputError, nearest
from anchorscreen.io.conventions import INTERVENTIONAL, OBSERVATIONAL
from anchorscreen.io.raw import row_blocks
from anchorscreen.machine import machine_memory_gb
from anchorscreen.methods import METHODS
from anchorscreen.parallel import serial_blas, worker_count
from anchorscreen.progress import speaking
from anchorscreen.settings.reading import Reading

if TYPE_CHECKING:
    from anchorscreen.core.results import Results

Data: TypeAlias = str | PathLike[str] | anndata.AnnData


def read(
    data: Data | None = None,
    perturbation: str | None = None,
    control: str | list[str] | None = None,
    samples_in: str | None = None,
    **settings: Any,
) -> anndata.AnnData:
    """Read a screen as samples by genes, with `obs.perturbation` and `obs.environment`.

    `perturbation` is the column of labels, `control` the controls' labels, and `samples_in` is
    "rows" or "columns"; each is recognised where the file leaves no doubt. `uns["notes"]` says how
    the screen was read. AnnData that is given is never changed.
    """
    named = {"perturbation": perturbation, "control": control, "samples_in": samples_in}
    given = {key: value for key, value in named.items() if value is not None}
    return _read(*_checked(data, given | settings))


def fit(
    data: Data,
    method: str = "anchor",
    *,
    n_jobs: int | None = None,
    causes: Iterable[str] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Fit a method with every gene once as the response, and return its pairs, best first.

    The columns are `cause`, `response`, `score` and `coefficient`, and `pvalue` for the ICPs. The
    method's options are keywords too. It is fitted once on all samples, unless `subsamples` is
    given. `causes` keeps only pairs with those causes, which saves memory with the methods that
    score every pair.

    >>> from anchorscreen import simulate
    >>> edges = fit(simulate(), "anchor", gamma=8)
    >>> int(edges.groupby("response").size().max())
    8
    """
    from anchorscreen.core.single_fit import fit_method  # `read` need not wait for the solvers
    from anchorscreen.core.study import Study

    settings, record = _with_options(method, settings), METHODS[method]
    if not record.stacks:
        settings.setdefault("subsamples", 0)
    with serial_blas(), speaking(False):
        adata, checked = _checked(data, settings)
        study = Study(_labelled(adata, checked), checked, worker_count(n_jobs))
        return fit_method(study, record, [causes] if isinstance(causes, str) else causes)


def validate(
    data: Data | None = None, *, n_jobs: int | None = None, progress: bool = True, **settings: Any
) -> "Results":
    """Check the methods' predictions on held-out perturbations, as `anchorscreen run` does.

    It runs in this process, on `n_jobs` threads, and writes no file. The results have the tables
    of a run's folder as attributes, and can `plot` and `save` themselves.

    >>> from anchorscreen import simulate
    >>> results = validate(simulate(genes=40), methods=["lasso"], subsamples=5, progress=False)
    >>> list(results.scores["lasso"].columns)
    ['cause', 'response', 'fold', 'score', 'coefficient']
    """
    from anchorscreen.core.in_memory import validate_in_memory

    adata, checked = _checked(data, settings)
    name, limit = dataset_name(checked), checked.memory_gb or machine_memory_gb()
    with serial_blas(), speaking(progress):
        return validate_in_memory(name, adata, checked, worker_count(n_jobs), limit)


def predict(
    data: Data,
    causes: Iterable[str],
    method: str = "ensemble",
    *,
    n_jobs: int | None = None,
    **settings: Any,
) -> anndata.AnnData:
    """What perturbing each of `causes` would do, as causes by genes.

    X is the expected change from the controls. Of the layers, `score` ranks the pairs as in
    `validate`, `rises` is the chance that the response goes up if it moves, and `sd` is the
    uncertainty of the change that would be measured. With `knowledge`, a cause need not be among
    the measured genes. One that the screen perturbs is held out, unless the method gives slopes.

    >>> from anchorscreen import simulate
    >>> predict(simulate(genes=40), ["SIM01", "SIM02"], "similarity").shape
    (2, 40)
    """
    from anchorscreen.core.predicting import predict_profiles
    from anchorscreen.core.study import Study

    names = [causes] if isinstance(causes, str) else [str(cause) for cause in causes]
    settings = _with_options(method, settings) | {"methods": [method], "pairs": "every_target"}
    if not METHODS[method].gives_slopes:
        settings["folds"] = 2  # none is used, so as few targets as possible are asked for
    adata, checked = _checked(data, settings | {"predict_with": None})
    with serial_blas(), speaking(False):
        with ExitStack() as opened:
            dataset = open_source(adata, checked, opened, checked.memory_gb or machine_memory_gb())
            plan = plan_run(dataset, checked, None)
            study = Study(dataset.to_anndata(), checked, worker_count(n_jobs))
        return predict_profiles(study, plan, names)


def _with_options(method: str, settings: dict[str, Any]) -> dict[str, Any]:
    """With the method's own options moved under its name."""
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}. {nearest(method, METHODS)}")
    general = {key: value for key, value in settings.items() if key in Settings.model_fields}
    own = {key: value for key, value in settings.items() if key not in general}
    if options := METHODS[method].options.checked(own).model_dump(exclude_unset=True):
        general[method] = {**general.get(method, {}), **{k: [v] for k, v in options.items()}}
    return general


def _checked(data: Any, values: dict[str, Any]) -> tuple[anndata.AnnData | None, Settings]:
    """AnnData if that is what was given. A path becomes the setting `data`."""
    if isinstance(data, str | PathLike):
        values["data"] = data
    elif not isinstance(data, anndata.AnnData) and (data is not None or "simulate" not in values):
        download = " `anchorscreen run` downloads a `url`." if "url" in values else ""
        raise InputError(f"expected a path or AnnData, not a {type(data).__name__}.{download}")
    if callable(values.get("methods")):
        values["methods"] = [values["methods"]]
    if isinstance(values.get("methods"), list | tuple):
        values["methods"] = [
            f"{m.__module__}:{m.__name__}" if callable(m) else m for m in values["methods"]
        ]
    return data if isinstance(data, anndata.AnnData) else None, completed(Settings.checked(values))


def _read(adata: anndata.AnnData | None, settings: Settings) -> anndata.AnnData:
    with ExitStack() as opened:
        limit = settings.memory_gb or machine_memory_gb()
        return open_source(adata, settings, opened, limit).to_anndata()


def _labelled(adata: anndata.AnnData | None, settings: Settings) -> anndata.AnnData:
    """AnnData that is as `read` makes it is used without a copy."""
    if adata is None or settings.model_fields_set & set(Reading.model_fields):
        return _read(adata, settings)
    obs, values = adata.obs, adata.X
    labelled = {"perturbation", "environment"} <= set(obs) and adata.var_names.is_unique
    if not labelled or not obs["environment"].isin([OBSERVATIONAL, INTERVENTIONAL]).all():
        adata = _read(adata, settings)
        notes = "; ".join(adata.uns["notes"])
        warnings.warn(f"the samples were labelled as `read` would do it ({notes}).", stacklevel=3)
        return adata
    if values is None or min(adata.shape) < 2:
        raise InputError("expected AnnData with X of two or more samples and genes.")
    if obs["perturbation"][obs["environment"] == INTERVENTIONAL].isna().any():
        raise InputError("some interventional samples have no `obs.perturbation`. Drop them.")
    if getattr(values, "format", "csr") != "csr":
        values = (values.to_memory() if adata.isbacked else values).tocsr()
        adata = anndata.AnnData(values, obs, adata.var, dict(adata.uns), layers=dict(adata.layers))
    for block in (values[span] for span in row_blocks(values)):
        if np.isinf(block.data if scipy.sparse.issparse(block) else block).any():
            raise InputError("X holds infinite values. Use NaN for what is missing.")
    return adata
