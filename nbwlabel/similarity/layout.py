"""A 2-D map in which similar samples lie together."""

import numpy as np
from numpy.typing import NDArray

from nbwlabel.similarity.neighbours import Floats, nearest, squared_distances

LANDMARKS = 1200
_ANCHORS = 3
_CHUNK = 4096
_FEWEST_TO_MAP = 4


class Layout:
    """t-SNE of a fixed number of landmarks, among which any other sample is placed. Both axes run 0 to 1."""

    def __init__(self, coordinates: Floats, random_state: int = 0) -> None:
        chosen = np.random.default_rng(random_state).permutation(len(coordinates))[:LANDMARKS]
        self._landmarks = np.unique(coordinates[chosen], axis=0)
        places = _embed(self._landmarks, random_state)
        self._places = (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(1e-12)

    def place(self, coordinates: Floats) -> NDArray[np.floating]:
        """Where these samples lie. The time taken grows only with their number."""
        chunks = np.array_split(coordinates, len(coordinates) // _CHUNK + 1)
        return np.concatenate([self._between_landmarks(chunk) for chunk in chunks])

    def _between_landmarks(self, coordinates: Floats) -> NDArray[np.floating]:
        rows, squares = nearest(squared_distances(coordinates, self._landmarks), _ANCHORS)
        anchors = self._places[rows]
        weights = (squares[:, :1] + 1e-12) / (squares + 1e-12)
        # An anchor that the map put far from the nearest one would strand the sample between clusters.
        weights *= np.linalg.norm(anchors - anchors[:, :1], axis=2) < 0.1
        return np.einsum("na,nad->nd", weights / weights.sum(axis=1, keepdims=True), anchors)


def _embed(points: Floats, random_state: int) -> NDArray[np.floating]:
    from sklearn.manifold import TSNE

    if len(points) < _FEWEST_TO_MAP or points.shape[1] < 2:
        return np.stack([points[:, 0], np.arange(len(points))], axis=1)
    perplexity = min(30, (len(points) - 1) / 3)
    tsne = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=random_state % 2**32)
    return tsne.fit_transform(points)
