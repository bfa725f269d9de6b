"""Many simulated sessions on one data set, scored into a tidy frame."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib.parallel import get_active_backend

from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label, check_classes, classes_of, encode
from nbwlabel.labeling.votes import majority, snorkel_probabilities, winners
from nbwlabel.progress import progress
from nbwlabel.results.metrics import score
from nbwlabel.selection.memories import Memories, MemoryPlan
from nbwlabel.selection.strategy import Answers, Strategy
from nbwlabel.session.labeler import METHODS
from nbwlabel.session.session import Session
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.study.simulation import simulated_session

Row = dict[str, Any]

METHOD_NAMES = {"majority": "Majority vote", "snorkel": "Snorkel", "model": "Model", "snuba": "Snuba"}


@dataclass(frozen=True)
class Run:
    """One simulated session."""

    strategy: Strategy
    budget: int | None
    repeat: int
    setting: Row = field(default_factory=dict)
    """The columns that tell it from the other runs."""


@dataclass(frozen=True)
class Experiment:
    """What runs share: the data, the simulated expert and the way of scoring."""

    data: Samples
    truth: pd.Series
    classes: list[Label]
    positive: Label | None
    repeats: int
    random_state: int
    methods: Sequence[str] | None = None
    one_versus_all: bool = False

    @classmethod
    def checked(
        cls,
        data: Samples,
        truth: Any,
        classes: Sequence[Label] | None,
        positive: Label | None,
        repeats: int,
        random_state: int,
        methods: Sequence[str] | None = None,
        one_versus_all: bool = False,
    ) -> Self:
        known = check_samples(data).align(truth)
        classes = classes_of(known) if classes is None else check_classes(classes)
        if positive is None and len(classes) == 2:
            positive = classes[1]
        codes = encode(known, classes)
        score(codes, codes, classes, positive)  # refuses a wrong positive class before the long wait
        if methods is not None and not (isinstance(methods, list | tuple) and set(methods) <= set(METHODS)):
            raise InputError(f"methods must be a list from {list(METHODS)}, not {methods!r}.")
        repeats, seed = check_count("repeats", repeats), check_count("random_state", random_state, least=0)
        return cls(data, known, classes, positive, repeats, seed, methods, one_versus_all)

    @cached_property
    def known(self) -> Codes:
        return encode(self.truth, self.classes)

    @property
    def positives(self) -> dict[int, Label]:
        """The classes to set against the rest, by code. One that no sample has would have no F1."""
        return {code: name for code, name in enumerate(self.classes) if code in self.known}

    def arguments(self) -> dict[str, Any]:
        """For `ablate`."""
        names = "data", "truth", "classes", "positive", "repeats", "random_state"
        return {name: getattr(self, name) for name in names}

    def repeated(self, strategy: Strategy, budget: int | None, /, **setting: Any) -> list[Run]:
        return [Run(strategy, budget, repeat, setting) for repeat in range(self.repeats)]

    def run_all(self, runs: Sequence[Run], on_run: Callable[[], None] | None = None) -> pd.DataFrame:
        """A row per run and method. A run that cannot be made or scored has one row, with the ``reason``."""
        if not runs:
            raise InputError("There is nothing to run. Give at least one value to try.")
        rows = []
        with progress("Simulated sessions", len(runs)) as bar:
            for scored in self._outcomes(runs):
                rows += scored
                bar.update()
                if on_run:
                    on_run()
        frame = pd.DataFrame(rows)
        if "method" not in frame:
            raise InputError(frame["reason"].iloc[0])
        return frame

    def session(self, run: Run) -> Session:
        return simulated_session(
            self.data,
            self.truth,
            classes=self.classes,
            budget=run.budget,
            strategy=run.strategy,
            random_state=self.random_state + run.repeat,
        )

    def rows(self, run: Run, session: Session) -> list[Row]:
        described = run.setting | {"repeat": run.repeat, "answers": len(session.answers)}
        if isinstance(plan := session.plan, MemoryPlan):
            described |= {"threshold": plan.threshold, "memories": plan.total}
        return [
            described | {"method": method} | scores
            for method in self.methods_of(session)
            for scores in self._score(session, method)
        ]

    def methods_of(self, session: Session) -> Sequence[str]:
        if not isinstance(session.plan, MemoryPlan):
            return ["model"]
        return self.methods or [method for method in session.labeler.methods if method != "model"]

    def yardstick(self, asked: Sequence[int]) -> Codes:
        """The truth to score against, in which the samples asked weigh what they weigh in the whole pool.

        All of those are known and right, so against partial truth they would flatter the labels.
        """
        truth, others = self.known.copy(), np.delete(self.known, list(asked))
        share = np.mean(others != ABSTAIN) if len(others) else 1
        if not share:
            raise InputError(
                f"All {len(asked):,} known labels were used as answers, so none is left to score against. "
                "Ask fewer questions, or give more truth."
            )
        truth[list(asked)[round(share * len(asked)) :]] = ABSTAIN
        return truth

    def scores(self, codes: Codes, asked: Sequence[int]) -> dict[str, float]:
        return score(self.yardstick(asked), codes, self.classes, self.positive)

    def scores_against_rest(self, code: int, chosen: Codes, asked: Sequence[int]) -> dict[str, float]:
        """Score labels that are 1 for this class and 0 for the rest."""
        return score(against_rest(self.yardstick(asked), code), chosen, [0, 1], positive=1)

    def _outcomes(self, runs: Sequence[Run]) -> Iterator[list[Row]]:
        repeats = [[run for run in runs if run.repeat == repeat] for repeat in range(self.repeats)]
        # Threads would gain nothing: the heavy kernels use every core already, and the rest holds the GIL.
        if getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
            return map(self._attempt, chain(*repeats))
        # Each task on a cluster starts with no distances, so it takes a whole repeat.
        return chain.from_iterable(map_chunks(self._attempt_each, repeats, description=None))

    def _attempt_each(self, runs: Sequence[Run]) -> list[list[Row]]:
        return [self._attempt(run) for run in runs]

    def _attempt(self, run: Run) -> list[Row]:
        session = None
        try:
            session = self.session(run)
            self.yardstick(asked_in(session))
        except InputError as refusal:
            if session is None and not isinstance(run.strategy, Memories):
                raise
            return [run.setting | {"repeat": run.repeat, "reason": str(refusal)}]
        return self.rows(run, session)

    def _score(self, session: Session, method: str) -> list[Row]:
        asked = asked_in(session)
        if not self.one_versus_all:
            return [self.scores(session.result(method).codes, asked)]
        return [
            {"positive": name}
            | self.scores_against_rest(code, _labels_against_rest(session, method, code), asked)
            for code, name in self.positives.items()
        ]


def asked_in(session: Session) -> list[int]:
    return session.data.ids.get_indexer(session.result().asked).tolist()


def check_memories(strategy: object) -> Memories:
    if not isinstance(strategy, Memories | None):
        raise InputError(f"strategy must be nbw.Memories(...), the paper's method, not {strategy!r}.")
    return strategy or Memories()


def check_numbers(name: str, values: Any) -> list[Any]:
    """The distinct values, ascending."""
    numbers = list(values) if pd.api.types.is_list_like(values) else None
    if numbers is None or not all(isinstance(number, Real) for number in numbers):
        raise InputError(f"{name} must be a list of numbers, not {values!r}.")
    return sorted(set(numbers))


def split_refusals(frame: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scored rows, and the runs that were refused, of which it warns."""
    refused = frame["method"].isna()
    skipped = frame[refused].dropna(axis=1, how="all").reset_index(drop=True)
    if len(skipped):
        message = f"Skipped {len(skipped):,} runs with too few or too many questions. See .skipped for why."
        warnings.warn(message, stacklevel=3)
    scored = frame[~refused].drop(columns="reason", errors="ignore")
    return scored.astype({"answers": int}).reset_index(drop=True), skipped


