"""The paper's protocol at full size, from a simulated RData file to the report."""

import shutil
import time

from playwright.sync_api import sync_playwright

from benchmarks.measure import command, show_run


def opening_times(report, chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for _ in range(3):
            page, start = browser.new_page(offline=True), time.perf_counter()
            page.goto(report.as_uri())
            page.wait_for_selector("#pca .plot-container")
            yield f"{time.perf_counter() - start:.1f}"
            page.close()


def main(folder, seed):
    screen = folder / "simulated.RData"
    command("run", "--subsamples", 1, "--methods", "lasso", "--out", folder / "warm")
    command("simulate", screen, "--size", "yeast", "--seed", seed)
    result = command("run", screen, "--config", "kemmeren", "--out", folder, "--cores", 2)
    show_run("The kemmeren preset on 2 cores", result, folder / "kemmeren")
    report = folder / "kemmeren/report.html"
    print(f"The report has {report.stat().st_size / 1e6:.1f} MB.")
    if chromium := shutil.which("chromium"):
        print(
            "Seconds until its last plot is drawn, three times:", *opening_times(report, chromium)
        )
