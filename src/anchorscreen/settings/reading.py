"""Settings for where a screen comes from and how it is read."""

import codecs
import re
from typing import Literal

from pydantic import Field, field_validator

from anchorscreen.settings.strict import FilePath, Many, Strict

PATH_SETTINGS = ("data", "sample_sheet", "aliases", "control_data", "labels")


class Simulation(Strict):
    size: Literal["demo", "yeast", "cells"] = "demo"
    """A small bulk screen, one of the Kemmeren data's size, or sparse single-cell counts."""
    genes: int | None = Field(default=None, ge=4)
    """Number of genes, in place of the size's."""
    controls: int | None = Field(default=None, ge=0)
    """Number of control samples, in place of the size's."""
    targets: int | None = Field(default=None, ge=1)
    """Number of perturbed genes, in place of the size's."""
    replicates: int | None = Field(default=None, ge=1)
    """Samples or cells for each target, in place of the size's."""
    seed: int = Field(default=0, ge=0)
    """Seed of the network and the samples."""


class Reading(Strict):
    data: FilePath | None = None
    """The screen's file or folder."""
    perturbation: str | None = None
    """Column that says what was perturbed in each sample. By default it is recognised."""
    control: Many[str] | None = None
    """Labels or guides of the controls; `*` matches anything. By default the usual ones."""
    samples_in: Literal["rows", "columns"] | None = None
    """Whether a table's samples are its rows or its columns. By default it is recognised."""
    control_column: str | None = None
    """Column in which to look for `control`, if that is not the perturbation column."""
    exclude: Many[str] = Field(default_factory=list)
    """Labels of samples to drop; `*` matches anything. Missing labels are always dropped."""
    separator: str | None = Field(default=None, min_length=1)
    """What joins the targets of a combination. By default `+`, `|`, `,`, `;`, `&`, and any mark
    between two genes."""
    target_pattern: str | None = None
    """Regular expression whose first group takes the gene out of a label."""
    labels: FilePath | None = None
    """A corrected `labels.tsv`: each `label` in it is read as its `read_as` says."""
    aliases: FilePath | None = None
    """Table with a gene's name first in each row, and then its other names."""
    gene_column: str | None = None
    """Column of the genes' annotations to take their names from."""
    duplicates: Literal["error", "mean", "sum"] = "error"
    """What to do with genes that share a name."""
    normalize: Literal["auto", "counts", "log", "none"] = "auto"
    """`counts` divides by a size factor and takes log(1 + x), which `auto` does to values that
    still carry sequencing depth. `log` is the natural logarithm."""
    size_factors: str | None = None
    """Column of the samples' size factors or totals, in place of the estimated ones."""
    relative: bool = False
    """The values are already changes from the controls. A long table of effects always is."""
    layer: str | None = None
    """Layer of an h5ad or zarr file to read in place of X, or `raw`."""
    sample_sheet: FilePath | None = None
    """Table of annotations by sample, of guide calls by cell, or of conditions by `file`."""
    row_per_gene: bool = False
    """The table has no labels, and its row i perturbs gene i."""
    control_data: FilePath | None = None
    """A second table, of the same genes, whose samples are all controls."""
    annotations: Many[str] = Field(default_factory=list)
    """Columns that hold numbers but are not genes."""
    worksheet: str | None = None
    """Sheet of a workbook. Needed where several hold data."""
    sample_worksheet: str | None = None
    """The same for `sample_sheet`, which may be the screen's own workbook."""
    decimal: Literal[".", ","] | None = None
    """Decimal mark of a text table. Needed only where `1,234` could be either."""
    encoding: str = "utf-8-sig"
    """Encoding of text tables. The default is UTF-8, with or without a byte order mark."""
    wild_types: Literal["paper", "all"] = "paper"
    """For Kemmeren's files: the 160 wild types of the paper, chosen by plate flag, or all 262."""

    @field_validator("target_pattern")
    @classmethod
    def _has_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern is not None and not re.compile(pattern).groups:
                raise ValueError("put the part that is the gene in parentheses.")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}.") from None
        return pattern

    @field_validator("encoding")
    @classmethod
    def _is_encoding(cls, name: str) -> str:
        try:
            codecs.lookup(name)
        except LookupError:
            raise ValueError(f"{name!r} is no encoding. Try 'utf-16' or 'cp1252'.") from None
        return name
