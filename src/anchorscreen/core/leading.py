"""Each method's leading held-out pairs, ranked within each set of pairs."""

from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.core.plan import Plan
from anchorscreen.data.screen import Screen
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.causalbench import causalbench
from anchorscreen.validation.leaders import leading_pairs
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.truth import UNDEFINED


class Leaders:
    """Takes one method's scores at a time. `judges` are by rule and set of pairs."""

    def __init__(
        self, screen: Screen, plan: Plan, judges: dict[tuple[str, str], Judge], neighbours: Any
    ) -> None:
        self._screen, self._plan, self._neighbours = screen, plan, neighbours
        self._judges = {s: {rule: judges[rule, s] for rule in plan.truth} for s in plan.pairs}
        # A pair that no rule can judge is on no curve, and so takes no rank.
        self._members = {
            pairs: Judge(screen.causes, np.maximum.reduce([j.states for j in by_rule.values()]))
            for pairs, by_rule in self._judges.items()
        }
        self._tables: list[pd.DataFrame] = []

    def add(self, method: str, edges: Edges) -> None:
        for pairs, members in self._members.items():
            own = edges.where(members.state_of(edges) != UNDEFINED)
            about = (self._screen.names, self._judges[pairs], self._neighbours)
            table = leading_pairs(method, own, *about, self._plan.settings.seed)
            self._tables.append(table.assign(pairs=pairs))

    def files(self, workers: int) -> dict[str, pd.DataFrame]:
        """Those of the first set have plain names, and the others' end in the set's."""
        tables, plan = {"top_pairs": pd.concat(self._tables)}, self._plan
        if plan.design.controls > 1 and plan.design.replicates > 1:
            tables["causalbench"] = causalbench(self._screen, tables["top_pairs"], workers)
        return {
            f"{stem}{f'_{pairs}' * (pairs != plan.pairs[0])}.tsv": table[table["pairs"] == pairs]
            for stem, table in tables.items()
            for pairs in plan.pairs
        }
