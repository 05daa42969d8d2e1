"""Time and memory of each step, from the data's size. The constants were measured on one core."""

import math

from anchorscreen.errors import InputError
from anchorscreen.io.store import IN_MEMORY_BYTES
from anchorscreen.methods.registry import ENSEMBLE
from anchorscreen.pipeline.plan import Cost, Plan, Shape, Variant
from anchorscreen.settings.analysis import Settings
from anchorscreen.solvers.limits import HELD_ENTRIES, LINKED_ENTRIES, LINKED_SAMPLES, holds_factor

_FLOPS = 85e9  # in float32
_JOB_SECONDS = 100
_PROCESS_BYTES = 700e6  # the libraries, and on a cluster the two Snakemake processes around a job


class _Fit:
    """One fit of every gene, on the training rows or a half of them."""

    def __init__(self, shape: Shape, settings: Settings, share: float) -> None:
        self.rows = shape.fitted_samples * share
        self.genes = min(shape.genes, max(settings.max_genes or shape.genes, shape.causes))
        factored = holds_factor(self.rows, self.genes)
        self.gram_seconds = (
            self.rows * self.genes * (self.genes / _FLOPS * (1.3 if factored else 2.4) + 2e-8)
        )
        self.gram_bytes = self.genes**2 * (4 if factored else 12)
        self.row_bytes = 28 * min(self.rows * self.genes, HELD_ENTRIES)
        rank = min(self.rows, self.genes)
        self.kernel_seconds = self.gram_seconds + rank**2 * (self.genes + rank) * 12 / _FLOPS
        self.kernel_bytes = 4 * self.genes**2 + 40 * rank * self.genes

    def seconds(self, variants: list[Variant]) -> float:
        genes, methods = self.genes, [variant.method for variant in variants]
        total = 0.004 + self.gram_seconds + self.kernel_seconds * methods.count("lava")
        for variant in variants:
            if variant.method in ("icp", "hidden_icp"):
                total += genes * (4e-5 + self.rows * 3e-8)
            else:
                length = (variant.options.get("max_predictors", 8) / 8) ** 1.4
                total += genes * (1.2e-5 + genes * 7e-9) * length + self.rows * genes * 2e-8
        boosts = "icp" in methods or "hidden_icp" in methods
        return total + boosts * genes * (1.2e-5 + genes * 2.6e-8)

    def bytes(self, variants: list[Variant]) -> float:
        own_gram = any(
            v.method == "lava" or v.options.get("anchors") or v.options.get("norm") == "inf"
            for v in variants
        )
        return self.gram_bytes + self.row_bytes + own_gram * max(self.kernel_bytes, self.gram_bytes)


def default_jobs(shape: Shape, settings: Settings) -> int:
    """Whatever methods are asked for, so that adding one does not rearrange the others' fits."""
    usual = [Variant(name=name, method=name) for name in ("anchor", "lasso", "icp", "hidden_icp")]
    seconds = _subsample(shape, settings).seconds(usual) * settings.folds * settings.subsamples
    return (
        2 * max(math.ceil(seconds / _JOB_SECONDS / 2), 1) if settings.subsamples else settings.folds
    )


def _subsample(shape: Shape, settings: Settings) -> _Fit:
    return _Fit(shape, settings, 0.5 if settings.subsamples else 1.0)


def estimate(plan: Plan, settings: Settings) -> dict[str, Cost]:
    shape, folds, fits = plan.shape, settings.folds, max(settings.subsamples, 1)
    half, whole = _subsample(shape, settings), _Fit(shape, settings, 1.0)
    entries, pairs = shape.samples * shape.genes, shape.causes * shape.genes
    data = min(shape.stored_bytes, IN_MEMORY_BYTES) + 30 * min(entries, 2**24)
    fitted = 8 * shape.fitted_samples * shape.genes if shape.pooled else data
    profiles = 50 * shape.targets * shape.genes
    kinds = {v.name: v for v in [*plan.variants, *plan.sources] if v.options.get("max_predictors")}
    variants, learns = list(kinds.values()), ENSEMBLE in [v.method for v in plan.variants]
    controls = (
        3 * shape.stored_bytes * shape.controls / shape.samples * ("differential" in plan.truth)
    )
    truth = (data + profiles + controls, entries * 9e-8 + pairs * 3e-7)
    tallies = 60 * 8 * half.genes * min(fits, 30) * len(variants)
    held = min(whole.rows * whole.genes, HELD_ENTRIES)
    linked = min(held, max(LINKED_ENTRIES, LINKED_SAMPLES * whole.genes))
    learning = (
        profiles + fitted + whole.row_bytes + 40 * linked + tallies + min(400 * pairs, 6e8),
        pairs * 1e-6 + linked * 1.5e-6 + 2,
    )
    dense = (fitted + whole.row_bytes + profiles + 30 * pairs, whole.gram_seconds + pairs * 2e-7)
    final = plan.sources if plan.predict_with == ENSEMBLE else variants[:1]
    steps = {
        "load": (2 * data, entries * 4e-8),
        "split": (data + 500 * shape.samples, 0),
        "published": (data + profiles + 60 * pairs, pairs * 2e-6 * settings.published),
        "pool": (data + profiles, entries * 1e-8 * shape.pooled),
        "fit": (fitted + half.bytes(variants) + tallies, half.seconds(variants) * folds * fits),
        "final_fit": (
            fitted + half.bytes(final) + tallies,
            half.seconds(final) * fits * bool(shape.unperturbed),
        ),
        "scores": (dense[0] + tallies, dense[1] * 4 + len(plan.variants)),
        "truth": (truth[0], truth[1] * len(plan.truth)),
        "ensemble": (learning[0] * learns, (learning[1] * folds + pairs * 3e-6) * learns),
        "curves": (100 * pairs, pairs * 4e-7 * len(plan.truth) * len(plan.pairs)),
        "predictions": (
            (learning[0] if learns else dense[0] + tallies) + 40 * pairs,
            learning[1] * learns + shape.unperturbed * shape.genes * (2e-6 if learns else 1e-7),
        ),
        "report": (data + profiles + 8 * pairs, 4 + entries * 1e-9),
    }
    return {
        name: Cost(memory_mb=math.ceil((_PROCESS_BYTES + size) / 2**20), seconds=seconds + 2)
        for name, (size, seconds) in steps.items()
    }


def peak_gb(costs: dict[str, Cost]) -> float:
    return max(cost.memory_mb for cost in costs.values()) / 1024


def check_memory(plan: Plan, settings: Settings, limit_gb: float | None) -> None:
    if limit_gb is None or (needed := peak_gb(plan.costs)) <= limit_gb:
        return
    advice = "No smaller `max_genes` would be enough: raise `memory_gb`"
    genes = plan.shape.genes
    while (genes := int(float(f"{genes * 0.9:.2g}")) - (genes < 100)) > plan.shape.causes:
        if peak_gb(estimate(plan, settings.model_copy(update={"max_genes": genes}))) <= limit_gb:
            advice = f"It would fit with `max_genes: {genes}`"
            break
    if plan.shape.replicates > 1 and not plan.shape.pooled:
        advice += "; `unit: pseudobulk` also shrinks it"
    raise InputError(
        f"a job needs about {needed:.1f} GB, and the limit is {limit_gb:.1f} GB. {advice}."
    )
