"""Matching reports to scans, and splitting them without parting a patient's samples."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.alignment import Positions, shown
from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Codes


def pair(scans: Samples, reports: Samples) -> Positions:
    """The position of each scan's report, or -1 if that was skipped as blank. Spare reports are harmless."""
    if _merely_numbered(scans) and _merely_numbered(reports):
        # Positions stand for the same cases only if both sides began with as many.
        scans.align(np.zeros(len(reports) + len(reports.skipped)), "The list of reports or labels")
    positions = reports.ids.get_indexer(scans.ids)
    lacking = scans.ids[(positions < 0) & ~scans.ids.isin(reports.skipped["id"])]
    if len(lacking):
        raise InputError(
            f"{len(lacking):,} of {len(scans):,} scans have no report or label with their id, such as "
            f"{shown(lacking[0])}; the reports' ids look like {shown(reports.ids[0])}. Give both the same "
            "ids=, or keep the paired scans with scans.take(scans.ids.isin(reports.ids))."
        )
    return positions


def patients(scans: Samples, reports: Samples) -> Positions:
    """A number for each scan's group: its own, or else its report's. With neither, each scan stands alone."""
    groups = scans.groups if scans.groups is not None else reports.groups
    if groups is None:
        return np.arange(len(scans))
    numbers = pd.factorize(groups.reindex(scans.ids))[0]
    return np.where(numbers < 0, len(scans) + np.arange(len(scans)), numbers)


def lots(groups: Positions, codes: Codes, random_state: int) -> NDArray[np.float64]:
    """A random number in (0, 1) for each sample, the same within a group and evenly spread within a class.

    So ``lots < 0.25`` is a quarter of the groups, with a quarter of those that hold each class.
    """
    by_rarity = np.bincount(codes).argsort(kind="stable").argsort()
    rarest = pd.Series(by_rarity[codes]).groupby(groups).min()
    strata = rarest.sample(frac=1, random_state=np.random.default_rng(random_state))
    alike = strata.groupby(strata)
    return ((alike.cumcount() + 0.5) / alike.transform("size")).loc[groups].to_numpy()


def _merely_numbered(samples: Samples) -> bool:
    return samples.ids.name is None and samples.ids.equals(pd.RangeIndex(len(samples)))
