"""illico's and pdex's rank tests of an h5ad file, in an environment of their own.

It prints each one's CPU seconds on one thread, once its kernels are compiled.
"""

import sys
import time

import anndata
import illico
import pdex

cells = anndata.read_h5ad(sys.argv[1])
few = cells[cells.obs["perturbation"].isin(["control", cells.obs["perturbation"].iloc[-1]]), :300]
for test in (
    lambda adata: illico.asymptotic_wilcoxon(adata, True, "perturbation", "control"),
    lambda adata: pdex.pdex(adata, "perturbation", threads=1, is_log1p=True, reference="control"),
):
    test(few.copy())
    start = time.process_time()
    test(cells)
    print(time.process_time() - start)
