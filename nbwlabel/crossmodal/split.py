"""The training and test scans of an evaluation."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.crossmodal.labeler import ReportLabeler
from nbwlabel.crossmodal.pairing import lots, pair, patients
from nbwlabel.data.alignment import Positions
from nbwlabel.data.samples import Samples, check_samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, encode
from nbwlabel.results.result import Result

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Split:
    """No group has scans on both sides."""

    training: Samples
    test: Samples
    test_truth: Codes
    supervised: dict[str, Result]
    """The true labels of the training scans, at each size that holds two classes."""


def split_scans(
    scans: Samples, truth: Any, labeler: ReportLabeler, test: Any, medium: float, random_state: int
) -> Split:
    """Hold out ``test``: a list of ids, or a share of the groups with known labels."""
    classes, reports = labeler.classes, labeler.reports
    codes = encode(check_samples(scans).align(truth), classes)
    paired, groups, known = pair(scans, reports), patients(scans, reports), codes != ABSTAIN
    if not known.any():
        raise InputError("truth has no label for any of these scans. Check that its index holds their ids.")
    if pd.api.types.is_list_like(test):
        held = np.isin(np.arange(len(scans)), [scans.position(id) for id in test])
    else:
        # A blank report takes its group with it, so its scan could share a patient with the training scans.
        held = _draw(known & (paired >= 0), _check_share("test", test), groups, codes, random_state)
    _check_test(codes[held], labeler)
    training = ~np.isin(groups, groups[held]) & (paired >= 0)
    if not training.any():
        raise InputError("Every scan shares a group with the test scans. Hold out fewer with test=.")
    large = training & known
    sizes = {
        "FS": large,
        "FS-medium": _draw(large, _check_share("medium", medium), groups, codes, random_state),
    }
    one_hot, their_reports = np.eye(len(classes))[codes], reports.take(paired[training])
    supervised = {
        name: Result(their_reports, classes, np.where(given[:, None], one_hot, np.nan)[training], method=name)
        for name, given in sizes.items()
        if len(np.unique(codes[given])) > 1
    }
    return Split(scans.take(training), scans.take(held), codes[held], supervised)


def _draw(among: Mask, share: float, groups: Positions, codes: Codes, random_state: int) -> Mask:
    drawn = among.copy()
    drawn[among] = lots(groups[among], codes[among], random_state) <= share
    return drawn


def _check_share(name: str, share: Any) -> float:
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise InputError(f"{name} must be a share between 0 and 1, not {share!r}.")
    return float(share)


def _check_test(codes: Codes, labeler: ReportLabeler) -> None:
    if unknown := (codes == ABSTAIN).sum():
        raise InputError(
            f"truth has no label for {unknown:,} of the test scans. Label them or leave them out."
        )
    counts = dict(
        zip(labeler.classes, np.bincount(codes, minlength=len(labeler.classes)).tolist(), strict=True)
    )
    enough = [name for name, count in counts.items() if count >= 2]
    if len(enough) < 2 or labeler.positive not in [None, *enough]:
        raise InputError(
            f"The test scans hold {counts}; expected at least 2 positives and 2 negatives. "
            "Give more of truth, from more groups, or raise test=."
        )
