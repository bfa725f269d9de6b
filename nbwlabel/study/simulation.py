"""A simulated expert, who answers a real session from known labels."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label, classes_of
from nbwlabel.results.result import Result
from nbwlabel.selection.strategy import Strategy
from nbwlabel.session.interview import Answer
from nbwlabel.session.session import Session
from nbwlabel.session.store import IN_MEMORY


def simulate(
    data: Samples,
    truth: Any,
    *,
    classes: Sequence[Label] | None = None,
    budget: int | None = None,
    strategy: Strategy | None = None,
    method: str | None = None,
    random_state: int = 0,
) -> Result:
    """Label ``data`` in an in-memory session whose questions ``truth`` answers.

    Parameters
    ----------
    truth : sequence in the data's order, or Series by id
        Where it is missing, the simulated expert is unsure.
    classes : list, optional
        By default those in ``truth``, sorted.
    budget, strategy, random_state
        As for `LabelSession`.
    method : {"model", "majority", "snorkel"}, optional
        As for `LabelSession.result`.

    Examples
    --------
    >>> data, truth = nbw.datasets.alarms()
    >>> nbw.simulate(data, truth, budget=54).score(truth)
    """
    session = simulated_session(
        data, truth, classes=classes, budget=budget, strategy=strategy, random_state=random_state
    )
    return session.result(method)


def simulated_session(
    data: Samples, truth: Any, *, classes: Sequence[Label] | None = None, **settings: Any
) -> Session:
    """An in-memory session, answered to its end."""
    known = check_samples(data).align(truth)
    if known.isna().all():
        raise InputError("truth has no label for any of these samples. Check that its index holds their ids.")
    classes = classes_of(known) if classes is None else classes
    session = Session(data, classes, path=IN_MEMORY, truth=known, **settings)
    answer_pending(session, known)
    return session


def answer_pending(session: Session, truth: pd.Series) -> None:
    """Answer from ``truth``, which is in the data's order, until nothing is pending."""
    while pending := session.pending():
        labels = truth.iloc[session.data.ids.get_indexer(pending)]
        session.record(Answer(id, None if pd.isna(label) else label) for id, label in labels.items())
