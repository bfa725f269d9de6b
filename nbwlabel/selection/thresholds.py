"""Which threshold gives how many memories, and the paper's bounds on them.

A seed's size is that of its winning restart, which only the whole of Algorithm 1 can tell. But swaps never
change a size, so the covers alone bound it, at a small part of the cost.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from nbwlabel.errors import InputError
from nbwlabel.progress import progress
from nbwlabel.selection.memory_search import MemorySearch, Partition

_FULL = 0.9  # The share of the budget at which the search is content.
_AIM = 0.96
_TRIES = 6  # Runs of Algorithm 1 in search of a fuller choice,
_TRIES_FOR_ANY = 16  # and in search of any at all.


class Forecast(NamedTuple):
    """What the covers at one threshold say of the paper's total, N_s."""

    threshold: float
    least: float
    expected: float
    most: float
    questions: float
    """About how many of the memories are distinct."""
    smallest_seed: int = 0
    """The seed with the fewest memories has no more than this."""
    reach: float = 0.0
    """The least threshold that gives the same covers."""


class Choice(NamedTuple):
    """A threshold, and the partition that each seed gets from it."""

    threshold: float
    partitions: list[Partition]

    @property
    def questions(self) -> int:
        """The distinct memories: what the expert labels in all, and so what the budget bounds."""
        return len({memory for partition in self.partitions for memory in partition.memories})

    @property
    def smallest_seed(self) -> int:
        return min(len(partition.memories) for partition in self.partitions)


