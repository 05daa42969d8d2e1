"""Curves, summaries and the leading pairs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.io.result_tables import write_table
from anchorscreen.methods.edges import Edges
from anchorscreen.pipeline.steps.scores import read_scores
from anchorscreen.pipeline.steps.truth import read_states
from anchorscreen.validation.scoring import Judge, restricted, score_methods
from anchorscreen.validation.truth import FALSE, TRUE

TOP_PAIRS = 1000


def neighbours_of(screen: Screen, settings: dict[str, Any]) -> np.ndarray | None:
    from anchorscreen.data.neighbours import neighbour_pairs

    return neighbour_pairs(screen.var, settings["coordinates"], settings["window"])


def curves(
    dataset: Path, scores: list[Path], truths: list[Path], settings: dict[str, Any],
    summary: Path, out: Path, band: Path, top: Path,
) -> None:  # fmt: skip
    """Count true against false positives, for each method, rule and set of pairs."""
    screen = Screen.open(dataset)
    neighbours, is_target = neighbours_of(screen, settings), screen.genes.isin(screen.targets)
    whole = {path.stem: Judge(screen.causes, read_states(path)) for path in truths}
    judges = {
        (rule, pairs): Judge(
            screen.causes, restricted(judge.states, screen.causes, pairs, is_target, neighbours)
        )
        for rule, judge in whole.items()
        for pairs in settings["pairs"]
    }
    leaders = []

    def scored() -> Iterator[tuple[str, Edges]]:
        for method, edges in read_scores(scores, screen.genes):
            best = edges.where(edges.leading(TOP_PAIRS, settings["seed"]))
            leaders.append(_listed(method, best, screen.genes, whole, neighbours))
            yield method, edges

    tables = score_methods(scored(), judges, settings["seed"])
    for path, table in zip((summary, out, band, top), (*tables, pd.concat(leaders)), strict=True):
        write_table(path, table)


def _listed(
    method: str, edges: Edges, genes: pd.Index, judges: dict[str, Judge], neighbours: Any
) -> pd.DataFrame:
    verdicts = {
        rule: pd.Series(judge.state_of(edges)).map({TRUE: True, FALSE: False})
        for rule, judge in judges.items()
    }
    return pd.DataFrame(
        {
            "method": method,
            "rank": np.arange(1, len(edges.cause) + 1),
            "cause": genes[edges.cause],
            "response": genes[edges.response],
            "score": edges.score,
            "coefficient": edges.coefficient,
            "neighbours": edges.among(neighbours),
            **verdicts,
        }
    )
