"""Which untried genes to perturb next: those likely to do much, and unlike one another."""

import numpy as np
import pandas as pd

from anchorscreen.knowledge.model import SimilarityModel

COLUMNS = ["gene", "rank", "expected_responses", "reason", "responses", "like", "shared"]
_NAMED_RESPONSES = 3


def choose(model: SimilarityModel, genes: pd.Index, values: np.ndarray, count: int) -> list[int]:
    """Greedily, by value. A pick takes from each other gene the share r² of its value, where r is
    their profiles' correlation in the model: that much of it the pick would already show."""
    vectors, left, chosen = model.vectors(genes), values.astype(float), []
    spreads = np.sqrt(model.kernel.diagonal(vectors) + 1)
    for _ in range(min(count, len(genes))):
        chosen.append(pick := int(np.argmax(left)))
        covariance = model.kernel.between(vectors, [own[[pick]] for own in vectors])[:, 0]
        left *= 1 - np.square(covariance / (spreads * spreads[pick]))
        left[pick] = -np.inf
    return chosen


def next_targets(
    model: SimilarityModel, expected: pd.Series, leading: pd.DataFrame, count: int, aimed: bool
) -> pd.DataFrame:
    """`expected` has each candidate's number of responses, and `leading` its best pairs in order.

    If `aimed`, both are about the genes that the user wants to move.
    """
    # Like genes that move the wanted ones are all of use, so those are not spread out.
    by_value = np.argsort(-expected.to_numpy(), kind="stable")
    chosen = (
        by_value[:count] if aimed else choose(model, expected.index, expected.to_numpy(), count)
    )
    table = expected.iloc[chosen].rename_axis("gene").reset_index(name="expected_responses")
    table["rank"] = np.arange(1, len(table) + 1)
    by_cause = leading[leading["cause"].isin(table["gene"])].groupby("cause")
    responses = by_cause["response"].agg(lambda names: ", ".join(names[:_NAMED_RESPONSES]))
    table = table.join(responses.rename("responses"), on="gene")
    table = table.join(by_cause[["like", "shared"]].first(), on="gene")
    places = np.argsort(by_value)[chosen] + 1
    what = "of the listed genes" if aimed else "genes"
    table["reason"] = [
        f"expected to move {value:.2g} {what}, number {place:,} of {len(expected):,} candidates"
        + ("; less like the earlier picks than those ahead of it" if place > rank else "")
        for value, place, rank in zip(
            table["expected_responses"], places, table["rank"], strict=True
        )
    ]
    text = ["responses", "like", "shared"]
    return table.assign(**table[text].astype(object).where(table[text].notna(), ""))[COLUMNS]
