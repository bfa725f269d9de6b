"""Scores against a setting, with bands over repeats."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label
from nbwlabel.results.plots import literal, new_figure
from nbwlabel.study.runs import METHOD_NAMES

if TYPE_CHECKING:
    from nbwlabel.study.ablation import Ablation

_MARKERS = "os^Dv<>P"
_PANEL = 4.2, 3.1
_THRESHOLD_GAP = 0.1  # of the axis, which keeps their labels apart


def ablation_figure(ablations: Mapping[str, tuple["Ablation", str | None]]) -> Figure:
    """For each title, a row that shows an ablation's accuracy and the named kind of F1."""
    figure, panels = new_figure(2, len(ablations), size=_PANEL)
    for row, (title, (ablation, f1)) in enumerate(ablations.items()):
        summary = ablation.summary().reset_index()
        scores = {"accuracy": "Accuracy"} | _f1_axis(summary, ablation.positive, f1)
        for panel, (score, name) in zip(panels[2 * row :], scores.items(), strict=False):
            _lines(panel, summary, summary["answers", "mean"], score)
            panel.set(xlabel="Labelled samples", ylabel=name)
            _count_axis(panel)
            if "threshold" in summary:
                _mark_thresholds(panel, summary)
        panels[2 * row].set_title(title, loc="left", size=10, weight="bold")
    _legend(figure, panels[0])
    return figure


def sensitivity_figure(summary: pd.DataFrame, positive: Label | None) -> Figure:
    """A column for each setting, with accuracy above F1."""
    summary = pd.concat({"Memories": summary}, names=["strategy"]).reset_index()
    settings = summary["setting"].unique()
    figure, panels = new_figure(len(settings), 2, size=(3.1, 2.5))
    scores = {"accuracy": "Accuracy"} | _f1_axis(summary, positive, None)
    for row, (score, name) in zip(np.reshape(np.array(panels), (2, -1)), scores.items(), strict=True):
        row[0].set_ylabel(name)
        for panel, setting in zip(row, settings, strict=True):
            rows = summary[summary["setting"] == setting]
            places, values = pd.factorize(rows["value"], sort=True)
            _lines(panel, rows, pd.Series(places, rows.index), score)
            panel.set_xticks(range(len(values)), values)
            panel.set_xlabel(setting.replace("_", " ").capitalize())
            panel.sharey(row[0])
        row[0].autoscale(axis="y")
    _legend(figure, panels[0])
    return figure


def _lines(panel: Axes, summary: pd.DataFrame, x: pd.Series, score: str) -> None:
    lines = summary.groupby([summary["strategy"], summary["method"]], sort=False)
    voters = summary["strategy"][summary["method"] != "model"].nunique()
    for number, ((strategy, method), rows) in enumerate(lines):
        places = x[rows.index].sort_values()
        mean, sd = (rows.loc[places.index, (score, each)] for each in ("mean", "sd"))
        (line,) = panel.plot(
            places,
            mean,
            marker=_MARKERS[number % len(_MARKERS)],
            markersize=4,
            linestyle="--" if method == "model" else "-",
            label=_line_name(str(strategy), str(method), voters > 1),
        )
        band = (mean - sd).clip(0, 1), (mean + sd).clip(0, 1)
        panel.fill_between(places, *band, color=line.get_color(), alpha=0.15, linewidth=0)
    panel.grid(axis="y", color="0.92")
    panel.set_axisbelow(True)


def _line_name(strategy: str, method: str, several_vote: bool) -> str:
    if method == "model":
        names = {"RandomPicks": "Random picks, model", "Memories": "Memories, model"}
        return names.get(strategy, literal(strategy))
    return f"{literal(strategy)}, {method}" if several_vote else METHOD_NAMES[method]


def _f1_axis(summary: pd.DataFrame, positive: Label | None, f1: str | None) -> dict[str, str]:
    names = {"macro_f1": "Macro F1", "weighted_f1": "Weighted F1"}
    if "f1" in summary:
        names["f1"] = "F1, mean over classes" if positive is None else f"F1 of “{literal(positive)}”"
    f1 = f1 or ("f1" if "f1" in names else "macro_f1")
    if f1 not in names:
        raise InputError(f"f1 must be one of {list(names)}, not {f1!r}.")
    return {f1: names[f1]}


def _count_axis(panel: Axes) -> None:
    """Logarithmic, unless the counts span too little for that to show two ticks."""
    if panel.dataLim.x1 >= 4 * panel.dataLim.x0 > 0:
        panel.set_xscale("log")
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        panel.xaxis.set_minor_locator(NullLocator())
    panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))


def _mark_thresholds(panel: Axes, summary: pd.DataFrame) -> None:
    answers = summary["answers", "mean"].groupby(summary["threshold"]).mean().sort_values()
    ends = panel.xaxis.get_transform().transform(panel.get_xlim())
    places = panel.xaxis.get_transform().transform(answers.to_numpy()) / np.ptp(ends)
    labels, last = [], -np.inf
    for threshold, place in zip(answers.index, places, strict=True):
        fits = place - last >= _THRESHOLD_GAP
        labels.append(f"{threshold:.4g}" if fits else "")
        last = place if fits else last
    top = panel.secondary_xaxis("top")
    top.set_xticks(answers, labels, size=8)
    top.xaxis.set_minor_locator(NullLocator())
    top.set_xlabel("Threshold", size=8)


def _legend(figure: Figure, panel: Axes) -> None:
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
