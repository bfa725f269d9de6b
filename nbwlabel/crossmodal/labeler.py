"""From rules over reports to probabilistic labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbwlabel.crossmodal.development import development_labels
from nbwlabel.crossmodal.roc import roc_auc
from nbwlabel.data.texts import Texts
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import ABSTAIN, Label, decode, encode
from nbwlabel.labeling.votes import SNORKEL_MIN_VOTERS
from nbwlabel.results import metrics
from nbwlabel.results.result import Result
from nbwlabel.study.rules import Rule, apply_rules

GOOD_ENOUGH = 0.9
"""The coverage and ROC-AUC from which the paper's optimiser does without the LSTM."""

_COMBINERS = {"GM": "snorkel", "MV": "majority"}


@dataclass(frozen=True, repr=False)
class Choice:
    """What the paper's optimiser chose, and the scores on the development set that decided it."""

    combiner: str
    coverage: float
    roc_auc: float

    @property
    def method(self) -> str:
        return self.combiner if min(self.coverage, self.roc_auc) >= GOOD_ENOUGH else f"DM-{self.combiner}"

    def __repr__(self) -> str:
        verdict = "Both reach {:.0%}, so no" if self.method == self.combiner else "One is under {:.0%}, so an"
        return (
            f"{self.method}: on the development set {self.combiner} has coverage {self.coverage:.1%} and "
            f"ROC-AUC {self.roc_auc:.1%}. {verdict.format(GOOD_ENOUGH)} LSTM is trained."
        )


class ReportLabeler:
    """Labels for reports, from rules.

    Parameters
    ----------
    reports : Texts
    classes : list
    rules : list
        Functions from a report to a class or None, such as `keywords` and `pattern` make; Snorkel's
        labelling functions; or a `Result` for these reports, which votes beside them.
    dev : session or Series by id, optional
        A `development_session`, or the labels of a simple random sample of the reports.
        They score and choose between methods, and no model is trained on them.
    positive : class, optional
        The class whose F1 and ROC-AUC are reported. By default the second of two, or the mean over more.

    Examples
    --------
    >>> labeler = ReportLabeler(reports, ["normal", "hemorrhage"], rules, dev=session)
    >>> labeler.summary()
    >>> labeler.mistakes("bleed")
    >>> model = crossmodal.train(scans, labeler.result())
    """

    def __init__(
        self,
        reports: Texts,
        classes: Sequence[Label],
        rules: Iterable[Rule | Result],
        *,
        dev: Any = None,
        positive: Label | None = None,
    ) -> None:
        if not isinstance(reports, Texts):
            raise InputError(f"reports must be Texts, not {type(reports).__name__}. Use nbwlabel.Texts(...).")
        self.reports = reports
        self.votes = apply_rules(reports, rules, classes)
        self.classes = self.votes.classes
        self.positive = self.classes[1] if positive is None and len(self.classes) == 2 else positive
        self.dev = development_labels(reports, {} if dev is None else dev)
        self._dev = encode(self.dev, self.classes, name="dev")
        self._check_dev_is_unseen()
        self._results: dict[tuple[str, int], Result] = {}

    @property
    def methods(self) -> list[str]:
        """The ways to combine these rules. Snorkel's generative model needs three of them."""
        return (
            ["DM-GM", "DM-MV", "GM", "MV"] if len(self.votes.names) >= SNORKEL_MIN_VOTERS else ["DM-MV", "MV"]
        )

    def summary(self) -> pd.DataFrame:
        """Each rule's coverage, overlaps and conflicts, and its accuracy on the development set."""
        return self.votes.summary(self.dev if self.dev.notna().any() else None)

    def mistakes(self, name: str | None = None) -> pd.DataFrame:
        """The development reports that a rule gets wrong, by id, with ``truth``, ``label`` and ``report``.

        ``name`` is a rule's, as in `summary`, or a method's. A method, by default majority vote, is also
        wrong where it gives no label.
        """
        self._need_dev()
        if name in self.votes.names:
            codes = self.votes.codes[:, self.votes.names.index(name)]
            judged = (self._dev != ABSTAIN) & (codes != ABSTAIN)
        elif name is None or name in self.methods:
            codes, judged = self.result(name or "MV").codes, self._dev != ABSTAIN
        else:
            raise InputError(f"{name!r} is none of the rules {self.votes.names} or methods {self.methods}.")
        table = {"truth": self.dev, "label": decode(codes, self.classes, self.reports.ids)}
        return pd.DataFrame(table).assign(report=list(self.reports))[judged & (codes != self._dev)]

    @cached_property
    def choice(self) -> Choice:
        """The paper's optimiser: the LSTM is worth training only if GM's coverage or ROC-AUC is under 90%."""
        combiner = "GM" if "GM" in self.methods else "MV"
        scores = self.score(combiner)
        return Choice(combiner, scores["coverage"], scores["roc_auc"])

    def result(self, method: str | None = None, *, random_state: int = 0) -> Result:
        """Probabilistic labels for the reports.

        Parameters
        ----------
        method : {"MV", "GM", "DM-MV", "DM-GM"}, optional
            Majority vote, Snorkel's generative model, or an LSTM trained on either. By default `choice`.
        """
        method = self.choice.method if method is None else self.check_method(method)
        key = method, check_count("random_state", random_state, least=0)
        if key not in self._results:
            self._results[key] = self._label(*key)
        return self._results[key]

    def score(self, method: str | None = None, *, random_state: int = 0) -> dict[str, float]:
        """``f1``, ``roc_auc`` and ``coverage`` on the development set."""
        self._need_dev()
        result = self.result(method, random_state=random_state)
        scores = metrics.score(self._dev, result.codes, self.classes, self.positive)
        found = set(self.dev.dropna())
        if len(found) < 2 or self.positive not in {None, *found}:
            raise InputError(
                f"The development set holds only {list(found)}, and ROC-AUC needs both positives "
                f"({self.positive!r}) and negatives. Label more reports."
            )
        return {
            "f1": scores.get("f1", scores["macro_f1"]),
            "roc_auc": roc_auc(self._dev, result, self.positive),
            "coverage": scores["coverage"],
        }

    def check_method(self, method: str) -> str:
        if method not in self.methods:
            raise InputError(
                f"With {len(self.votes.names)} rules, method must be one of {self.methods}, not {method!r}."
            )
        return method

    def __repr__(self) -> str:
        return (
            f"<ReportLabeler: {len(self.votes.names):,} rules on {len(self.reports):,} reports, "
            f"{self.dev.count():,} of them in the development set>"
        )

    def _label(self, method: str, random_state: int) -> Result:
        if method in _COMBINERS:
            result = self.votes.result(_COMBINERS[method], random_state=random_state)
            result.method = method
            return result
        from nbwlabel.crossmodal.lstm import learn_from

        return learn_from(
            self.result(method.removeprefix("DM-"), random_state=random_state), method, random_state
        )

    def _need_dev(self) -> None:
        if not self.dev.count():
            raise InputError(
                "This needs a development set: answer a crossmodal.development_session and pass it as dev=. "
                f"Without one, name a method, as in result({self.methods[-1]!r})."
            )

    def _check_dev_is_unseen(self) -> None:
        dev = set(np.flatnonzero(self._dev != ABSTAIN).tolist())
        if dev and dev <= self.votes.answered.keys() and len(self.votes.answered) < len(self.reports):
            raise InputError(
                "A Result among the rules was given the answer to every development report, so all scores "
                "would be perfect. Make it in a session with another task= than the development set's."
            )
