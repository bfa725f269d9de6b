"""What the paper left open: how much the seeds, the steps and chance matter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label
from nbwlabel.selection.memories import Memories
from nbwlabel.study.runs import Experiment, check_memories, check_numbers, mean_and_sd, split_refusals

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity:
    """The runs of `sensitivity`. The frames are as in `ablate`, by ``setting`` and ``value``."""

    frame: pd.DataFrame
    skipped: pd.DataFrame
    positive: Label | None = None

    def summary(self) -> pd.DataFrame:
        """The mean and standard deviation over repeats."""
        return mean_and_sd(self.frame, ["setting", "value", "method"])

    def plot(self) -> "Figure":
        """Accuracy and F1 against each setting, with bands of one standard deviation over repeats."""
        from nbwlabel.study.figures import sensitivity_figure

        return sensitivity_figure(self.summary(), self.positive)

    def __repr__(self) -> str:
        return f"<Sensitivity: {len(self.frame):,} scores; see .plot(), .summary() and .frame>"


def sensitivity(
    data: Samples,
    truth: Any,
    *,
    budget: int = 134,
    seeds: Iterable[int] = (1, 3, 5, 7),
    global_steps: Iterable[int] = (1, 5, 15),
    local_steps: Iterable[int] = (0, 30, 150),
    strategy: Memories | None = None,
    repeats: int = 5,
    classes: Sequence[Label] | None = None,
    positive: Label | None = None,
    random_state: int = 0,
) -> Sensitivity:
    """Vary one setting of `Memories` at a time, at one budget. The others stay as ``strategy`` has them.

    An empty list leaves a setting out. The other parameters are those of `ablate`.
    """
    experiment = Experiment.checked(data, truth, classes, positive, repeats, random_state)
    base = replace(check_memories(strategy), threshold=None)
    settings = {"seeds": seeds, "global_steps": global_steps, "local_steps": local_steps}
    runs = [
        run
        for name, values in settings.items()
        for value in check_numbers(name, values)
        for run in experiment.repeated(replace(base, **{name: value}), budget, setting=name, value=value)
    ]
    return Sensitivity(*split_refusals(experiment.run_all(runs)), experiment.positive)
