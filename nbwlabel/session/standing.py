"""Which answers are in force, and what the readers agree on."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nbwlabel.labeling.classes import ABSTAIN


class Record(NamedTuple):
    """One answer that has not been undone."""

    number: int
    position: int
    code: int
    """``ABSTAIN`` means unsure."""
    annotator: str
    time: str
    role: str
    """``question`` uses up budget, ``extra`` does not, and ``settlement`` ends a disagreement."""


class Standing:
    """The outcome of a sequence of answers. Its collections are in the order first answered."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.by_reader: dict[str, dict[int, Record]] = {}
        opinions: dict[int, dict[str | None, int]] = defaultdict(dict)
        questions: dict[int, None] = {}
        for record in records:
            if record.role == "settlement":
                opinions[record.position] = {None: record.code}
                continue
            self.by_reader.setdefault(record.annotator, {})[record.position] = record
            opinions[record.position][record.annotator] = record.code
            if record.role == "question":
                questions[record.position] = None

        given = {position: set(codes.values()) - {ABSTAIN} for position, codes in opinions.items()}
        self.answered = frozenset(given)
        self.labels = {position: min(codes) for position, codes in given.items() if len(codes) == 1}
        self.disputed = [position for position, codes in given.items() if len(codes) > 1]
        self.unsure = frozenset(position for position, codes in given.items() if not codes)
        self.asked = [position for position in questions if given[position]]
