"""Making the plan, and refusing at once what could not finish."""

import re
from typing import Any

import numpy as np
import scipy.sparse

from anchorscreen.data.dataset import Dataset
from anchorscreen.data.neighbours import neighbour_pairs
from anchorscreen.data.pooling import covariate_design, pool_labels, replicates, wants_pooling
from anchorscreen.data.screen import Screen
from anchorscreen.errors import InputError, nearest, some
from anchorscreen.methods.needs import unmet_need
from anchorscreen.methods.registry import ENSEMBLE, ENSEMBLE_SOURCES, METHODS, NAMES, PRIOR
from anchorscreen.pipeline.costs import check_memory, default_jobs, estimate
from anchorscreen.pipeline.plan import FUNCTION, TABLE, Plan, Shape, Variant
from anchorscreen.settings.analysis import Settings
from anchorscreen.validation.rules import check_rule, default_rules


def make_plan(dataset: Dataset, settings: Settings, memory_gb: float | None) -> Plan:
    screen = Screen(None, dataset.obs, dataset.var)
    notes = [*dataset.notes, *describe_targets(screen)]
    _check_targets(screen, settings.folds)
    fitted = screen
    if wants_pooling(screen, settings):
        fitted = Screen(None, pool_labels(screen, settings)[1], screen.var, pooled=True)
        notes.append(f"fitted on: {len(fitted.obs):,} pseudobulk means of the cells")
    if settings.covariates:
        covariate_design(screen, settings.covariates)
        notes.append(f"covariates: {some(settings.covariates)}, as they act in the controls")

    variants = _variants(fitted, settings, notes)
    sources = []
    if settings.subsamples and any(variant.method == ENSEMBLE for variant in variants):
        firsts = [_built_in(name, settings)[0] for name in ENSEMBLE_SOURCES]
        sources = [variant for variant in firsts if not _need(fitted, variant, settings)]
    rules = _rules(screen, settings, notes)
    shape = _shape(dataset, screen, fitted)
    plan = Plan(
        shape=shape,
        simulated=dataset.simulated,
        notes=notes,
        variants=variants,
        sources=sources,
        predict_with=_predictor(variants, settings),
        truth=rules,
        pairs=_pair_sets(screen, settings),
        jobs=min(
            settings.jobs or default_jobs(shape, settings),
            settings.folds * max(settings.subsamples, 1),
        ),
        costs={},
    )
    plan.costs = estimate(plan, settings)
    check_memory(plan, settings, memory_gb)
    return plan


def describe_targets(screen: Screen) -> list[str]:
    unmeasured = [name for name in screen.targets if name not in screen.genes]
    notes = [
        f"size: {len(screen.obs):,} samples by {len(screen.genes):,} genes",
        f"targets: {len(screen.targets):,}, of which {len(screen.targets) - len(unmeasured):,} are "
        f"measured; median replicates {replicates(screen):g}",
    ]
    if unmeasured:
        notes.append(
            f"not measured: {len(unmeasured):,} targets, which still train: {some(unmeasured)}"
        )
    if combinations := sum(len(names) > 1 for names in screen.target_lists):
        notes.append(f"combinations: {combinations:,}, which train but make no pairs")
    return notes


def _check_targets(screen: Screen, folds: int) -> None:
    if not screen.targets:
        raise InputError("every sample is a control, so there is nothing to hold out.")
    if not screen.genes.isin(screen.targets).any():
        raise InputError(
            f"no target is among the genes, so no prediction could be checked. The targets are "
            f"{some(screen.targets, 3)}, and the genes {some(screen.genes, 3)}. If they differ "
            "only in kind, set `aliases`, `gene_column` or `target_pattern`. If the labels are "
            "in another file, give it as `sample_sheet` (--sample-sheet)."
        )
    if len(screen.causes) == 0:
        raise InputError("no measured target is perturbed on its own, so no effect can be checked.")
    if len(screen.targets) < folds:
        advice = f" Set `folds` to {len(screen.targets)}." if len(screen.targets) > 1 else ""
        raise InputError(
            f"too few perturbations for {folds} folds: it has {len(screen.targets)}.{advice}"
        )


