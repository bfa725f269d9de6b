"""Where a session stands, as the front end needs it. A sample's key is its position, which names nothing."""

from collections.abc import Hashable, Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from nbwlabel.labeling.classes import ABSTAIN
from nbwlabel.selection.memories import MemoryPlan
from nbwlabel.session.session import Session
from nbwlabel.widget.pictures import kind_of

if TYPE_CHECKING:
    from nbwlabel.widget.label_session import LabelSession

State = dict[str, Any]


class Worklist(NamedTuple):
    """One annotator's questions and answers, by position and code."""

    rounds: list[list[int]]
    audit: list[int]
    pending: list[int]
    answers: dict[int, int]


def positions(session: Session, ids: Iterable[Hashable]) -> list[int]:
    return session.data.ids.get_indexer(list(ids)).tolist()


def state_of(session: "LabelSession") -> State:
    with session.lock:
        rounds, audit, pending, answers = session.worklist
        classes, notes, blind = session.classes, session.notes, session.blind
        questions = {p for p in chain(*rounds) if answers.get(p) != ABSTAIN}
        done = len(questions.union(audit).intersection(answers))
        to_come = max(session.budget - len(questions), 0) if questions.intersection(pending) else 0
        return {
            "revision": session.revision,
            "kind": kind_of(session.data),
            "size": len(session.data),
            "classes": list(map(str, classes)),
            "queues": _queues(session, rounds, audit) + ([] if blind else _disputes(session)),
            "pending": pending,
            "answers": list(answers.items()),
            "notes": list(zip(positions(session, notes), notes.values(), strict=True)),
            "done": done,
            "total": done + len(pending) + to_come,
            "missing": [] if blind else list(map(classes.index, session.missing_classes)),
            "greeting": session.greeting,
            "blind": blind,
            "seeded": isinstance(session.plan, MemoryPlan),
            "methods": list(dict.fromkeys([session.strategy.method, *session.labeler.methods])),
        }


def _queues(session: Session, rounds: list[list[int]], audit: list[int]) -> list[State]:
    word = "Seed" if isinstance(session.plan, MemoryPlan) else "Round"
    queues: list[State] = [
        {"id": number, "round": number, "name": f"{word} {number + 1}", "keys": keys}
        for number, keys in enumerate(rounds)
        if keys
    ]
    if audit:
        remark = "These were drawn at random, to measure how good the labels are. Answer them in order."
        queues.append({"id": "audit", "name": "Audit", "keys": audit, "remark": remark})
    return queues


def _disputes(session: Session) -> list[State]:
    table, classes = session.disagreements(), session.classes
    if table.empty:
        return []
    opinions = [
        [(reader, classes.index(label)) for reader, label in row.dropna().items()]
        for _, row in table.iterrows()
    ]
    remark = "The readers disagree, so this sample has no label. Pick the final one."
    keys = positions(session, table.index)
    return [{"id": "disputes", "name": "Disagreements", "keys": keys, "opinions": opinions, "remark": remark}]
