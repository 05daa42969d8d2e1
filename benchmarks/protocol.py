"""The paper's protocol at full size, from a simulated RData file to the report."""

from benchmarks.measure import command, show_run
from benchmarks.report import show_pages


def main(folder, seed):
    screen = folder / "simulated.RData"
    command("run", "--subsamples", 1, "--methods", "lasso", "--out", folder / "warm")
    command("simulate", screen, "--size", "yeast", "--seed", seed)
    result = command("run", screen, "--config", "kemmeren", "--out", folder, "--cores", 2)
    show_run("The kemmeren preset on 2 cores", result, folder / "kemmeren")
    show_pages({"its report": folder / "kemmeren/report.html"})
