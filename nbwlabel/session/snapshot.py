"""What the answers at one moment lead to. It needs no lock, so labelling goes on while it computes."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np
import pandas as pd

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.results.estimates import Audit, Estimate, accuracy, estimate_table
from nbwlabel.results.result import Result
from nbwlabel.selection.memories import MemoryPlan
from nbwlabel.selection.strategy import Answers
from nbwlabel.session.explain import Explainer
from nbwlabel.session.labeler import Labeler, Spread
from nbwlabel.session.standing import Standing

_PROGRESS_POINTS = 10


@dataclass(frozen=True, repr=False)
class Snapshot:
    """The labels by any method, and how they stand against the audit."""

    revision: int
    labeler: Labeler
    answers: Answers
    standing: Standing
    audit: Audit | None
    _spreads: dict[str, Spread] = field(default_factory=dict, init=False)
    _results: dict[str, Result] = field(default_factory=dict, init=False)

    @property
    def explainer(self) -> Explainer:
        return Explainer(self.labeler, self.answers)

    def spread(self, method: str) -> Spread:
        if method not in self._spreads:
            self._spreads[method] = self.labeler.spread(self.answers, method)
        return self._spreads[method]

    def result(self, method: str) -> Result:
        if method not in self._results:
            self._results[method] = self.labeler.result(self.answers, self.standing, self.spread(method))
        return self._results[method]

    def predict(self, new_data: Samples, method: str) -> Result:
        spread = self.labeler.spread(self.answers, method, new_data)
        return self.labeler.result(self.answers, self.standing, spread, new_data)

    def estimate(self, method: str) -> pd.DataFrame:
        audit, answered = self._answered_audit(), len(self.answers.labels)
        return estimate_table(audit, self.spread(method).codes, answered, self.labeler.classes)

    def progress(self, method: str) -> pd.DataFrame:
        """Spread ever more of the answers, oldest first."""
        answers, audit = self.answers, self.audit
        step = max(len(answers.labels) // _PROGRESS_POINTS, 1)
        rows, before = [], None
        for count in reversed(range(len(answers.labels), 0, -step)):
            labels = dict(islice(answers.labels.items(), count))
            codes = self.labeler.spread(replace(answers, labels=labels), method).codes
            changed = np.nan if before is None else np.mean(codes != before)
            rows.append((count, changed, *(accuracy(audit, codes, count) if audit else ())))
            before = codes
        return pd.DataFrame(rows, columns=["answers", "changed", *(Estimate._fields if audit else ())])

    def ablation(self, plans: Iterable[MemoryPlan]) -> pd.DataFrame:
        """Score the votes of each plan whose memories have all been answered."""
        answers, audit, rows = self.answers, self._answered_audit(), []
        for plan in plans:
            memories = set(chain.from_iterable(plan.rounds(answers))) - answers.unsure
            if memories.issubset(answers.labels):
                labeler = replace(self.labeler, plan=plan)
                for method in (method for method in labeler.methods if method != "model"):
                    scored = accuracy(audit, labeler.spread(answers, method).codes, len(memories))
                    rows.append((plan.threshold, len(memories), method, *scored))
        return pd.DataFrame(rows, columns=["threshold", "answers", "method", *Estimate._fields])

    def _answered_audit(self) -> Audit:
        if self.audit is None:
            raise InputError(
                "No audit sample has an answer yet. Call audit(50), then answer what is pending."
            )
        return self.audit
