"""This run beside the figures of Meinshausen et al. 2016. Those are quoted second-hand."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.curves import Curve
from anchorscreen.validation.scoring import Judge

RULE = "sie"  # under which those figures were made
_LEADING_TRUE = {"icp": 5, "hidden_icp": 4}
_LEADING_PAIRS = [
    ("YMR104C", "YMR103C"),
    ("YPL273W", "YMR321C"),
    ("YCL040W", "YCL042W"),
    ("YLL019C", "YLL020C"),
    ("YMR186W", "YPL240C"),
    ("YDR074W", "YBR126C"),
    ("YMR173W", "YMR173W-A"),
    ("YGR162W", "YGR264C"),
]


def beside_published(
    screen: Screen, judge: Judge, scored: Iterable[tuple[str, Edges]]
) -> pd.DataFrame:
    """Counts, the true pairs at the top, and the leading pairs' ranks."""
    rows: list[tuple[str, str, object, object]] = [
        ("genes", "", 6170, len(screen.genes)),
        ("wild types", "", 160, screen.is_control.sum()),
        ("deletions", "", 1479, (~screen.is_control).sum()),
        ("strong effects", "", 10_757, judge.n_true),
        ("pairs, with each gene and itself", "", 9_125_430, len(screen.causes) * len(screen.genes)),
        ("pairs", "", "", judge.n_pairs),
    ]
    for method, edges in scored:
        curve = Curve.of(*judge.judged(edges)[1:], judge.n_pairs, judge.n_true)
        rows.append(
            (
                "true pairs before the first false",
                method,
                _LEADING_TRUE.get(method, ""),
                curve.leading_true,
            )
        )
        for pair in _LEADING_PAIRS:
            cause, response = screen.genes.get_indexer(pair)
            own = edges.score[(edges.cause == cause) & (edges.response == response)]
            rank: object = "not in the data" if min(cause, response) < 0 else "not scored"
            if len(own):
                rank = int(np.sum(edges.score > own[0])) + 1
            rows.append((f"rank of {' → '.join(pair)}", method, "leading", rank))
    return pd.DataFrame(rows, columns=["figure", "method", "published", "this_run"])
