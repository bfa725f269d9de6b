"""From a session's answers to a `Result`, by any method."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label
from nbwlabel.labeling.votes import SNORKEL_MIN_VOTERS, snorkel_probabilities, vote_shares, winners
from nbwlabel.results.result import Result
from nbwlabel.selection.adaptive import Adaptive
from nbwlabel.selection.learner import Learner
from nbwlabel.selection.memories import Memories, MemoryPlan
from nbwlabel.selection.strategy import Answers, Plan, Strategy
from nbwlabel.session.matching import positions_by_content
from nbwlabel.session.standing import Standing
from nbwlabel.similarity.neighbours import closest

METHODS = ("majority", "snorkel", "model")


@dataclass(frozen=True)
class Spread:
    """What a method makes of the answers, before the experts' own labels are put on top."""

    method: str
    probabilities: NDArray[np.floating]
    codes: Codes
    confidence: NDArray[np.floating]
    votes: Codes | None = None


@dataclass(frozen=True)
class Labeler:
    """The methods that are open to one plan."""

    data: Samples
    classes: Sequence[Label]
    strategy: Strategy
    plan: Plan
    random_state: int

    @cached_property
    def learner(self) -> Learner:
        settings = self.strategy if isinstance(self.strategy, Adaptive | Memories) else None
        return Learner(self.data, self.classes, settings)

    @property
    def methods(self) -> list[str]:
        if not isinstance(self.plan, MemoryPlan):
            return ["model"]
        enough = len(self.plan.rounds(Answers())) >= SNORKEL_MIN_VOTERS
        return [method for method in METHODS if enough or method != "snorkel"]

    def spread(self, answers: Answers, method: str, new_data: Samples | None = None) -> Spread:
        if method not in METHODS:
            raise InputError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}.")
        if method == "model":
            return self._by_model(answers, new_data)
        if not isinstance(self.plan, MemoryPlan):
            raise InputError(
                f"method={method!r} combines seeds. Use strategy=nbw.Memories(), or method='model'."
            )
        return self._by_votes(self.plan, answers, method, new_data)

    def result(
        self, answers: Answers, standing: Standing, spread: Spread, new_data: Samples | None = None
    ) -> Result:
        answered, disputed = standing.labels, standing.disputed
        if new_data is not None:
            answered = self._answered_among(new_data, answered)
            disputed = [twin for p in disputed for twin in self._twins(p, new_data) if twin not in answered]
        return Result(
            self.data if new_data is None else new_data,
            self.classes,
            spread.probabilities,
            method=spread.method,
            codes=spread.codes,
            confidence=spread.confidence,
            answered=answered,
            disputed=disputed,
            nearest=self._nearest_answers(answers, spread, new_data),
            votes=spread.votes,
        )

    def _by_model(self, answers: Answers, new_data: Samples | None) -> Spread:
        if not answers.labels:
            count = len(self.data if new_data is None else new_data)
            unknown = np.full((count, len(self.classes)), np.nan)
            return Spread("model", unknown, np.full(count, ABSTAIN), np.zeros(count))
        probabilities = self.learner.probabilities(answers.labels, new_data)
        confidence = self.learner.confidence(answers.labels, probabilities, new_data)
        return Spread("model", probabilities, probabilities.argmax(axis=1), confidence)

    def _by_votes(self, plan: MemoryPlan, answers: Answers, method: str, new_data: Samples | None) -> Spread:
        pool_votes, pool_distances = plan.votes(answers)
        votes, distances = (pool_votes, pool_distances) if new_data is None else plan.votes(answers, new_data)
        if method == "majority":
            probabilities = vote_shares(votes, len(self.classes))
        else:
            probabilities = snorkel_probabilities(
                pool_votes, len(self.classes), random_state=self.random_state, apply_to=votes
            )
        codes = winners(probabilities, votes, distances)
        # A seed cannot vouch for a new sample that lies farther from its memory than any in the pool did.
        reach = np.where(pool_votes == ABSTAIN, 0, pool_distances).max(axis=0)
        agreeing = (votes == codes[:, None]) & (distances <= reach * 1.001)
        return Spread(method, probabilities, codes, agreeing.mean(axis=1), votes)

    def _nearest_answers(self, answers: Answers, spread: Spread, new_data: Samples | None) -> pd.Series:
        """For each sample, the id of the nearest answer that has its label."""
        nearest = np.full(len(spread.codes), -1)
        for code in set(answers.labels.values()):
            sources = np.array([position for position, given in answers.labels.items() if given == code])
            if not len(rows := np.flatnonzero(spread.codes == code)):
                continue
            if spread.votes is not None and isinstance(self.plan, MemoryPlan):
                nearest[rows] = self.plan.nearest(sources, new_data, rows)
            else:
                targets = self.learner.coordinates()[sources]
                nearest[rows] = sources[closest(self.learner.coordinates(new_data), rows, targets)]
        ids = pd.Series(self.data.ids.to_flat_index()).convert_dtypes()
        return ids.reindex(nearest).set_axis((self.data if new_data is None else new_data).ids)

    def _answered_among(self, new_data: Samples, answered: Mapping[int, int]) -> dict[int, int]:
        """The new samples that are copies of answered ones, unless those copies were answered in two ways."""
        given = defaultdict(set)
        for position, code in answered.items():
            for twin in self._twins(position, new_data):
                given[twin].add(code)
        return {twin: min(codes) for twin, codes in given.items() if len(codes) == 1}

    def _twins(self, position: int, new_data: Samples) -> list[int]:
        return positions_by_content(new_data).get(self.data.content_hash(position), [])