def mean_and_sd(frame: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The spread between repeats. One versus all, a repeat's score is its mean over the classes."""
    scores = frame.columns.intersection(["answers", "accuracy", "f1", "macro_f1", "weighted_f1", "coverage"])
    repeats = frame.groupby([*by, "repeat"], sort=False, dropna=False)[scores].mean().reset_index()
    spread = repeats.groupby(by, sort=False, dropna=False)[scores].agg(["mean", "std"])
    return spread.rename(columns={"std": "sd"})


def against_rest(codes: Codes, code: int) -> Codes:
    return np.where(codes == ABSTAIN, ABSTAIN, codes == code)


def _labels_against_rest(session: Session, method: str, code: int) -> Codes:
    """The labels had the expert only said whether each sample is of this class. Votes are combined anew."""
    if method == "model" or not isinstance(session.plan, MemoryPlan):
        return against_rest(session.result(method).codes, code)
    result, asked = session.result(), asked_in(session)
    answers = Answers(
        labels=dict(zip(asked, result.codes[asked].tolist(), strict=True)),
        asked=asked,
        unsure=frozenset(session.data.ids.get_indexer(session.unsure_ids).tolist()),
    )
    votes, distances = session.plan.votes(answers)
    votes = against_rest(votes, code)
    if method == "majority":
        chosen = majority(votes, 2, distances)
    else:
        chosen = winners(snorkel_probabilities(votes, 2, random_state=session.random_state), votes, distances)
    chosen[asked] = result.codes[asked] == code
    return chosen
