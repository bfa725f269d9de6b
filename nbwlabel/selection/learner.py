"""The ``"model"`` method: the model, applied to one pool."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from nbwlabel.data.samples import Samples
from nbwlabel.labeling.classes import Label
from nbwlabel.labeling.model import Doubles, Model, Points
from nbwlabel.similarity.angles import Embeddings, source_for
from nbwlabel.similarity.blas import one_blas_thread
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.similarity.embedding import Encoder, embed
from nbwlabel.similarity.encoders import Clip, Dino, default_prompts
from nbwlabel.similarity.neighbours import Floats
from nbwlabel.similarity.views import Atlas, Views

_CHUNK_SAMPLES = 8192


class Settings(Protocol):
    """How images are seen."""

    def encoders(self) -> tuple[Clip, *tuple[Encoder, ...]]: ...

    def prompts_for(self, classes: Sequence[Label]) -> list[str]: ...


class Learner:
    """Spreads answers over a pool, or over new samples like it. Nothing is computed until it is needed."""

    def __init__(self, data: Samples, classes: Sequence[Label], strategy: Settings | None = None) -> None:
        self.data, self.classes = data, list(classes)
        self._encoders = strategy.encoders() if strategy else (Clip(), Dino())
        self._prompts = strategy.prompts_for(classes) if strategy else default_prompts(classes)
        self._source = source_for(data, self._encoders)

    @property
    def contents(self) -> NDArray[np.intp]:
        """A number for each sample, which exact duplicates share."""
        return self.data.memo("contents", lambda: pd.factorize(np.array(self.data.hashes, object))[0])

    @one_blas_thread()
    def probabilities(self, labels: Mapping[int, int], new_data: Samples | None = None) -> Doubles:
        """Each sample's probability of each class; 0 for a class with no answer."""
        model, points = self.model(labels), self.points(new_data)
        starts = range(0, len(points), _CHUNK_SAMPLES)
        chunks = [points[start : start + _CHUNK_SAMPLES] for start in starts]
        # The model holds the answers, which never go to a cluster.
        probabilities = np.vstack(list(map_chunks(model.probabilities, chunks, description=None, local=True)))
        familiar = self._familiarity(new_data)[:, None]
        return familiar * probabilities + (1 - familiar) * model.seen / model.seen.sum()

    def confidence(
        self, labels: Mapping[int, int], probabilities: Doubles, new_data: Samples | None = None
    ) -> Doubles:
        """The chance that each likeliest class is right, allowing for the classes that have no answer."""
        unanswered = 1 - len(set(labels.values())) / len(self.classes)
        succession = len(labels) / (len(labels) + 2)  # Laplace's rule
        covered = self._familiarity(new_data) * succession
        return probabilities.max(axis=1) * (1 - unanswered * (1 - covered))

    def suspects(self, labels: Mapping[int, int]) -> list[tuple[int, int]]:
        """The answers that the others contradict, worst first, each with the class that they suggest."""
        positions = self._distinct(labels)
        return [(positions[row], code) for row, code in self.model(labels).suspects()]

    def coordinates(self, new_data: Samples | None = None) -> Floats:
        """A row for each sample, such that near means alike."""
        return self._views(new_data).joint

    @one_blas_thread()
    def model(self, labels: Mapping[int, int]) -> Model:
        positions = self._distinct(labels)
        return Model(self.points()[positions], np.array([labels[p] for p in positions], np.intp))

    def points(self, new_data: Samples | None = None) -> Points:
        data = self.data if new_data is None else new_data
        if not isinstance(self._source, Embeddings):
            hints = np.broadcast_to(np.float32(0), (len(data), len(self.classes)))
        else:
            # Some prompts suit every image in a pool, so each is measured against its mean.
            logits = self._logits(data) - self._logits(self.data).mean(axis=0)
            hints = softmax(logits, axis=1) - 1 / len(self.classes)
        return Points(self._views(new_data).spaces, hints)

    def _familiarity(self, new_data: Samples | None) -> Doubles:
        """The answers say little about a sample unlike the pool, whichever of them it lies nearest."""
        return 1 / self._views(new_data).strangeness.astype(float).clip(1, 100)

    def _logits(self, images: Samples) -> Floats:
        def compute() -> Floats:
            vectors = self._encoders[0].prompt_vectors(self._prompts)  # first: it may refuse a prompt
            return embed(images, self._encoders)[0] @ vectors.T

        return images.memo(("logits", self._encoders[0], *self._prompts), compute)

    def _distinct(self, labels: Mapping[int, int]) -> list[int]:
        """One position for each content and class, in an order that does not depend on the expert's."""
        contents = self.contents
        return sorted({(contents[p], labels[p]): p for p in sorted(labels, reverse=True)}.values())

    def _views(self, new_data: Samples | None) -> Views:
        atlas = self.data.memo(("atlas", self._source), lambda: Atlas(self.data, self._source))
        if new_data is None or new_data is self.data:
            return atlas.views
        return new_data.memo(("views", atlas), lambda: atlas.place(new_data))
