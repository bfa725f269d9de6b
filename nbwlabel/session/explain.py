"""What an answer speaks for, and why a sample got its label."""

from dataclasses import dataclass, replace

import numpy as np

from nbwlabel.data.alignment import Positions
from nbwlabel.data.series import TimeSeries
from nbwlabel.selection.memories import Memories, MemoryPlan
from nbwlabel.selection.strategy import Answers
from nbwlabel.session.labeler import Labeler
from nbwlabel.similarity.dtw import warping_path
from nbwlabel.similarity.neighbours import closest, squared_distances

_LONGEST_ALIGNED = 2000  # a warping path takes memory in the square of the length


@dataclass(frozen=True)
class Explainer:
    """The answers at one moment, and how they bear on each sample. Audit samples are never listed."""

    labeler: Labeler
    answers: Answers

    def reach(self, questions: list[int], number: int) -> dict[int, int]:
        """How many samples each question of seed or round ``number`` speaks for, itself included."""
        owners = self._owners(questions, number)
        sizes = np.bincount(owners)
        return {p: int(sizes[owners[p]]) for p in questions if p not in self.answers.unsure}

    def members(self, position: int, questions: list[int], number: int) -> Positions:
        """The other samples that one of those questions speaks for, nearest first."""
        if position in self.answers.unsure:
            return np.empty(0, np.intp)
        owners = self._owners(questions, number)
        others = np.setdiff1d(np.flatnonzero(owners == owners[position]), [position, *self.answers.reserved])
        return self._nearest_first(position, others, self.labeler.strategy.method)

    def nearest_answers(self, position: int, method: str) -> Positions:
        """The other answered samples, nearest first by the measure that ``method`` uses."""
        others = np.array([other for other in self.answers.labels if other != position], np.intp)
        return self._nearest_first(position, others, method)

    def voters(self, position: int) -> dict[int, int]:
        """By seed, the answered sample whose label it passes on to this one."""
        if not isinstance(plan := self.labeler.plan, MemoryPlan):
            return {}
        return {
            seed: question
            for seed, (partition, questions) in enumerate(
                zip(plan.partitions, plan.rounds(self.answers), strict=True)
            )
            for question in questions
            if partition.owners[question] == partition.owners[position] and question in self.answers.labels
        }

    def alignment(self, position: int, other: int) -> list[tuple[int, int]]:
        """The points of two series that DTW matches; empty for other kinds of data."""
        data, strategy = self.labeler.data, self.labeler.strategy
        if not isinstance(data, TimeSeries):
            return []
        radius = strategy.radius if isinstance(strategy, Memories) else None
        pair = np.array([position, other])
        step = -(-int(data.lengths[pair].max()) // _LONGEST_ALIGNED)
        if step == 1:
            return warping_path(data, position, other, radius=radius)
        thinned = TimeSeries(
            [values[:n:step] for values, n in zip(data.bridged(pair), data.lengths[pair], strict=True)]
        )
        path = warping_path(thinned, 0, 1, radius=radius and radius // step)
        return [(first * step, second * step) for first, second in path]

    def likely_codes(self, position: int) -> Positions:
        """The classes that the expert may give a sample, likeliest first."""
        learner = self.labeler.learner
        if not self.answers.labels:
            return np.arange(len(learner.classes))
        model = learner.model(self.answers.labels)
        return np.argsort(-model.probabilities(learner.points()[[position]])[0], kind="stable")

    def questions_after(self, position: int, code: int) -> list[int]:
        """What would be asked next, were this answer given."""
        known = self.answers
        answers = replace(known, labels={**known.labels, position: code}, asked=[*known.asked, position])
        return [p for p in self.labeler.plan.rounds(answers)[-1] if p not in answers.asked]

    def _owners(self, questions: list[int], number: int) -> Positions:
        """For each sample, a number that all those with the same nearest question share."""
        if isinstance(plan := self.labeler.plan, MemoryPlan):
            return plan.partitions[number].owners
        coordinates = self.labeler.learner.coordinates()
        sources = coordinates[sorted({*self.answers.labels, *questions})]
        return closest(coordinates, np.arange(len(coordinates)), sources)

    def _nearest_first(self, position: int, among: Positions, method: str) -> Positions:
        if not len(among):
            return among
        if method != "model" and isinstance(plan := self.labeler.plan, MemoryPlan):
            return plan.neighbours(position, among)
        coordinates = self.labeler.learner.coordinates()
        return among[squared_distances(coordinates[[position]], coordinates[among])[0].argsort(kind="stable")]
