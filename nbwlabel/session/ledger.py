"""One task's log, replayed onto one data set."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import pandas as pd

from nbwlabel.data.alignment import shown
from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Label
from nbwlabel.session.class_history import ClassHistory
from nbwlabel.session.matching import Matcher, pool_hash
from nbwlabel.session.standing import Record, Standing
from nbwlabel.session.store import Event, Store, Task


class Draw(NamedTuple):
    """The samples of one call to ``audit``, in the order drawn."""

    number: int
    positions: list[int]
    label: Label | None
    """The class whose precision they were drawn for; None for the simple random sample."""
    population: int


class Ledger:
    """What the store says about these samples. Its state changes only by reading the log back."""

    def __init__(self, store: Store, task: Task, data: Samples) -> None:
        self._store, self._task, self._data = store, task, data
        self._matcher = Matcher(data)
        self.history = ClassHistory(task.classes)
        self._shown = list(self.history.first_keys)
        self._records: dict[int, Record] = {}  # with class keys where the codes will be
        self._declared: set[int] = set()  # the classes that were added in the cell
        self._answered_elsewhere = False
        self.other_classes: list[Label] = []  # of another task that has answers on these samples
        self.revision = 0
        self.records: list[Record] = []
        self.standing = Standing([])
        self.notes: dict[tuple[str, int], str] = {}
        self.draws: list[Draw] = []
        self.origins: set[str] = set()
        self.thresholds: set[float] = set()
        self.extensions: dict[str, list[int]] = defaultdict(list)
        self.refresh()

    @classmethod
    def open(cls, store: Store, name: str, data: Samples, classes: list[Label], annotator: str) -> Self:
        """Continue the task that has this name and these classes, or begin it."""

        def known() -> list[Self]:
            return [cls(store, task, data) for task in store.tasks() if task.name == name]

        def best(ledgers: list[Self]) -> Self | None:
            fitting = [ledger for ledger in ledgers if ledger._continued_by(classes)]
            return max(fitting, key=lambda ledger: ledger._fit(classes), default=None)

        ledgers: list[Self] = known()
        if (ledger := best(ledgers)) is None:
            with store.writing():  # look again, since another process may just have begun it
                ledger = best(known()) or cls(store, store.add_task(name, classes), data)
        ledger.other_classes = next((o.classes for o in ledgers if o.records and o is not ledger), [])
        if ledger.history.new_among(classes):
            with ledger.writing():
                for label in ledger.history.new_among(classes):
                    ledger.add(annotator, "declare", label=label)
        ledger._put_first(classes)
        return ledger

    @property
    def classes(self) -> list[Label]:
        return [self.history.name(key) for key in self._shown]

    def code(self, label: object) -> int:
        """The code of a class, by its name or an earlier one."""
        key = self.history.key(label) if isinstance(label, Hashable) and label is not pd.NA else None
        if key not in self._shown:
            raise InputError(f"{shown(label)} is not among the classes {self.classes}.")
        return self._shown.index(key)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Add events to the latest state, whichever process made it."""
        with self._store.writing():
            self.refresh()
            yield
        self.refresh()

    def add(self, annotator: str, kind: str, positions: Sequence[int] = (), **detail: Any) -> None:
        """Log an event, leaving out details that are None."""
        detail["samples"] = [self._matcher.reference(position) for position in positions] or None
        given = {name: value for name, value in detail.items() if value is not None}
        self._store.add_event(self._task, annotator, kind, given)

    def refresh(self) -> None:
        """Catch up with the file."""
        if events := self._store.events(self._task, after=self.revision):
            self._matcher.learn(sample for event in events for sample in event.detail.get("samples", ()))
            for event in events:
                self._replay(event)
            self.revision = events[-1].number
            self._tally()

    def _replay(self, event: Event) -> None:
        detail = event.detail
        matches = map(self._matcher.position, detail.get("samples", ()))
        positions = [position for position in matches if position is not None]
        match event.kind:
            case "answer" if positions:
                key = self._show(self.history.add(detail["label"])) if "label" in detail else ABSTAIN
                self._records[event.number] = Record(
                    event.number, positions[0], key, event.annotator, event.time, detail["role"]
                )
                if "origin" in detail:
                    self.origins.add(detail["origin"])
                if "threshold" in detail:
                    self.thresholds.add(detail["threshold"])
            case "answer":
                self._answered_elsewhere = True
            case "undo":
                self._records.pop(detail["answer"], None)
            case "note" if positions:
                self.notes[event.annotator, positions[0]] = detail["text"]
            case "declare":
                self._declared.add(self.history.add(detail["label"]))
            case "add":
                self._show(self.history.add(detail["label"]))
            case "rename":
                self.history.rename(detail["old"], detail["new"])
            # An audit is a random sample only of the pool that it was drawn from.
            case "audit" if detail["pool"] == pool_hash(self._data):
                self.draws.append(Draw(event.number, positions, detail.get("label"), detail["population"]))
            case "extend" if detail["pool"] == pool_hash(self._data):
                self.extensions[detail["settings"]].append(detail["questions"])

    def _show(self, key: int) -> int:
        if key not in self._shown:
            self._shown.append(key)
        return key

    def _put_first(self, classes: Sequence[Label]) -> None:
        keys = [key for key in map(self.history.key, classes) if key is not None]
        self._shown = list(dict.fromkeys(keys + self._shown))
        self._tally()

    def _tally(self) -> None:
        codes = {key: code for code, key in enumerate(self._shown)} | {ABSTAIN: ABSTAIN}
        self.records = [
            record if codes[record.code] == record.code else record._replace(code=codes[record.code])
            for record in self._records.values()
        ]
        self.standing = Standing(self.records)

    def _continued_by(self, classes: Sequence[Label]) -> bool:
        """Whether a cell with these classes asks this task's question."""
        if self.history.left_out(self.history.first_keys, classes):
            return False
        if self._answered_elsewhere and not self.records:
            # A class that was added or renamed for other data must not turn up here.
            return all(name in classes for name in self.classes)
        # A new class joins only a task that is under way, and never in the place of another.
        return not self.history.new_among(classes) or (self.revision > 0 and not self._dropped(classes))

    def _dropped(self, classes: Sequence[Label]) -> list[int]:
        """The classes that an earlier cell added, that have answers, and that this one leaves out."""
        return self.history.left_out(self._declared & {r.code for r in self._records.values()}, classes)

    def _fit(self, classes: Sequence[Label]) -> tuple[bool, int]:
        """Among tasks that these classes continue, prefer one with answers, then the one most like them."""
        return bool(self.records), -len(self.history.new_among(classes)) - len(self._dropped(classes))
