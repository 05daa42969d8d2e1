"""Predictions for the genes that nobody has perturbed, from a fit on all the data."""

from pathlib import Path
from typing import Any

import networkx
import numpy as np
import pandas as pd

from anchorscreen.data.profiles import Profiles
from anchorscreen.data.screen import Screen
from anchorscreen.files import atomic
from anchorscreen.methods.edges import Edges
from anchorscreen.pipeline.steps.curves import neighbours_of
from anchorscreen.pipeline.steps.ranking import Ranking
from anchorscreen.pipeline.steps.scores import read_scores
from anchorscreen.pipeline.steps.truth import read_states
from anchorscreen.tables import write_table
from anchorscreen.validation.calibration import precision_at
from anchorscreen.validation.folds import ALL_DATA
from anchorscreen.validation.scoring import Judge

RESPONSES_EACH = 20
_NETWORK_EDGES = 5000


def predict(
    dataset: Path, pools: Path | None, tallies: list[Path], scores: Path | None, truth: Path,
    settings: dict[str, Any], out: Path, network: Path,
) -> None:  # fmt: skip
    """Rank each unperturbed gene's responses, with the held-out precision of their scores."""
    screen = Screen.open(dataset)
    edges, precision, depth = Edges.joined([]), np.empty(0), np.nan
    if scores is not None:
        blocks = Ranking(screen, pools, {}, tallies, truth, settings).blocks(ALL_DATA)
        edges = Edges.joined([block.where(block.best_by_cause(RESPONSES_EACH)) for block in blocks])
    if scores is not None and len(edges.cause):
        edges = edges.where(np.argsort(-edges.score, kind="stable"))
        ((_, held_out),) = read_scores([scores], screen.genes)
        judge = Judge(screen.causes, read_states(truth))
        precision = precision_at(edges.score, *judge.judged(held_out)[1:])
        # The response prior has a mean shift where the other methods have a slope.
        depth = (
            1.0
            if settings["method"] == "response_prior"
            else Profiles.stored(screen, truth).typical_depth
        )
    change = edges.coefficient * depth
    table = pd.DataFrame(
        {
            "cause": screen.genes[edges.cause],
            "response": screen.genes[edges.response],
            "rank": pd.Series(edges.cause).groupby(edges.cause).cumcount() + 1,
            "score": edges.score,
            "direction": np.select([change > 0, change < 0], ["up", "down"], ""),
            "expected_change": change,
            "precision": precision,
            "neighbours": edges.among(neighbours_of(screen, settings)),
            "method": scores.stem if scores else "",
        }
    )
    write_table(out, table)
    graph = (
        networkx.from_pandas_edgelist(
            table.head(_NETWORK_EDGES).dropna(axis=1, how="all"),
            "cause",
            "response",
            True,
            networkx.DiGraph,
        )
        if len(table)
        else networkx.DiGraph()
    )
    networkx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    with atomic(network) as partial:
        networkx.write_graphml(graph, partial)
