"""A label for each sample, with how sure it is and where it came from."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import ABSTAIN, Codes, Label, decode, encode
from nbwlabel.labeling.votes import winners
from nbwlabel.results import metrics
from nbwlabel.results.export import PathLike, save_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result:
    """Labels for a data set, as `LabelSession.result` and `simulate` return them.

    Attributes
    ----------
    classes : list
        The user's own strings or integers.
    method : str
        How the labels were made, such as ``"model"``, ``"majority"`` or ``"snorkel"``.
    codes : ndarray of shape (n,)
        Each label as a position in ``classes``, or -1 for none.
    votes : ndarray of shape (n, voters) or None
        The label matrix in Snorkel's convention (the same codes), if seeds or rules voted.
    """

    def __init__(
        self,
        data: Samples,
        classes: Sequence[Label],
        probabilities: NDArray[np.floating],
        *,
        method: str,
        codes: Codes | None = None,
        confidence: NDArray[np.floating] | None = None,
        answered: Mapping[int, int] | None = None,
        disputed: Collection[int] = (),
        nearest: pd.Series | None = None,
        votes: Codes | None = None,
    ) -> None:
        self.data = data
        self.classes = list(classes)
        self.method = method
        self.votes = votes
        self.codes = winners(probabilities) if codes is None else codes.copy()
        self._probabilities = probabilities.astype(float)
        self._confidence = (probabilities.max(axis=1) if confidence is None else confidence).astype(float)
        self._answered = dict(answered or {})
        self._disputed = list(disputed)
        self._nearest = nearest

        # Whatever the method, the experts have the last word.
        positions, given = list(self._answered), list(self._answered.values())
        self.codes[positions] = given
        self._probabilities[positions] = np.eye(len(classes))[given]
        self._confidence[positions] = 1
        self.codes[self._disputed] = ABSTAIN
        self._probabilities[self._disputed] = np.nan
        self._confidence[self.codes == ABSTAIN] = 0

    @property
    def labels(self) -> pd.Series:
        """The label of each id, in the data's order; missing where there is none."""
        return decode(self.codes, self.classes, self.data.ids)

    @property
    def confidence(self) -> pd.Series:
        """For ``"model"``, the chance that the label is right; for votes, the share of seeds that agree."""
        return pd.Series(self._confidence, index=self.data.ids, name="confidence")

    @property
    def probabilities(self) -> pd.DataFrame:
        """A column per class; NaN where nothing speaks for the sample."""
        return pd.DataFrame(self._probabilities, index=self.data.ids, columns=self.classes)

    @property
    def asked(self) -> list[Hashable]:
        """The ids that an expert labelled."""
        return self.data.ids[list(self._answered)].tolist()

    def score(self, truth: Any, positive: Label | None = None) -> dict[str, float]:
        """Compare with known labels. No label counts as wrong, and answered samples count.

        Parameters
        ----------
        truth : sequence in the data's order, or Series by id
            May be partial.
        positive : class, optional
            Adds ``f1``, that class's own F1.

        Returns
        -------
        dict
            ``accuracy``, ``macro_f1``, ``weighted_f1`` and ``coverage``.
        """
        return metrics.score(self._encode(truth), self.codes, self.classes, positive)

    def plot_confusion(self, truth: Any) -> "Figure":
        """Draw the confusion matrix against known labels."""
        from nbwlabel.results.plots import confusion_plot

        counts = metrics.confusion(self._encode(truth), self.codes, len(self.classes))
        return confusion_plot(counts, self.classes)

    def to_frame(self, *, min_confidence: float = 0) -> pd.DataFrame:
        """A row per sample: id, group, label, confidence, source, nearest answer and class probabilities.

        ``source`` is ``expert``, ``spread``, ``disputed`` or ``unlabelled``. A spread label whose confidence
        is under ``min_confidence`` is left out.
        """
        if not isinstance(min_confidence, Real) or not 0 <= min_confidence <= 1:
            raise InputError(f"min_confidence must be between 0 and 1, not {min_confidence!r}.")
        ids = self.data.ids
        codes = np.where(self._confidence < min_confidence, ABSTAIN, self.codes)
        source = np.where(codes == ABSTAIN, "unlabelled", "spread")
        source[list(self._answered)] = "expert"
        source[self._disputed] = "disputed"
        described = {
            "id": ids.to_flat_index(),
            "group": self.data.groups,
            "label": decode(codes, self.classes, ids),
            "confidence": self._confidence,
            "source": source,
            "nearest_answer": None if self._nearest is None else self._nearest.where(source == "spread"),
        }
        frame = pd.DataFrame({name: column for name, column in described.items() if column is not None}, ids)
        return pd.concat([frame, self.probabilities.add_prefix("p_")], axis=1).rename_axis(index=None)

    def save(self, path: PathLike, *, min_confidence: float = 0) -> None:
        """Write `to_frame` to a ``.csv``, ``.parquet`` or ``.xlsx`` file that only its owner can read."""
        save_table(self.to_frame(min_confidence=min_confidence), path)

    def __repr__(self) -> str:
        counts = np.bincount(self.codes[self.codes != ABSTAIN], minlength=len(self.classes))
        by_class = ", ".join(f"{name!r}: {count:,}" for name, count in zip(self.classes, counts, strict=True))
        text = f"{counts.sum():,} of {len(self.codes):,} samples labelled by {self.method} ({by_class})"
        if self._answered:
            missing = [name for name, count in zip(self.classes, counts, strict=True) if not count]
            text += f", {len(self._answered):,} of them by the expert"
            text += f"; no answer yet for {missing}" if missing else ""
        return f"<Result: {text}>"

    def _encode(self, truth: Any) -> Codes:
        return encode(self.data.align(truth), self.classes)
