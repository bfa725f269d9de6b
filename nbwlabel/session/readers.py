"""Comparing the readers of one task."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from nbwlabel.labeling.classes import ABSTAIN, Label
from nbwlabel.results.estimates import reader_agreement
from nbwlabel.session.standing import Standing


def agreement(standing: Standing, n_classes: int) -> pd.DataFrame:
    """A row for each pair of readers who have both judged some samples."""
    rows = []
    for (first, ones), (second, others) in combinations(standing.by_reader.items(), 2):
        pairs = [(ones[position].code, others[position].code) for position in ones if position in others]
        if judged := [pair for pair in pairs if ABSTAIN not in pair]:
            codes = np.array(judged)
            rows.append(
                {"first": first, "second": second} | reader_agreement(codes[:, 0], codes[:, 1], n_classes)
            )
    return pd.DataFrame(rows, columns=["first", "second", "samples", "agreement", "kappa", "low", "high"])


def disagreements(standing: Standing, classes: Sequence[Label], ids: pd.Index) -> pd.DataFrame:
    """A row for each sample in dispute, and a column for each reader."""
    names = [*classes, None]
    columns = {
        reader: [names[records[p].code] if p in records else None for p in standing.disputed]
        for reader, records in standing.by_reader.items()
    }
    return pd.DataFrame(columns, index=ids[standing.disputed], dtype=object)
