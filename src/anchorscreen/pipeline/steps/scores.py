"""Each method's held-out scores."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.io.result_tables import read_pairs, write_pairs
from anchorscreen.methods.edges import Edges
from anchorscreen.pipeline.plan import TABLE
from anchorscreen.pipeline.steps.ranking import Ranking
from anchorscreen.pipeline.steps.split import read_folds

_COLUMNS = {"fold": np.int32, "score": np.float64, "coefficient": np.float64}


def score(
    dataset: Path, pools: Path | None, folds: Path, tallies: list[Path], truth: Path | None,
    settings: dict[str, Any], out: Path, notes: Path,
) -> None:  # fmt: skip
    """Score each held-out target against every other gene."""
    screen, assigned = Screen.open(dataset), read_folds(folds)
    ranking = Ranking(screen, pools, assigned, tallies, truth, settings)
    if settings["method"] == TABLE:
        from anchorscreen.pipeline.steps.imported import imported_scores

        blocks: Iterable[Edges] = [
            imported_scores(Path(settings["options"]["scores"]), screen, assigned)
        ]
    else:
        blocks = (edges for k in sorted(set(assigned.values())) for edges in ranking.blocks(k))
    fold_of = np.array([assigned.get(name, 0) for name in screen.genes])
    parts = ({**edges._asdict(), "fold": fold_of[edges.cause]} for edges in blocks)
    write_pairs(out, list(screen.genes), _COLUMNS, parts)
    ranking.write_notes(notes, dataset.parent.name)


def read_scores(paths: list[Path], genes: pd.Index) -> Iterator[tuple[str, Edges]]:
    for path in paths:
        yield path.stem, Edges(*read_pairs(path, genes, ["score", "coefficient"]))
