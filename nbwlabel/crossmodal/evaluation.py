"""The experiment behind the paper's Tables S1, S3 and S4: weak against full supervision."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.crossmodal.labeler import ReportLabeler
from nbwlabel.crossmodal.model import train
from nbwlabel.crossmodal.roc import delong, roc_auc, roc_plot
from nbwlabel.crossmodal.split import Split, split_scans
from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.results.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` found.

    Attributes
    ----------
    runs : DataFrame
        A row for each method and seed. ``FS`` is full supervision, and ``FS-medium`` that on fewer scans.
    predictions : dict
        For each method, its end models' `Result` on the test scans, seed by seed.
    """

    labeler: ReportLabeler
    runs: pd.DataFrame
    predictions: Mapping[str, Sequence[Result]] = field(default_factory=dict)
    split: Split | None = None

    @property
    def table(self) -> pd.DataFrame:
        """Table S4: text scores on the development set and the end model's on the test scans, over seeds."""
        by_method = self.runs.groupby("method", sort=False)
        columns = {
            "f1": ("f1", "mean"),
            "f1_sd": ("f1", "std"),
            "roc_auc": ("roc_auc", "mean"),
            "roc_auc_sd": ("roc_auc", "std"),
            "coverage": ("coverage", "mean"),
            "test_roc_auc": ("test_roc_auc", "mean"),
            "test_sd": ("test_roc_auc", "std"),
            "test_median": ("test_roc_auc", "median"),
            "trained_on": ("trained_on", "first"),
        }
        return by_method.agg(**{name: how for name, how in columns.items() if how[0] in self.runs})

    def significance(self, method: str | None = None) -> pd.DataFrame:
        """Table S1: DeLong's test of the median seed's weakly supervised model against each size of FS.

        ``method`` is by default the optimiser's choice. A positive ``z`` favours weak supervision.
        """
        truth, weak = self._is_positive(), self._median(method or self.labeler.choice.method)
        rows = {}
        for name, size in self._full_sizes().items():
            test = delong(truth, weak, self._median(name))
            rows[name] = {
                "hand_labels": size,
                "full_auc": test.auc_b,
                "weak_auc": test.auc_a,
                "z": test.z,
                "p": test.p,
            }
        return pd.DataFrame.from_dict(rows, orient="index")

    def time_saved(
        self, *, minutes_per_label: float, hours_on_rules: float, method: str | None = None
    ) -> pd.DataFrame:
        """Table S3: the expert's hours under each kind of supervision, the development set included.

        ``comparable`` is False where that size of FS is significantly better (p < 0.05).
        """
        for name, value in {"minutes_per_label": minutes_per_label, "hours_on_rules": hours_on_rules}.items():
            if not isinstance(value, Real) or not 0 <= value < np.inf:
                raise InputError(f"{name} must be a number that is not negative, not {value!r}.")
        tests, dev, hours = self.significance(method), self.labeler.dev.count(), minutes_per_label / 60
        table = tests[["hand_labels"]].assign(
            comparable=(tests["z"] >= 0) | (tests["p"] >= _SIGNIFICANT),
            full_hours=(tests["hand_labels"] + dev) * hours,
            weak_hours=(len(self.labeler.votes.answered) + dev) * hours + hours_on_rules,
        )
        return table.assign(percent_of_full=100 * table["weak_hours"] / table["full_hours"])

    def plot(self) -> "Figure":
        """Draw the ROC curve of each method's median end model on the test scans."""
        return roc_plot(self._is_positive(), {method: self._median(method) for method in self.predictions})

    def __repr__(self) -> str:
        return self.table.to_string(float_format="{:.3f}".format, na_rep="-")

    def _repr_html_(self) -> str:
        return self.table.to_html(float_format="{:.3f}".format, na_rep="-")

    def _median(self, method: str) -> pd.Series:
        """The scores of the seed with the median ROC-AUC; of an even number, the lower of the middle two."""
        if method not in self.predictions:
            raise InputError(
                f"{method!r} was not evaluated. Pass one of {list(self.predictions)} as method=."
            )
        order = self.runs.loc[self.runs["method"] == method, "test_roc_auc"].to_numpy().argsort(kind="stable")
        return self.predictions[method][order[(len(order) - 1) // 2]].probabilities[self.labeler.positive]

    def _is_positive(self) -> NDArray[np.bool_]:
        if self.split is None:
            raise InputError("This compares end models, so it needs evaluate(labeler, scans, truth).")
        if self.labeler.positive is None:
            raise InputError("With more than two classes this needs ReportLabeler(..., positive=).")
        return self.split.test_truth == self.labeler.classes.index(self.labeler.positive)

    def _full_sizes(self) -> pd.Series:
        sizes = self.table["trained_on"].filter(like="FS")
        if sizes.empty:
            raise InputError("truth covers only the test scans, so no model was fully supervised. Give more.")
        return sizes


def evaluate(
    labeler: ReportLabeler,
    scans: Samples | None = None,
    truth: Any = None,
    *,
    methods: Iterable[str] | None = None,
    seeds: int = 5,
    test: Any = 0.25,
    medium: float = 0.1,
    random_state: int = 0,
    **training: Any,
) -> Evaluation:
    """Score each way of labelling the reports and, given scans, the end model that it trains.

    Parameters
    ----------
    scans : Images, Volumes or TimeSeries, optional
        Paired with the labeler's reports by id.
    truth : sequence in the scans' order, or Series by id
        May be partial. It scores the test scans, and the rest of it trains the fully supervised models.
    methods : list of str, optional
        By default DM-GM, DM-MV, GM and MV.
    seeds : int
        How often each model is trained. The test scans stay the same.
    test : float or list of ids
        The share of the groups with known labels to hold out, or the scans. No model trains on their groups.
    medium : float
        The share of the labelled training groups that the smaller fully supervised model gets.
    **training
        For `train`, such as ``frozen=False``.
    """
    if not isinstance(labeler, ReportLabeler):
        raise InputError(f"evaluate needs a ReportLabeler, not {type(labeler).__name__}.")
    methods = [methods] if isinstance(methods, str) else methods or labeler.methods
    methods = list(dict.fromkeys(map(labeler.check_method, methods)))
    first = check_count("random_state", random_state, least=0)
    states = range(first, first + check_count("seeds", seeds))
    if (scans is None) != (truth is None) or (training and scans is None):
        raise InputError("To score end models, give both scans and truth, their known labels.")
    split = None if scans is None else split_scans(scans, truth, labeler, test, medium, first)
    rows = {(method, seed): labeler.score(method, random_state=seed) for method in methods for seed in states}
    if split is None:
        return Evaluation(labeler, _tidy(rows))
    teachers = {(name, seed): result for name, result in split.supervised.items() for seed in states}
    teachers |= {(method, seed): labeler.result(method, random_state=seed) for method, seed in rows}
    predictions: dict[str, list[Result]] = {}
    scores = {}
    for (name, seed), teacher in teachers.items():
        predicted = train(split.training, teacher, random_state=seed, **training).predict(split.test)
        predictions.setdefault(name, []).append(predicted)
        scores[name, seed] = rows.get((name, seed), {}) | {
            "test_roc_auc": roc_auc(split.test_truth, predicted, labeler.positive),
            "trained_on": teacher.probabilities.reindex(split.training.ids).iloc[:, 0].count(),
        }
    return Evaluation(labeler, _tidy(scores), predictions, split)


def _tidy(rows: Mapping[tuple[str, int], Mapping[str, float]]) -> pd.DataFrame:
    return pd.DataFrame({"method": method, "seed": seed, **scores} for (method, seed), scores in rows.items())
