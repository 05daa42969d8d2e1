"""Settings for what is fitted to a screen and how it is judged."""

import re
from functools import cache
from itertools import product
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, create_model, field_validator, model_validator

from anchorscreen.errors import nearest
from anchorscreen.methods.registry import METHODS, NAMES
from anchorscreen.settings.options import OutsideMethod
from anchorscreen.settings.reading import Reading, Simulation
from anchorscreen.settings.strict import FilePath, Many, Strict

Rule = Literal["sie", "outside_controls", "zscore", "differential"]
PairSet = Literal["all", "both_perturbed", "no_neighbours"]
SAFE_NAME = r"\w[\w.+-]*"


class Samples(Strict):
    """What the methods take as a sample."""

    unit: Literal["auto", "cells", "pseudobulk"] = "auto"
    """Fit on the samples as they are, or on means of each perturbation's cells. `auto` pools where
    there are 100 or more perturbations, with a median of 20 or more cells."""
    pool_by: Many[str] = Field(default_factory=list)
    """Columns of `obs` that a pseudobulk pool may not mix, so that they can serve as anchors."""
    covariates: Many[str] = Field(default_factory=list)
    """Columns of `obs`, such as a batch, whose effect in the controls is taken off all samples."""
    max_genes: int | None = Field(default=None, ge=2)
    """Fit only on the targets and the genes that vary most in training, this many in all."""


class Resampling(Strict):
    subsamples: int = Field(default=100, ge=0)
    """Refits on random halves of the training samples, or 0 for one fit on them all."""
    seed: int = Field(default=0, ge=0)
    """Seed of the folds, the subsamples and the intervals."""


class Thresholds(Strict):
    top_share: float = Field(default=0.01, gt=0, lt=1)
    """For `zscore`: the share of pairs that are true."""
    fdr: float = Field(default=0.05, gt=0, lt=1)
    """For `differential`: the false discovery rate."""
    min_effect: float = Field(default=0.1, ge=0)
    """For `differential`: the least change of the mean, in the controls' standard deviations."""


class Protocol(Strict):
    url: Many[Annotated[str, Field(pattern="^https?://")]] = Field(default_factory=list)
    """Addresses to download the screen from, tried in turn, unless `data` gives a local file."""
    sha256: str | None = Field(default=None, pattern="^[0-9a-fA-F]{64}$")
    """Checksum that the download must have."""
    simulate: Simulation | None = None
    """Simulate the screen in place of reading one."""
    methods: Many[str] | None = Field(default=None, min_length=1)
    """Methods to compare: built-in names, names under `outside`, or `module:function`. By default,
    all that the data allow."""
    outside: dict[str, OutsideMethod] = Field(default_factory=dict)
    """Methods of your own, by name."""
    folds: int = Field(default=3, ge=2)
    """Number of parts that the perturbations are split into, each held out once."""
    truth: Many[Rule] | None = Field(default=None, min_length=1)
    """Rules for which pairs are true. The first leads the report and trains the ensemble. By
    default `sie` with one sample per perturbation, and `differential` with replicates, led by
    `zscore` where they are too few for a rank test."""
    pairs: Many[PairSet] | None = Field(default=None, min_length=1)
    """Sets of pairs to score. By default, all that the data allow."""
    coordinates: FilePath | None = None
    """GFF, GTF or BED file of the genes, for `no_neighbours`. Yeast ORF names need none."""
    neighbour_window: int = Field(default=1, ge=1)
    """Genes are neighbours up to this many places apart on a chromosome."""
    predict_with: str | None = None
    """Method behind `predictions.tsv`. By default `ensemble`, or else the first but the prior."""
    published: bool = False
    """Write `published.tsv`, which sets this run beside the figures of Meinshausen et al. 2016."""
    jobs: int | None = Field(default=None, ge=1)
    """Batches that a dataset's fits are split into. By default, about two minutes' work each."""
    chunks: int = Field(default=1, ge=1)
    """Jobs that share the responses of each batch. Each repeats the batch's Gram products."""
    threads: int = Field(default=1, ge=1)
    """Threads of a fitting job. More threads share one job's memory."""
    memory_gb: float | None = Field(default=None, gt=0)
    """Most memory for one job. By default the machine's, and no limit on a cluster."""

    def download_name(self) -> str:
        name = PurePosixPath(unquote(urlsplit(self.url[0]).path)).name
        return re.sub(r"^\W|[^\w.+-]", "_", name) or "download"

    @field_validator("outside")
    @classmethod
    def _free_names(cls, outside: dict[str, OutsideMethod]) -> dict[str, OutsideMethod]:
        for name in outside:
            if name in NAMES or not re.fullmatch(SAFE_NAME, name):
                raise ValueError(f"{name!r} must be a new name, of letters, digits and _ . + -")
        return outside

    @model_validator(mode="after")
    def _known_methods(self) -> Self:
        known = [*NAMES, *self.outside]
        for name in self.methods or []:
            if name not in known and not re.fullmatch(r".+:\w+", name):
                raise ValueError(f"methods: {name!r} is not valid. {nearest(name, known)}")
        return self


class Sweep(Strict):
    """A method's options, each with a list of values."""

    def combinations(self) -> list[dict[str, Any]]:
        lists = self.model_dump(exclude_unset=True)
        return [dict(zip(lists, values, strict=True)) for values in product(*lists.values())]


@cache
def _sweep_of(options: type[Strict]) -> type[Sweep]:
    fields: dict[str, Any] = {
        name: (
            Many[field.rebuild_annotation()],  # type: ignore[misc]
            Field([field.default], min_length=1, description=field.description),
        )
        for name, field in options.model_fields.items()
    }
    return create_model(options.__name__, __base__=Sweep, **fields)


_blocks: dict[str, Any] = {
    name: (
        _sweep_of(method.options),
        Field(
            default_factory=_sweep_of(method.options),
            description=f"Options of `{name}`. A list of values gives one curve each.",
        ),
    )
    for name, method in METHODS.items()
    if method.options.model_fields
}
_MethodOptions = create_model("MethodOptions", __base__=Strict, **_blocks)


class Settings(_MethodOptions, Thresholds, Samples, Resampling, Protocol, Reading):  # type: ignore[misc,valid-type]
    """All that is known of one dataset before it is read."""

    @classmethod
    def hint(cls, key: str) -> str:
        homes = [name for name, method in METHODS.items() if key in method.options.model_fields]
        return (
            f"It belongs under a method, as in `{homes[0]}: {{{key}: …}}`."
            if homes
            else (super().hint(key))
        )

    @model_validator(mode="after")
    def _valid_combinations(self) -> Self:
        for name in _blocks:
            for options in getattr(self, name).combinations():
                METHODS[name].options.checked(options)
        return self

    def given(self) -> dict[str, Any]:
        """The settings that were given, as plain values that make the same Settings again."""
        return self.model_dump(mode="json", exclude_unset=True)

    def part(self, *models: type[Strict]) -> dict[str, Any]:
        """The values that some step depends on."""
        keys = {key for model in models for key in model.model_fields}
        return self.model_dump(mode="json", include=keys)
