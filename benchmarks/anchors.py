"""Anchors against γ on every real screen: held-out average precision over that of shuffled causes.

One fit a fold, under the screen's default truth rule, averaged over seeds of the folds.
"""

import pandas as pd

from anchorscreen import read, validate
from benchmarks.measure import PUBLIC, header, row

GAMMAS = [2, 16, 100, 1000, "auto"]
MOST_GENES = 1500  # of the two screens with more
# Each with its files, its column of batches, and how many seeds.
SCREENS = {
    "RENGE": ("screens/renge_hipsc.h5ad", "day", 3),
    "TAP-seq": ("screens/tapseq_k562.h5ad", "batch", 3),
    "Dixit": ("screens/dixit_bmdc.h5ad", None, 3),
    "20 yeast blocks": ("yeast/blocks/block_*.tsv", None, 1),
    "yeast, 194 genes": ("yeast/mutants_194genes.tsv.gz", None, 1),
    "yeast induction": ("effects/yeast_induction.tsv.gz", None, 3),
    "GL261": ("effects/gl261_long.csv.gz", None, 1),
    "worm": ("screens/worm_rnai.h5ad", "batch", 1),
}


def measure(adata, batch, seed):
    """Average precision, and that of shuffled causes, by anchors and γ."""
    has_controls = (adata.obs["environment"] == "observational").any()
    anchors = ["pooled"] * int(has_controls) + ["perturbation", "perturbation_clusters"]
    if batch:
        adata.obs[batch] = adata.obs[batch].astype("category")
    sweeps = {
        "": {"anchors": anchors + [batch] * bool(batch), "gamma": GAMMAS},
        ", norm inf": {"anchors": ["perturbation"], "gamma": GAMMAS, "norm": "inf"},
    }
    for suffix, sweep in sweeps.items():
        results = validate(
            adata, methods=["anchor", "lasso"], anchor=sweep, subsamples=0, seed=seed, pairs="all",
            max_genes=MOST_GENES, progress=False,
        )  # fmt: skip
        summary = results.summary.drop_duplicates("method").set_index("method")
        for method in results.provenance["methods"]:
            name, gamma = (method["options"].get(key) for key in ("anchors", "gamma"))
            name = (
                "none: the lasso" if name is None else ("batch" if name == batch else name) + suffix
            )
            yield (
                name,
                gamma or 2,
                *summary.loc[method["name"], ["average_precision", "ap_shuffled"]],
            )


def main(*_):
    header("screen", "anchors", *(f"γ = {gamma}" for gamma in GAMMAS))
    for title, (pattern, batch, seeds) in SCREENS.items():
        found = [
            line
            for adata in map(read, sorted(PUBLIC.glob(pattern)))
            for seed in range(seeds)
            for line in measure(adata, batch, seed)
        ]
        table = pd.DataFrame(found, columns=["anchors", "gamma", "real", "shuffled"])
        for anchors, own in table.groupby("anchors"):
            means = own.groupby("gamma", sort=False)[["real", "shuffled"]].mean()
            cells = (f"{real:.3f} ({real / shuffled:.2f})" for real, shuffled in means.to_numpy())
            row(title, anchors, *cells)