def _shape(dataset: Dataset, screen: Screen, fitted: Screen) -> Shape:
    block = next(iter(dataset.blocks()))
    size = (
        block.data.nbytes + block.indices.nbytes if scipy.sparse.issparse(block) else block.nbytes
    )
    return Shape(
        samples=len(screen.obs),
        controls=int(screen.is_control.sum()),
        genes=len(screen.genes),
        targets=len(screen.targets),
        causes=len(screen.causes),
        unperturbed=int((~screen.genes.isin(screen.targets)).sum()),
        replicates=replicates(screen),
        stored_bytes=size * len(screen.obs) // block.shape[0],
        fitted_samples=len(fitted.obs),
        pooled=fitted.pooled,
    )


def _built_in(method: str, settings: Settings) -> list[Variant]:
    """One variant for each combination of values, named after the options that vary."""
    model = METHODS[method].options
    given = getattr(settings, method).combinations() if model.model_fields else [{}]
    varying = [key for key in given[0] if any(other[key] != given[0][key] for other in given)]
    variants: dict[str, Variant] = {}
    for values in given:
        name = "_".join([method, *(key + _spelt(values[key]) for key in varying)])
        variant = Variant(name=name, method=method, options=model.checked(values).model_dump())
        if variants.setdefault(name, variant) != variant:
            raise InputError(f"two settings of {method} would both be called {name!r}.")
    return list(variants.values())


def _spelt(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:.10g}"
    return "-" + re.sub(r"[^\w.+-]", "-", "+".join(map(str, np.atleast_1d(value))))


def _need(screen: Screen, variant: Variant, settings: Settings) -> str | None:
    options = METHODS[variant.method].options.checked(variant.options)
    return unmet_need(screen, options, halved=settings.subsamples > 0)


def _variants(screen: Screen, settings: Settings, notes: list[str]) -> list[Variant]:
    variants = []
    for name in dict.fromkeys(settings.methods or [*NAMES, *settings.outside]):
        if name in settings.outside:
            outside = settings.outside[name]
            kind = FUNCTION if outside.function else TABLE
            variants.append(Variant(name=name, method=kind, options=outside.model_dump()))
        elif name == ENSEMBLE:
            variants.append(Variant(name=name, method=name))
        for variant in _built_in(name, settings) if name in METHODS else []:
            if (need := _need(screen, variant, settings)) and settings.methods:
                raise InputError(f"the method {variant.name} cannot run: {need}.")
            if need:
                notes.append(f"left out: {variant.name}, as {need}")
            else:
                variants.append(variant)
    if len({variant.name for variant in variants}) < len(variants):
        raise InputError("an outside method has the name of a built-in one's curve.")
    return variants


def _predictor(variants: list[Variant], settings: Settings) -> str | None:
    """By the order of the methods, and never by held-out results, which would flatter it."""
    able = [variant.name for variant in variants if variant.method != TABLE]
    if settings.predict_with and settings.predict_with not in able:
        hint = nearest(settings.predict_with, able)
        raise InputError(
            f"predict_with: {settings.predict_with!r} is not fitted in this run. {hint}"
        )
    # The prior gives every cause the same responses.
    able.sort(key=lambda name: (name != ENSEMBLE, name == PRIOR))
    return settings.predict_with or next(iter(able), None)


def _rules(screen: Screen, settings: Settings, notes: list[str]) -> list[str]:
    for rule in settings.truth or []:
        check_rule(screen, rule)
    rules = list(dict.fromkeys(settings.truth or default_rules(screen)))
    if not settings.truth and "differential" in rules[1:]:
        notes.append(
            "few replicates: a rank test can find next to nothing, so `zscore` leads, which calls "
            f"the largest {100 * settings.top_share:g}% of effects true (`top_share`)"
        )
    return rules


def _pair_sets(screen: Screen, settings: Settings) -> list[str]:
    placed = (
        neighbour_pairs(screen.var, settings.coordinates, settings.neighbour_window) is not None
    )
    if settings.pairs:
        if "no_neighbours" in settings.pairs and not placed:
            raise InputError(
                "`no_neighbours` needs the genes' positions: yeast ORF names, the columns "
                "`chromosome` and `start`, or a GFF or BED file as `coordinates`."
            )
        return list(dict.fromkeys(settings.pairs))
    perturbed = screen.genes.isin(screen.targets).sum()
    differ = {
        "all": True,
        "both_perturbed": 1 < perturbed < len(screen.genes),
        "no_neighbours": placed,
    }
    return [name for name, useful in differ.items() if useful]
