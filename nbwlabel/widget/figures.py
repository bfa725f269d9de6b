"""The plots of the results page."""

from functools import cached_property
from typing import TYPE_CHECKING

from nbwlabel.errors import InputError
from nbwlabel.selection.memories import Memories, MemoryPlan
from nbwlabel.session.session import Session
from nbwlabel.study.ablation import ablate
from nbwlabel.widget.findings import check_not_blind
from nbwlabel.widget.pictures import data_url

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 192  # twice the screen's, to stay sharp on dense displays


class Figures:
    """Each plot as a data URL. Those that do not depend on the answers are drawn once."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def progress_plot(self) -> str:
        check_not_blind(self._session)
        return _image(self._session.plot_progress())

    def audited_ablation_plot(self) -> str:
        from nbwlabel.results.plots import audited_ablation_plot

        check_not_blind(self._session)
        ablation = self._session.audited_ablation()
        if ablation.empty:
            raise InputError("No threshold has answers for all its memories yet.")
        return _image(audited_ablation_plot(ablation))

    def ablation_plot(self) -> str:
        return self._ablation

    def threshold_plot(self) -> str:
        return self._thresholds

    @cached_property
    def _ablation(self) -> str:
        session = self._session
        ablation = ablate(
            session.data,
            session.truth,
            classes=session.classes,
            strategy=session.strategy,
            random_state=session.random_state,
        )
        return _image(ablation.plot())

    @cached_property
    def _thresholds(self) -> str:
        from nbwlabel.results.plots import COLOURS, new_figure

        session, plan = self._session, self._session.plan
        if not isinstance(session.strategy, Memories) or not isinstance(plan, MemoryPlan):
            raise InputError("Only Memories has a threshold.")
        curve = session.strategy.question_curve(
            session.data, session.classes, random_state=session.random_state
        )
        figure, (panel,) = new_figure()
        panel.plot(curve["threshold"], curve["questions"], marker="o", label="Estimated")
        panel.plot(
            plan.threshold, plan.budget, "D", color=COLOURS[1], label=f"This session, {plan.threshold:g}"
        )
        panel.set(xlabel="Threshold", ylabel="Questions", ylim=(0, None))
        panel.legend(frameon=False)
        return _image(figure)


def _image(figure: "Figure") -> str:
    from nbwlabel.results.plots import png

    return data_url(png(figure, _DOTS_PER_INCH), "png")
