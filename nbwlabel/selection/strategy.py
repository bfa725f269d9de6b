"""What a session expects of a strategy. Samples are positions in the data, and classes are codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, Self, runtime_checkable

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label

DEFAULT_BUDGET = 100


@dataclass(frozen=True)
class Answers:
    """What the experts have said so far."""

    labels: Mapping[int, int] = field(default_factory=dict)
    """The answers that may spread, corrections included."""
    asked: Sequence[int] = ()
    """The samples that used up a question, oldest first. One that readers dispute is not in ``labels``."""
    unsure: frozenset[int] = frozenset()
    """Samples that the expert could not judge. Another takes the place of each."""
    reserved: frozenset[int] = frozenset()
    """Samples that must not be asked, because the audit holds them."""


class Plan(Protocol):
    """A strategy applied to one data set. The same answers always give the same questions."""

    @property
    def budget(self) -> int:
        """How many distinct samples it asks about in all."""

    def rounds(self, answers: Answers) -> list[list[int]]:
        """The samples of each seed, or of each round so far, answered or not."""

    def at_once(self, answers: Answers, count: int) -> list[int]:
        """Up to ``count`` new questions that do not depend on one another's answers."""

    def extended(self, questions: int) -> Self:
        """A plan that keeps these questions and adds about that many more."""


@runtime_checkable
class Strategy(Protocol):
    """The user's choice of how questions are picked. Its repr lists its settings."""

    method: ClassVar[str]
    """How its answers become labels by default."""

    def plan(self, data: Samples, classes: Sequence[Label], *, budget: int | None, random_state: int) -> Plan:
        """Prepare the questions. A budget of None asks for the strategy's default."""
