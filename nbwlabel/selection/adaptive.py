"""The default strategy: each round's questions follow from the answers so far."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import islice, pairwise, product
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label
from nbwlabel.selection.learner import Learner
from nbwlabel.selection.questions import best_first
from nbwlabel.selection.strategy import DEFAULT_BUDGET, Answers
from nbwlabel.similarity.blas import one_blas_thread
from nbwlabel.similarity.embedding import Encoder
from nbwlabel.similarity.encoders import Clip, Dino, default_prompts
from nbwlabel.similarity.neighbours import squared_distances
from nbwlabel.similarity.weights import Folder

FIRST_ROUND = 10
LATER_ROUNDS = 5
WINDOW = 4096
"""How many samples are weighed at a time. A larger pool offers another random draw in each round."""

_SPARE_QUESTIONS = 2
_PATIENCE = 3  # unsure samples that close a cluster, and as many more for each answer in it
_CACHED_ROUNDS = 16
_TWIN, _SAME_CLUSTER = 0.02, 0.3  # squared distances, where the median is 1


@dataclass(frozen=True, kw_only=True, repr=False)
class Adaptive:
    """Ask first about typical samples, then about those whose answers should mend the most labels.

    The settings apply only to images that have no ``features``.

    Parameters
    ----------
    prompts : dict or list, optional
        Sentences for CLIP in place of "a photo of a CLASS": by class, or in the order of the classes. They
        are believed only as far as the answers bear them out.
    dino : bool
        Whether DINOv2 looks at the images beside CLIP. It takes longer and leaves fewer wrong labels.
    weights : path, optional
        A local folder with the encoders' weights.
    device : str, optional
        The torch device that runs them. By default CUDA if present.
    """

    method: ClassVar[str] = "model"

    prompts: Mapping[Label, str] | Sequence[str] | None = None
    dino: bool = True
    weights: Folder | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.prompts, Mapping | list | tuple | None):
            raise InputError(
                "prompts must be a dict such as {'nevus': 'a photo of a mole'}, or a list in the order of "
                f"the classes, not {type(self.prompts).__name__}."
            )

    def __repr__(self) -> str:
        settings = {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) != field.default
        }
        return f"Adaptive({', '.join(f'{name}={value!r}' for name, value in settings.items())})"

    def plan(
        self, data: Samples, classes: Sequence[Label], *, budget: int | None, random_state: int
    ) -> "AdaptivePlan":
        if self.prompts and (not isinstance(data, Images) or data.features is not None):
            raise InputError("prompts has no effect here: it needs Images with no features. Leave it out.")
        return AdaptivePlan(Learner(data, classes, self), budget or DEFAULT_BUDGET, random_state)

    def encoders(self) -> tuple[Clip, *tuple[Encoder, ...]]:
        clip = Clip(self.weights, self.device)
        return (clip, Dino(self.weights, self.device)) if self.dino else (clip,)

    def prompts_for(self, classes: Sequence[Label]) -> list[str]:
        given = self.prompts or {}
        if not isinstance(given, Mapping):
            if len(given) > len(classes):
                raise InputError(f"Got {len(given)} prompts for {len(classes)} classes. Give one for each.")
            given = dict(zip(classes, given, strict=False))  # a class added midway has none
        if unknown := [name for name in given if name not in classes]:
            # No error, because renaming a class midway must not end the session.
            warnings.warn(f"The prompts for {unknown} are not used: there is no such class.", stacklevel=2)
        return [given.get(name, usual) for name, usual in zip(classes, default_prompts(classes), strict=True)]


class _Knowledge(NamedTuple):
    """All that a round's ranking depends on."""

    labels: frozenset[tuple[int, int]]
    asked: frozenset[int]
    reserved: frozenset[int]
    unsure: frozenset[int]


class AdaptivePlan:
    """Rounds end after fixed numbers of answers, so past rounds can be read off the answers themselves."""

    def __init__(self, learner: Learner, budget: int, random_state: int) -> None:
        self._learner, self._wanted, self._random_state = learner, budget, random_state
        self._contents = learner.contents
        _, self._firsts, self._copies = np.unique(self._contents, return_index=True, return_counts=True)
        self._best = lru_cache(_CACHED_ROUNDS)(lambda known, count: list(islice(self._ranking(known), count)))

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
        return self._questions(answers, len(answers.asked), count)

    def _current(self, answers: Answers, start: int, size: int) -> list[int]:
        """The round in progress. Its own answers play no part in it, so it holds still."""
        answered = list(answers.asked[start:])
        if len(answered) >= size:
            return answered
        given = {self._contents[position]: position for position in answered}
        planned = [given.get(self._contents[p], p) for p in self._questions(answers, start, size)]
        unasked = [position for position in planned if position not in answered][: size - len(answered)]
        unplanned = [position for position in answered if position not in planned]
        return unplanned + [position for position in planned if position in answered + unasked]

    @one_blas_thread()
    def _questions(self, answers: Answers, start: int, count: int) -> list[int]:
        """What to ask, best first, given the first ``start`` answers and any corrections."""
        current = {self._contents[position] for position in answers.asked[start:]}
        labels = frozenset(item for item in answers.labels.items() if self._contents[item[0]] not in current)
        known = _Knowledge(labels, frozenset(answers.asked[:start]), answers.reserved, answers.unsure)
        # Unsure samples are first only struck from the ranking, so that the rest of the round stays as it is.
        ranked = np.array(self._best(known._replace(unsure=frozenset()), count + _SPARE_QUESTIONS), np.intp)
        questions = ranked[~self._like_unsure(ranked, known)].tolist()
        if len(questions) < count:
            questions = list(dict.fromkeys(questions + self._best(known, count)))
        return questions[:count]

    def _ranking(self, known: _Knowledge) -> Iterator[int]:
        labels, points = dict(known.labels), self._learner.points()
        model = self._learner.model(labels)
        seen = self._contents[[*labels, *known.asked, *known.unsure]]
        unknown = np.delete(np.arange(len(self._firsts)), seen)
        np.random.default_rng([self._random_state, len(known.asked)]).shuffle(unknown)
        for last_resort, start in product([False, True], range(0, len(unknown), WINDOW)):
            window = unknown[start : start + WINDOW]
            window = window[self._like_unsure(self._firsts[window], known) == last_resort]
            positions, copies = self._firsts[window], self._copies[window].astype(np.float32)
            allowed = ~np.isin(window, self._contents[list(known.reserved)])
            for row in best_first(model, points[positions], copies, allowed):
                yield int(positions[row])

    def _like_unsure(self, positions: NDArray[np.intp], known: _Knowledge) -> NDArray[np.bool_]:
        """Which are near twins of an unsure sample, or lie in a cluster that keeps defeating the expert."""
        if not known.unsure:
            return np.zeros(len(positions), bool)
        joint, smooth = self._learner.coordinates(), self._learner.points().views[-1]
        twins = squared_distances(joint[positions], joint[list(known.unsure)]).min(axis=1) < _TWIN
        unsure, labelled = (
            (squared_distances(smooth[positions], smooth[list(rows)]) < _SAME_CLUSTER).sum(axis=1)
            for rows in (known.unsure, dict(known.labels))
        )
        return twins | (unsure >= _PATIENCE * (labelled + 1))
