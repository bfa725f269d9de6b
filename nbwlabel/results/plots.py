"""Figures. None touches pyplot, so they are safe on any thread and appear only where they are shown."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from nbwlabel.labeling.classes import Label

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#7F7F7F")
"""Okabe and Ito's palette, which stays distinct under colour blindness."""


class InlineFigure(Figure):
    """A Matplotlib figure that a notebook shows without ``%matplotlib``."""

    def _repr_png_(self) -> bytes:
        return png(self)


def new_figure(
    columns: int = 1, rows: int = 1, *, size: tuple[float, float] = (4.4, 3.2)
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row, each ``size`` inches."""
    figure = InlineFigure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for panel in panels:
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, panels


def png(figure: Figure, dpi: int = 110) -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=dpi)
    return image.getvalue()


def literal(name: object, width: int = 28) -> str:
    """A user's name as plot text: shortened, and never read as mathematics."""
    text = str(name)
    return (text if len(text) <= width else text[: width - 1] + "…").replace("$", r"\$")


def confusion_plot(counts: NDArray[np.intp], classes: Sequence[Label]) -> Figure:
    """Draw `metrics.confusion` counts, shaded by their share of the row."""
    names = [literal(name) for name in classes]
    given = [*names, "(no label)"] if counts[:, -1].any() else names
    counts = counts[:, : len(given)]
    side = min(1.6 + 0.06 * max(map(len, given)) + 0.42 * len(given), 16)
    figure, (panel,) = new_figure(size=(side, side))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        panel.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour, size=8)
    panel.set_xticks(range(len(given)), given, rotation=40, ha="right", rotation_mode="anchor")
    panel.set_yticks(range(len(names)), names)
    panel.set(xlabel="Label given", ylabel="True class")
    return figure


def progress_plot(progress: pd.DataFrame) -> Figure:
    """Draw `LabelSession.progress`: labels still changing and, after an audit, accuracy."""
    audited = "estimate" in progress
    figure, panels = new_figure(1 + audited)
    panels[0].plot(progress["answers"], progress["changed"], marker="o")
    panels[0].set(ylabel="Labels changed since the point before", ylim=(0, None))
    if audited:
        _estimate_line(panels[1], progress)
    for panel in panels:
        panel.set_xlabel("Answers given")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def audited_ablation_plot(ablation: pd.DataFrame) -> Figure:
    """Draw `LabelSession.audited_ablation`, with each threshold marked."""
    figure, (panel,) = new_figure()
    for method, rows in ablation.groupby("method", sort=False):
        _estimate_line(panel, rows, label=str(method))
    for row in ablation.drop_duplicates("threshold").itertuples():
        where = (row.answers, row.estimate)
        panel.annotate(f"t = {row.threshold:.3g}", where, xytext=(4, 5), textcoords="offset points", size=8)
    panel.set_xlabel("Answers given")
    panel.yaxis.set_major_formatter(PercentFormatter(1))
    panel.legend(frameon=False)
    return figure


def _estimate_line(panel: Axes, rows: pd.DataFrame, label: str | None = None) -> None:
    reach = np.stack([rows["estimate"] - rows["low"], rows["high"] - rows["estimate"]])
    panel.errorbar(
        rows["answers"], rows["estimate"], reach, marker="o", elinewidth=0.8, capsize=2, label=label
    )
    panel.set_ylabel("Audited accuracy, 95% interval")
