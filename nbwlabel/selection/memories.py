"""The strategy of Park et al. (2024): each seed's memories are labelled, and vote for their partitions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from itertools import chain
from math import inf
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.alignment import Positions
from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label, check_classes
from nbwlabel.selection.memory_search import MemorySearch, Partition
from nbwlabel.selection.strategy import DEFAULT_BUDGET, Answers
from nbwlabel.selection.thresholds import Thresholds
from nbwlabel.similarity.distances import NAMES, Distance, choose_distance, default_distance
from nbwlabel.similarity.encoders import Clip, Dino, default_prompts
from nbwlabel.similarity.weights import Folder

_COUNTS = {"seeds": (1, 1000), "global_steps": (1, 1000), "local_steps": (0, 100_000)}


@dataclass(frozen=True, eq=False, repr=False)
class Memories:
    """The paper's strategy: for each seed, a set of memories that partitions the data.

    Parameters
    ----------
    threshold : float, optional
        Each seed starts from a random cover, in which every sample is this near to a memory. A smaller one
        gives more questions. By default it is the one that best fills the session's budget.
    seeds : int
        How many sets of memories vote. Snorkel needs three.
    distance : {"dtw", "clip", "clip-kl", "euclidean"}, function or matrix, optional
        By default ``"dtw"`` for series and ``"clip"`` for images. A function is called as
        ``distance(data[sample], data[memory])``, and a matrix is read as ``distance[sample, memory]``.
    global_steps, local_steps : int
        The restarts of each seed, and the swaps that each restart tries.
    radius : int, optional
        A band for ``"dtw"``, as in `dtw_matrix`.
    prompts : list of str, optional
        The sentences whose probabilities ``"clip-kl"`` compares. By default "a photo of a CLASS".
    weights, device : optional
        A local folder with CLIP's weights, and the torch device that runs it.

    Examples
    --------
    >>> nbw.LabelSession(data, classes, strategy=nbw.Memories(threshold=90, seeds=5))
    """

    method: ClassVar[str] = "majority"

    threshold: float | None = None
    _: KW_ONLY
    seeds: int = 3
    distance: Any = None
    global_steps: int = 5
    local_steps: int = 30
    radius: int | None = None
    prompts: Sequence[str] | None = None
    weights: Folder | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None:
            _check_threshold(self.threshold)
        for name, (least, most) in _COUNTS.items():
            if (count := check_count(name, getattr(self, name), least=least)) > most:
                raise InputError(f"{name} is {count:,}; the limit is {most:,}.")
        if self.radius is not None:
            check_count("radius", self.radius, least=0)
        if isinstance(self.distance, str) and self.distance not in NAMES:
            raise InputError(
                f"distance must be one of {list(NAMES)}, a function or a matrix, not {self.distance!r}."
            )
        if self.prompts is not None:
            listed = isinstance(self.prompts, list | tuple | np.ndarray | pd.Series | pd.Index)
            if not listed or len(self.prompts) < 2 or not all(isinstance(each, str) for each in self.prompts):
                raise InputError(
                    "prompts must be a list of two or more sentences, such as one for each class."
                )
            object.__setattr__(self, "prompts", tuple(map(str, self.prompts)))

    def __repr__(self) -> str:
        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        given = (f"{name}={_shown(name, value)}" for name, value in settings.items() if value is not None)
        return f"Memories({', '.join(given)})"

    def plan(
        self, data: Samples, classes: Sequence[Label], *, budget: int | None = None, random_state: int = 0
    ) -> "MemoryPlan":
        """Choose the memories. With neither a threshold nor a budget, the budget is 100."""
        if budget is None and self.threshold is None:
            budget = DEFAULT_BUDGET
        thresholds = self._thresholds(data, classes, random_state)
        choice = thresholds.choose(None if self.threshold is None else float(self.threshold), budget)
        return MemoryPlan(thresholds.search, choice.threshold, tuple(choice.partitions))

    def threshold_range(
        self,
        data: Samples,
        classes: Sequence[Label],
        count: int = 8,
        *,
        most: int = 300,
        random_state: int = 0,
    ) -> list[float]:
        """Up to ``count`` thresholds, ascending, that give from about ``most`` memories to a handful."""
        thresholds = self._thresholds(data, classes, random_state)
        return thresholds.spanning(check_count("count", count), check_count("most", most))

    def question_curve(
        self,
        data: Samples,
        classes: Sequence[Label],
        thresholds: Iterable[float] | None = None,
        *,
        random_state: int = 0,
    ) -> pd.DataFrame:
        """How much each threshold would ask of the expert, from the covers alone, which is quick.

        Returns
        -------
        DataFrame
            A row for each ``threshold``, by default those of `threshold_range`. The paper's total is from
            ``least`` to ``most``. ``memories`` is an estimate of it, and ``questions`` of the distinct ones.
        """
        if thresholds is None:
            thresholds = self.threshold_range(data, classes, random_state=random_state)
        forecasts = map(
            self._thresholds(data, classes, random_state).forecast, map(_check_threshold, thresholds)
        )
        rows = [(f.threshold, *map(round, (f.questions, f.expected, f.least, f.most))) for f in forecasts]
        return pd.DataFrame(rows, columns=["threshold", "questions", "memories", "least", "most"])

    def encoders(self) -> tuple[Clip, Dino]:
        """For the ``"model"`` method, which shares CLIP's vectors with the distances."""
        return Clip(self.weights, self.device, int8=False), Dino(self.weights, self.device)

    def prompts_for(self, classes: Sequence[Label]) -> list[str]:
        """For the ``"model"`` method. Those in ``prompts`` need not be one for each class."""
        return default_prompts(classes)

    def _thresholds(self, data: Samples, classes: Sequence[Label], random_state: int) -> Thresholds:
        classes, random_state = check_classes(classes), check_count("random_state", random_state, least=0)
        distance = default_distance(check_samples(data)) if self.distance is None else self.distance
        for option, name in ("radius", "dtw"), ("prompts", "clip-kl"):
            if getattr(self, option) is not None and not (isinstance(distance, str) and distance == name):
                raise InputError(f"{option} has no effect here. Leave it out, or use distance={name!r}.")
        prompts, (clip, _) = self.prompts or default_prompts(classes), self.encoders()
        distance = choose_distance(data, distance, radius=self.radius, prompts=prompts, clip=clip)
        search = MemorySearch(distance, random_state, self.global_steps, self.local_steps)
        return Thresholds(search, self.seeds, len(classes))


