"""The default strategy: each round's questions follow from the answers so far."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import count, islice, pairwise
from typing import ClassVar, Self

import numpy as np

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label
from nbwlabel.selection.learner import Learner
from nbwlabel.selection.questions import best_first
from nbwlabel.selection.strategy import DEFAULT_BUDGET, Answers
from nbwlabel.similarity.weights import Folder

FIRST_ROUND = 20
LATER_ROUNDS = 5
WINDOW = 4096


@dataclass(frozen=True, kw_only=True)
class Adaptive:
    """Ask first about typical samples, then about those whose answers would settle the most labels."""

    method: ClassVar[str] = "model"

    prompts: Mapping[Label, str] | None = None
    weights: Folder | None = None
    device: str | None = None

    def plan(
        self, data: Samples, classes: Sequence[Label], *, budget: int | None, random_state: int
    ) -> "AdaptivePlan":
        return AdaptivePlan(Learner(data, classes, self), budget or DEFAULT_BUDGET, random_state)


class AdaptivePlan:
    """Rounds end after fixed numbers of answers, so past rounds can be read off the answers themselves."""

    def __init__(self, learner: Learner, budget: int, random_state: int) -> None:
        self._learner, self._wanted, self._random_state = learner, budget, random_state
        self._contents = learner.contents
        _, self._firsts, self._copies = np.unique(self._contents, return_index=True, return_counts=True)
        self._cached: tuple[object, list[int], Iterator[int]] = (None, [], iter(()))

    @property
    def budget(self) -> int:
        return min(self._wanted, len(self._firsts))

    def extended(self, questions: int) -> Self:
        plan = copy(self)
        plan._wanted += questions
        return plan

    def rounds(self, answers: Answers) -> list[list[int]]:
        asked = list(answers.asked)
        starts = [0, *range(FIRST_ROUND, len(asked) + 1, LATER_ROUNDS)]
        rounds = [asked[start:end] for start, end in pairwise(starts)]
        end = min(FIRST_ROUND + LATER_ROUNDS * len(rounds), self.budget)
        current = self._current(answers, starts[-1], end - starts[-1])
        return [*rounds, current] if current else rounds

    def at_once(self, answers: Answers, count: int) -> list[int]:
        return list(islice(self._questions(answers, len(answers.asked)), count))

    def _current(self, answers: Answers, start: int, size: int) -> list[int]:
        """The round in progress. Its own answers play no part in it, so it holds still."""
        answered = list(answers.asked[start:])
        if len(answered) >= size:
            return answered
        given = {self._contents[position]: position for position in answered}
        planned = [given.get(self._contents[p], p) for p in islice(self._questions(answers, start), size)]
        return ([position for position in answered if position not in planned] + planned)[:size]

    def _questions(self, answers: Answers, start: int) -> Iterator[int]:
        """What to ask, best first, given the first ``start`` answers and any corrections."""
        contents = self._contents
        current = {contents[position] for position in answers.asked[start:]}
        labels = {p: code for p, code in answers.labels.items() if contents[p] not in current}
        known = frozenset(contents[[*labels, *answers.asked[:start]]].tolist())
        key = labels, known, answers.reserved
        if self._cached[0] != key:
            self._cached = key, [], self._ranking(labels, known, answers.reserved)
        _, ranked, more = self._cached
        unsure = {contents[position] for position in answers.unsure}
        for index in count():
            if index == len(ranked):
                ranked.extend(islice(more, 1))
            if index == len(ranked):
                return
            if contents[ranked[index]] not in unsure:
                yield ranked[index]

    def _ranking(
        self, labels: dict[int, int], known: frozenset[int], reserved: frozenset[int]
    ) -> Iterator[int]:
        rng = np.random.default_rng([self._random_state, len(known)])
        unknown = rng.permutation(np.delete(np.arange(len(self._firsts)), list(known)))
        model = self._learner.model(labels)
        for start in range(0, len(unknown), WINDOW):
            window = unknown[start : start + WINDOW]
            positions = self._firsts[window]
            allowed = ~np.isin(window, self._contents[list(reserved)])
            copies = self._copies[window].astype(np.float32)
            for row in best_first(model, self._learner.points(positions), copies, allowed, rng):
                yield int(positions[row])
