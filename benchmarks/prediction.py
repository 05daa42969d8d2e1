"""How well held-out knockouts are predicted, on real screens, with the same defaults for all."""

import time
import warnings

import numpy as np
import pandas as pd

from anchorscreen import predict, read, simulate, validate
from anchorscreen.validation.by_response import auroc_by_response
from benchmarks.measure import PUBLIC, header, row

# Factors' binding sites are left out, as some are drawn from expression data.
YEAST = [f for f in sorted(PUBLIC.glob("knowledge/yeast/*")) if "tf_binding" not in f.name]
HUMAN = sorted(PUBLIC.glob("knowledge/human/*"))  # which also serves the mouse, by symbol
DELETIONS, GL261 = PUBLIC / "yeast/mutants_194genes.tsv.gz", PUBLIC / "effects/gl261_long.csv.gz"
SEEDS = range(5)
REAL = {
    "1484 deletions": (DELETIONS, {"knowledge": YEAST, "truth": "zscore"}),
    "yeast induction": (
        PUBLIC / "effects/yeast_induction.tsv.gz",
        {"knowledge": YEAST, "relative": True, "truth": "zscore"},
    ),
    "GL261": (GL261, {"knowledge": HUMAN, "every": 6}),
    "worm": (PUBLIC / "screens/worm_rnai.h5ad", {"every": 8}),
    "RENGE": (PUBLIC / "screens/renge_hipsc.h5ad", {}),
}
SIMULATED = [(300, 60, 180), (500, 40, 300), (800, 100, 400)]  # genes, controls, targets
MEASURES = ["average_precision", "auroc_by_response", "r2_over_mean", "centred_correlation"]
MEASURES += ["discrimination"]


def leading(data, every=1, **settings):
    """The summary's rows of the leading set of pairs, by method.

    `every` keeps only the targets and one in so many genes of a wide screen, to save time.
    """
    if every > 1:
        data = read(data)
        kept = data.var_names.isin(data.obs["perturbation"]) | (np.arange(data.n_vars) % every == 0)
        data, settings["normalize"] = data[:, kept].copy(), "none"
    summary = validate(data, progress=False, **settings).summary
    return summary[summary["pairs"] == summary["pairs"][0]].set_index("method")


def deletions():
    methods = ["response_prior", "linear", "similarity", "ensemble"]
    given = {"methods": methods, "truth": "zscore", "knowledge": YEAST, "subsamples": 10}
    runs = pd.concat(leading(DELETIONS, seed=seed, **given)[MEASURES] for seed in SEEDS)
    header("1484 yeast deletions", *MEASURES, "range of average precision")
    for method in methods:
        low, high = runs.loc[method, "average_precision"].agg(["min", "max"])
        row(method, *runs.loc[method].mean().round(3), f"{low:.3f}–{high:.3f}")


def perturbqa():
    header("PerturbQA", "other cell line", "does it change", "which way", "CPU seconds")
    for line, other in [("k562", None), ("rpe1", None), ("rpe1", "k562")]:
        adata = read(PUBLIC / f"perturbqa/{line}.csv.gz")
        train, test = (adata[adata.obs["split"] == part].copy() for part in ("train", "test"))
        knowledge = HUMAN + [PUBLIC / f"perturbqa/{other}.csv.gz"] * bool(other)
        start = time.process_time()
        found = predict(train, test.obs["perturbation"], knowledge=knowledge, subsamples=0)
        changes = np.where(np.isnan(test.X), -1, test.X != 0)
        rises = np.where(changes == 1, test.X > 0, -1)
        figures = (
            auroc_by_response(found.layers[layer], states, np.zeros(test.n_obs))
            for layer, states in (("score", changes), ("rises", rises))
        )
        row(line, other or "no", *figures, round(time.process_time() - start))


def second_screen():
    header("GL261, ensemble", *MEASURES)
    for title, more in [("alone", []), ("with the irradiated screen", ["gl261_irradiated.h5ad"])]:
        knowledge = HUMAN + [GL261.with_name(name) for name in more]
        summary = leading(GL261, methods="ensemble", knowledge=knowledge, subsamples=0, every=6)
        row(title, *summary.loc["ensemble", MEASURES])


def next_batch():
    adata, ratios = read(DELETIONS), []
    targets = adata.obs["perturbation"].astype(str).to_numpy()
    whole = validate(adata, methods="response_prior", truth="zscore", progress=False)
    true_pairs = whole.truth["zscore"]["cause"].value_counts().reindex(targets, fill_value=0)
    for seed in SEEDS:
        known, rest = np.split(np.random.default_rng(seed).permutation(len(targets)), [150])
        batch = validate(
            adata[known].copy(), methods="ensemble", truth="zscore", knowledge=YEAST, subsamples=10,
            next_among=list(targets[rest]), next_targets=100, progress=False,
        ).next_targets  # fmt: skip
        ratios.append(true_pairs[batch["gene"]].mean() / true_pairs.iloc[rest].mean())
    header("from 150 deletions, the next 100", "mean", "least", "most")
    row("true pairs over a random pick's", np.mean(ratios), min(ratios), max(ratios))


def against_single_methods():
    header("screen", "ensemble", "best single method", "ratio", "R² over the mean", "p_shuffled")

    def show(title, summary):
        others, own = summary["average_precision"].drop("ensemble"), summary.loc["ensemble"]
        best, precision = f"{others.idxmax()} {others.max():.3f}", own["average_precision"]
        row(
            title,
            precision,
            best,
            precision / others.max(),
            round(own["r2_over_mean"], 3),
            own["p_shuffled"],
        )

    for title, (path, settings) in REAL.items():
        show(title, leading(path, subsamples=10, **settings))
    blocks = pd.concat(leading(p, subsamples=10) for p in sorted(PUBLIC.glob("yeast/blocks/*")))
    means = blocks[["average_precision", "r2_over_mean", "p_shuffled"]].groupby("method").mean()
    show("20 yeast blocks, mean", means)


def simulated(seed):
    header("simulated genes, controls, targets", "ensemble", "best of anchor and the ICPs", "ratio")
    for genes, controls, targets in SIMULATED:
        adata = simulate(genes=genes, controls=controls, targets=targets, seed=seed)
        methods = ["anchor", "icp", "hidden_icp", "ensemble"]
        precision = leading(adata, methods=methods, subsamples=20)["average_precision"]
        own, best = precision["ensemble"], precision.drop("ensemble").max()
        row(f"{genes}, {controls}, {targets}", own, best, own / best)


def main(_, seed):
    if not DELETIONS.exists():
        return print("The public screens are not under ANCHORSCREEN_DATA.")
    warnings.filterwarnings("ignore", "predictions: nothing is known")
    for table in (deletions, perturbqa, second_screen, next_batch, against_single_methods):
        table()
        print()
    simulated(seed)
