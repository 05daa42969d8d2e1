"""The page: its size, and how soon headless Chromium has it ready, beside its plotting library."""

import shutil
from importlib.resources import files
from statistics import median

from playwright.sync_api import sync_playwright

import anchorscreen
from benchmarks.measure import PUBLIC, header, row

_OPENINGS = 5
# The page's own clock, since polling from outside would be late and add to the work. Its tables and
# controls answer at `ready`, and then it draws one plot after another.
_STOPWATCH = """window.timed = new Promise((done) => {
  let ready;
  new MutationObserver(() => {
    if (document.body?.dataset.ready) ready ??= performance.now();
    if (document.body?.dataset.plots === "drawn") done([ready, performance.now()]);
  }).observe(document, { subtree: true, attributeFilter: ["data-ready", "data-plots"] });
})"""
_ALONE = "<meta charset=utf-8><body><script>{};{}</script>"
_AT_ONCE = "Object.assign(document.body.dataset, { ready: true, plots: 'drawn' })"


def opening_times(browser, path):
    """Seconds to each stage, and the CPU seconds of the page's thread, which other load spares."""
    page = browser.new_page(offline=True)
    page.add_init_script(_STOPWATCH)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(path.as_uri())
    ready, drawn = page.evaluate("timed")
    metrics = {own["name"]: own["value"] for own in tools.send("Performance.getMetrics")["metrics"]}
    page.close()
    return ready / 1000, drawn / 1000, metrics["TaskDuration"]


def show_pages(pages):
    """`pages` are paths by title. The times are medians."""
    if not (chromium := shutil.which("chromium")):
        print("Chromium is not on PATH, so no page is timed.")
        return
    header("page", "MB", "s until it answers", "s until the last plot", "CPU s of its thread")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for title, path in pages.items():
            times = [opening_times(browser, path) for _ in range(_OPENINGS)]
            row(title, path.stat().st_size / 1e6, *map(median, zip(*times, strict=True)))


def main(folder, seed):
    screens = {
        "yeast block_01": PUBLIC / "yeast/blocks/block_01.tsv",
        "RENGE": PUBLIC / "screens/renge_hipsc.h5ad",
    }
    screens = {title: path for title, path in screens.items() if path.exists()}
    screens["yeast size, simulated"] = anchorscreen.simulate(
        genes=6170, controls=160, targets=1479, seed=seed
    )
    library = (files("bokeh") / "server/static/js/bokeh.min.js").read_text(encoding="utf-8")
    pages = {"BokehJS alone": folder / "library.html"}
    pages["BokehJS alone"].write_text(_ALONE.format(library, _AT_ONCE), encoding="utf-8")
    for title, screen in screens.items():
        # Few subsamples leave the page as full as many do.
        anchorscreen.validate(screen, subsamples=2, progress=False).save(folder / title)
        pages[title] = folder / title / "report.html"
    show_pages(pages)
