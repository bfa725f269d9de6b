"""How the labels' quality changes with the number of answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import Label
from nbwlabel.selection.adaptive import Adaptive
from nbwlabel.selection.memories import Memories
from nbwlabel.selection.strategy import Strategy
from nbwlabel.study.runs import Experiment, Run, check_numbers, mean_and_sd, split_refusals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 6
_MOST_ANSWERS = 240


@dataclass(frozen=True, eq=False, repr=False)
class Ablation:
    """The runs of `ablate`.

    Attributes
    ----------
    frame : DataFrame
        A row per run and method: ``strategy``, ``threshold`` or ``budget``, ``repeat``, ``answers`` (distinct
        samples labelled), ``memories`` (the paper's total over seeds), ``method`` and the `Result.score`.
        One versus all, there is such a row for each ``positive`` class.
    skipped : DataFrame
        The runs that broke the paper's bounds or used up ``truth``, each with its ``reason``.
    """

    frame: pd.DataFrame
    skipped: pd.DataFrame
    positive: Label | None = None

    def summary(self) -> pd.DataFrame:
        """The mean and standard deviation over repeats, for each setting and method."""
        frame = self.frame
        if {"budget", "threshold"}.issubset(frame):  # under a budget, each repeat finds its own threshold
            frame = frame.assign(threshold=frame["threshold"].where(frame["budget"].isna()))
        settings = [name for name in ("threshold", "budget") if name in frame and frame[name].notna().any()]
        return mean_and_sd(frame, ["strategy", "method", *settings])

    def plot(self, f1: str | None = None) -> "Figure":
        """Accuracy and F1 against the samples labelled, with bands of one standard deviation over repeats.

        Parameters
        ----------
        f1 : {"f1", "macro_f1", "weighted_f1"}, optional
            By default the positive class's F1 if there is one, or else macro F1.
        """
        from nbwlabel.study.figures import ablation_figure

        return ablation_figure({"": (self, f1)})

    def __repr__(self) -> str:
        skipped = f", {len(self.skipped):,} runs skipped" if len(self.skipped) else ""
        return f"<Ablation: {len(self.frame):,} scores{skipped}; see .plot(), .summary() and .frame>"


def ablate(
    data: Samples,
    truth: Any,
    *,
    thresholds: Iterable[float] | None = None,
    budgets: Iterable[int] | None = None,
    strategy: Strategy | None = None,
    repeats: int = 3,
    compare: Sequence[Strategy] | Mapping[str, Strategy] = (),
    classes: Sequence[Label] | None = None,
    positive: Label | None = None,
    methods: Sequence[str] | None = None,
    one_versus_all: bool = False,
    random_state: int = 0,
    on_run: Callable[[int, int], None] | None = None,
) -> Ablation:
    """Simulate sessions of several sizes, and score each against ``truth``. They share their distances.

    Parameters
    ----------
    truth : sequence in the data's order, or Series by id
        If it is partial, the expert is unsure of the rest, and answered samples count in the scores only as
        much as they would in the whole pool.
    thresholds, budgets : list of numbers, optional
        One or the other. With neither, six are picked, from a few answers to about 240.
        A run that breaks the paper's bounds is skipped, with a warning.
    strategy : optional
        By default `Memories`, or `Adaptive` if budgets are given.
    repeats : int
        Runs of each size. Repeat ``r`` equals `simulate` with ``random_state + r``.
    compare : list of strategies, or dict of them by name
        Others to run with as many answers, such as ``[nbw.Adaptive(), nbw.baselines.RandomPicks()]``.
    positive : class, optional
        Whose F1 is the column ``f1``. Of two classes, by default the second.
    methods : list, optional
        How the answers of `Memories` become labels: by default majority and, with three seeds, Snorkel.
    one_versus_all : bool
        Score each class against the rest, from the same questions.
    on_run : function, optional
        Called after each run with the number done and the number in all.

    Examples
    --------
    >>> data, truth = nbw.datasets.alarms()
    >>> nbw.ablate(data, truth, thresholds=[15, 20, 30]).plot()
    """
    experiment = Experiment.checked(
        data, truth, classes, positive, repeats, random_state, methods, one_versus_all
    )
    if strategy is None:
        strategy = Memories() if budgets is None else Adaptive()
    others = _named(strategy, compare)
    runs = _runs(experiment, strategy, thresholds, budgets)
    done, total = count(1), len(runs) * (1 + len(others))
    report = (lambda: on_run(next(done), total)) if on_run else None

    frame, skipped = split_refusals(experiment.run_all(runs, report))
    sizes = frame["budget"] if "budget" in frame else frame.groupby("threshold")["answers"].mean().round()
    for name, other in others.items():
        more = _at_budgets(experiment, name, other, sizes.astype(int))
        scored, refused = split_refusals(experiment.run_all(more, report))
        frame, skipped = (
            pd.concat(pair, ignore_index=True) for pair in [(frame, scored), (skipped, refused)]
        )
    return Ablation(frame, skipped, None if one_versus_all else experiment.positive)


def _runs(experiment: Experiment, strategy: Strategy, thresholds: Any, budgets: Any) -> list[Run]:
    name = type(strategy).__name__
    if thresholds is not None and budgets is not None:
        raise InputError("Give thresholds or budgets, not both: each decides the other.")
    if budgets is not None:
        return _at_budgets(experiment, name, strategy, check_numbers("budgets", budgets))
    if not isinstance(strategy, Memories):
        if thresholds is not None:
            raise InputError(f"{name} has no threshold. Give budgets, or strategy=nbw.Memories().")
        return _at_budgets(experiment, name, strategy, _usual_budgets(experiment))
    if thresholds is None:
        thresholds = _usual_thresholds(experiment, strategy)
    return [
        run
        for threshold in reversed(check_numbers("thresholds", thresholds))
        for run in experiment.repeated(
            replace(strategy, threshold=threshold), None, strategy=name, threshold=threshold
        )
    ]


def _at_budgets(experiment: Experiment, name: str, strategy: Strategy, budgets: Iterable[int]) -> list[Run]:
    if isinstance(strategy, Memories):
        strategy = replace(strategy, threshold=None)
    sizes = sorted({check_count("A budget", budget) for budget in budgets})
    return [run for size in sizes for run in experiment.repeated(strategy, size, strategy=name, budget=size)]


def _usual_budgets(experiment: Experiment) -> list[int]:
    """From a few answers for each class to more than most experts have time for."""
    least = 2 * len(experiment.classes) + 8
    most = min(max(_MOST_ANSWERS, 4 * least), experiment.truth.count() // 2 + 1)
    return np.geomspace(min(least, most / 4), most, _POINTS).round().clip(1).astype(int).tolist()


def _usual_thresholds(experiment: Experiment, strategy: Memories) -> list[float]:
    data, classes, seed = experiment.data, experiment.classes, experiment.random_state
    most = min(_MOST_ANSWERS, experiment.truth.count())
    thresholds = strategy.threshold_range(data, classes, _POINTS, most=most, random_state=seed)
    return [float(f"{threshold:.3g}") for threshold in thresholds]


def _named(strategy: Strategy, compare: Any) -> dict[str, Strategy]:
    if not isinstance(compare, Mapping | Sequence):
        raise InputError(f"compare must be a list of strategies, such as [nbw.Adaptive()], not {compare!r}.")
    named = dict(compare) if isinstance(compare, Mapping) else {type(one).__name__: one for one in compare}
    for one in (strategy, *named.values()):
        if isinstance(one, type) or not isinstance(one, Strategy):
            raise InputError(f"Expected a strategy such as nbw.Memories() or nbw.Adaptive(), not {one!r}.")
    if len(named) < len(compare) or type(strategy).__name__ in named:
        raise InputError("Two strategies share a name. Give compare a dict, such as {'5 seeds': strategy}.")
    return named
