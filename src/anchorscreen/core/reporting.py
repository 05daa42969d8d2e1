"""The figures and the page. Each is made only when it is saved, since drawing takes as long as
validating a small screen."""

from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

from anchorscreen.core.plan import Plan
from anchorscreen.core.results import Item, title_of
from anchorscreen.core.study import Study
from anchorscreen.validation.truth import Truth


def report_files(
    study: Study, plan: Plan, record: dict[str, Any], files: dict[str, Any],
    truths: dict[str, Truth], indexed: bool,
) -> dict[str, Item]:  # fmt: skip
    """`indexed` says that a list of all the datasets will lie above the results' folder."""
    tables = {Path(name).stem: table for name, table in files.items() if name.endswith(".tsv")}

    @cache
    def figure(truth: str, pairs: str) -> Any:
        from anchorscreen.report.figures import draw_curves

        return draw_curves(tables["curves"], tables["random_band"], title_of(record), truth, pairs)

    def write_figure(view: tuple[str, str], path: Path) -> None:
        from anchorscreen.report.figures import save_figure

        save_figure(figure(*view), path)

    def write_page(path: Path) -> None:
        from anchorscreen.report.contents import Contents
        from anchorscreen.report.page import write_report

        about = (plan.design, plan.variants, record, tables, [*files, *writers], stems, indexed)
        write_report(Contents(study.effects, truths, study.folds, *about), path)

    first, *others = product(plan.truth, plan.pairs)
    stems = {first: "curves"} | {view: "curves/{}_{}".format(*view) for view in others}
    writers: dict[str, Callable[[Path], None]] = {
        stem + suffix: partial(write_figure, view)
        for view, stem in stems.items()
        for suffix in (".png", ".pdf")
    }
    return {name: Item(None, w) for name, w in (writers | {"report.html": write_page}).items()}
