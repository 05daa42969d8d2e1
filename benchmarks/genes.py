"""`fit` for every gene at yeast size, in CPU seconds on one thread unless a row says otherwise."""

import subprocess
import time
from functools import partial
from pathlib import Path

import causalicp
import numpy as np
from sklearn.linear_model import Lasso

from anchorscreen import fit, simulate
from benchmarks.measure import header, peak_gb, peer_python, row, seconds

PEER_RESPONSES = 20


def peer_problems(adata, edges, seed):
    """Rows transformed for γ = 2, and some responses without a knockout, each with its penalty."""
    Z = (adata.X - adata.X.mean(axis=0)) / adata.X.std(axis=0)
    scale, wild = adata.X.std(axis=0), (adata.obs["environment"] == "observational").to_numpy()
    for rows in (wild, ~wild):
        Z[rows] += (np.sqrt(2) - 1) * Z[rows].mean(axis=0)
    free = np.flatnonzero(~adata.var_names.isin(adata.obs["perturbation"]))
    responses = np.random.default_rng(seed).choice(free, PEER_RESPONSES, replace=False)
    coefficients, alphas = np.zeros((len(responses), adata.n_vars)), []
    for beta, j in zip(coefficients, responses, strict=True):
        own = edges[edges["response"] == adata.var_names[j]]
        causes = adata.var_names.get_indexer(own["cause"])
        beta[causes] = own["coefficient"] * scale[causes] / scale[j]
        alphas.append(abs(Z[:, causes[0]] @ (Z[:, j] - Z @ beta)) / len(Z))
    return {"Z": Z, "responses": responses, "alphas": alphas, "coefficients": coefficients}


def main(folder, seed):
    adata = simulate("yeast", targets=986, seed=seed)
    python = peer_python(folder, "adelie", "adelie==1.1.52", "numpy<2")
    size, ours = adata.n_vars, {}
    header("6170 genes, 1146 samples", "seconds", "GB", "peer", "peer's seconds", "ratio")
    for most in (8, 30):
        call = partial(fit, adata, "anchor", gamma=2, max_predictors=most)
        problems = peer_problems(adata, call(), seed)
        np.savez(folder / "problems.npz", **problems)
        script = Path(__file__).with_name("adelie_peer.py")
        printed = subprocess.check_output([python, script, folder / "problems.npz"])
        each, gap = map(float, printed.split())
        ours[most] = seconds(call, budget=8)
        peer = f"adelie, within {gap:.0e}"
        row(
            f"anchor, {most} predictors",
            ours[most],
            peak_gb(call),
            peer,
            each * size,
            each * size / ours[most],
        )
        if most == 8:
            Z, start = np.asfortranarray(problems["Z"]), time.process_time()
            for j, alpha in zip(problems["responses"], problems["alphas"], strict=True):
                Lasso(alpha, fit_intercept=False, copy_X=False).fit(
                    np.delete(Z, j, axis=1), Z[:, j]
                )
            total = (time.process_time() - start) / PEER_RESPONSES * size
            row("", "", "", "scikit-learn Lasso", round(total), round(total / ours[8]))
            from scipy.linalg.blas import ssyrk

            floor = seconds(partial(ssyrk, 1.0, Z.astype(np.float32), trans=1))
            row("", "", "", "half a float32 Gram alone", floor, floor / ours[8])

    call = partial(fit, adata, "icp")
    wild = (adata.obs["environment"] == "observational").to_numpy()
    peer = size * seconds(
        lambda: causalicp.fit([adata.X[wild, :9], adata.X[~wild, :9]], 0, alpha=0.01)
    )
    own = seconds(call, budget=8)
    row("icp", own, peak_gb(call), "causalicp, 8 given", round(peer), round(peer / own))
    causes = adata.var_names[:1479]
    for title, method, options in [
        ("anchor, norm inf, γ = 100", "anchor", {"norm": "inf", "gamma": 100}),
        ("anchor, an anchor per deletion", "anchor", {"anchors": "perturbation"}),
        ("lasso", "lasso", {}),
        ("lava", "lava", {}),
        ("hidden_icp", "hidden_icp", {}),
        ("correlation, 1479 causes", "correlation", {"causes": causes}),
        ("response_prior, 1479 causes", "response_prior", {"causes": causes}),
    ]:
        call = partial(fit, adata, method, **options)
        row(title, seconds(call), peak_gb(call), "", "", "")

    one, two = (seconds(partial(fit, adata, n_jobs=n), time.perf_counter, 6) for n in (1, 2))
    row("anchor on 2 cores, wall", two, "", "1 core", one, one / two)
    for genes, few in ((6170, 115), (2000, 1146), (300, 5000)):
        small, large = (
            simulate(genes=genes, targets=50, replicates=n // 100 + 1, controls=n // 2, seed=seed)
            for n in (few, 10 * few)
        )
        less, more = (seconds(partial(fit, screen)) for screen in (small, large))
        row(
            f"anchor, {genes} genes, {large.n_obs} samples",
            more,
            "",
            f"{small.n_obs} samples",
            less,
            less / more,
        )
