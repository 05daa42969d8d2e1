"""Every method's scores for the held-out causes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from anchorscreen.core.plan import Plan
from anchorscreen.core.study import Study
from anchorscreen.data.design import ALL_DATA
from anchorscreen.io.result_tables import Pairs
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.outside import TABLE
from anchorscreen.methods.shared.outside_scores import file_edges
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.progress import Progress
from anchorscreen.validation.fold_scores import Block, FoldScores
from anchorscreen.validation.tally import Tallies

_COLUMNS = {"fold": np.int32, "score": np.float64, "coefficient": np.float64}


class HeldOutScores:
    def __init__(self, study: Study, plan: Plan, tallies: Tallies) -> None:
        self._study, self._plan, self._tallies = study, plan, tallies
        self._blocks: dict[str, list[Block]] = {variant.name: [] for variant in plan.variants}
        self._records: list[dict[str, Any]] = []
        self.notes: list[str] = []
        for variant in plan.variants:
            if variant.method is TABLE:
                edges = file_edges(Path(variant.options.scores), study.screen, study.folds)
                self._blocks[variant.name].append(partial(Edges, *edges))
        numbers = range(1, plan.settings.folds + 1)
        for number in Progress("folds scored", len(numbers)).counting(numbers):
            scores = self.fold_scores(number)
            for variant in plan.variants:
                if variant.method is not TABLE:
                    self._blocks[variant.name] += self.noting(scores, variant, scores.fold.causes)
            self._records.append(scores.training.record)

    def fold_scores(self, number: int) -> FoldScores:
        study, plan = self._study, self._plan
        scores = FoldScores(
            study.fold(number), study.effects, self._tallies, plan.sources, plan.truth[0],
            plan.settings, study.workers,
        )  # fmt: skip
        if number == ALL_DATA:
            scores.training.tested_by = self._records
        return scores

    def noting(self, scores: FoldScores, variant: Variant, causes: np.ndarray) -> Iterator[Block]:
        """The variant's blocks. What its method has to say is added to `notes`."""
        yield from scores.blocks(variant, causes)
        where = "all the data" if scores.fold.number == ALL_DATA else f"fold {scores.fold.number}"
        self.notes += [f"{variant.name}: in {where}, {note}" for note in scores.training.notes]
        scores.training.notes.clear()

    def edges(self, name: str) -> Edges:
        return Edges.joined([block() for block in self._blocks[name]])

    def __iter__(self) -> Iterator[tuple[str, Edges]]:
        """One method at a time, as a dense one's pairs take three times its matrices."""
        return ((name, self.edges(name)) for name in self._blocks)

    def tables(self) -> dict[str, Pairs]:
        names = self._study.screen.names
        fold_of = np.array([self._study.folds.get(name, 0) for name in names])

        def table(blocks: list[Block]) -> Pairs:
            def parts() -> Iterator[dict[str, Any]]:
                for edges in (block() for block in blocks):
                    yield {**edges._asdict(), "fold": fold_of[edges.cause]}

            return Pairs(names, _COLUMNS, parts)

        return {name: table(blocks) for name, blocks in self._blocks.items()}
