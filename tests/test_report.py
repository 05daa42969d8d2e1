"""The report, in headless Chromium."""

import shutil

import anndata
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from anchorscreen.io.result_tables import read_table

pytestmark = pytest.mark.slow
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, finished):
    """Any console error, dialog or request beyond the page itself fails the test."""
    page, trouble, address = browser.new_page(offline=True), [], (finished / "report.html").as_uri()
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url != address and trouble.append(request.url))
    page.goto(address)
    page.locator("#pca").scroll_into_view_if_needed()
    page.wait_for_selector("#pca .plot-container")
    yield page
    page.close()
    assert not trouble


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def test_switching_the_rule_changes_the_answer_the_curves_and_the_table(page, finished):
    summary = read_table(finished / "summary.tsv").query("pairs == 'all'")
    assert "simulated" in page.inner_text("h1")
    for rule, words in (("zscore", "largest z-scores"), ("sie", "strong intervention effects")):
        page.select_option("#truth", rule)
        own = summary[summary["truth"] == rule].sort_values("average_precision", ascending=False)
        assert words in page.inner_text("#answer")
        assert own["method"].iloc[0] in page.inner_text("#answer")
        np.testing.assert_allclose(
            np.array(column(page, "summary", 2), float), own["average_precision"], rtol=0.01
        )
        assert page.evaluate("byId('curves').data[1].y.at(-1)") == own["n_true"].iloc[0]
    assert page.evaluate("byId('gamma').data[0].x") == ["1", "2", "8"]


def test_search_sort_and_scatter_keep_names_as_text(page, finished):
    page.select_option("#method", "lasso")
    page.fill("#search", "<SCRIPT>")
    pairs = list(zip(column(page, "pairs", 2), column(page, "pairs", 3), strict=True))
    assert all(SCRIPT in pair for pair in pairs)
    assert SCRIPT in page.text_content("#scatter")
    adata = anndata.read_h5ad(finished / "dataset.h5ad")
    traces = page.evaluate(
        "Object.fromEntries(byId('scatter').data.map((t) => [t.name, [t.x, t.y]]))"
    )
    knockout = adata[adata.obs["perturbation"] == pairs[0][0], list(pairs[0])].X
    np.testing.assert_allclose(np.ravel(traces["held-out knockout"]), knockout[0], atol=1e-3)
    assert len(traces["controls"][0]) == 24
    assert 64 <= len(traces["training mutants"][0]) <= 67

    page.fill("#search", "")
    page.click("#pairs th >> text=Response")
    assert column(page, "pairs", 3) == sorted(column(page, "pairs", 3))


def test_looking_up_a_gene(page, finished):
    table = read_table(finished / "predictions.tsv")
    page.fill("#gene", "na")
    assert column(page, "effects", 2)[:5] == list(table["response"][table["cause"] == "NA"][:5])
    own = table[table["cause"] == "NA"]
    np.testing.assert_allclose(np.array(column(page, "effects", 6), float), own["precision"])
    page.fill("#gene", response := table["response"][0])
    assert column(page, "causes", 1)[0] == table["cause"][0]
    assert set(column(page, "causes", 2)) == {response}
    page.fill("#gene", read_table(finished / "folds.tsv")["perturbation"][0])
    assert "not predicted" in page.inner_text("#gene-status")
    assert page.is_hidden("#effects")


def test_the_top_pairs_follow_the_chosen_set(page, finished):
    targets = set(read_table(finished / "folds.tsv")["perturbation"])
    assert set(column(page, "pairs", 3)) - targets
    page.select_option("#pair-set", "both_perturbed")
    assert set(column(page, "pairs", 3)) <= targets
