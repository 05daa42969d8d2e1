"""Settings for how a perturbation's effects are measured."""

from typing import Any, Literal

from pydantic import Field, field_validator

from anchorscreen.settings.strict import Many, Strict

AUTO = "auto"


class Covariates(Strict):
    covariates: Many[str] = Field(default_factory=list)
    """Columns of `obs` whose effect in the controls is taken off all samples before methods are
    fitted. Under `batch: auto`, those that are not numbers also count as batches."""


class Comparison(Covariates):
    """What changes the measured effects."""

    batch: Many[str] = Field(default=[AUTO])
    """Columns of `obs` that make up a batch. Perturbations are compared with the controls of their
    own batches. `auto` takes the columns with a usual name, such as batch, gem_group, lane, plate,
    library or donor. `none` compares with all the controls."""
    test: Literal["auto", "ranks", "t"] = "auto"
    """Mann-Whitney within batches, or a moderated t. `auto` takes ranks where a typical
    perturbation has enough samples for them, as cells have."""
    min_cells: int = Field(default=10, ge=1)
    """In a screen of cells, a target with fewer is not judged."""
    direction: Literal["auto", "down", "up"] = "auto"
    """Which way a perturbation moves its own gene. `auto` is down, unless the targets clearly
    rise."""

    @field_validator("batch", mode="before")
    @classmethod
    def _switched_off(cls, value: Any) -> Any:
        return [] if value in (None, False, "none", ["none"]) else value


class Significance(Strict):
    fdr: float = Field(default=0.05, gt=0, lt=1)
    """For `differential` and `reported`: the false discovery rate."""
    min_effect: float = Field(default=0.1, ge=0)
    """For `differential`: the least change of the mean, in standard deviations of one sample."""
