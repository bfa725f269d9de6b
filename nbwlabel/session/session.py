"""The headless session: everything that `LabelSession` does but draw."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError, check_count
from nbwlabel.labeling.classes import Codes, Label, decode, encode
from nbwlabel.results import metrics
from nbwlabel.results.export import PathLike
from nbwlabel.results.result import Result
from nbwlabel.selection.audit import draw
from nbwlabel.selection.memories import Memories, MemoryPlan
from nbwlabel.selection.strategy import Strategy
from nbwlabel.session import readers
from nbwlabel.session.audit import audit_of
from nbwlabel.session.interview import DEFAULT_ANNOTATOR, Interview, synced
from nbwlabel.session.labeler import Labeler
from nbwlabel.session.matching import pool_hash
from nbwlabel.session.snapshot import Snapshot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Session(Interview):
    """Labels from an interview's answers, and the evidence of how good they are."""

    def __init__(
        self,
        data: Samples,
        classes: Sequence[Label],
        *,
        budget: int | None = None,
        strategy: Strategy | None = None,
        path: PathLike = "nbwlabel.sqlite",
        task: str = "default",
        annotator: str = DEFAULT_ANNOTATOR,
        truth: Any = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            data,
            classes,
            budget=budget,
            strategy=strategy,
            path=path,
            task=task,
            annotator=annotator,
            random_state=random_state,
        )
        self._truth = None if truth is None else self._encode_truth(data.align(truth))
        self._labeler: Labeler | None = None
        self._snapshot: Snapshot | None = None
        self.pending()  # the long wait belongs in the cell, where it shows progress and can be interrupted

    # Labels

    @property
    @synced
    def labeler(self) -> Labeler:
        plan, classes = self.plan, self._ledger.classes
        if self._labeler is None or self._labeler.plan is not plan or self._labeler.classes != classes:
            self._labeler = Labeler(self.data, classes, self.strategy, plan, self.random_state)
        return self._labeler

    @property
    @synced
    def snapshot(self) -> Snapshot:
        """What the answers so far lead to. It does not follow later ones."""
        ledger, labeler = self._ledger, self.labeler
        if self._snapshot is None or self._snapshot.revision != ledger.revision:
            audit = audit_of(ledger, len(self.data))
            self._snapshot = Snapshot(ledger.revision, labeler, self._answers(), ledger.standing, audit)
        return self._snapshot

    def result(self, method: str | None = None) -> Result:
        """Labels for every sample that the answers so far speak for.

        Parameters
        ----------
        method : {"model", "majority", "snorkel"}, optional
            By default ``"model"`` for `Adaptive`, and ``"majority"`` for `Memories`, which has all three.
        """
        return self.snapshot.result(method or self.strategy.method)

    def predict(self, new_data: Samples, method: str | None = None) -> Result:
        """Label new samples with no new questions. Those unlike anything seen get low confidence."""
        self.data.check_comparable(check_samples(new_data))
        return self.snapshot.predict(new_data, method or self.strategy.method)

    @synced
    def second_look(self) -> pd.DataFrame:
        """The answers that disagree with their surroundings, worst first: id, label and suggested label."""
        labels, classes = self._answers().labels, self._ledger.classes
        suspects = self.labeler.learner.suspects(labels) if labels else []
        rows = [(self._ids([p])[0], classes[labels[p]], classes[code]) for p, code in suspects]
        return pd.DataFrame(rows, columns=["id", "label", "suggested"])

    # Against known labels

    @property
    @synced
    def truth(self) -> pd.Series | None:
        """The known labels, if given. They only score: no question or label depends on them."""
        return None if self._truth is None else decode(self._truth, self._ledger.classes, self.data.ids)

    def scores(self, positive: Label | None = None, methods: Sequence[str] | None = None) -> pd.DataFrame:
        """`Result.score` against ``truth``, with a row for each seed and each method."""
        if self._truth is None:
            raise InputError(
                "scores needs LabelSession(..., truth=known). Without it, use audit and estimate."
            )
        snapshot = self.snapshot
        labeler = snapshot.labeler
        codes = {method: snapshot.result(method).codes for method in methods or labeler.methods}
        if isinstance(labeler.plan, MemoryPlan):
            votes, _ = labeler.plan.votes(snapshot.answers)
            codes = {f"seed {seed}": column for seed, column in enumerate(votes.T, 1)} | codes
        rows = [metrics.score(self._truth, each, labeler.classes, positive) for each in codes.values()]
        return pd.DataFrame(rows, index=list(codes))

    # The audit

    @property
    @synced
    def audit_ids(self) -> list[Hashable]:
        """The ids in the audit. Their labels must not be shown to the expert, who answers them blind."""
        return self._ids(self._audited)

    @property
    def audited(self) -> bool:
        """Whether an audit sample has an answer, so that there is an `estimate`."""
        return self.snapshot.audit is not None

    @synced
    def audit(self, n: int, label: Label | None = None) -> list[Hashable]:
        """Queue ``n`` more samples, drawn at random from those not asked, and return their ids.

        With ``label`` they are drawn from the samples that now have that label, for its precision alone.
        """
        n, label, answers = check_count("n", n), self._name(label), self._answers()
        seen = self._ledger.standing.answered
        questions = set(chain(*self._round_positions())) - seen
        drawn = [each.positions for each in self._ledger.draws if label is not None or each.label is None]
        is_open = np.ones(len(self.data), dtype=bool)
        disputed = set(self._ledger.standing.disputed) - answers.reserved  # once settled, these must spread
        is_open[list(chain(answers.labels, questions, disputed, *drawn))] = False
        if label is not None:
            is_open &= self.snapshot.spread(self.strategy.method).codes == self._ledger.code(label)
        free = seen | answers.reserved
        rng = np.random.default_rng([self.random_state, len(self._ledger.draws), *b"audit"])
        positions = draw(np.flatnonzero(is_open), n, free=free, rng=rng)
        population = len(self.data) - len(answers.labels)
        with self._ledger.writing():
            self._add("audit", positions, label=label, population=population, pool=pool_hash(self.data))
        return self._ids(position for position in positions if position not in free)

    def estimate(self, method: str | None = None) -> pd.DataFrame:
        """What the audit says of the labels, with exact 95% intervals.

        Returns
        -------
        DataFrame
            Columns ``estimate``, ``low``, ``high`` and ``samples``. The row ``accuracy`` is for the whole
            pool; then come the precision and recall of the spread labels, class by class.
        """
        return self.snapshot.estimate(method or self.strategy.method)

    def progress(self, method: str | None = None) -> pd.DataFrame:
        """As answers came in: the share of labels that changed and, after an audit, the audited accuracy."""
        return self.snapshot.progress(method or self.strategy.method)

    def plot_progress(self, method: str | None = None) -> "Figure":
        """Draw `progress`. When both lines have levelled off, more answers will add little."""
        from nbwlabel.results.plots import progress_plot

        return progress_plot(self.progress(method))

    def audited_ablation(self) -> pd.DataFrame:
        """The paper's ablation, scored on the audit, at each threshold whose memories all have answers."""
        if not isinstance(self.strategy, Memories):
            raise InputError("The ablation over thresholds needs strategy=nbw.Memories(). See progress().")
        with self.lock:
            snapshot, thresholds = self.snapshot, sorted(self._ledger.thresholds, reverse=True)
        return snapshot.ablation(self._plans_at(thresholds, self.strategy))

    # A second reader

    @property
    @synced
    def blind(self) -> bool:
        """Whether a pending sample has another reader's answer, which results would give away."""
        return not self._ledger.standing.answered.isdisjoint(self._pending_positions())

    @synced
    def agreement(self) -> pd.DataFrame:
        """For each pair of readers: shared samples, agreement, and Cohen's kappa with a 95% interval."""
        return readers.agreement(self._ledger.standing, len(self._ledger.classes))

    @synced
    def disagreements(self) -> pd.DataFrame:
        """Each reader's label for the samples in dispute, by id. They have no label until settled."""
        return readers.disagreements(self._ledger.standing, self._ledger.classes, self.data.ids)

    @synced
    def settle(self, id: Hashable, label: Label) -> None:
        """Give the final label of a sample in dispute. The readers' own answers stay, for `agreement`."""
        with self._ledger.writing():
            position = self.data.position(id)
            if position not in self._ledger.standing.disputed:
                raise InputError("That sample is not in dispute. Use answer(id, label) to change its label.")
            name = self._ledger.classes[self._ledger.code(label)]
            self._add("answer", [position], role="settlement", label=name)

    @synced
    def report(self, path: PathLike) -> None:
        """Write a methods summary as one HTML page. It holds no sample, id or note."""
        from nbwlabel.session.report import write_report

        write_report(self, self._ledger.records, path)

    @synced
    def __repr__(self) -> str:
        parts = [
            f"{len(self.data):,} samples",
            f"{len(self._mine):,} answers",
            f"{len(self._pending_positions()):,} pending",
            f"{self.budget:,} questions in all",
        ]
        if isinstance(plan := self.plan, MemoryPlan):
            parts.append(f"from {plan.total:,} memories at threshold {plan.threshold:.4g}")
        if self._mine and (missing := self.missing_classes):
            parts.append(f"no answer yet for {missing}")
        return f"<{type(self).__name__}: {', '.join(parts)}. {self.greeting}".rstrip() + ">"

    def _plans_at(self, thresholds: Iterable[float], strategy: Memories) -> Iterator[MemoryPlan]:
        for threshold in thresholds:
            with suppress(InputError):  # it was used with other settings
                yield replace(strategy, threshold=threshold).plan(
                    self.data, self._declared, random_state=self.random_state
                )

    def _encode_truth(self, truth: pd.Series) -> Codes | None:
        if truth.isna().all():
            return None
        renamed = {name: self._name(name) for name in self._declared}
        return encode(truth.astype(object).map(lambda name: renamed.get(name, name)), self._ledger.classes)
