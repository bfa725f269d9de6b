"""The strategy to beat: ask about samples at random."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label
from nbwlabel.selection.adaptive import Adaptive
from nbwlabel.selection.strategy import DEFAULT_BUDGET, Answers


@dataclass(frozen=True)
class RandomPlan:
    """The start of one shuffled order, so that a larger budget keeps the earlier questions."""

    order: Sequence[int]
    wanted: int

    @property
    def budget(self) -> int:
        return min(self.wanted, len(self.order))

    def rounds(self, answers: Answers) -> list[list[int]]:
        return [list(islice(self._open(answers), self.budget))]

    def at_once(self, answers: Answers, count: int) -> list[int]:
        answered = {*answers.asked, *answers.labels}
        return list(islice((position for position in self._open(answers) if position not in answered), count))

    def extended(self, questions: int) -> Self:
        return replace(self, wanted=self.wanted + questions)

    def _open(self, answers: Answers) -> Iterator[int]:
        closed = answers.unsure | answers.reserved
        return (position for position in self.order if position not in closed)


class RandomPicks(Adaptive):
    """A strategy that asks about a simple random sample. Its model and its settings are `Adaptive`'s."""

    def __repr__(self) -> str:
        return type(self).__name__ + super().__repr__().removeprefix("Adaptive")

    def plan(  # type: ignore[override]
        self, data: Samples, classes: Sequence[Label], *, budget: int | None, random_state: int
    ) -> RandomPlan:
        order = np.random.default_rng(random_state).permutation(len(data))
        return RandomPlan(order.tolist(), budget or DEFAULT_BUDGET)
