"""The development set: a simple random sample of reports, labelled by the expert."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import pandas as pd

from nbwlabel.data.texts import Texts
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label
from nbwlabel.session.session import Session
from nbwlabel.study.random_picks import RandomPicks

if TYPE_CHECKING:
    from nbwlabel.widget.label_session import LabelSession


def development_session(
    reports: Texts, classes: Sequence[Label], size: int = 100, *, task: str = "development", **options: Any
) -> "LabelSession":
    """A `LabelSession` that asks about a simple random sample of ``size`` reports.

    Its answers are filed under a task of their own, so no other session learns from them.
    Other keywords, such as ``path`` and ``random_state``, go to `LabelSession`.
    """
    from nbwlabel.widget.label_session import LabelSession

    return LabelSession(reports, classes, budget=size, strategy=RandomPicks(), task=task, **options)


def development_labels(reports: Texts, dev: Any) -> pd.Series:
    """A label for each report in the development set, and a missing value for the others."""
    if not isinstance(dev, Session):
        return reports.align(dev, "dev")
    if not isinstance(dev.strategy, RandomPicks):
        raise InputError(
            f"dev is a session whose questions {type(dev.strategy).__name__} chose, so scores on them "
            "would be biased. Use crossmodal.development_session(reports, classes)."
        )
    labels = dev.answers.set_index("id")["label"]
    # An answer that the expert volunteered is no part of the random sample.
    return reports.align(labels[labels.index.isin(list(chain(*dev.rounds)))], "dev")
