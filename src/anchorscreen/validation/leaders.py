"""Each method's leading held-out pairs, with what each truth rule says of them."""

import numpy as np
import pandas as pd

from anchorscreen.methods.shared.edges import Edges
from anchorscreen.validation.scoring import Judge
from anchorscreen.validation.truth import FALSE, TRUE

_TOP_PAIRS = 1000


def leading_pairs(
    method: str, edges: Edges, names: pd.Index, judges: dict[str, Judge],
    neighbours: np.ndarray | None, seed: int,
) -> pd.DataFrame:  # fmt: skip
    edges = edges.where(edges.leading(_TOP_PAIRS, seed))
    verdicts = {
        rule: pd.Series(judge.state_of(edges)).map({TRUE: True, FALSE: False})
        for rule, judge in judges.items()
    }
    return pd.DataFrame(
        {
            "method": method,
            "rank": np.arange(1, len(edges.cause) + 1),
            "cause": names[edges.cause],
            "response": names[edges.response],
            "score": edges.score,
            "coefficient": edges.coefficient,
            "neighbours": edges.among(neighbours),
            **verdicts,
        }
    )
