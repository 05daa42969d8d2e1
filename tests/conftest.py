import shutil

import pytest
import yaml
from helpers import SMALL_RUN, cli, drawn

from anchorscreen import simulate


@pytest.fixture(scope="session")
def screen_file(tmp_path_factory):
    """A simulated screen with names that a page, a shell or a spreadsheet could misread."""
    adata = simulate(genes=130, controls=24, targets=100, seed=11)
    effects = adata.uns.pop("effects")
    busiest = effects["cause"].value_counts().index[:2]
    free = adata.var_names[~adata.var_names.isin(adata.obs["perturbation"])][:2]
    hostile = ["<script>alert(1)</script>", "=SUM(A1)", "@x $(y) {z}", "NA"]
    names = dict(zip([*busiest, *free], hostile, strict=True))
    adata.var_names = [names.get(name, name) for name in adata.var_names]
    adata.obs["perturbation"] = [names.get(name, name) for name in adata.obs["perturbation"]]
    path = tmp_path_factory.mktemp("input") / "screen.h5ad"
    adata.write_h5ad(path)
    path.with_name("config.yaml").write_text(yaml.safe_dump(SMALL_RUN))
    return path


@pytest.fixture(scope="session")
def finished(screen_file, tmp_path_factory):
    """The results of one unbroken run of every method."""
    out = tmp_path_factory.mktemp("finished")
    cli("run", screen_file, "--config", screen_file.with_name("config.yaml"), "--out", out)
    return out / "screen"


QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_page(browser):
    """Any console error, dialog or request beyond the page itself fails the test."""
    trouble, pages = [], []

    def opened(folder, view="", **device):
        page, address = browser.new_page(offline=True, **device), (folder / "report.html").as_uri()
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(address) or trouble.append(sent.url))
        page.goto(address + view)
        pages.append(drawn(page))
        return page

    opened.trouble = trouble
    yield opened
    for page in pages:
        drawn(page).close()
    assert not trouble
