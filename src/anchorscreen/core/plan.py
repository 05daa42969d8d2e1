"""What a run will do, from its settings and the screen's design."""

import re
from dataclasses import dataclass
from itertools import product
from typing import Any

from anchorscreen.core.settings import Settings
from anchorscreen.data.design import ALL_DATA, Design
from anchorscreen.errors import InputError, nearest
from anchorscreen.methods import METHODS
from anchorscreen.methods.shared.outside import FUNCTION, TABLE
from anchorscreen.methods.shared.record import Method
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.validation.truth import check_rule, default_rules

Task = tuple[int, int]  # a fold's number, and a subsample's


@dataclass
class Plan:
    design: Design
    settings: Settings
    notes: list[str]
    variants: list[Variant]
    sources: list[Variant]  # whose selections a stacking method reads
    predictor: Variant | None
    truth: list[str]
    pairs: list[str]

    @property
    def groups(self) -> list[list[Variant]]:
        """What is fitted together: built-in methods on the same subsamples share each Gram.

        A user's function goes alone, so that its failure costs no other method's work.
        """
        fitted = {v.key: v for v in [*self.sources, *self.variants] if v.method.select}.values()
        groups: dict[int | str, list[Variant]] = {}
        for variant in sorted(fitted, key=lambda variant: variant.method is FUNCTION):
            shared = variant.key if variant.method is FUNCTION else variant.subsamples
            groups.setdefault(shared, []).append(variant)
        return list(groups.values())

    def tasks(self, group: list[Variant]) -> list[Task]:
        numbers = [*range(1, self.settings.folds + 1), ALL_DATA]
        return list(product(numbers, range(max(group[0].subsamples, 1))))


def make_plan(design: Design, settings: Settings) -> Plan:
    if design.targets < settings.folds:
        advice = f" Set `folds` to {design.targets}." if design.targets > 1 else ""
        raise InputError(
            f"too few perturbations for {settings.folds} folds: it has {design.targets}.{advice}"
        )
    notes = list(design.notes)
    variants = _variants(design, settings, notes)
    stacks = any(variant.method.stacks for variant in variants)
    return Plan(
        design,
        settings,
        notes,
        variants,
        sources(design, settings) if stacks else [],
        _predictor(variants, settings),
        truth_rules(design, settings),
        _pair_sets(design, settings),
    )


def variants_of(method: Method, settings: Settings) -> list[Variant]:
    """One for each combination of values, named after the options that vary."""
    given = settings.options_of(method.name)
    varying = [key for key in given[0] if any(other[key] != given[0][key] for other in given)]
    variants: dict[str, Variant] = {}
    for values in given:
        name = "_".join([method.name, *(key + _spelt(values[key]) for key in varying)])
        options = method.options.checked(values)
        subsamples = min(
            settings.subsamples, method.most_subsamples(options) or settings.subsamples
        )
        variant = Variant(name, method, options, subsamples if method.select else 0)
        if variants.setdefault(name, variant) != variant:
            raise InputError(f"two settings of {method.name} would both be called {name!r}.")
    return list(variants.values())


def _spelt(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:.10g}"
    text = "+".join(map(str, value)) if isinstance(value, list) else str(value)
    return "-" + re.sub(r"[^\w.+-]", "-", text)


def unmet_need(design: Design, settings: Settings, variant: Variant) -> str | None:
    """Why it cannot be fitted on the genes that `max_genes` keeps."""
    genes = min(design.genes, max(settings.max_genes or design.genes, design.perturbed_genes))
    fitted = design.model_copy(update={"genes": genes})
    return variant.method.unmet_need(fitted, variant.subsamples > 0, variant.options)


def _cannot_validate(design: Design, settings: Settings, variant: Variant) -> str | None:
    if not (design.measured_causes or variant.method.scores_unmeasured):
        return "it scores only measured genes, and none is perturbed on its own"
    return unmet_need(design, settings, variant)


def sources(design: Design, settings: Settings) -> list[Variant]:
    """The default methods that select, each with its first setting, where the data allow."""
    selecting = (m for m in METHODS.values() if m.select and m.default and settings.subsamples)
    firsts = (variants_of(method, settings)[0] for method in selecting)
    return [variant for variant in firsts if not _cannot_validate(design, settings, variant)]


def _variants(design: Design, settings: Settings, notes: list[str]) -> list[Variant]:
    variants, defaults = [], [name for name, method in METHODS.items() if method.default]
    for name in dict.fromkeys(settings.methods or [*defaults, *settings.outside]):
        if outside := settings.outside.get(name):
            subsamples = settings.subsamples if outside.function and outside.stability else 0
            variants.append(
                Variant(name, FUNCTION if outside.function else TABLE, outside, subsamples)
            )
            continue
        for variant in variants_of(METHODS[name], settings):
            if (need := _cannot_validate(design, settings, variant)) and settings.methods:
                raise InputError(f"the method {variant.name} cannot run: {need}.")
            if need:
                notes.append(f"left out: {variant.name}, as {need}")
            else:
                variants.append(variant)
    if len({variant.name for variant in variants}) < len(variants):
        raise InputError("an outside method has the name of a built-in one's curve.")
    return variants


def _predictor(variants: list[Variant], settings: Settings) -> Variant | None:
    """By the methods' own preference and their order. Held-out results would flatter it."""
    able = {variant.name: variant for variant in variants if variant.method is not TABLE}
    if not (name := settings.predict_with):
        return max(able.values(), key=lambda variant: variant.method.preference, default=None)
    if name not in able:
        raise InputError(f"predict_with: {name!r} is not fitted in this run. {nearest(name, able)}")
    return able[name]


def truth_rules(design: Design, settings: Settings) -> list[str]:
    for rule in settings.truth or []:
        check_rule(design, rule)
    return list(dict.fromkeys(settings.truth or default_rules(design)))


def _pair_sets(design: Design, settings: Settings) -> list[str]:
    if settings.pairs:
        if "no_neighbours" in settings.pairs and not design.positions_known:
            raise InputError(
                "`no_neighbours` needs the genes' positions: yeast ORF names, the columns "
                "`chromosome` and `start`, or a GFF or BED file as `coordinates`."
            )
        return list(dict.fromkeys(settings.pairs))
    differ = {
        "all": True,
        "both_perturbed": 1 < design.perturbed_genes < design.genes,
        "no_neighbours": design.positions_known,
    }
    measured = [name for name, useful in differ.items() if useful and design.measured_causes]
    every = ["every_target"] * (design.causes > design.measured_causes)
    # Without knowledge of the genes, nothing tells one unmeasured target from another.
    return [*every, *measured] if settings.knowledge else [*measured, *every]
