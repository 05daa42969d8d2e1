"""The commands on small inputs, in wall seconds, with the kernels compiled."""

from benchmarks.measure import PUBLIC, command, header, row


def main(folder, seed):
    block = PUBLIC / "yeast/blocks/block_01.tsv"
    command("run", "--subsamples", 1, "--out", folder / "warm")
    command("simulate", folder / "yeast.h5ad", "--size", "yeast", "--seed", seed)
    command("simulate", folder / "medium.h5ad", "--genes", 1200, "--targets", 400, "--seed", seed)
    medium = ["run", folder / "medium.h5ad", "--methods", "anchor,lasso,icp,hidden_icp"]
    header("command", "seconds", "GB, all processes")
    for title, words in {
        "--help": ["--help"],
        "check block_01": ["check", block],
        "check, yeast size": ["check", folder / "yeast.h5ad"],
        **{f"run block_01 ({k} of 3)": ["run", block, "--out", folder / k] for k in "123"},
        "run block_01 again": ["run", block, "--out", folder / "1"],
        "run, the demo": ["run", "--out", folder / "demo"],
        "run, 1200 genes, 1 core": [*medium, "--out", folder / "one", "--cores", 1],
        "run, 1200 genes, 2 cores": [*medium, "--out", folder / "two", "--cores", 2],
    }.items():
        if block.exists() or block not in words:
            result = command(*words)
            row(title, result.seconds, result.gb or "")
