"""DICOM pixels: rescale, then window, then invert MONOCHROME1."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from nbwlabel.data.pixels import check_pixel_count, from_array, to_bytes
from nbwlabel.errors import InputError

if TYPE_CHECKING:
    from pydicom import Dataset

SUFFIXES = (".dcm", ".dicom", ".ima")


def is_dicom(file: Path) -> bool:
    """By content, since a PACS often gives no file ending, or a UID whose last number looks like one."""
    try:
        with file.open("rb") if file.is_file() else io.BytesIO() as stream:  # opening a pipe would hang
            start = stream.read(132)
    except OSError:
        start = b""
    # Old files have no preamble, and begin with an element of group 2 or 8.
    bare = start[:4] in (b"\2\0\0\0", b"\x08\0\0\0", b"\x08\0\5\0", b"\x08\0\x08\0", b"\x08\0\x16\0")
    return start[128:] == b"DICM" or (
        bare and (file.suffix.lower() in SUFFIXES or not file.suffix[1:].isalpha())
    )


def read_dicom(file: Path, pixels: bool = True) -> "Dataset":
    import pydicom

    dataset = pydicom.dcmread(file, stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        uid = pydicom.uid.ImplicitVRLittleEndian if implicit else pydicom.uid.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = uid
    return dataset


def modality_values(dataset: "Dataset") -> NDArray[np.float64]:
    """Grey pixels in the modality's own unit: Hounsfield units for CT."""
    from pydicom.pixels.processing import apply_modality_lut

    stored = _stored_values(dataset)
    if dataset.get("ModalityLUTSequence"):
        return apply_modality_lut(stored, dataset).astype(np.float64)
    rescale = _settings(dataset, "PixelValueTransformationSequence")
    return stored * float(rescale.get("RescaleSlope") or 1) + float(rescale.get("RescaleIntercept") or 0)


def dicom_image(file: Path) -> Image.Image:
    """The picture as a viewer first shows it."""
    from pydicom.pixels.processing import apply_color_lut

    dataset = read_dicom(file)
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"The file is multi-frame ({frames} frames). Save the frames to label as images.")
    colours = dataset.get("PhotometricInterpretation", "MONOCHROME2")
    if colours == "PALETTE COLOR":
        pixels = apply_color_lut(_stored_values(dataset), dataset)
        return from_array(to_bytes(pixels, 0, np.iinfo(pixels.dtype).max))
    if not colours.startswith("MONOCHROME"):
        return from_array(to_bytes(_stored_values(dataset), 0, 2**dataset.BitsStored - 1))
    grey = _windowed(modality_values(dataset), dataset)
    return from_array(255 - grey if colours == "MONOCHROME1" else grey)


def dicom_fields(file: Path, keywords: Sequence[str]) -> dict[str, Any]:
    """The named header fields, as plain numbers and text."""
    if not is_dicom(file):
        return {}
    dataset = read_dicom(file, pixels=False)
    values = {keyword: dataset.get(keyword) for keyword in keywords}
    return {keyword: _plain(value) for keyword, value in values.items() if value not in (None, "")}


def check_keywords(keywords: Sequence[str]) -> None:
    from pydicom.datadict import tag_for_keyword

    for keyword in keywords:
        if not isinstance(keyword, str) or tag_for_keyword(keyword) is None:
            raise InputError(f"tags holds {keyword!r}; expected DICOM keywords such as 'PatientID'.")


def _plain(value: object) -> int | float | str:
    return int(value) if isinstance(value, int) else float(value) if isinstance(value, float) else str(value)


def _stored_values(dataset: "Dataset") -> NDArray[Any]:
    if not any(name in dataset for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise InputError("The DICOM file holds no image: it is a report, a waveform or cut short.")
    check_pixel_count(dataset.Columns, dataset.Rows)
    try:
        pixels = dataset.pixel_array
    except (RuntimeError, NotImplementedError):
        raise InputError(
            f"No installed decoder reads its pixels ({dataset.file_meta.TransferSyntaxUID.name}). "
            "Run `pip install python-gdcm`, or export the file uncompressed."
        ) from None
    # pydicom returns frames that the header does not admit to.
    if int(dataset.get("NumberOfFrames") or 1) == 1 and pixels.ndim > 2 + (dataset.SamplesPerPixel > 1):
        raise InputError(f"The file is multi-frame: it states one frame but holds {len(pixels)}.")
    return pixels


def _settings(dataset: "Dataset", macro: str) -> "Dataset":
    """Enhanced files keep in a functional group what others keep at the top."""
    for groups in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if dataset.get(groups) and dataset[groups][0].get(macro):
            return dataset[groups][0][macro][0]
    return dataset


def _windowed(values: NDArray[np.float64], dataset: "Dataset") -> NDArray[np.uint8]:
    """By the file's first window or lookup table (PS3.3 C.11.2), and failing those by its own range."""
    from pydicom.pixels.processing import apply_voi

    view = _settings(dataset, "FrameVOILUTSequence")
    centre, width = (
        np.ravel(view.get(name) or 0).astype(float)[0] for name in ("WindowCenter", "WindowWidth")
    )
    if width > 0:
        function = view.get("VOILUTFunction") or "LINEAR"
        if function == "SIGMOID":
            return to_bytes(np.tanh(2 * (values - centre) / width), -1, 1)
        return to_bytes(values, centre - width / 2, centre + width / 2 - (function == "LINEAR"))
    if dataset.get("VOILUTSequence"):
        depth = dataset.VOILUTSequence[0].LUTDescriptor[2]
        return to_bytes(apply_voi(values.round().astype(np.int64), dataset), 0, 2**depth - 1)
    if dataset.get("BitsStored") == 8 and values.min() >= 0 and values.max() <= 255:
        return to_bytes(values, 0, 255)
    padding = dataset.get("PixelPaddingValue")
    inside = values[dataset.pixel_array != padding] if isinstance(padding, int) else values
    inside = inside if inside.size else values
    return to_bytes(values, np.nanmin(inside), np.nanmax(inside))
