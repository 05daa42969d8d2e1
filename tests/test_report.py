"""The report, in headless Chromium, on the output of real runs."""

import re
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from helpers import drawn, make_screen, public
from PIL import Image

import anchorscreen
from anchorscreen.errors import InputError
from anchorscreen.report.encoding import plain

pytestmark = pytest.mark.slow

SCRIPT, MARKUP, TEX = "</script><script>alert(1)//", "<img src=x onerror=alert(1)>", "$$a$$ @tip &#"
TWO_RULES = {"truth": ["differential", "zscore"], "progress": False}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
CELLS = 400  # of each target, which is more than are drawn


def cell_screen():
    """Simulated. Each target drives one gene, but only on the second day, whose cells come last.

    g1 and g2 drive the targets g4 and g5, g7 fails, g8 is thin, and `enhancer` is not measured.
    """
    rng = np.random.default_rng(0)
    genes = [SCRIPT, *(f"g{k}" for k in range(1, 12)), MARKUP, TEX, *(f"h{k}" for k in range(16))]
    sizes = {"control": 800, **dict.fromkeys([*genes[:8], "enhancer"], CELLS), "g8": 4}
    labels = np.repeat(list(sizes), list(sizes.values()))
    day = np.concatenate([np.arange(size) * 2 // size for size in sizes.values()])
    lane, guide = rng.integers(2, size=(2, len(labels)))
    values = rng.normal(size=(len(labels), len(genes)))
    for k in range(7):
        values[(labels == genes[k]) & ((k != 3) | (guide == 0)), k] -= 3
    for cause, response in enumerate([12, 4, 5, 13, 14, 15, 16]):
        values[:, response] += 0.8 * values[:, cause] * day
    values[labels == "enhancer", 20] += 1
    values += 5 + 2 * lane[:, None]
    guides = [f"{label}-{number}" for label, number in zip(labels, guide, strict=True)]
    order = np.argsort(day, kind="stable")
    obs = {
        "lane": np.array(["A", "B"])[lane],
        "guide": np.array(guides),
        "dose": rng.random(len(day)),
    }
    return make_screen(
        values[order], list(labels[order]), genes, **{k: v[order] for k, v in obs.items()}
    )


def saved(data, folder, **settings):
    anchorscreen.validate(data, **settings).save(folder)
    return anchorscreen.load(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(scope="module")
def results(folder):
    methods = ["anchor", "lasso", "similarity", "correlation", "response_prior"]
    options = {"anchor": {"gamma": [2, 8]}, "covariates": "dose", "predict_with": "similarity"}
    return saved(cell_screen(), folder, methods=methods, subsamples=2, **options, **TWO_RULES)


@pytest.fixture
def page(open_page, folder, results):
    return open_page(folder)


def shown(page, table):
    """A table's text, by its headings."""
    headings, *rows = page.locator(f"#{table} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].filter(c => !c.hidden).map(c => c.textContent))"
    )
    return pd.DataFrame(rows, columns=[heading.replace("\xa0", " ") for heading in headings])


def layers(page, plot):
    """What Bokeh was given to draw, as pairs of a name and the data."""
    return (
        drawn(page)
        .locator(f"#{plot} .canvas")
        .evaluate(
            "box => box.view.model.renderers.map(layer => [layer.name, layer.data_source.data])"
        )
    )


def choose_pair(page, cause, response):
    page.fill("#search", response)
    pairs = shown(page, "pairs")
    (row,) = np.flatnonzero((pairs["Cause"] == cause) & (pairs["Response"] == response))
    page.locator("#pairs tbody tr").nth(int(row)).click()


def scatter_means(page):
    """The response's marked means, by the start of each group's name."""
    marks = [data for name, data in layers(page, "scatter") if name is None]
    return {re.split("[ ,:]", data["tip"][0])[0]: data["y"][0] for data in marks}


def rows_of(table, truth="differential", pairs="all"):
    return table[(table["truth"] == truth) & (table["pairs"] == pairs)]


def test_the_scatter_is_a_fair_sample_with_the_means_of_all_cells(page, results):
    page.select_option("#method", "correlation")
    choose_pair(page, "g4", "h0")
    cells = results.dataset.obs.assign(y=results.dataset.to_df()["h0"])
    controls = cells[cells["environment"] == "observational"]
    lanes = controls.groupby("lane", observed=True)["y"].mean().to_dict()
    cells["y"] += controls["y"].mean() - cells["lane"].astype(str).map(lanes)
    own = cells["y"][cells["perturbation"] == "g4"]
    means, points = scatter_means(page), dict(layers(page, "scatter"))
    assert means["controls"] == pytest.approx(controls["y"].mean(), abs=1e-4)
    assert means["g4"] == pytest.approx(own.mean(), abs=0.01)
    fold = results.folds.set_index("perturbation")["fold"]
    training = cells["y"][cells["perturbation"].isin(fold.index[fold != fold["g4"]])]
    assert means["training"] == pytest.approx(training.mean(), abs=0.01)
    assert any(name.endswith(f" of {len(training):,})") for name in filter(None, points))
    assert own[:200].mean() - own.mean() > 1  # the first cells would mislead
    assert np.mean(points[f"g4, held out (200 of {CELLS})"]["y"]) == pytest.approx(
        own.mean(), abs=0.3
    )
    # Without the lanes taken off, it would be 1.5.
    assert np.std(points["controls (300 of 800)"]["y"]) == pytest.approx(1.15, abs=0.15)
    looks = page.locator("#scatter .swatch").evaluate_all(
        "all => all.map(s => s.className + s.style.color)"
    )
    assert len(set(looks)) == 4


def test_on_renge_true_pairs_are_drawn_the_right_way(open_page, tmp_path):
    data = public("screens/renge_hipsc.h5ad")
    results = saved(data, tmp_path, methods=["correlation"], pairs="all", **TWO_RULES)
    assert (tmp_path / "report.html").stat().st_size < 3e6
    page, truth = open_page(tmp_path), results.truth["differential"]
    pairs = results.top_pairs.head(100).merge(truth)
    pairs = pairs[pairs["effect"].abs() > 0.2].head(6)  # clear of the noise of 200 cells
    assert len(pairs) == 6
    for pair in pairs.itertuples():
        choose_pair(page, pair.cause, pair.response)
        means = scatter_means(page)
        assert means[pair.cause] - means["controls"] == pytest.approx(pair.effect, abs=1e-4)
        dots = {name.split()[0]: np.mean(own["y"]) for name, own in layers(page, "scatter") if name}
        assert dots[f"{pair.cause},"] - dots["controls"] == pytest.approx(pair.effect, abs=0.2)


def test_the_page_can_send_nothing_and_links_only_to_its_own_files(page, open_page, folder):
    links = page.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    files = {unquote(link) for link in links if link[0] != "#"}
    assert {"./curves.pdf", "./summary.tsv", "./curves/zscore_all.pdf"} <= files
    assert all((folder / name).is_file() for name in files)
    # The browser itself refuses, though these addresses hold their own content and name no host.
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    page.evaluate("document.body.append(element('script', {}, 'document.title = 1'))")
    assert page.title() != "1"
    assert open_page.trouble and all("Content Security Policy" in t for t in open_page.trouble)
    open_page.trouble.clear()
    source = (folder / "report.html").read_text()
    assert "Bokeh Contributors" in source and "Redistributions of source code must" in source


def test_the_whole_page_works_by_keyboard(page):
    page.locator("details").evaluate_all("all => all.forEach(own => own.open = true)")
    controls = "a, button, select, input, summary, [tabindex='0']"
    page.evaluate("window.reached = new Set()")
    page.evaluate("addEventListener('focusin', event => reached.add(event.target))")
    visible = f'[...document.querySelectorAll("{controls}")].filter(own => own.checkVisibility())'
    stops = page.evaluate(f"{visible}.length") + 2 * page.locator("figure").count()
    for _ in range(stops):
        page.keyboard.press("Tab")
    assert page.evaluate(f"{visible}.filter(own => !reached.has(own)).map(o => o.outerHTML)") == []
    assert page.locator("tbody tr[tabindex]").count() <= page.locator("table").count()

    page.locator("#pairs th button").nth(4).focus()
    pairs = shown(page, "pairs")
    for key, row in [
        ("Tab", 0),
        ("ArrowDown", 1),
        ("PageDown", 11),
        ("End", len(pairs) - 1),
        ("Home", 0),
    ]:
        page.keyboard.press(key)
        assert page.inner_text("tr:focus td >> nth=0") == str(row + 1)
        assert page.text_content("#scatter figcaption") == " → ".join(pairs.iloc[row, 1:3])
    page.keyboard.press("Tab")
    assert page.locator("#pairs :focus").count() == 0

    page.locator("#targets tr[tabindex]").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.input_value("#lookup") == shown(page, "targets")["Target"][1]
    assert page.locator("#gene h2:focus").count() == 1


def test_the_address_keeps_the_view(page, open_page, folder):
    def view(page):
        controls = page.locator("[name]:not(meta)").evaluate_all("all => all.map(own => own.value)")
        texts = [page.text_content(f"#{name}") for name in ("answer", "pairs", "gene-status")]
        return controls, texts, page.text_content("#scatter figcaption"), layers(page, "curves")

    first = view(page)
    page.select_option("#pair-set", "both_perturbed")
    second = view(page)
    page.select_option("#method", "lasso")
    page.click("#pairs th >> text=Response")
    page.locator("#pairs tbody tr").nth(2).click()
    third = view(page)
    assert first != second != third
    for move, expected in [
        ("back", second),
        ("back", first),
        ("forward", second),
        ("forward", third),
    ]:
        page.evaluate(
            f"new Promise(done => {{ addEventListener('hashchange', done); history.{move}() }})"
        )
        assert view(page) == expected
    page.uncheck("#shown-methods >> text=lasso")
    page.fill("#lookup", TEX)
    assert "lasso" not in dict(layers(page, "curves"))
    assert view(open_page(folder, page.url[page.url.index("#") :])) == view(page)
    page.evaluate("location.hash = 'truth=none&set=<b>&method=x&reach=y&pairs=z&at=%'")
    page.wait_for_selector("#answer >> text=by differential expression)")
    assert view(page) == first


def test_numbers_are_rounded_once_under_each_rule(page, results):
    assert plain(np.array([0.074352, 12_345.0, np.nan])) == [0.0744, 12_345, None]
    for rule, words in (
        ("zscore", "largest z-scores"),
        ("differential", "differential expression"),
    ):
        page.select_option("#truth", rule)
        own = rows_of(results.summary, rule).set_index("method")
        table = shown(page, "summary").set_index("Method").loc[own.index]
        assert words in page.inner_text("#answer")
        assert list(table["Average precision"]) == [
            f"{row.average_precision:.3g} ({row.ap_low:.3g} to {row.ap_high:.3g})"
            for row in own.itertuples()
        ]
        assert list(table["Shuffled causes"]) == list(own["ap_shuffled"].map("{:.3g}".format))
        assert dict(layers(page, "curves"))["lasso"]["y"][-1] == own["n_true"].iloc[0]
        marks = dict(layers(page, "shuffles"))["with shuffled causes"]["x"]
        np.testing.assert_allclose(sorted(marks), sorted(own["ap_shuffled"]), rtol=0.01)


def test_sorting_and_searching_keep_the_focus_the_row_and_the_order(page):
    page.locator("#pairs tbody tr").nth(5).click()
    chosen = page.text_content("#pairs tr[aria-current]")
    page.locator("#pairs th button >> text=Response").focus()
    for _ in range(2):
        page.keyboard.press("Enter")
    assert page.inner_text("#pairs th[aria-sort=descending] :focus") == "Response"
    assert page.text_content("#pairs tr[aria-current]") == chosen
    page.fill("#search", "G")
    responses = list(shown(page, "pairs")["Response"])
    assert responses == sorted(responses, reverse=True) and len(set(responses)) > 1
    page.fill("#search", "no such gene")
    assert page.is_hidden("#pairs") and page.is_hidden("#scatter")

    page.fill("#lookup", "h")
    assert "No gene of this screen has that name" in page.inner_text("#gene-status")
    assert page.locator("#gene tr:visible").count() == 0
    page.click("#gene-status a >> text=h1")
    assert list(shown(page, "movers")["Perturbation"]) == ["g5", "g2"]


def test_at_phone_width_nothing_is_covered_and_a_swipe_scrolls(open_page, folder, results):
    page = open_page(folder, **PHONE)
    page.locator("details").evaluate_all("all => all.forEach(own => own.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    frame = page.locator("#curves .canvas").evaluate("box => box.view.frame.bbox.size")
    assert min(frame.values()) > 250
    for figure in page.locator("figure").all():
        boxes = [part.bounding_box() for part in figure.locator("> *").all()]
        ends = [box["y"] + box["height"] for box in boxes]
        assert all(end <= box["y"] + 1 for end, box in zip(ends, boxes[1:], strict=False))
    page.locator("#curves").evaluate("own => own.scrollIntoView()")
    place = "[scrollY, document.querySelector('#curves .canvas').view.model.x_range.end]"
    before, touch = page.evaluate(place), page.context.new_cdp_session(page)
    steps = [("touchStart", 280), *(("touchMove", y) for y in range(260, 60, -20))]
    for kind, y in steps:
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 180, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    after = page.evaluate(place)
    assert after[0] > before[0] + 100 and after[1] == before[1]


def test_a_mouse_zooms_and_a_double_click_undoes_it(page):
    plot = page.locator("#curves .canvas")
    reach = "box => box.view.ready.then(() => box.view.model.x_range.end)"
    whole = plot.evaluate(reach)
    corners = {"source_position": {"x": 100, "y": 50}, "target_position": {"x": 250, "y": 250}}
    plot.drag_to(plot, **corners, steps=4)
    assert plot.evaluate(reach) < whole / 2
    plot.dblclick()
    assert plot.evaluate(reach) == whole


def test_ranks_and_causalbench_follow_the_set_of_pairs(page, results):
    page.select_option("#method", "correlation")
    everywhere = shown(page, "causalbench")
    page.select_option("#pair-set", "both_perturbed")
    scores, targets = results.scores["correlation"], set(results.folds["perturbation"])
    inside = scores[scores["response"].isin(targets) & (scores["cause"] != "g8")]
    pairs = shown(page, "pairs")
    assert list(pairs["Rank"]) == [str(k + 1) for k in range(len(inside))]
    assert list(pairs["Score"]) == [f"{s:.3g}" for s in sorted(inside["score"], reverse=True)]
    bench = shown(page, "causalbench")
    assert not bench.equals(everywhere)
    assert set(bench["Pairs"][bench["Method"] == "correlation"]) == {str(len(inside))}

    own = rows_of(results.summary, pairs="both_perturbed").set_index("method")["average_precision"]
    gammas = {"lasso": 1, "anchor_gamma2": 2, "anchor_gamma8": 8}
    best = own[list(gammas)].idxmax()
    assert f"The best γ is {gammas[best]} ({best})" in page.inner_text("#best-gamma")
    assert "--truth differential,zscore,sie" in page.inner_text("#other-rules")

    page.select_option("#pair-set", "every_target")
    page.select_option("#method", "response_prior")
    page.fill("#search", "enhancer")
    assert set(shown(page, "pairs")["Cause"]) == {"enhancer"}
    assert set(scatter_means(page)) == {"training", "controls", "enhancer"}


def test_a_screen_where_nothing_is_found(open_page, tmp_path):
    labels = ["control"] * 30 + [f"g{k}" for k in range(6) for _ in range(3)]
    noise = make_screen(np.random.default_rng(1).normal(size=(48, 20)), labels)
    methods = {"methods": ["lasso", "correlation"], "lasso": {"alpha": 10}, "subsamples": 0}
    results = saved(noise, tmp_path, pairs="all", published=True, **methods, **TWO_RULES)
    page = open_page(tmp_path)
    assert "None was found to change another gene" in page.inner_text("nav")
    assert shown(page, "published").set_index("Figure").loc["wild types", "This run"] == "30"
    assert "That cannot be tested" in page.inner_text("nav")
    assert page.locator("#heatmap, #curves:visible, #shuffles:visible").count() == 0
    page.select_option("#truth", "zscore")
    assert results.scores["lasso"].empty and rows_of(results.summary, "zscore")["tp_top100"].all()
    assert shown(page, "summary").set_index("Method").loc["lasso", "in top 100"] == "–"
    assert "No pair here was scored by lasso" in page.inner_text("#unscored")
    assert "lasso" in dict(layers(page, "curves"))


def test_the_methods_paragraph_and_a_saved_plot_say_what_they_are_of(page, tmp_path):
    paragraph = page.inner_text("#paragraph")
    for words in (
        "10 targets, with 30 genes measured in 4,404 cells (800 controls)",
        "with no normalisation",
        "its own batches (2, by lane)",
        "the covariates dose",
        "The set all had 232 pairs",
        "The set both_perturbed had 64 pairs",
    ):
        assert words in paragraph
    page.select_option("#truth", "zscore")
    assert page.get_attribute("#figure-pdf", "href") == "./curves/zscore_all.pdf"
    painted = note_painted_words(drawn(page))
    with page.expect_download() as download:
        page.click("#curves button")
    download.value.save_as(tmp_path / "plot.png")
    assert "z-scores" in download.value.suggested_filename
    assert np.array(Image.open(tmp_path / "plot.png").convert("L")).std() > 10
    title = {"screen: True against false positives", "true by largest z-scores; all pairs"}
    assert title | {"lasso", "False positives"} <= painted()


def note_painted_words(page):
    """The returned function gives what has been written on any canvas since."""
    page.evaluate(
        """() => { window.painted = [];
        const own = CanvasRenderingContext2D.prototype, fill = own.fillText;
        own.fillText = function (...all) { painted.push(all[0]); fill.apply(this, all) } }"""
    )
    return lambda: set(drawn(page).evaluate("painted"))


def test_hostile_names_stay_text(page):
    painted = note_painted_words(page)
    page.select_option("#method", "correlation")
    for cause, response in ((SCRIPT, MARKUP), ("g3", TEX)):
        choose_pair(page, cause, response)
        assert {f"{cause} (cause)", f"{response} (response)"} <= painted()
        page.click("#pair-about a >> nth=1")
        assert page.inner_text("#movers-part h3") == f"What moved {response}: measured"
        assert cause in list(shown(page, "movers")["Perturbation"])
    page.set_viewport_size({"width": 1000, "height": 900})  # which draws the heatmap again
    tiles, heatmap = layers(page, "heatmap")[0][1], page.locator("#heatmap .canvas")
    heatmap.scroll_into_view_if_needed()
    k = next(k for k, tip in enumerate(tiles["tip"]) if tip.startswith(f"{SCRIPT} → {MARKUP}"))
    x, y = heatmap.evaluate(
        "({ view: { frame } }, [x, y]) => [frame.x_scale.compute(x), frame.y_scale.compute(y)]",
        [tiles["x"][k], tiles["y"][k]],
    )
    heatmap.hover(position={"x": x, "y": y})
    page.get_by_text(tiles["tip"][k], exact=True).wait_for()
    assert {SCRIPT, MARKUP, TEX} <= painted()
    assert page.locator("img").count() == 0


def test_the_five_questions_are_answered_from_the_tables(page, results):
    questions = [
        "screen work",
        "each perturbation do",
        "be predicted",
        "one gene",
        "perturbed next",
    ]
    assert all(map(str.__contains__, page.locator("h2").all_inner_texts(), questions))
    checks = page.inner_text("#screen")
    assert "1 target failed: g7" in checks and re.search("1 perturbation is thin.*: g8", checks)
    assert re.search(r"1 of \d+ do.*: g3-1\.", checks) and "2 batches, by lane" in checks
    assert shown(page, "batches")["Controls"].astype(int).sum() == 800
    assert len(shown(page, "negative-controls")) == len(results.negative_controls) > 0

    counts = results.targets.dropna(subset="responses").set_index("perturbation")["responses"]
    table = shown(page, "targets").set_index("Target").loc[counts.index]
    assert list(table["Up"].astype(int) + table["Down"].astype(int)) == list(counts)
    tiles, changes = layers(page, "heatmap")[0][1], results.effects.set_index(["cause", "response"])
    for tip, change in zip(tiles["tip"], tiles["change"], strict=True):
        cause, response = tip.rpartition(": ")[0].split(" → ")
        expected = np.nan if cause == response else changes["change"][cause, response]
        assert change == pytest.approx(expected, rel=0.01, nan_ok=True)

    page.fill("#lookup", "G1")
    truth = results.truth["differential"]
    assert set(shown(page, "responses")["Response"]) == set(
        truth["response"][truth["cause"] == "g1"]
    )
    assert page.is_hidden("#effects")
    page.fill("#lookup", "h0")
    own = results.predictions.query("cause == 'h0'")
    table = shown(page, "effects")
    assert list(table["Response"]) == list(own["response"])
    assert list(table["Like"]) == list(own["like"].fillna("–"))
    assert shown(page, "regulators")["Regulator"][0] == "g4"
    assert list(shown(page, "next-targets")["Gene"]) == list(results.next_targets["gene"])


def test_each_term_is_explained_where_it_first_appears(page):
    marked = "all => all.forEach(own => own.textContent = `‹${own.textContent}›`)"
    page.locator("dfn").evaluate_all(marked)
    page.locator("h3").evaluate_all("all => all.forEach(heading => heading.remove())")
    text = page.inner_text("body").lower()
    for term in (
        "target", "controls", "response", "batch", "false discovery rate", "negative control",
        "held out", "cause", "precision", "average precision", "shuffled", "prior", "95% interval",
        "recall", "true positive", "q-value", "frequency", "expected responses",
    ):  # fmt: skip
        before = text[: re.search(rf"\b{term}", text).start()]
        assert before.count("‹") > before.count("›"), term


def test_each_rule_and_set_has_a_figure_of_one_panel(results, folder):
    others = ["differential_both_perturbed", "differential_every_target"]
    others += ["zscore_all", "zscore_both_perturbed", "zscore_every_target"]
    for suffix in ("png", "pdf"):
        assert sorted(path.stem for path in folder.glob(f"curves/*.{suffix}")) == others
    for view in ({}, {"truth": "zscore", "pairs": "both_perturbed"}):
        (axes,) = results.plot(**view).axes
        line = next(line for line in axes.lines if line.get_label() == "lasso")
        own = rows_of(results.curves, **view).query("method == 'lasso'")
        np.testing.assert_array_equal(line.get_xydata(), own[["false_positives", "true_positives"]])
    with pytest.raises(InputError, match="have 'differential', 'zscore', not 'sie'"):
        results.plot("sie")
