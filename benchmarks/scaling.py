"""The screen of `cells` with a tenth of the cells, and a screen of 20,000 genes.

Pseudobulk fits cost the same for any number of cells, so two subsamples are enough here. Compare
the rules that read the cells with those of `cells`.
"""

import anndata

from benchmarks.measure import command, header, row, show_run

SCREENS = {"tenth": (8000, 1000, 27, "lasso"), "wide": (20_000, 300, 20, "anchor,icp,ensemble")}


def main(folder, seed):
    for name, (genes, targets, cells, methods) in SCREENS.items():
        shape = ["--genes", genes, "--targets", targets, "--replicates", cells, "--controls", 3000]
        command("simulate", folder / f"{name}.h5ad", "--size", "cells", *shape, "--seed", seed)
        settings = [
            "--subsamples",
            2,
            "--methods",
            methods,
            "--set",
            f"predict_with={methods.split(',')[0]}",
        ]
        result = command("run", folder / f"{name}.h5ad", *settings, "--out", folder, "--cores", 2)
        show_run(f"{3000 + targets * cells:,} cells by {genes:,} genes", result, folder / name)

    tenth = anndata.read_h5ad(folder / "tenth.h5ad")
    tenth.X = tenth.X.tocsc()
    tenth.write_h5ad(folder / "tenth_csc.h5ad")
    header("check", "seconds", "GB")
    for name in ("tenth.h5ad", "tenth_csc.h5ad"):
        result = command("check", folder / name)
        row(name, result.seconds, result.gb)
