"""Each call and command on the real screens, and on copies ten times as large, in wall seconds.

The copies repeat the samples, or the genes where there is one sample for each perturbation, with a
little noise. So their times count, and their results do not. All of it is on 2 cores.
"""

import time
from functools import partial

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

from anchorscreen import fit, predict, read, validate
from benchmarks.measure import PUBLIC, command, header, row, seconds
from benchmarks.prediction import DELETIONS, YEAST

SCREENS = {
    "RENGE": (PUBLIC / "screens/renge_hipsc.h5ad", []),
    "TAP-seq": (PUBLIC / "screens/tapseq_k562.h5ad", []),
    "1484 deletions": (DELETIONS, YEAST),
    "worm": (PUBLIC / "screens/worm_rnai.h5ad", []),
}
SUBSAMPLES = 2  # only the fits grow with them


def enlarged(adata, seed):
    axis = int(adata.obs["perturbation"].is_unique)
    values = adata.X.toarray() if scipy.sparse.issparse(adata.X) else adata.X
    rng, copies = np.random.default_rng(seed), [values]
    copies += [values * rng.lognormal(0, 0.3, values.shape).astype(values.dtype) for _ in range(9)]
    names = adata.var_names.tolist()
    obs = pd.concat([adata.obs] * (1 if axis else 10))
    obs = obs.filter(["perturbation", "batch", "guide"]).reset_index(drop=True).rename(index=str)
    names += [f"{name}.{k}" for k in range(1, 10 if axis else 1) for name in adata.var_names]
    return anndata.AnnData(np.concatenate(copies, axis), obs, pd.DataFrame(index=names))


def timings(path, knowledge, out, normalize):
    once = partial(seconds, clock=time.perf_counter, most=1)
    adata = read(path, normalize=normalize)
    given = {"n_jobs": 2, "subsamples": SUBSAMPLES, "knowledge": knowledge, "normalize": normalize}
    untried = adata.var_names.difference(adata.obs["perturbation"])[:20]
    flags = ["--set", f"knowledge={list(map(str, knowledge))}", "--set", f"normalize={normalize}"]
    return [
        f"{adata.n_obs:,} × {adata.n_vars:,}",
        once(partial(read, path, normalize=normalize)),
        once(partial(fit, adata, "anchor", n_jobs=2)),
        once(partial(fit, adata, "ida", n_jobs=2)),
        once(partial(predict, path, untried, **given)),
        once(partial(validate, path, progress=False, **given)),
        command("check", path, *flags).seconds,
        command("run", path, *flags, "--subsamples", SUBSAMPLES, "--out", out).seconds,
    ]


def main(folder, seed):
    validate(SCREENS["RENGE"][0], subsamples=1, progress=False)  # loads the kernels
    header("screen", "size", "read", "fit anchor", "fit ida", "predict", "validate", "check", "run")
    for title, (path, knowledge) in SCREENS.items():
        larger = folder / f"{title.replace(' ', '_')}_x10.h5ad"
        enlarged(read(path), seed).write_h5ad(larger)
        row(title, *timings(path, knowledge, folder, "auto"))
        row("× 10", *timings(larger, knowledge, folder, "none"))
