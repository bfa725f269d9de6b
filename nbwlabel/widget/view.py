"""The widget: it routes the front end's requests. Nothing about the data is ever in a synced trait."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import anywidget
from IPython import get_ipython

from nbwlabel.errors import InputError
from nbwlabel.widget.assets import script, stylesheet
from nbwlabel.widget.context import Context
from nbwlabel.widget.desk import Album, Desk
from nbwlabel.widget.figures import Figures
from nbwlabel.widget.findings import Findings

if TYPE_CHECKING:
    from nbwlabel.widget.label_session import LabelSession

Handler = Callable[..., Any]
Routes = dict[str, tuple[Handler, ThreadPoolExecutor | None]]

# Changes are handled at once and in order. All else waits in a lane, so nothing slow is ahead of an answer.
_VIEWS, _THUMBNAILS, _QUICK, _SLOW = (ThreadPoolExecutor(1, "nbwlabel") for _ in range(4))


class LabelWidget(anywidget.AnyWidget):
    """Draws a `LabelSession`. Get it from ``session.widget``."""

    _esm = script("widget.js")
    _css = stylesheet("results.css")

    def __init__(self, session: "LabelSession") -> None:
        super().__init__()
        self._lock, self._routes = session.lock, _routes(session)
        self.on_msg(self._on_request)
        if shell := get_ipython():
            shell.events.register("post_run_cell", self._nudge)

    def _on_request(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        handler, lane = self._routes[message["method"]]
        if lane:
            lane.submit(self._reply, message["request"], handler, message["parameters"])
        else:
            with self._lock:
                self._reply(message["request"], handler, message["parameters"])

    def _reply(self, request: str, handler: Handler, parameters: dict[str, Any]) -> None:
        # An exception in a message handler would never reach the notebook.
        try:
            self.send({"request": request, "result": handler(**parameters)})
        except (InputError, OSError) as error:
            self.send({"request": request, "error": str(error)})
        except Exception as error:
            self.send({"request": request, "error": f"{type(error).__name__}: {error}"})

    def _nudge(self, _cell: object) -> None:
        """A cell may have changed the session, as by calling ``audit``. Any open view will ask."""
        self.send({"nudge": True})


def _routes(session: "LabelSession") -> Routes:
    """Every request that the front end can make, by the name of the method that answers it."""
    desk, album, context = Desk(session), Album(session.data), Context(session)
    findings, figures = Findings(session), Figures(session)
    return (
        _in(None, desk.state, desk.name, desk.answer, desk.settle, desk.undo, desk.note)
        | _in(None, desk.add_class, desk.rename_class, desk.extend, desk.audit)
        | _in(_VIEWS, album.picture, album.detail)
        | _in(_THUMBNAILS, album.thumbnails)
        | _in(_QUICK, context.reach, context.members, context.foresee, context.guess, context.suspects)
        | _in(_QUICK, context.why, findings.summary, findings.scores, findings.confusion, findings.estimate)
        | _in(_QUICK, findings.readers, findings.gallery, findings.download)
        | _in(_SLOW, findings.prepare, findings.map, figures.progress_plot, figures.threshold_plot)
        | _in(_SLOW, figures.ablation_plot, figures.audited_ablation_plot)
    )


def _in(lane: ThreadPoolExecutor | None, *handlers: Handler) -> Routes:
    return {handler.__name__: (handler, lane) for handler in handlers}
