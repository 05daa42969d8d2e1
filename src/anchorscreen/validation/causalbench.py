"""CausalBench's two statistics for each method's leading pairs, in each set of pairs."""

import pandas as pd

from anchorscreen.data.screen import Screen
from anchorscreen.effects.single_pairs import pair_statistics

_TOPS, _LEVEL = (100, 1000), 0.05


def causalbench(screen: Screen, leaders: pd.DataFrame, workers: int = 1) -> pd.DataFrame:
    """Count Mann-Whitney hits, and average the Wasserstein distance from the controls."""
    pairs = leaders[["cause", "response"]].drop_duplicates()
    numbers = (
        screen.perturbations.get_indexer(pairs["cause"]),
        screen.genes.get_indexer(pairs["response"]),
    )
    pairs[["pvalue", "distance"]] = pair_statistics(screen, *numbers, workers)
    by_set_and_method = leaders.merge(pairs, how="left").groupby(["pairs", "method"], sort=False)
    rows = [
        (method, top, len(part), (part["pvalue"] < _LEVEL).sum(), part["distance"].mean(), name)
        for (name, method), own in by_set_and_method
        for top in _TOPS
        for part in [own[own["rank"] <= top].dropna(subset="pvalue")]
    ]
    columns = ["method", "top", "n_pairs", "mann_whitney_hits", "mean_wasserstein", "pairs"]
    return pd.DataFrame(rows, columns=columns)
