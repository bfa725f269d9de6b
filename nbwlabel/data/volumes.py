"""CT volumes in Hounsfield units, from arrays or DICOM series."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nbwlabel.data.dicom_series import DicomSeries, find_series
from nbwlabel.data.samples import Samples, Unreadable, as_numbers, frozen, unreadable_among
from nbwlabel.errors import InputError, check_count

Volume = NDArray[Any] | DicomSeries


class Volumes(Samples):
    """A pool of CT scans. ``data[i]`` is a float32 array of Hounsfield units, (slices, height, width).

    Parameters
    ----------
    source : path, list or array
        A folder, which is searched to any depth for axial DICOM series; a list of arrays of shape
        (slices, height, width); or one array of shape (n, slices, height, width).
    accept : (int, int) or None
        The least and the most slices that a volume may have; others are listed in ``.skipped``.
        The default is Dunnmon et al.'s for head CT at 5 mm. None accepts all.
    ids : sequence or str, optional
        A distinct id for each volume, or a DICOM keyword such as ``"AccessionNumber"``. By default its
        position or its folder, with the series' UID if that folder holds several.
    groups : sequence, Series or str, optional
        The patient of each volume, the metadata column that holds it, or a keyword such as ``"PatientID"``.
    metadata, features : optional
        As for `TimeSeries`.
    """

    def __init__(
        self,
        source: Any,
        *,
        accept: tuple[int, int] | None = (29, 45),
        ids: Any = None,
        metadata: Any = None,
        features: ArrayLike | None = None,
        groups: Any = None,
    ) -> None:
        counts = _accepted_counts(accept)
        if isinstance(source, str | os.PathLike):
            series = {name: _admit(one, counts) for name, one in find_series(source).items()}
            self._volumes = list(series.values())
            if ids is None or isinstance(ids, str):
                ids = _tags(series, ids) if ids else list(series)
            if isinstance(groups, str) and (metadata is None or groups not in metadata):
                groups = _tags(series, groups)
        else:
            self._volumes = [_admit(one, counts) for one in _arrays(source)]
        unreadable = unreadable_among(self._volumes)
        super().__init__(
            len(self._volumes), unreadable, ids=ids, metadata=metadata, features=features, groups=groups
        )

    @property
    def shapes(self) -> NDArray[np.intp]:
        """The slices, height and width of each volume."""
        return np.array([self._volumes[row].shape for row in self._rows])

    def __getitem__(self, position: int) -> NDArray[np.float32]:
        volume = self._volumes[self._row(position)]
        try:
            values = volume.read() if isinstance(volume, DicomSeries) else volume.astype(np.float32)
        except Exception as error:  # decoders raise errors of every type on damaged files
            raise InputError(f"Cannot read {self._name(position)}: {error} Restore or remove it.") from error
        if not np.isfinite(values).all():
            raise InputError(f"{self._name(position)} holds NaN or infinity. Use -1000, air, for no value.")
        return values

    def centre_slices(self, position: int, count: int) -> NDArray[np.intp]:
        """The numbers of the middle ``count`` slices. In a shorter volume they run past both ends."""
        return np.arange(count) + (self._volumes[self._row(position)].shape[0] - count) // 2

    def centre(self, position: int, count: int = 32) -> NDArray[np.float32]:
        """The middle ``count`` slices of a volume, padded at both ends with slices of 0 HU."""
        values, numbers = self[position], self.centre_slices(position, check_count("count", count))
        kept = values.take(numbers, axis=0, mode="clip")
        kept[(numbers < 0) | (numbers >= len(values))] = 0
        return kept

    def content_hash(self, position: int) -> str:
        """Of ``volume:<slices>x<height>x<width>:`` and the little-endian float32 values."""
        values = self[position] + np.float32(0)  # -0.0 becomes 0.0
        header = b"volume:%dx%dx%d:" % values.shape
        return hashlib.sha256(header + values.astype("<f4").tobytes()).hexdigest()

    def _contents(self) -> str:
        fewest, most = self.shapes[:, 0].min(), self.shapes[:, 0].max()
        return f"{len(self):,} volumes of {most if fewest == most else f'{fewest} to {most}'} slices"


def _accepted_counts(accept: Any) -> range | None:
    if accept is None:
        return None
    if not isinstance(accept, tuple | list) or len(accept) != 2:
        raise InputError(f"accept must be the least and the most slices, such as (29, 45), not {accept!r}.")
    least = check_count("accept[0]", accept[0])
    return range(least, check_count("accept[1]", accept[1], least=least) + 1)


def _admit(volume: Volume | Unreadable, counts: range | None) -> Any:
    if isinstance(volume, Unreadable) or counts is None or volume.shape[0] in counts:
        return volume
    return Unreadable(f"It has {volume.shape[0]} slices; accept= allows {counts[0]} to {counts[-1]}.")


def _tags(series: Mapping[str, DicomSeries | Unreadable], keyword: str) -> list[str]:
    """A skipped series keeps its own name: a scout shares its accession number with the scan."""
    return [name if isinstance(one, Unreadable) else one.tag(keyword) for name, one in series.items()]


def _arrays(source: Any) -> list[NDArray[Any]]:
    if isinstance(source, Mapping | set | pd.DataFrame) or not isinstance(source, Iterable):
        raise InputError(f"Expected a folder, a list of arrays or an array, not {type(source).__name__}.")
    return [_check_array(item, row) for row, item in enumerate(source)]


def _check_array(item: Any, row: int) -> NDArray[Any]:
    if isinstance(item, str | os.PathLike):
        raise InputError("Got a list of paths. Give the one folder that holds all the DICOM series.")
    values = as_numbers(item, f"The volume in row {row}")
    if values.ndim != 3 or not values.size:
        raise InputError(
            f"The volume in row {row} has the shape {values.shape}; expected (slices, height, width). "
            "For a single volume, pass [volume]."
        )
    if values.dtype.kind in "bu":
        raise InputError(
            f"The volume in row {row} is {values.dtype}, so it cannot be Hounsfield units, in which air is "
            "-1000. Apply the scanner's rescale slope and intercept first."
        )
    return frozen(values)
