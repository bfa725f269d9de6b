"""The session that users hold."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nbwlabel.errors import InputError
from nbwlabel.results.export import PathLike
from nbwlabel.session.explain import Explainer
from nbwlabel.session.interview import DEFAULT_ANNOTATOR, MAX_NOTE_LENGTH, Answer, check_name, synced
from nbwlabel.session.session import Session
from nbwlabel.widget.packet import write_packet
from nbwlabel.widget.returned import Returned
from nbwlabel.widget.state import Worklist

if TYPE_CHECKING:
    from nbwlabel.widget.view import LabelWidget


class LabelSession(Session):
    """Ask an expert about a few samples, and label all the others from the answers.

    As the last line of a cell it shows the labelling widget. Everything also works without a browser.
    Each answer is on disk before the next sample appears, and running the cell again resumes.

    Parameters
    ----------
    data : TimeSeries, Images or Texts
        The samples, such as `read` returns.
    classes : list of str or int
        The labels to choose from.
    budget : int, optional
        How many distinct samples to ask about: 100 by default, and no cap under a `Memories` threshold.
        Unsure answers, audit answers and corrections are extra.
    strategy : Adaptive or Memories, optional
        How questions are chosen. By default `Adaptive`; `Memories` is the method of Park et al.
    path : str or Path
        The answer file. ``":memory:"`` stores nothing.
    task : str
        Keeps apart different questions about the same samples in one file.
    annotator : str
        Who answers. Another name on the same file is a second reader, who gets the same samples, blind.
    truth : sequence in the data's order, or Series by id, optional
        Known labels, possibly partial. They only score the results, and the expert never sees them.
    random_state : int
        The same value gives the same questions.

    Examples
    --------
    >>> data, truth = nbw.datasets.alarms()
    >>> session = nbw.LabelSession(data, ["suppress", "keep"], budget=60)
    >>> session                                # answer in the widget, or:
    >>> while pending := session.pending():
    ...     session.answer(pending[0], truth[pending[0]])
    >>> session.result().save("labels.csv")
    """

    @cached_property
    def widget(self) -> "LabelWidget":
        """The ipywidget, for use in layouts."""
        from nbwlabel.widget.view import LabelWidget

        return LabelWidget(self)

    @property
    def explainer(self) -> Explainer:
        """What the answers so far speak for, by position. It does not follow later answers."""
        return self.snapshot.explainer

    @property
    @synced
    def worklist(self) -> Worklist:
        """The questions and answers by position, which is quick enough for every key press."""
        answers = {position: record.code for position, record in self._mine.items()}
        return Worklist(self._round_positions(), list(self._audited), self._pending_positions(), answers)

    @synced
    def export_packet(self, path: PathLike, n: int | None = None, *, annotator: str | None = None) -> int:
        """Write one offline page on which a reader with no Python answers, and return how many it asks.

        The page holds the samples themselves, so it is patient data. It holds no id, file name or metadata.

        Parameters
        ----------
        path : str or Path
            Such as ``"review.html"``.
        n : int, optional
            How many questions, all picked at once. By default the rest of the budget, and any audit.
        annotator : str, optional
            Who will answer, if not this session's annotator. A second reader gets the first one's samples.
        """
        with self._speaking_as(annotator):
            positions = [self.data.position(id) for id in self.questions_at_once(n)]
            reader = None if annotator is None and self.annotator == DEFAULT_ANNOTATOR else self.annotator
        if not positions:
            raise InputError(
                "No question is left. Call extend() for more, or give annotator= for a second reader."
            )
        write_packet(path, self.data, positions, self.classes, self.task, reader)
        return len(positions)

    @synced
    def import_answers(self, path: PathLike, *, annotator: str | None = None) -> int:
        """Take in the answers file that a packet saved, and return how many answers were new.

        Importing a file again, or an older one after a newer, changes nothing.

        Parameters
        ----------
        path : str or Path
            The ``.json`` file.
        annotator : str, optional
            Whose answers these are. By default the reader that the packet names, or this session's.
        """
        returned = Returned.read(path)
        positions = self._match(returned)
        with self._speaking_as(returned.reader if annotator is None else annotator):
            count = self.record(
                Answer(self.data.ids[positions[token]], returned.labels[token], origin)
                for token, origin in returned.news(self.annotator, self._ledger.origins)
                if token in positions
            )
            notes = self.notes
            for token in returned.notes.keys() & positions:
                id, text = self.data.ids[positions[token]], returned.notes[token].strip()
                if text not in (kept := notes.get(id, "")):
                    self.note(id, f"{kept}\n{text}".strip()[-MAX_NOTE_LENGTH:])
        return count

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = self.widget._repr_mimebundle_(**options) or ({}, {})
        return bundle | {"text/plain": repr(self)}, metadata

    def _match(self, returned: Returned) -> dict[str, int]:
        """Check that a file answers this session's question, and find its samples."""
        if returned.task != returned.tokens.of_text(self.task):
            raise InputError(
                f"These answers are for another task than {self.task!r}. Open the session with that task=."
            )
        for name in returned.classes:
            self._name(name)  # refuses a class that this task never had
        positions = returned.tokens.find(self.data, {*returned.labels, *returned.notes})
        strangers = len(returned.labels.keys() - positions)
        if strangers and strangers == len(returned.labels):
            raise InputError(
                f"None of these {strangers:,} answers is about a sample of this data. "
                "Open the session on the data that the packet was made from."
            )
        if strangers:
            warnings.warn(f"Left out {strangers:,} answers whose samples changed or are gone.", stacklevel=4)
        return positions

    @contextmanager
    def _speaking_as(self, annotator: str | None) -> Iterator[None]:
        own = self.annotator
        self.annotator = own if annotator is None else check_name("annotator", annotator)
        try:
            yield
        finally:
            self.annotator = own
