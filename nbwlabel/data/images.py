"""Images, from files or from memory."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from nbwlabel.data.alignment import Roster
from nbwlabel.data.dicom import check_keywords, dicom_fields
from nbwlabel.data.folders import absolute, in_threads, list_files, read_each, relative_ids
from nbwlabel.data.image_files import check_image, check_one_picture, checker, is_image, load_image
from nbwlabel.data.options import listed
from nbwlabel.data.pixels import check_pixel_count, from_array, to_rgb
from nbwlabel.data.samples import (
    Found,
    Samples,
    Unreadable,
    as_numbers,
    check_sample_count,
    frozen,
    unreadable_among,
)
from nbwlabel.data.stamps import remembered, sha256
from nbwlabel.errors import InputError


class Images(Samples):
    """A pool of images. ``data[i]`` is an upright 8-bit RGB PIL image. Files are decoded only when used.

    Parameters
    ----------
    source : path, list or array
        A folder, which is searched to any depth; a list of paths, arrays or PIL images; or an array of
        shape (n, height, width) or (n, height, width, 1, 3 or 4).
    ids : sequence, optional
        A distinct id for each image. By default its path below the common folder, or its position.
    metadata, features, groups : optional
        As for `TimeSeries`.
    tags : str or sequence of str, optional
        DICOM keywords, such as ``"PatientID"``, to copy to ``.metadata``. By default none is.
    """

    def __init__(
        self,
        source: Any,
        *,
        ids: Any = None,
        metadata: Any = None,
        features: ArrayLike | None = None,
        groups: Any = None,
        tags: str | Sequence[str] | None = None,
    ) -> None:
        self._items, own_ids = _gather(source)
        on_disk = isinstance(self._items[0], Path)
        unreadable = _unreadable(self._items) if on_disk else {}
        if tags is not None and not on_disk:
            raise InputError(
                "tags= names fields of DICOM files, but these images are in memory. Leave it out."
            )
        found = Found(ids=own_ids, metadata=None if tags is None else _read_tags(self._items, listed(tags)))
        super().__init__(
            len(self._items),
            unreadable,
            ids=ids,
            metadata=metadata,
            features=features,
            groups=groups,
            found=found,
        )

    def __getstate__(self) -> dict[str, Any]:
        """A part travels to a cluster's worker without the rest of its pool."""
        state = super().__getstate__()
        if len(self) + len(self.skipped) < len(self._items):
            state["_items"] = [self._items[row] for row in self._rows]
            state["_roster"] = Roster(self.ids, self.ids, np.arange(len(self)))
        return state

    def __getitem__(self, position: int) -> Image.Image:
        return self.load(position)

    def load(self, position: int, size: int | None = None) -> Image.Image:
        """One whole image, cheaply reduced to no less than ``size`` pixels on its short side."""
        item = self._items[self._row(position)]
        try:
            image = load_image(item, size) if isinstance(item, Path) else from_array(item)
        except Exception as error:  # decoders raise errors of every type on damaged files
            raise self._no_longer_readable(position, error) from error
        factor = min(image.size) // size if size else 1
        return image.reduce(factor) if factor > 1 else image

    def content_hash(self, position: int) -> str:
        """Of a file's bytes; or of ``image:<height>x<width>x<bands>:<type>:`` and little-endian values."""
        item = self._items[self._row(position)]
        if not isinstance(item, Path):
            pixels = np.atleast_3d(item).astype(item.dtype.newbyteorder("<"))
            header = f"image:{'x'.join(map(str, pixels.shape))}:{pixels.dtype.name}:"
            return hashlib.sha256(header.encode() + pixels.tobytes()).hexdigest()
        return self._file_hash(position).hex()

    def _hash_all(self) -> list[str]:
        if not isinstance(self._items[0], Path):
            return super()._hash_all()
        files = [self._items[row] for row in self._rows]
        return [digest.hex() for digest in remembered("sha256", files, partial(in_threads, self._file_hash))]

    def _file_hash(self, position: int) -> bytes:
        try:
            return sha256(self._items[self._row(position)])
        except OSError as error:
            raise self._no_longer_readable(position, error) from error

    def _no_longer_readable(self, position: int, error: Exception) -> InputError:
        return InputError(
            f"Cannot read {self._name(position)}: {error}. Restore or remove it, and read again."
        )

    def _contents(self) -> str:
        return f"{len(self):,} images"


def _gather(source: Any) -> tuple[Any, Any]:
    """Absolute paths or arrays of pixels, and the ids that come with them."""
    if isinstance(source, str | os.PathLike):
        path = absolute(source)
        return _in_folder(path) if path.is_dir() else _gather([path])
    if isinstance(source, Mapping | set | pd.DataFrame) or not isinstance(source, Iterable):
        raise InputError(f"Expected a folder, a list of paths or an array, not {type(source).__name__}.")
    if getattr(source, "ndim", 1) > 1:
        block = as_numbers(source, "The images")
        check_sample_count(len(block))
        _check_shape(block.shape[1:], f"Each image in an array of shape {block.shape}")
        return frozen(block), None
    items = list(source)
    check_sample_count(len(items))
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return [_pixels_of(item, row) for row, item in enumerate(items)], None
    files = [absolute(item) for item in items]
    return files, relative_ids(files, Path(os.path.commonpath([file.parent for file in files])))


def _in_folder(folder: Path) -> tuple[list[Path], list[str]]:
    files = [file for file in list_files(folder) if is_image(file)]
    if not files:
        raise InputError(f"Found no images in {folder}. Expected JPEG, PNG, TIFF, WebP, BMP, HEIC or DICOM.")
    check_sample_count(len(files))
    return files, relative_ids(files, folder)


def _unreadable(files: list[Path]) -> dict[int, str]:
    def check(positions: list[int]) -> list[bytes | Unreadable]:
        return [failure or b"" for failure in read_each(check_image, [files[p] for p in positions])]

    return unreadable_among(remembered(f"checked-{checker()}", files, check))


def _read_tags(files: list[Path], keywords: list[str]) -> pd.DataFrame:
    check_keywords(keywords)
    found = read_each(lambda file: dicom_fields(file, keywords), files)
    return pd.DataFrame([fields if isinstance(fields, dict) else {} for fields in found], columns=keywords)


def _pixels_of(item: Any, row: int) -> NDArray[Any]:
    if isinstance(item, Image.Image):
        check_one_picture(item)
        return np.asarray(to_rgb(item))
    if isinstance(item, str | os.PathLike) or pd.isna(item) is True:
        raise InputError(
            "The list has paths and other things. Give a path for every image, or pixels for each."
        )
    pixels = as_numbers(item, f"The image in row {row}")
    _check_shape(pixels.shape, f"The image in row {row}")
    return frozen(pixels)


def _check_shape(shape: tuple[int, ...], what: str) -> None:
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(
            f"{what} has the shape {shape}; expected (height, width) or (height, width, 1, 3 or 4). "
            "Colour comes last. For a single image, pass [image]."
        )
    check_pixel_count(shape[1], shape[0])
