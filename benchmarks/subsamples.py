"""The fits of the paper's protocol on a few subsamples, beside release 0.1.0, in CPU seconds.

Run as a script, it times the package that it finds, and stores that package's tallies.
"""

import resource
import subprocess
import sys
import time

import anndata
import numpy as np

PROTOCOL = ["anchor", "lasso", "icp", "hidden_icp"]
SIZES = {
    "6170 genes, 1639 samples": ({"size": "yeast"}, PROTOCOL, 8),
    "8000 genes, 1111 samples, as the pools of `cells`": (
        {"genes": 8000, "controls": 111, "targets": 1000},
        [*PROTOCOL, "lava"],
        4,
    ),
    "20,000 genes, 600 samples": (
        {"genes": 20_000, "controls": 100, "targets": 500},
        [*PROTOCOL, "lava"],
        2,
    ),
}


def in_the_release(adata, names, subsamples):
    from anchorscreen.methods.registry import METHODS
    from anchorscreen.settings.analysis import Resampling

    from anchorscreen.data.screen import Screen
    from anchorscreen.validation.folds import Fold, assign_folds
    from anchorscreen.validation.stability import Stability, fitter

    screen = Screen(adata.X, adata.obs, adata.var)
    fitters = {name: fitter(name, METHODS[name].options(), True) for name in names}
    fold = Fold(screen, assign_folds(screen.targets, 3, 0), 1)
    return Stability(fitters, Resampling(), adata.n_vars).run(fold, range(subsamples)).values()


def now(adata, names, subsamples):
    from anchorscreen.core.fitting import fit_subsamples
    from anchorscreen.core.plan import variants_of
    from anchorscreen.core.settings import Settings
    from anchorscreen.core.study import Study
    from anchorscreen.methods import METHODS

    study = Study(adata, Settings.checked({"anchor": {"gamma": 2}}), 1)
    group = [variants_of(METHODS[name], study.settings)[0] for name in names]
    tallies = fit_subsamples(study, group, [(1, k) for k in range(subsamples)])
    return [tallies[variant.key, 1] for variant in group]


def main(folder, seed):
    from anchorscreen import simulate
    from benchmarks.measure import first_release, header, row

    header(
        "screen", "seconds a subsample", "0.1.0", "ratio", "peak GB", "0.1.0", "largest difference"
    )
    environments = {"now": None, "in_the_release": first_release(folder)}
    for title, (size, names, count) in SIZES.items():
        simulate(**size, seed=seed).write_h5ad(folder / "screen.h5ad")
        for name, variables in environments.items():
            words = [sys.executable, "-P", __file__, name, folder, str(count), *names]
            subprocess.run(words, env=variables, check=True, stdout=subprocess.DEVNULL)
        new, old = (np.load(folder / f"{name}.npz") for name in environments)
        gap = np.abs(new["tallies"] - old["tallies"]).max()
        seconds = [float(own["seconds"]) for own in (new, old)]
        row(title, *seconds, seconds[1] / seconds[0], float(new["gb"]), float(old["gb"]), gap)


if __name__ == "__main__":
    name, folder, count, *names = sys.argv[1:]
    run, adata = globals()[name], anndata.read_h5ad(f"{folder}/screen.h5ad")
    run(adata[:, :1600].copy(), names, 1)  # loads the kernels
    start = time.process_time()
    tallies = np.hstack([*map(np.array, run(adata, names, int(count)))])
    seconds = (time.process_time() - start) / int(count)
    is_target = adata.var_names.isin(adata.obs["perturbation"])  # no other cause is tallied now
    tallies = tallies[:, is_target[tallies[0].astype(int) // adata.n_vars]]
    gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    np.savez(f"{folder}/{name}.npz", tallies=tallies, seconds=seconds, gb=gb)
