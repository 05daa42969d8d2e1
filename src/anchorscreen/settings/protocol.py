"""Settings for what is fitted to a screen and how it is judged."""

from typing import Annotated, Literal

from pydantic import Field

from anchorscreen.settings.effects import Covariates
from anchorscreen.settings.outside import OutsideMethod
from anchorscreen.settings.reading import Simulation
from anchorscreen.settings.strict import FilePath, Many, Strict

PairSet = Literal["all", "both_perturbed", "no_neighbours", "every_target"]


class Samples(Covariates):
    """What the methods take as a sample."""

    unit: Literal["auto", "cells", "pseudobulk"] = "auto"
    """Fit on the samples as they are, or on means of each perturbation's cells. `auto` pools where
    there are 100 or more perturbations, with a median of 20 or more cells."""
    pool_by: Many[str] = Field(default_factory=list)
    """Columns of `obs` that a pseudobulk pool may not mix, so that they can serve as anchors."""
    max_genes: int | None = Field(default=None, ge=2)
    """Fit only on the targets and the genes that vary most in training, this many in all."""


class Resampling(Strict):
    subsamples: int = Field(default=100, ge=0)
    """Refits on random halves of the training samples, or 0 for one fit on them all."""
    seed: int = Field(default=0, ge=0)
    """Seed of the folds, the subsamples, the shuffles and the intervals."""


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