@dataclass(frozen=True, eq=False, repr=False)
class MemoryPlan:
    """The memories of each seed, for one data set."""

    search: MemorySearch
    threshold: float
    partitions: tuple[Partition, ...]

    @property
    def total(self) -> int:
        """The paper's N_s, which counts a memory once for each seed that has it."""
        return sum(len(partition.memories) for partition in self.partitions)

    @property
    def budget(self) -> int:
        """The distinct memories, each of which is asked once."""
        return len(set(chain.from_iterable(self.rounds(Answers()))))

    def __repr__(self) -> str:
        return (
            f"<MemoryPlan: {self.budget:,} questions, from {self.total:,} memories of "
            f"{len(self.partitions)} seeds at threshold {self.threshold:g}>"
        )

    def rounds(self, answers: Answers) -> list[list[int]]:
        return [list(chain(*_questions(partition, answers))) for partition in self.partitions]

    def at_once(self, answers: Answers, count: int) -> list[int]:
        asked = {*answers.asked, *answers.labels, *answers.unsure}
        questions = dict.fromkeys(chain.from_iterable(self.rounds(answers)))
        return [position for position in questions if position not in asked][:count]

    def extended(self, questions: int) -> Self:
        """One more seed at the same threshold, however many questions that takes."""
        seed = len(self.partitions)
        return replace(
            self, partitions=(*self.partitions, *self.search.run(self.threshold, range(seed, seed + 1)))
        )

    def votes(self, answers: Answers, new_data: Samples | None = None) -> tuple[Codes, NDArray[np.float64]]:
        """Each seed's vote on each sample, and the distance to the memory behind it (inf for no vote)."""
        votes, distances = [], []
        for partition in self.partitions:
            questions = _questions(partition, answers)
            codes = np.array(
                [answers.labels.get(each[-1], ABSTAIN) if each else ABSTAIN for each in questions]
            )
            owners, nearest = (
                (partition.owners, partition.distances)
                if new_data is None
                else self._distance(new_data).nearest(partition.memories)
            )
            votes.append(codes[owners])
            distances.append(np.where(votes[-1] == ABSTAIN, inf, nearest))
        return np.stack(votes, axis=1), np.stack(distances, axis=1)

    def partition(self, position: int, answers: Answers, seed: int | None = None) -> Positions:
        """The samples that a question stands for, itself included, nearest first: in one seed or in any."""
        members = np.zeros(len(self.search.distance), bool)
        for partition in self.partitions if seed is None else [self.partitions[seed]]:
            if position in _asked_for(partition, index := partition.owners[position], answers):
                members |= partition.owners == index
        return self.neighbours(position, np.flatnonzero(members))

    def nearest(
        self, positions: ArrayLike, new_data: Samples | None = None, samples: Positions | None = None
    ) -> Positions:
        """For each of ``samples``, or for all, the nearest of these positions."""
        positions = np.asarray(positions, np.intp)
        return positions[self._distance(new_data).nearest(positions, samples)[0]]

    def neighbours(self, position: int, among: ArrayLike) -> Positions:
        """The samples ``among``, the nearest to ``position`` first."""
        among = np.asarray(among, np.intp)
        distances = self.search.distance.between(np.array([position]), among)[0]
        return among[np.lexsort((among != position, distances))]

    def _distance(self, new_data: Samples | None) -> Distance:
        return self.search.distance if new_data is None else self.search.distance.of(new_data)


def _asked_for(partition: Partition, index: int, answers: Answers) -> list[int]:
    """A memory, then for as long as the expert is unsure the next nearest member. The last one votes."""

    def members() -> Iterator[int]:
        yield (memory := int(partition.memories[index]))
        others = np.setdiff1d(partition.members(index), memory)
        yield from map(int, others[partition.distances[others].argsort(kind="stable")])

    asked = []
    for position in members():
        if position not in answers.reserved:
            asked.append(position)
            if position in answers.labels or position not in answers.unsure:
                break
    return asked


def _questions(partition: Partition, answers: Answers) -> list[list[int]]:
    return [_asked_for(partition, index, answers) for index in range(len(partition.memories))]


def _check_threshold(threshold: object) -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= float(threshold) < inf:
        raise InputError(f"threshold must be a distance, a finite number of 0 or more, not {threshold!r}.")
    return float(threshold)


def _shown(name: str, setting: Any) -> str:
    """A setting for the repr, which shows no distances and no paths."""
    if name == "weights":
        return "<folder>"
    if isinstance(setting, Real):
        return str(setting)
    if isinstance(setting, str | tuple):
        return repr(setting)
    return f"<{getattr(setting, '__name__', type(setting).__name__)}>"
