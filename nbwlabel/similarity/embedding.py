"""The pass over a pool of images: each is decoded once, and never embedded twice."""

import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nbwlabel.cache import Cache
from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.progress import progress
from nbwlabel.similarity.chunks import map_chunks

Vectors = NDArray[np.float32]
Model = Callable[[Sequence[Image.Image]], Vectors]

CHUNK_IMAGES = 8

# The same for every encoder, so that an embedding does not depend on which others were asked for with it.
_DECODED_SIDE = 336

_loading = threading.Lock()


class Encoder(Hashable, Protocol):
    """The settings of a pretrained model: small, as they travel to a cluster with each chunk."""

    def identity(self) -> str:
        """A file name that changes with the weights and the preprocessing, found without importing torch."""

    def load(self) -> Model:
        """The function from pictures to unit rows. It is loaded once per process, and threads share it."""


class _Chunk(NamedTuple):
    images: Images
    hashes: list[str]
    identities: dict[Encoder, str]


def embed(images: Samples, encoders: Sequence[Encoder]) -> list[Vectors]:
    """For each encoder, an array with a unit row per image. Only what the cache lacks is computed."""
    if not isinstance(images, Images):
        raise InputError(f"An image encoder needs Images, not {type(images).__name__}. Use another distance.")
    identities = {encoder: encoder.identity() for encoder in encoders}
    caches = {identity: Cache(identity) for identity in identities.values()}
    known = {identity: cache.read(images.hashes) for identity, cache in caches.items()}
    if chunks := _missing_chunks(images, identities, known):
        bar = progress("Embedding images", sum(len(chunk.hashes) for chunk in chunks))
        outputs = map_chunks(_embed_chunk, chunks, description=None)
        # Closing stops the workers: after Ctrl-C, a notebook's traceback would keep the generator alive.
        with bar, closing(outputs):  # type: ignore[type-var]
            for computed, chunk in zip(outputs, chunks, strict=True):
                for identity, rows in computed.items():
                    caches[identity].write(rows)
                    known[identity].update(rows)
                bar.update(len(chunk.hashes))
    return [stack_rows([known[identities[encoder]][key] for key in images.hashes]) for encoder in encoders]


def stack_rows(rows: Sequence[bytes]) -> Vectors:
    """An array from the cached bytes of each of its rows."""
    return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(rows), -1)


def squash(pictures: Sequence[Image.Image], side: int) -> NDArray[np.uint8]:
    """The whole of each picture as a square, of shape (n, side, side, 3). A crop would lose the edges."""
    squares = [picture.resize((side, side), Image.Resampling.BICUBIC) for picture in pictures]
    return np.stack([np.asarray(square) for square in squares])


def _missing_chunks(
    images: Images, identities: dict[Encoder, str], known: dict[str, dict[str, bytes]]
) -> list[_Chunk]:
    """The distinct images that some encoder has not seen, grouped by the encoders that they need."""
    groups: dict[tuple[Encoder, ...], list[int]] = {}
    for key, position in {key: position for position, key in enumerate(images.hashes)}.items():
        if needed := tuple(encoder for encoder, identity in identities.items() if key not in known[identity]):
            groups.setdefault(needed, []).append(position)
    return [
        _Chunk(images.take(part), [images.hashes[i] for i in part], {one: identities[one] for one in needed})
        for needed, positions in groups.items()
        for part in np.array_split(positions, -(-len(positions) // CHUNK_IMAGES))
    ]


def _embed_chunk(chunk: _Chunk) -> dict[str, dict[str, bytes]]:
    pictures = [chunk.images.load(position, _DECODED_SIDE) for position in range(len(chunk.images))]
    computed = {}
    for encoder, identity in chunk.identities.items():
        with _loading:
            model = _model(encoder, identity)
        vectors = np.asarray(model(pictures), np.float32)
        if not np.isfinite(vectors).all():
            raise InputError(f"{type(encoder).__name__} gave NaN. Check its weights, or try device='cpu'.")
        computed[identity] = {key: row.tobytes() for key, row in zip(chunk.hashes, vectors, strict=True)}
    return computed


@lru_cache(maxsize=4)
def _model(encoder: Encoder, identity: str) -> Model:
    if encoder.identity() != identity:
        raise InputError(
            f"A worker has other {type(encoder).__name__} weights than this session. "
            "Give every machine the same weights folder."
        )
    return encoder.load()
