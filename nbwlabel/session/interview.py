"""Asking questions and keeping the answers."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import wraps
from itertools import chain
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import pandas as pd

from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import ABSTAIN, Label, check_classes
from nbwlabel.results.export import PathLike
from nbwlabel.selection.adaptive import Adaptive
from nbwlabel.selection.memories import Memories, MemoryPlan
from nbwlabel.selection.strategy import Answers, Plan, Strategy
from nbwlabel.session.ledger import Ledger
from nbwlabel.session.matching import pool_hash
from nbwlabel.session.standing import Record
from nbwlabel.session.store import Store

DEFAULT_ANNOTATOR = "expert"
MAX_NOTE_LENGTH = 10_000

_S = TypeVar("_S", bound="Interview")
_P = ParamSpec("_P")
_T = TypeVar("_T")


def synced(method: Callable[Concatenate[_S, _P], _T]) -> Callable[Concatenate[_S, _P], _T]:
    """Run alone and on the file's latest state: widgets call from other threads, and kernels share files."""

    @wraps(method)
    def run(self: _S, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        with self.lock:
            self._ledger.refresh()
            return method(self, *args, **kwargs)

    return run


class Answer(NamedTuple):
    """An answer to record. A label of None means unsure."""

    id: Hashable
    label: Label | None
    origin: str | None = None
    """Names an answer made elsewhere, as in a packet, so that it is recorded only once."""


class Interview:
    """The half of a session that asks and listens. `Session` adds what the answers lead to."""

    def __init__(
        self,
        data: Samples,
        classes: Sequence[Label],
        *,
        budget: int | None = None,
        strategy: Strategy | None = None,
        path: PathLike = "nbwlabel.sqlite",
        task: str = "default",
        annotator: str = DEFAULT_ANNOTATOR,
        random_state: int = 0,
    ) -> None:
        self.data = check_samples(data)
        self.strategy: Strategy = Adaptive() if strategy is None else strategy
        if isinstance(self.strategy, type) or not isinstance(self.strategy, Strategy):
            raise InputError(f"strategy must be nbw.Adaptive() or nbw.Memories(), not {strategy!r}.")
        self.path = path
        self.task, self.annotator = check_name("task", task), check_name("annotator", annotator)
        self.random_state = check_count("random_state", random_state, least=0)
        self.lock = threading.RLock()
        self._budget = None if budget is None else check_count("budget", budget)
        self._declared = check_classes(classes)
        self._ledger = Ledger.open(Store(path), task, data, self._declared, annotator)
        self._plans: dict[tuple[tuple[Label, ...], tuple[int, ...]], Plan] = {}
        self._rounds: tuple[int, list[list[int]]] = (-1, [])
        self.resumed = len(self._mine)
        """How many of this annotator's answers were already in the file."""

    @property
    def greeting(self) -> str:
        """What opening the file turned up, for the user; empty if nothing."""
        if self.resumed:
            return f"Found {self.resumed:,} earlier answer{'s' * (self.resumed > 1)}."
        if other := self._ledger.other_classes:
            return (
                f"Earlier answers for the classes {other} are kept apart, as another task. "
                "To rename one of those, open them with that list and use rename_class."
            )
        return ""

    @property
    @synced
    def classes(self) -> list[Label]:
        """The classes as given, then any added since."""
        return self._ledger.classes

    @property
    @synced
    def plan(self) -> Plan:
        """The strategy applied to this data. For `Memories` it has ``threshold`` and ``total``."""
        first = self._extended_plan(())
        return self._extended_plan(tuple(self._ledger.extensions[self._settings(first)]))

    @property
    def budget(self) -> int:
        """How many distinct samples the strategy asks about."""
        return self.plan.budget

    @property
    @synced
    def revision(self) -> int:
        """A number that rises with each change to this task, whichever process made it."""
        return self._ledger.revision

    @property
    @synced
    def rounds(self) -> list[list[Hashable]]:
        """The ids of each seed, or of each round so far."""
        return [self._ids(positions) for positions in self._round_positions()]

    @synced
    def pending(self) -> list[Hashable]:
        """The ids to answer now: the strategy's questions, then the audit's. Empty when done."""
        return self._ids(self._pending_positions())

    @property
    @synced
    def answers(self) -> pd.DataFrame:
        """The annotator's answers in force, oldest first. An unsure one is in `unsure_ids` instead."""
        records = [record for record in self._mine.values() if record.code != ABSTAIN]
        classes, audited, notes = self._ledger.classes, self._audited, self._ledger.notes
        return pd.DataFrame(
            {
                "id": self._ids(record.position for record in records),
                "label": [classes[record.code] for record in records],
                "role": ["audit" if record.position in audited else record.role for record in records],
                "annotator": self.annotator,
                "time": pd.to_datetime([record.time for record in records], utc=True),
                "note": [notes.get((self.annotator, record.position), "") for record in records],
            }
        )

    @property
    @synced
    def unsure_ids(self) -> list[Hashable]:
        """The ids that this annotator could not judge."""
        return self._ids(position for position, record in self._mine.items() if record.code == ABSTAIN)

    @property
    @synced
    def notes(self) -> dict[Hashable, str]:
        """The annotator's notes, by id."""
        notes = self._ledger.notes.items()
        mine = {position: text for (who, position), text in notes if who == self.annotator and text}
        return dict(zip(self._ids(mine), mine.values(), strict=True))

    @property
    @synced
    def missing_classes(self) -> list[Label]:
        """The classes with no answer yet. No sample can get their label."""
        given = set(self._answers().labels.values())
        return [name for code, name in enumerate(self._ledger.classes) if code not in given]

    def answer(self, id: Hashable, label: Label) -> None:
        """Label a sample, pending or not, or change its label. The answer is on disk when this returns."""
        if label is None:
            raise InputError(f"None is not among the classes {self.classes}. Call unsure(id) to pass.")
        self.record([Answer(id, label)])

    def unsure(self, id: Hashable) -> None:
        """Pass on a sample. Nothing spreads from it and, outside the audit, another takes its place."""
        self.record([Answer(id, None)])

    @synced
    def record(self, answers: Iterable[Answer]) -> int:
        """Store several answers, all or none, and return how many were new."""
        questions = set(chain.from_iterable(self._round_positions()))
        threshold = plan.threshold if isinstance(plan := self.plan, MemoryPlan) else None
        with self._ledger.writing():
            new = [answer for answer in answers if answer.origin not in self._ledger.origins]
            for id, label, origin in new:
                position = self.data.position(id)
                asked = position in questions or origin is not None
                detail = {"label": self._name(label), "origin": origin, "threshold": threshold}
                self._add("answer", [position], role="question" if asked else "extra", **detail)
        return len(new)

    @synced
    def undo(self) -> Hashable | None:
        """Take back this annotator's latest answer, and return its id; None if there is none."""
        with self._ledger.writing():
            last = next((r for r in reversed(self._ledger.records) if r.annotator == self.annotator), None)
            if last is None:
                return None
            self._add("undo", answer=last.number)
        return self._ids([last.position])[0]

    @synced
    def note(self, id: Hashable, text: str) -> None:
        """Keep a note on a sample, in place of any earlier one."""
        if not isinstance(text, str) or len(text) > MAX_NOTE_LENGTH:
            raise InputError(f"A note must be text of at most {MAX_NOTE_LENGTH:,} characters.")
        with self._ledger.writing():
            self._add("note", [self.data.position(id)], text=text)

    @synced
    def add_class(self, label: Label) -> None:
        """Add a class. Earlier answers stay, and the cell resumes with or without it in its list."""
        with self._ledger.writing():
            self._add("add", label=check_classes([*self._ledger.classes, label])[-1])

    @synced
    def rename_class(self, old: Label, new: Label) -> None:
        """Rename a class, with its answers. The cell resumes under either name."""
        with self._ledger.writing():
            others = self._ledger.classes
            old = others.pop(self._ledger.code(old))
            self._add("rename", old=old, new=check_classes([*others, new])[-1])

    @synced
    def extend(self, questions: int = 20) -> None:
        """Ask that many more questions; `Memories` adds a seed. Running the same cell again keeps them."""
        questions = check_count("questions", questions)
        settings = self._settings(self._extended_plan(()))
        self._extended_plan((*self._ledger.extensions[settings], questions))  # a refusal must not be stored
        with self._ledger.writing():
            self._add("extend", questions=questions, settings=settings, pool=pool_hash(self.data))

    @synced
    def questions_at_once(self, count: int | None = None) -> list[Hashable]:
        """Questions for a reader who cannot wait for rounds; by default the rest of the budget."""
        standing = self._ledger.standing
        pending = self._pending_positions()
        given = [p for p in pending if p in standing.answered or p in self._audited]
        if count is None:
            unasked = len(pending) - len(given)
            fixed = isinstance(self.plan, MemoryPlan)
            count = len(given) + (unasked if fixed else max(self.budget - len(standing.asked), 0))
        else:
            count = check_count("n", count)
        new = self.plan.at_once(self._answers(), count - len(given)) if count > len(given) else []
        return self._ids([*given, *new][:count])

    @property
    def _mine(self) -> dict[int, Record]:
        return self._ledger.standing.by_reader.get(self.annotator, {})

    @property
    def _audited(self) -> dict[int, None]:
        return dict.fromkeys(chain.from_iterable(draw.positions for draw in self._ledger.draws))

    def _answers(self) -> Answers:
        """What strategies and methods may know: all readers' answers, and none of the audit's."""
        standing, audited = self._ledger.standing, self._audited
        return Answers(
            labels={position: code for position, code in standing.labels.items() if position not in audited},
            asked=[position for position in standing.asked if position not in audited],
            unsure=standing.unsure.difference(audited),
            reserved=frozenset(audited),
        )

    def _round_positions(self) -> list[list[int]]:
        if self._rounds[0] != (revision := self._ledger.revision):
            self._rounds = revision, self.plan.rounds(self._answers())
        return self._rounds[1]

    def _pending_positions(self) -> list[int]:
        queue = dict.fromkeys(chain(*self._round_positions(), self._audited))
        return [position for position in queue if position not in self._mine]

    def _extended_plan(self, extensions: tuple[int, ...]) -> Plan:
        # Memories must not move when a class is added or renamed midway.
        classes = self._declared if isinstance(self.strategy, Memories) else self._ledger.classes
        key = tuple(classes), extensions
        if key not in self._plans:
            self._plans[key] = (
                self._extended_plan(extensions[:-1]).extended(extensions[-1])
                if extensions
                else self.strategy.plan(
                    self.data, classes, budget=self._budget, random_state=self.random_state
                )
            )
        return self._plans[key]

    def _settings(self, first: Plan) -> str:
        """Tells whether the cell still asks for the plan that an extension was made to."""
        return f"{type(self.strategy).__name__} budget={first.budget} random_state={self.random_state}"

    def _name(self, label: Label | None) -> Label | None:
        return None if label is None else self._ledger.classes[self._ledger.code(label)]

    def _ids(self, positions: Iterable[int]) -> list[Hashable]:
        return self.data.ids[list(positions)].tolist()

    def _add(self, kind: str, positions: Sequence[int] = (), **detail: Any) -> None:
        self._ledger.add(self.annotator, kind, positions, **detail)


def check_name(what: str, name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"{what} must be a name, as a string, not {name!r}.")
    return name
