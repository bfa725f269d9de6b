"""The paper's study of photographs: Tables II to VI and Figure 3."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.images import Images
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label
from nbwlabel.results.metrics import class_f1, confusion
from nbwlabel.selection.memories import Memories
from nbwlabel.session.session import Session
from nbwlabel.similarity.embedding import embed
from nbwlabel.similarity.encoders import Clip, class_probabilities
from nbwlabel.study.ablation import ablate
from nbwlabel.study.runs import (
    METHOD_NAMES,
    Experiment,
    Row,
    Run,
    against_rest,
    asked_in,
    check_memories,
    check_numbers,
)
from nbwlabel.study.snuba import find_family, fit_snuba
from nbwlabel.study.zero_shot import class_prompts, zero_shot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DISTANCES = {"clip": "Euclidean", "clip-kl": "KL"}
_SCORES = {"accuracy": "Accuracy", "f1": "F1"}


class ImageStudy:
    """Park et al.'s experiments on images, with a simulated expert who answers from ``truth``.

    Every table compares two distances: Euclidean on CLIP's embeddings, and KL on its class probabilities.
    Sessions are run when first needed, and the tables share them.

    Parameters
    ----------
    prompts : list of str, optional
        One for each class, in order. By default ``"a photo of a CLASS"``.
    budgets : list of int
        The tables' numbers of answers. Each must be at least seeds times classes.
    strategy : Memories, optional
        For its seeds, steps, weights and device.
    snuba_family : {"tree", "logistic", "neighbours"}
        The kind of Snuba's heuristics.
    repeats : int
        Each score is the mean of this many sessions.

    Examples
    --------
    >>> study = nbw.paper.ImageStudy(nbw.Images("photos"), truth)
    >>> study.table_4()
    >>> study.figure_3()
    """

    def __init__(
        self,
        data: Images,
        truth: Any,
        *,
        classes: Sequence[Label] | None = None,
        prompts: Sequence[str] | None = None,
        budgets: Iterable[int] = (54, 116),
        strategy: Memories | None = None,
        snuba_family: str = "tree",
        repeats: int = 3,
        random_state: int = 0,
    ) -> None:
        if not isinstance(data, Images):
            raise InputError(f"Expected Images, got {type(data).__name__}. For series, use SeriesStudy.")
        self._experiment = Experiment.checked(data, truth, classes, None, repeats, random_state)
        base = check_memories(strategy)
        self._prompts = class_prompts(self._experiment.classes, base.prompts if prompts is None else prompts)
        self._clip = Clip(base.weights, base.device, int8=False)
        self._strategies = {
            "clip": replace(base, threshold=None, distance="clip", prompts=None),
            "clip-kl": replace(base, threshold=None, distance="clip-kl", prompts=self._prompts),
        }
        self._budgets = check_numbers("budgets", budgets)
        self._family = find_family(snuba_family)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The scores behind Tables III to V, by distance, budget, repeat, method and positive class."""
        experiment = replace(self._experiment, one_versus_all=True)
        rows = []
        for run, session in self._sessions:
            rows += self._snuba_rows(run, len(session.answers)) + experiment.rows(run, session)
        return pd.DataFrame(rows)

    def table_2(self) -> pd.DataFrame:
        """The number of images in each class."""
        known, classes = self._experiment.known, self._experiment.classes
        counts = np.bincount(known[known != ABSTAIN], minlength=len(classes))
        return pd.DataFrame({"Images": [*counts, counts.sum()]}, index=[*classes, "Total"])

    def table_3(self) -> pd.DataFrame:
        """One versus all on CLIP's embeddings, against Snuba: the mean (sd) over classes.

        Snuba gets as many labels as the memories asked for, drawn at random. Where it abstains, it is taken
        to say "the rest", which is usually right.
        """
        return self._against_snuba("clip")

    def table_4(self) -> pd.DataFrame:
        """As `table_3`, on CLIP's class probabilities."""
        return self._against_snuba("clip-kl")

    def table_5(self) -> pd.DataFrame:
        """One versus all, class by class: accuracy, and the positive class's F1."""
        rows = self.frame[self.frame["method"] != "snuba"]
        means = rows.groupby(["positive", "distance", "budget", "method"], sort=False)[list(_SCORES)].mean()
        columns = {
            _heading(*key): scores.droplevel([1, 2, 3]).rename(columns=_SCORES).stack()
            for key, scores in means.groupby(level=[1, 2, 3], sort=False)
        }
        return pd.DataFrame(columns).rename_axis([None, None])

    def table_6(self) -> pd.DataFrame:
        """All classes at once, against CLIP's own top guess: each class's F1, then the overall scores."""
        experiment, clip = self._experiment, self._clip
        guess = zero_shot(
            experiment.data,
            experiment.classes,
            prompts=self._prompts,
            weights=clip.weights,
            device=clip.device,
        )
        repeats = {("CLIP", "", "Top-1"): [self._multi_class_scores(guess.codes, [])]}
        for run, session in self._sessions:
            for method in experiment.methods_of(session):
                heading = _heading(run.setting["distance"], run.setting["budget"], method)
                scores = self._multi_class_scores(session.result(method).codes, asked_in(session))
                repeats.setdefault(heading, []).append(scores)
        means = {heading: np.mean(scores, axis=0) for heading, scores in repeats.items()}
        return pd.DataFrame(means, index=[*experiment.classes, "Overall accuracy", "Weighted F1"])

    def figure_3(self, **options: Any) -> "Figure":
        """Accuracy and F1 as the threshold varies. ``compare`` and ``repeats`` are as for `ablate`."""
        from nbwlabel.study.figures import ablation_figure

        arguments, rows = self._experiment.arguments() | options, {}
        for letter, (binary, distance) in zip("abcd", product([True, False], _DISTANCES), strict=True):
            ablation = ablate(strategy=self._strategies[distance], one_versus_all=binary, **arguments)
            title = f"({letter}) {_DISTANCES[distance]}, {'one versus all' if binary else 'multi-class'}"
            rows[title] = ablation, "f1" if binary else "weighted_f1"
        return ablation_figure(rows)

    @cached_property
    def _sessions(self) -> list[tuple[Run, Session]]:
        experiment = self._experiment
        return [
            (run, experiment.session(run))
            for (distance, strategy), budget in product(self._strategies.items(), self._budgets)
            for run in experiment.repeated(strategy, budget, distance=distance, budget=budget)
        ]

    def _snuba_rows(self, run: Run, count: int) -> list[Row]:
        experiment, features = self._experiment, self._features(run.setting["distance"])
        rng = np.random.default_rng([experiment.random_state, run.repeat])
        asked = rng.permutation(np.flatnonzero(experiment.known != ABSTAIN))[:count].tolist()
        answers = np.full(len(features), ABSTAIN)
        answers[asked] = experiment.known[asked]
        described, rows = run.setting | {"repeat": run.repeat, "answers": count, "method": "snuba"}, []
        for code, name in experiment.positives.items():
            result = fit_snuba(experiment.data, features, against_rest(answers, code), [0, 1], self._family)
            rows.append(
                described
                | {"positive": name}
                | experiment.scores_against_rest(code, result.codes.clip(0), asked)
            )
        return rows

    def _features(self, distance: str) -> NDArray[np.floating]:
        if distance == "clip":
            return embed(self._experiment.data, [self._clip])[0]
        return class_probabilities(self._experiment.data, self._prompts, self._clip)

    def _against_snuba(self, distance: str) -> pd.DataFrame:
        rows = self.frame[self.frame["distance"] == distance]
        by_class = rows.groupby(["method", "budget", "positive"], sort=False)[list(_SCORES)].mean()
        cells = by_class.groupby(["method", "budget"], sort=False).agg(
            lambda scores: f"{scores.mean():.3f} ({scores.std():.3f})"
        )
        columns = {
            METHOD_NAMES[method]: scores.droplevel("method").rename(columns=_SCORES).stack()
            for method, scores in cells.groupby("method", sort=False)
        }
        return pd.DataFrame(columns).rename_axis(["Budget", None])

    def _multi_class_scores(self, codes: Codes, asked: Sequence[int]) -> list[float]:
        experiment = self._experiment
        overall = experiment.scores(codes, asked)
        by_class = class_f1(confusion(experiment.yardstick(asked), codes, len(experiment.classes)))
        return [*by_class, overall["accuracy"], overall["weighted_f1"]]


def _heading(distance: str, budget: int, method: str) -> tuple[str, str, str]:
    return _DISTANCES[distance], f"Budget {budget}", METHOD_NAMES[method]
