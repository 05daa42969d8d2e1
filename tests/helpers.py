"""Small screens and independent answers that several test files use."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PUBLIC = Path(os.environ.get("ANCHORSCREEN_DATA", ROOT.parent / "shared" / "data"))
COMMAND = [str(Path(sys.executable).with_name("anchorscreen"))]
SMALL_RUN = {"subsamples": 6, "truth": ["sie", "zscore"], "anchor": {"gamma": [2, 8]}}


def public(name):
    if not (PUBLIC / name).exists():
        pytest.skip(f"the public file {name} is not under ANCHORSCREEN_DATA")
    return PUBLIC / name


def make_screen(values, labels, genes=None, **obs):
    genes = [f"g{k}" for k in range(np.shape(values)[1])] if genes is None else genes
    environment = np.where(np.array(labels) == "control", "observational", "interventional")
    table = pd.DataFrame({"perturbation": labels, "environment": environment, **obs})
    table.index = [f"s{k}" for k in range(len(table))]
    return anndata.AnnData(np.array(values, dtype=float), table, pd.DataFrame(index=genes))


def random_screen(seed=0, genes=30, controls=20, targets=18, replicates=1):
    """Correlated genes, with a batch and a dose, and knockouts of the first `targets`."""
    rng = np.random.default_rng(seed)
    labels = ["control"] * controls + [f"g{k}" for k in range(targets) for _ in range(replicates)]
    size = len(labels)
    values = rng.normal(size=(size, 4)) @ rng.normal(size=(4, genes)) + rng.normal(
        size=(size, genes)
    )
    values[controls:] += rng.normal(size=genes)
    values[np.arange(controls, size), np.repeat(np.arange(targets), replicates)] -= 6
    values = values * rng.uniform(0.2, 5, genes) + rng.normal(size=genes)
    batch, dose = rng.choice(["x", "y", "z"], size), rng.normal(size=size)
    return make_screen(values, labels, batch=batch, dose=dose)


def regression_of(adata, gene):
    """The rows, predictors' names, standardised X and y, and scales of one response's fit."""
    rows = np.array([gene not in label.split("+") for label in adata.obs["perturbation"]])
    table = adata[rows].to_df()
    scale = table.std(ddof=0)
    standard = (table - table.mean()) / scale
    X = standard.drop(columns=gene)
    return rows, X.columns, X.to_numpy(), standard[gene].to_numpy(), scale


def projection(anchors):
    design = pd.get_dummies(pd.DataFrame(anchors)).to_numpy(dtype=float)
    design = design - design.mean(axis=0)
    return design @ np.linalg.pinv(design, rcond=1e-10)


def standardised(edges, gene, names, scale):
    found = edges[edges["response"] == gene].set_index("cause")["coefficient"]
    return (found.reindex(names, fill_value=0.0) * scale[names] / scale[gene]).to_numpy()


def cli(*arguments, cwd=None, ok=True, env=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        capture_output=True,
        text=True,
        env=env and {**os.environ, **env},
        check=False,
    )
    done.text = done.stdout + done.stderr
    assert (done.returncode == 0) == ok, done.text
    return done


def snakemake(*words, cwd, ok=True, snakefile=ROOT / "Snakefile"):
    command = [sys.executable, "-m", "snakemake", "--cores", "2", "-s", snakefile, *map(str, words)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done.stdout + done.stderr


def copied_package(folder):
    """The source of a copy that can be edited, and the variables under which it runs."""
    for name in ("src", "scripts", "workflow", "config", "envs"):
        shutil.copytree(ROOT / name, folder / name)
    return folder / "src/anchorscreen", {**os.environ, "PYTHONPATH": str(folder / "src")}


def tree(folder):
    """A checksum for each file."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): hashlib.sha256(p.read_bytes()).hexdigest() for p in files}


def scores(folder, method):
    table = pd.read_parquet(Path(folder) / "scores" / f"{method}.parquet")
    return table.sort_values(["cause", "response"], ignore_index=True)


def assert_same_scores(first, second, methods=None):
    methods = methods or [path.stem for path in (Path(first) / "scores").glob("*.parquet")]
    assert methods
    for method in methods:
        pd.testing.assert_frame_equal(
            scores(first, method), scores(second, method), rtol=0, atol=1e-9
        )


def changed_since(folder):
    """Note the files' times now. The returned function lists what has been written since."""

    def times():
        files = (path for path in Path(folder).rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in files}

    before = times()
    return lambda: {name for name, time in times().items() if before.get(name) != time}


def modular_screen(folder, missing=0.0, seed=0):
    """Unmeasured targets in ten modules, each with a profile of its own, and noise of SD 0.5.

    Also the true profiles of one untried gene a module, and files of the modules and of a shuffle.
    """
    rng, names = np.random.default_rng(seed), np.array([f"t{k}" for k in range(130)])
    profiles = rng.normal(size=(10, 40)) * np.linspace(0.5, 2, 10)[:, None]
    modules = np.arange(130) % 10
    values = profiles[modules[:120]] + 0.5 * rng.normal(size=(120, 40))
    values[rng.random(values.shape) < missing] = np.nan
    files = [folder / "sets.csv", folder / "shuffled.csv"]
    for path, terms in zip(files, [modules, rng.permutation(modules)], strict=True):
        rows = [f"{name},module {term}" for name, term in zip(names, terms, strict=True)]
        path.write_text("\n".join(["gene,term", "loner,alone", *rows]))
    return make_screen(values, names[:120]), pd.DataFrame(profiles, names[120:]), *files


def drawn(page):
    """The report's page, once its plots are there."""
    page.wait_for_selector("body[data-ready][data-plots=drawn]", timeout=90_000)
    return page
