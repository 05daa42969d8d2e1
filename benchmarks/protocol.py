"""The paper's protocol at full size, from a simulated RData file to the report, beside 0.1.0."""

from benchmarks.measure import command, first_release, show_run
from benchmarks.report import show_pages

WITHOUT_IDA = ["--methods", "anchor,lasso,icp,hidden_icp,correlation,response_prior"]  # as in 0.1.0


def main(folder, seed):
    screen, release = folder / "simulated.RData", first_release(folder)
    for variables in (None, release):  # compiles the kernels
        command("run", "--subsamples", 1, "--out", folder / f"warm{bool(variables)}", env=variables)
    command("simulate", screen, "--size", "yeast", "--seed", seed)
    preset = ["run", screen, "--config", "kemmeren", "--cores", 2, "--out"]
    result = command(*preset, folder, *WITHOUT_IDA)
    show_run("The kemmeren preset without IDA, on 2 cores", result, folder / "kemmeren")
    earlier = command(*preset, folder / "release_run", env=release).seconds
    print(
        f"Release 0.1.0: {earlier:.0f} s, which is {earlier / result.seconds:.2f} times as long\n"
    )
    show_run(
        "Adding IDA, which reuses the other fits", command(*preset, folder), folder / "kemmeren"
    )
    show_pages({"its report": folder / "kemmeren/report.html"})
