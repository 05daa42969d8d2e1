"""Figures for a paper."""

import io
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from anchorscreen.files import atomic
from anchorscreen.report.style import BAND, PAIR_SETS, looks
from anchorscreen.validation.truth import RULES

_STYLE: Any = {
    "font.size": 8, "axes.titlesize": 8, "axes.spines.top": False, "axes.spines.right": False,
    "lines.linewidth": 1.2, "pdf.fonttype": 42, "text.parse_math": False, "legend.frameon": False,
    "axes.unicode_minus": False,
}  # fmt: skip
_ONE_AND_A_HALF_COLUMNS = (5.0, 3.4)  # inches, of a journal's page
# The axes end here. Further down a ranking every method runs parallel to a random order.
_MOST_FALSE, _LEAST_TRUE = 100, 3


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has been used."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def draw_curves(
    curves: pd.DataFrame, band: pd.DataFrame, title: str, truth: str, pairs: str
) -> Figure:
    """Figure 1 of Bühlmann (2018): true against false positives, at the top of each ranking."""
    styles = looks(curves["method"])
    curves, band = (t[(t["truth"] == truth) & (t["pairs"] == pairs)] for t in (curves, band))
    n_false, n_true = (int(curves[key].max()) for key in ("false_positives", "true_positives"))
    edge = min(_MOST_FALSE, max(n_false // 5, 1))
    called, low, high = (band[key].to_numpy() for key in ("pairs_called", "true_low", "true_high"))
    tops = [_LEAST_TRUE, np.interp(edge, called - high, high)]
    with matplotlib.rc_context(_STYLE):
        figure = _Figure(figsize=_ONE_AND_A_HALF_COLUMNS, layout="constrained")
        axes = figure.subplots()
        for method, points in curves.groupby("method", sort=False):
            colour, dashed = styles[method]
            line = points["false_positives"].to_numpy(), points["true_positives"].to_numpy()
            axes.plot(*line, color=colour, linestyle="--" if dashed else "-", label=method)
            tops.append(np.interp(edge, *line))
        true = np.concatenate([low, high[::-1]])
        false = np.concatenate([called, called[::-1]]) - true
        axes.fill(false, true, color=BAND, linewidth=0, zorder=0, label="random order (95%)")
        axes.set(xlabel="False positives", xlim=(-edge / 100, edge))
        axes.set(ylabel="True positives", ylim=(-max(tops) / 100, max(tops) * 1.05))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), borderaxespad=0.4)
        # Stored results can have a rule that this installation lacks.
        rule = RULES[truth].title if truth in RULES else truth
        scope = f"{n_true:,} of {n_false + n_true:,} true by {rule}; {PAIR_SETS[pairs]}"
        figure.suptitle(f"{title}: held-out pairs\n{scope}", x=0.01, ha="left", fontsize=8)
    return figure


def draw_shifts(errors: pd.DataFrame) -> Figure:
    with matplotlib.rc_context(_STYLE):
        figure = _Figure(figsize=(4.2, 3.2), layout="constrained")
        axes = figure.subplots()
        groups = errors.groupby(["method", "gamma"], sort=False)
        for ((method, gamma), own), colour in zip(
            groups, ("#56B4E9", "#0072B2", "#D55E00"), strict=True
        ):
            label = f"{method}, γ = {gamma:g}".replace("inf", "∞")
            axes.plot(
                own["strength"], own["test_error"], "o", color=colour, markersize=3, label=label
            )
            axes.plot(own["strength"], own["bound"], color=colour)
        axes.plot([], [], color="#777777", label="bound of Theorem 2")
        axes.set(xlabel="Strength of the shift", ylabel="Mean squared test error")
        axes.set_title("Prediction under shifts (simulated)", loc="left", fontweight="bold")
        axes.legend()
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    is_pdf, texts = path.suffix == ".pdf", figure.findobj(Text)
    # A PDF's own Helvetica is five times as quick as embedding a font, but has only Latin letters.
    helvetica = is_pdf and all(text.get_text().isascii() for text in texts)
    for text in texts:  # the two fonts have different names for their plain weight
        if text.get_fontweight() != "bold":
            text.set_fontweight("medium" if helvetica else "normal")
    style: Any = _STYLE | {"pdf.use14corefonts": helvetica}
    with matplotlib.rc_context(style), atomic(path) as partial:
        figure.savefig(partial, dpi=300, metadata={"CreationDate": None} if is_pdf else None)
    figure.set_layout_engine("none")  # laying it out again would be half the next save's time
