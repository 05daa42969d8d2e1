"""Every method's scores for the held-out causes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.core.plan import Plan
from anchorscreen.core.study import Study
from anchorscreen.data.design import ALL_DATA
from anchorscreen.io.result_tables import Pairs
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.outside import TABLE
from anchorscreen.methods.shared.outside_scores import file_edges
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.prediction.held_out import Baselines
from anchorscreen.progress import Progress
from anchorscreen.validation.fold_scores import Block, FoldScores
from anchorscreen.validation.profiles import ProfileMeasures, profile_measures
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.tally import Tallies
from anchorscreen.validation.truth import UNDEFINED

_COLUMNS = {"fold": np.int32, "score": np.float64, "coefficient": np.float64}


def fold_scores(study: Study, plan: Plan, tallies: Tallies, number: int) -> FoldScores:
    return FoldScores(
        study.fold(number), study.effects, tallies, plan.sources, plan.truth[0], plan.settings,
        study.workers, study.knowledge,
    )  # fmt: skip


class HeldOutScores:
    def __init__(self, study: Study, plan: Plan, tallies: Tallies) -> None:
        self._study, self._plan, self.tallies = study, plan, tallies
        self._blocks: dict[str, list[Block]] = {variant.name: [] for variant in plan.variants}
        self.notes: list[str] = []
        for variant in plan.variants:
            if variant.method is TABLE:
                edges = file_edges(Path(variant.options.scores), study.screen, study.folds)
                self._blocks[variant.name].append(partial(Edges, *edges))
        numbers, screen = range(1, plan.settings.folds + 1), study.screen
        self.baselines = Baselines(
            np.array([study.folds[name] - 1 for name in screen.names[screen.causes]]),
            np.full((len(numbers), len(screen.genes)), np.nan),
            np.zeros(len(numbers)),
        )
        for number in Progress("folds scored", len(numbers)).counting(numbers):
            scores = fold_scores(study, plan, tallies, number)
            for variant in plan.variants:
                if variant.method is not TABLE:
                    self._blocks[variant.name] += scores.blocks(variant, scores.fold.causes)
                    self.take_notes(scores, variant)
            self.baselines.mean_changes[number - 1, scores.fold.genes] = scores.training.mean_change
            self.baselines.own_changes[number - 1] = scores.training.effects.typical_own_change

    def take_notes(self, scores: FoldScores, variant: Variant) -> None:
        """What the variant's method had to say in a fold."""
        where = "all the data" if scores.fold.number == ALL_DATA else f"fold {scores.fold.number}"
        self.notes += [f"{variant.name}: in {where}, {note}" for note in scores.training.notes]
        scores.training.notes.clear()

    def with_profile_measures(
        self, summary: pd.DataFrame, judges: dict[tuple[str, str], Judge]
    ) -> pd.DataFrame:
        """They stay empty for the methods that give slopes, which predict no whole profile."""
        effects, folds, found = self._study.effects, self.baselines.folds, {}
        observed, mean = effects.trans[effects.of_causes], self.baselines.mean_changes[folds]
        for variant in self._plan.variants:
            if variant.method.gives_slopes:
                continue
            predicted = np.full(observed.shape, np.nan)
            for edges in (block() for block in self._blocks[variant.name]):
                rows = np.searchsorted(effects.screen.causes, edges.cause)
                predicted[rows, edges.response] = edges.coefficient
            for key, judge in judges.items():
                inside = np.where(judge.states == UNDEFINED, np.nan, observed)
                found[variant.name, *key] = profile_measures(predicted, inside, mean, folds)
        keys = summary[["method", "truth", "pairs"]].itertuples(index=False, name=None)
        return summary.join(pd.DataFrame([found.get(key, ProfileMeasures()) for key in keys]))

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
