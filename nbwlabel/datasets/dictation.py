"""Simulated reports, for scans or signals that have a label but no text."""

from numbers import Real

import numpy as np
import pandas as pd

from nbwlabel.data.texts import Texts
from nbwlabel.errors import InputError, check_count

_REASONS = ["Follow-up", "Evaluate for {}", "History of {}", "New symptoms", "Rule out {}", "Screening"]
_FILLERS = [
    "The study is of good quality",
    "There is some motion artifact",
    "No prior study is available",
    "Age-related changes are noted",
    "The remainder is unremarkable",
    "No other abnormality is seen",
]
_STATEMENTS = {
    True: [
        "There is {}",
        "Appearances are consistent with {}",
        "No change in the known {}",
        "No artifact, but {} is present",
        "Subtle {} cannot be excluded",
        "A focal abnormality is present",
    ],
    False: [
        "No evidence of {}",
        "Negative for {}",
        "The earlier {} has resolved",
        "Definite {} is not seen",
        "There is no artifact, asymmetry or {}",
        "Appearances are as expected for age",
    ],
}
_IMPRESSIONS = {
    True: ["Abnormal study", "Positive for {}", "Urgent review is advised", "Discussed with the team"],
    False: ["Normal study", "No {}", "Nothing of concern", "Routine follow-up"],
}


def reports(present: pd.Series, finding: str, *, wrong: float = 0.05, random_state: int = 0) -> Texts:
    """A simulated report for each sample, with negation, hedges and referrals that mislead a keyword search.

    Parameters
    ----------
    present : Series of bool
        Whether each sample has the finding, by id.
    finding : str
        What the reports call it, such as ``"hemorrhage"``. Some never name it.
    wrong : float
        The chance that a report says the opposite of the truth.
    """
    present = pd.Series(present)
    if not pd.api.types.is_bool_dtype(present) or present.hasnans:
        raise InputError(f"present must be True or False for each id, as in truth == {finding!r}.")
    if not isinstance(wrong, Real) or not 0 <= wrong <= 1:
        raise InputError(f"wrong must be between 0 and 1, not {wrong!r}.")
    rng = np.random.default_rng([check_count("random_state", random_state, least=0), *b"reports"])
    stated = present.to_numpy(bool) ^ (rng.random(len(present)) < wrong)
    return Texts([_report(says, rng).replace("{}", finding) for says in stated], ids=present.index)


def _report(present: bool, rng: np.random.Generator) -> str:
    findings = rng.permutation([rng.choice(_STATEMENTS[present]), *rng.choice(_FILLERS, 2, replace=False)])
    return (
        f"INDICATION: {rng.choice(_REASONS)}.\n"
        f"FINDINGS: {'. '.join(findings)}.\n"
        f"IMPRESSION: {rng.choice(_IMPRESSIONS[present])}."
    )
