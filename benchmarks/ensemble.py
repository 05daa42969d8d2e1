"""The ensemble against every single method, on the screens of ensemble.yaml."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from anchorscreen.data.screen import Screen
from anchorscreen.effects.measured import Effects
from anchorscreen.methods.ensemble_parts.hurdles import hurdles
from anchorscreen.settings.reading import Simulation
from anchorscreen.simulation.screens import simulate_raw
from anchorscreen.validation.curves import Curve
from benchmarks.measure import PUBLIC, command, header, row, steps

PUBLISHED = ["anchor", "icp", "hidden_icp"]


def network_precision(results, simulation, rule):
    """Of ranking by the simulator's own total effects and depths, which no method is given."""
    network = simulate_raw(Simulation(**simulation))[1]
    stored = results / f"work/truth/{rule}.npz"
    profiles = Effects.stored(Screen.open(results / "dataset.h5ad"), stored)
    states = np.load(stored)["states"]
    effects = network.model.total_effects(network.targets)[:, : len(network.genes)]
    scale = np.sqrt(np.nanmean(profiles.trans**2, axis=0))
    if rule != "sie":  # whose hurdle is the very extreme that is to be predicted
        scale = hurdles(profiles, rule, 0.01).rise
    scores, is_true = np.abs(effects * network.depths[:, None] / scale), states == 1
    defined = states >= 0
    return Curve.of(
        scores[defined], is_true[defined], defined.sum(), is_true.sum()
    ).average_precision


def main(folder, _):
    config = Path(__file__).with_suffix(".yaml")
    command("run", "--config", config, "--out", folder, cwd=PUBLIC)
    rivals = ["best published", "ratio", "best single", "ratio"]
    header("screen", "rule", "true pairs", "ensemble", *rivals, "network", "cost")
    blocks = []
    for name, settings in yaml.safe_load(config.read_text())["datasets"].items():
        table = pd.read_csv(folder / name / "summary.tsv", sep="\t", index_col="method")
        precision, rule = table["average_precision"], table["truth"].iloc[0]
        shown = table.apply("{0.average_precision:.3f} ({0.ap_low:.3f}–{0.ap_high:.3f})".format, 1)
        cells = []
        for others in (precision.filter(PUBLISHED), precision.drop("ensemble")):
            best = others.idxmax()
            cells += [f"{best} {shown[best]}", f"{precision['ensemble'] / others.max():.2f}"]
        simulation = settings.get("simulate")
        bulk = simulation and simulation.get("size") != "cells"
        cells.append(f"{network_precision(folder / name, simulation, rule):.3f}" if bulk else "")
        times = steps(folder / name)["s"]
        cost = f"{times['score_ensemble'] / times['fit']:.0%}"
        row(name, rule, table["n_true"].iloc[0], shown["ensemble"], *cells, cost)
        blocks += [precision] * name.startswith("block")
    print("\nMean over the yeast blocks:", pd.DataFrame(blocks).mean().round(4).to_dict())
