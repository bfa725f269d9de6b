"""The paper's study of alarms: Table I and Figure 4."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label
from nbwlabel.labeling.votes import SNORKEL_MIN_VOTERS
from nbwlabel.selection.memories import Memories
from nbwlabel.study.ablation import ablate
from nbwlabel.study.rules import Rule, apply_rules
from nbwlabel.study.runs import METHOD_NAMES, Experiment, Row, check_memories, check_numbers

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SeriesStudy:
    """Park et al.'s experiments on time series, with a simulated expert who answers from ``truth``.

    Parameters
    ----------
    strategy : Memories, optional
        For its seeds, steps and distance. By default the paper's steps, with three seeds and DTW.
    positive : class, optional
        Whose F1 is reported. By default the second of two classes; of more, macro F1.
    repeats : int
        Each score is the mean of this many sessions.

    Examples
    --------
    >>> study = nbw.paper.SeriesStudy(*nbw.datasets.alarms())
    >>> study.table_1(nbw.baselines.ALARM_RULES)
    >>> study.figure_4()
    """

    def __init__(
        self,
        data: Samples,
        truth: Any,
        *,
        classes: Sequence[Label] | None = None,
        positive: Label | None = None,
        strategy: Memories | None = None,
        repeats: int = 5,
        random_state: int = 0,
    ) -> None:
        self._experiment = Experiment.checked(data, truth, classes, positive, repeats, random_state)
        self._strategy = replace(check_memories(strategy), threshold=None)

    def table_1(
        self, rules: Iterable[Rule] | None = None, budgets: Iterable[int] = (54, 134)
    ) -> pd.DataFrame:
        """Accuracy and F1 of hand-written rules, if any, and of memories at each budget.

        A sample with no label counts as wrong. ``Answers`` is the number of distinct samples asked.
        """
        experiment = self._experiment
        rows = [] if rules is None else self._rule_rows(rules)
        for budget in check_numbers("budgets", budgets):
            for run in experiment.repeated(self._strategy, budget, source=f"Budget {budget}"):
                rows += experiment.rows(run, experiment.session(run))
        f1 = {"macro_f1": "Macro F1"} if experiment.positive is None else {"f1": "F1"}
        names = {"accuracy": "Accuracy", **f1, "coverage": "Coverage", "answers": "Answers"}
        means = pd.DataFrame(rows).groupby(["source", "method"], sort=False)[list(names)].mean()
        return means.rename(index=METHOD_NAMES, columns=names).rename_axis([None, None]).T

    def figure_4(self, **options: Any) -> "Figure":
        """Accuracy and F1 as the threshold varies. ``thresholds`` and ``compare`` are as for `ablate`."""
        return ablate(strategy=self._strategy, **self._experiment.arguments() | options).plot()

    def _rule_rows(self, rules: Iterable[Rule]) -> list[Row]:
        experiment = self._experiment
        votes = apply_rules(experiment.data, rules, experiment.classes)
        methods = ["majority", "snorkel"] if len(votes.names) >= SNORKEL_MIN_VOTERS else ["majority"]
        return [
            {"source": "Rules", "method": method, "answers": len(votes.answered)}
            | experiment.scores(
                votes.result(method, random_state=experiment.random_state).codes, list(votes.answered)
            )
            for method in methods
        ]
