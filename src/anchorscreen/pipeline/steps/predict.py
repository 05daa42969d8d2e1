"""Predictions for the genes that nobody has perturbed, from a fit on all the data."""

from pathlib import Path
from statistics import median_low
from typing import Any

import networkx
import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.files import atomic, read_json
from anchorscreen.io.result_tables import write_table
from anchorscreen.methods.edges import Edges
from anchorscreen.methods.registry import PRIOR
from anchorscreen.pipeline.steps.curves import neighbours_of
from anchorscreen.pipeline.steps.ranking import Ranking
from anchorscreen.pipeline.steps.scores import read_scores
from anchorscreen.pipeline.steps.truth import read_states
from anchorscreen.prediction.precision import HeldOut, track_record
from anchorscreen.validation.folds import ALL_DATA
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.stages import Stage
from anchorscreen.validation.truth import UNDEFINED

RESPONSES_EACH = 20
_NETWORK_EDGES = 5000


def predict(
    dataset: Path, pools: Path | None, tallies: list[Path], scores: Path | None,
    tested: Path | None, truth: Path, settings: dict[str, Any], out: Path, network: Path,
    notes: Path,
) -> None:  # fmt: skip
    """Rank each unperturbed gene's responses, with the held-out record of their scores."""
    screen = Screen.open(dataset)
    # The held-out record speaks only for the kind of ranker that earned it.
    stages = read_json(tested)["stages"] if tested else []
    most = Stage(median_low(stages or [Stage.BLEND]))
    ranking = Ranking(screen, pools, {}, tallies, truth, settings, most)
    profiles = ranking.profiles
    blocks = ranking.blocks(ALL_DATA) if scores else ()
    edges = Edges.joined([block.where(block.best_by_cause(RESPONSES_EACH)) for block in blocks])
    edges = edges.where(np.argsort(-edges.score, kind="stable"))
    # The response prior has a mean shift where the other methods have a slope.
    depth = 1.0 if settings.get("method") == PRIOR else profiles.typical_own_change
    scored = Edges.joined([])
    if scores and len(edges.cause):
        ((_, scored),) = read_scores([scores], screen.genes)
        if profiles.typical_own_change > 0:
            ranking.notes.append("predictions: the targets rise, so these are for activations")
    held_out = _held_out(scored, depth, profiles, Judge(screen.causes, read_states(truth)))
    change = edges.coefficient * depth
    table = pd.DataFrame(
        {
            "cause": screen.genes[edges.cause],
            "response": screen.genes[edges.response],
            "rank": pd.Series(edges.cause).groupby(edges.cause).cumcount() + 1,
            "score": edges.score,
            "direction": np.select([change > 0, change < 0], ["up", "down"], ""),
            "expected_change": change,
            **track_record(edges.score, held_out, settings["seed"]),
            "neighbours": edges.among(neighbours_of(screen, settings)),
            "method": scores.stem if scores else "",
        }
    )
    write_table(out, table)
    _write_network(network, table.head(_NETWORK_EDGES))
    ranking.write_notes(notes, dataset.parent.name)


def _held_out(scored: Edges, depth: float, profiles: Effects, judge: Judge) -> HeldOut:
    rows, scores, is_true = judge.judged(scored)
    defined = judge.state_of(scored) != UNDEFINED
    changes = profiles.change[profiles.of_causes[rows], scored.response[defined]]
    return HeldOut(rows, scores, is_true, scored.coefficient[defined] * depth * changes > 0)


def _write_network(path: Path, table: pd.DataFrame) -> None:
    graph = networkx.DiGraph()
    for row in table.to_dict("records"):
        known = {key: value for key, value in row.items() if pd.notna(value)}
        graph.add_edge(known.pop("cause"), known.pop("response"), **known)
    networkx.set_node_attributes(graph, {gene: gene for gene in graph}, "name")
    with atomic(path) as partial:
        networkx.write_graphml(graph, partial)
