"""Predictions for the genes that nobody has perturbed, from a fit on all the data."""

from collections.abc import Iterable
from typing import Any

import networkx
import numpy as np
import pandas as pd

from anchorscreen.effects.measured import Effects
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.methods.shared.variant import Variant
from anchorscreen.prediction.precision import HeldOut, track_record
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.truth import UNDEFINED

RESPONSES_EACH = 20
_NETWORK_EDGES = 5000


def predict_untried(
    variant: Variant | None, blocks: Iterable[Edges], scored: Edges, effects: Effects,
    judge: Judge, neighbours: np.ndarray | None, seed: int,
) -> dict[str, Any]:  # fmt: skip
    """Each untried gene's best responses in `blocks`, with the record of the held-out `scored`."""
    screen = effects.screen
    edges = Edges.joined([block.where(block.best_by_cause(RESPONSES_EACH)) for block in blocks])
    edges = edges.where(np.argsort(-edges.score, kind="stable"))
    own_change = effects.typical_own_change if variant and variant.method.gives_slopes else 1.0
    held_out = _held_out(scored, own_change, effects, judge)
    change = edges.coefficient * own_change
    table = pd.DataFrame(
        {
            "cause": screen.genes[edges.cause],
            "response": screen.genes[edges.response],
            "rank": pd.Series(edges.cause).groupby(edges.cause).cumcount() + 1,
            "score": edges.score,
            "direction": np.select([change > 0, change < 0], ["up", "down"], ""),
            "expected_change": change,
            **track_record(edges.score, held_out, seed),
            "neighbours": edges.among(neighbours),
            "method": variant.name if variant else "",
        }
    )
    return {"predictions.tsv": table, "network.graphml": _network(table.head(_NETWORK_EDGES))}


def _held_out(scored: Edges, own_change: float, effects: Effects, judge: Judge) -> HeldOut:
    rows, scores, is_true = judge.judged(scored)
    defined = judge.state_of(scored) != UNDEFINED
    changes = effects.change[effects.of_causes[rows], scored.response[defined]]
    return HeldOut(rows, scores, is_true, scored.coefficient[defined] * own_change * changes > 0)


def _network(table: pd.DataFrame) -> networkx.DiGraph:
    graph = networkx.DiGraph()
    for row in table.to_dict("records"):
        known = {key: value for key, value in row.items() if pd.notna(value)}
        graph.add_edge(known.pop("cause"), known.pop("response"), **known)
    networkx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    return graph
