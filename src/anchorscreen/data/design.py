"""A screen's design: its sizes and annotations, without any value. Plans are made from it."""

from pydantic import BaseModel

from anchorscreen.errors import InputError, nearest

POOLED = "pooled"  # as a column: the controls against all perturbed samples
ALL_DATA = 0  # the fold that holds nothing out; the others count from 1


class Column(BaseModel):
    """An annotation of the samples that methods are fitted on."""

    numeric: bool
    missing: int
    levels: int
    largest_levels: list[int]  # the samples in each of the two commonest


class Design(BaseModel):
    samples: int
    controls: int
    genes: int
    targets: int
    causes: int  # targets that are perturbed on their own
    measured_causes: int
    perturbed_genes: int  # measured genes that some sample perturbs
    replicates: float  # the median number of samples of a perturbation
    pooled: bool  # whether methods are fitted on pseudobulk
    fitted_samples: int
    fitted_controls: int
    columns: dict[str, Column]
    stored_bytes: int = 0
    positions_known: bool = False  # of the genes on their chromosomes
    relative: bool = False  # the values are changes from the controls already
    has_padj: bool = False  # they came with adjusted p-values
    holds_calls: bool = False  # they are all -1, 0 or 1
    simulated: bool = False
    notes: list[str] = []  # each reads "topic: what was found"

    def column(self, name: str) -> Column:
        """A column with no gaps. `pooled` is the environment."""
        name = "environment" if name == POOLED else name
        if name not in self.columns:
            advice = "To keep it in pseudobulk, list it in `pool_by`. " if self.pooled else ""
            choices = nearest(name, [POOLED, *self.columns])
            raise InputError(f"the samples have no column {name!r}. {advice}{choices}")
        if missing := self.columns[name].missing:
            raise InputError(f"the column {name!r} is empty for {missing} of the samples.")
        return self.columns[name]
