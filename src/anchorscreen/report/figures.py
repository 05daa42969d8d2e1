"""Figures for a paper."""

import io
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from anchorscreen.files import atomic
from anchorscreen.report.style import BAND, PAIR_SETS, RULES, looks

_STYLE: Any = {
    "font.size": 8, "axes.titlesize": 8, "axes.spines.top": False, "axes.spines.right": False,
    "lines.linewidth": 1.2, "pdf.fonttype": 42, "text.parse_math": False, "legend.frameon": False,
}  # fmt: skip
_ENLARGED = 100


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has been used."""
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def draw_curves(curves: pd.DataFrame, band: pd.DataFrame, title: str) -> Figure:
    """A row for each rule and set of pairs: the first false positives, and then all of them."""
    panels = curves.groupby(["truth", "pairs"], sort=False)
    styles = looks(curves["method"])
    with matplotlib.rc_context(_STYLE):
        figure = _Figure(figsize=(7.2, 0.8 + 2.5 * panels.ngroups), layout="constrained")
        rows = figure.subplots(panels.ngroups, 2, squeeze=False)
        for (near, wide), ((rule, pairs), panel) in zip(rows, panels, strict=True):
            chance = band[(band["truth"] == rule) & (band["pairs"] == pairs)]
            for axes in (near, wide):
                _draw_panel(axes, panel, chance, styles)
            _set_ranges(near, wide, panel, chance)
            near.set_title(f"{RULES[rule].capitalize()}; {PAIR_SETS[pairs]}", loc="left")
            wide.set_title(f"All {panel['true_positives'].max():,} true pairs", loc="left")
        figure.suptitle(title, x=0.01, ha="left", fontweight="bold")
        figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def _draw_panel(axes: Axes, panel: pd.DataFrame, chance: pd.DataFrame, styles: dict) -> None:
    for method, points in panel.groupby("method", sort=False):
        colour, dashed = styles[method]
        xy = _filled_in(points["false_positives"].to_numpy(), points["true_positives"].to_numpy())
        axes.plot(*xy, color=colour, linestyle="--" if dashed else "-", label=method)
    called = chance["pairs_called"].to_numpy()
    true = np.concatenate([chance["true_low"], chance["true_high"][::-1]])
    false = np.concatenate([called, called[::-1]]) - true
    axes.fill(false, true, color=BAND, linewidth=0, zorder=0, label="random order (95%)")
    axes.set(xlabel="False positives", ylabel="True positives")


def _filled_in(false: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """More points along ties, which are straight only on linear axes."""
    called = false + true
    steps = np.union1d(called, np.geomspace(0.1, max(called[-1], 1), 400))
    return np.interp(steps, called, false), np.interp(steps, called, true)


def _set_ranges(near: Axes, wide: Axes, panel: pd.DataFrame, chance: pd.DataFrame) -> None:
    most_false, most_true = (max(panel[k].max(), 1) for k in ("false_positives", "true_positives"))
    edge = min(_ENLARGED, max(most_false // 5, 1))
    lines = [(p["false_positives"], p["true_positives"]) for _, p in panel.groupby("method")]
    lines.append((chance["pairs_called"] - chance["true_high"], chance["true_high"]))
    top = max(*(np.interp(edge, *line) for line in lines), 3)
    near.set(xlim=(-edge / 100, edge), ylim=(0, top * 1.05))
    for axis in (near.xaxis, near.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    # Logarithmic, since on a linear scale every method is the diagonal after its first pairs.
    wide.set_xscale("symlog", linthresh=1, linscale=0.4)
    wide.set_yscale("symlog", linthresh=1, linscale=0.4)
    wide.set(xlim=(0, most_false), ylim=(0, most_true * 1.2))
    for axis in (wide.xaxis, wide.yaxis):
        axis.set_major_formatter(EngFormatter(sep=""))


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
    undated = {"CreationDate": None} if path.suffix == ".pdf" else None
    with matplotlib.rc_context(_STYLE), atomic(path) as partial:
        figure.savefig(partial, dpi=220, metadata=undated)
    figure.set_layout_engine("none")  # laying it out again would be half the next save's time