@dataclass(frozen=True)
class Thresholds:
    """The thresholds open to so many seeds and classes."""

    search: MemorySearch
    seeds: int
    classes: int

    def choose(self, threshold: float | None, budget: int | None) -> Choice:
        """Run Algorithm 1 within the paper's bounds, or refuse with settings that have been seen to work."""
        self._check_pool()
        if budget is not None and budget < self.seeds * self.classes:
            raise InputError(
                f"With {self.classes} classes, a budget of {budget} allows at most {budget // self.classes} "
                f"seeds, not {self.seeds}: each needs a memory for each class. "
                f"Use {self._remedy(threshold, budget)} instead."
            )
        if threshold is not None:
            return self._checked(threshold, budget)
        assert budget is not None
        if choice := self._filling(budget):
            return choice
        raise InputError(
            f"No threshold was found that gives each of {self.seeds} seeds at least {self.classes} memories, "
            f"one for each class, within a budget of {budget}. "
            f"Use {self._remedy(None, budget)} instead."
        )

    def _check_pool(self) -> None:
        distinct = len(self.search.cover(0, 0, 0, limit=self.classes).memories)
        if distinct < self.classes:
            raise self._too_alike(f"only {distinct}")

    def forecast(self, threshold: float, *, limit: float = inf) -> Forecast:
        """Build every restart's cover, unless a seed of more than ``limit`` makes that pointless."""
        sizes, reach, distinct = np.empty((self.seeds, self.search.global_steps)), 0.0, set()
        for seed in range(self.seeds):
            covers = []
            for restart in range(self.search.global_steps):
                covers.append(self.search.cover(threshold, seed, restart, limit=limit))
                if len(covers[-1].memories) > limit:
                    return Forecast(threshold, inf, inf, inf, inf)
            sizes[seed] = [len(cover.memories) for cover in covers]
            reach = max(reach, *(cover.reach for cover in covers))
            distinct.update(covers[sizes[seed].argmax()].memories)
        # More memories tend to cost less, so the winner is likelier to be among the larger.
        least, mean, most = (of(sizes, axis=1).sum() for of in (np.min, np.mean, np.max))
        expected = (mean + most) / 2
        questions = len(distinct) * expected / most
        return Forecast(threshold, least, expected, most, questions, int(sizes.max(axis=1).min()), reach)

    def spanning(self, count: int, most: int) -> list[float]:
        """Thresholds for about ``most`` memories down to as few as are enough at any random state."""
        self._check_pool()
        fewest = self.seeds * (1.5 * self.classes + 4)
        low = self._giving(max(min(most, self.seeds * len(self.search.distance) / 2), 2 * fewest))
        high = max(self._giving(fewest), low)
        return sorted(set(map(_round, (np.geomspace if low else np.linspace)(low, high, count))))

    def _giving(self, aim: float) -> float:
        met = self._bisect(attrgetter("expected"), aim, 0.1, limit=1.5 * aim / self.seeds + 5)
        enough = [each for each in met if each.smallest_seed >= self.classes]
        return min(enough, key=lambda each: abs(each.expected - aim)).threshold if enough else 0.0

    def _bisect(
        self, size: Callable[[Forecast], float], aim: float, tolerance: float, *, limit: float
    ) -> list[Forecast]:
        """The forecasts met on the way to a threshold whose ``size`` is about ``aim``."""
        farthest = self.forecast(inf).reach
        low, high, threshold = -inf, inf, _round(1.01 * farthest)
        met: list[Forecast] = []
        with progress("Finding the threshold", None) as bar:
            while low < threshold < high:
                met.append(forecast := self.forecast(threshold, limit=limit))
                if abs(size(forecast) - aim) <= tolerance * aim:
                    break
                if size(forecast) > aim:
                    low = threshold
                else:
                    high = forecast.reach
                threshold = _round((max(low, 0) + high) / 2)
                bar.update()
        return [forecast for forecast in met if forecast.expected < inf]

    def _filling(self, budget: int) -> Choice | None:
        """The fullest choice within the bounds that a few runs of Algorithm 1 can find."""
        best: Choice | None = None
        aim, tolerance = _AIM * budget, 0.02
        forecasts: dict[float, Forecast] = {}
        tried: set[float] = set()
        for tries in range(_TRIES_FOR_ANY):
            if best and (best.questions >= _FULL * budget or tries >= _TRIES):
                break
            met = self._bisect(attrgetter("questions"), aim, tolerance, limit=aim + 5)
            forecasts |= {forecast.reach: forecast for forecast in met}
            hopeful = [
                each
                for each in forecasts.values()
                if each.reach not in tried
                and each.least <= budget * self.seeds
                and each.most > (best.questions if best else 0)
                and each.smallest_seed >= self.classes
            ]
            if not hopeful:
                aim, tolerance = aim * 1.03, 0
                continue
            forecast = min(hopeful, key=lambda each: abs(each.questions - aim))
            tried.add(forecast.reach)
            choice = self._run(forecast.threshold)
            if self._fits(choice, budget) and (best is None or choice.questions > best.questions):
                best = choice
            # A miss is partly chance, so the aim moves only part of the way.
            aim, tolerance = aim * np.clip(_AIM * budget / choice.questions, 0.8, 1.25) ** 0.5, 0.01
        return best

    def _checked(self, threshold: float, budget: int | None) -> Choice:
        if budget is not None and self._outgrows(threshold, budget):
            raise InputError(
                f"threshold {threshold:g} gives even one seed more memories than the budget of {budget}. "
                f"Use {self._other_threshold(budget)} instead."
            )
        choice = self._run(threshold)
        if self._fits(choice, budget):
            return choice
        if choice.smallest_seed < self.classes:
            raise InputError(
                f"threshold {threshold:g} leaves a seed with fewer memories ({choice.smallest_seed}) than "
                f"classes ({self.classes}). Use {self._other_threshold(budget)} instead."
            )
        other = self._filling(budget) if budget else None
        also = f" or threshold={other.threshold:g}" if other else ""
        raise InputError(
            f"threshold {threshold:g} gives {choice.questions} distinct memories over {self.seeds} seeds, "
            f"more than the budget of {budget}. Use budget={choice.questions}{also} instead."
        )

    def _outgrows(self, threshold: float, budget: int) -> bool:
        """Whether the first seed alone must pass the budget, which is known long before its covers end."""
        covers = (self.search.cover(threshold, 0, k, limit=budget) for k in range(self.search.global_steps))
        return all(len(cover.memories) > budget for cover in covers)

    def _remedy(self, threshold: float | None, budget: int) -> str:
        """A larger budget that works, with another threshold if the given one cannot."""
        if threshold is None:
            return f"budget={self._roomier(budget)[0]}"
        if self._fits(choice := self._run(threshold), None):
            return f"budget={self._needed(choice)}"
        return self._other_threshold(budget)

    def _other_threshold(self, budget: int | None) -> str:
        if budget is not None and budget >= self.seeds * self.classes and (choice := self._filling(budget)):
            return f"threshold={choice.threshold:g}"
        _, choice = self._roomier(budget or 0)
        also = "" if budget is None else f" with budget={self._needed(choice)}"
        return f"threshold={choice.threshold:g}{also}"

    def _needed(self, choice: Choice) -> int:
        return max(choice.questions, self.seeds * self.classes)

    def _roomier(self, budget: int) -> tuple[int, Choice]:
        budget = max(budget, self.seeds * self.classes)
        while budget <= 2 * self.seeds * len(self.search.distance):
            budget = ceil(1.5 * budget)
            if choice := self._filling(budget):
                return budget, choice
        raise self._too_alike("fewer")

    def _run(self, threshold: float) -> Choice:
        return Choice(threshold, self.search.run(threshold, range(self.seeds)))

    def _fits(self, choice: Choice, budget: int | None) -> bool:
        return choice.smallest_seed >= self.classes and (budget is None or choice.questions <= budget)

    def _too_alike(self, count: str) -> InputError:
        return InputError(
            f"Memories needs at least {self.classes} samples that differ, one for each class, and this "
            f"distance tells apart {count}. Use more data, another distance, or strategy=nbw.Adaptive()."
        )


def _round(threshold: float) -> float:
    """Four digits, so that a threshold that is printed and typed again gives the same memories."""
    return float(f"{threshold:.4g}")
