"""The ``"model"`` method: the model, applied to one pool."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label
from nbwlabel.labeling.model import Floats, Model, Points
from nbwlabel.similarity.angles import source_for
from nbwlabel.similarity.encoders import Clip
from nbwlabel.similarity.views import Atlas, Views

if TYPE_CHECKING:
    from nbwlabel.selection.adaptive import Adaptive

_CHUNK = 4096


class Learner:
    """Spreads answers over a pool, or over new samples like it. Nothing is computed until it is needed."""

    def __init__(self, data: Samples, classes: Sequence[Label], strategy: "Adaptive | None" = None) -> None:
        self.data, self.classes = data, classes
        encoders = [Clip(strategy.weights, strategy.device) if strategy else Clip()]
        self._source = source_for(data, encoders)

    @property
    def contents(self) -> NDArray[np.intp]:
        """A number for each sample, which exact duplicates share."""
        return self.data.memo("contents", lambda: pd.factorize(np.array(self.data.hashes, object))[0])

    def probabilities(
        self, labels: Mapping[int, int], new_data: Samples | None = None
    ) -> NDArray[np.float64]:
        """Each sample's probability of each class; 0 for a class with no answer."""
        model, count = self.model(labels), len(self.data if new_data is None else new_data)
        probabilities = np.zeros((count, len(self.classes)))
        for start in range(0, count, _CHUNK):
            rows = slice(start, start + _CHUNK)
            probabilities[rows, model.classes] = model.probabilities(self.points(rows, new_data))
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def suspects(self, labels: Mapping[int, int]) -> list[tuple[int, int]]:
        """The answers that the others contradict, worst first, each with the class that they suggest."""
        model, positions = self.model(labels), list(self._distinct(labels))
        lead = model.left_out.max(axis=1) - model.left_out[np.arange(len(positions)), model.columns]
        suggested = model.classes[model.left_out.argmax(axis=1)]
        return [(positions[row], int(suggested[row])) for row in np.argsort(-lead) if lead[row] > 0.5]

    def coordinates(self, new_data: Samples | None = None) -> Floats:
        """A row for each sample, such that near means alike."""
        return self._views(new_data).joint

    def model(self, labels: Mapping[int, int]) -> Model:
        labels = self._distinct(labels)
        return Model(self.points(list(labels)), np.fromiter(labels.values(), np.intp))

    def points(self, rows: ArrayLike | slice, new_data: Samples | None = None) -> Points:
        return [space[rows] for space in self._views(new_data).spaces()]

    def _distinct(self, labels: Mapping[int, int]) -> dict[int, int]:
        """One answer for each content and class, in an order that does not depend on the expert's."""
        contents = self.contents
        kept = {(contents[p], labels[p]): p for p in sorted(labels, reverse=True)}
        return {p: labels[p] for p in sorted(kept.values())}

    def _views(self, new_data: Samples | None) -> Views:
        atlas = self.data.memo(("atlas", self._source), lambda: Atlas(self.data, self._source))
        if new_data is None or new_data is self.data:
            return atlas.views
        return new_data.memo(("views", atlas), lambda: atlas.place(new_data))
