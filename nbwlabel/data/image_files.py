"""Recognising, checking and decoding image files."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from zlib import crc32

import PIL
from PIL import Image, ImageFile, UnidentifiedImageError

from nbwlabel.data import dicom
from nbwlabel.data.pixels import check_pixel_count, to_rgb
from nbwlabel.errors import InputError

SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".heic", ".heif", ".avif", ".jp2", ".pgm", ".ppm"),
    *dicom.SUFFIXES,
}
# Pillow goes by content and knows more formats, some of which run other programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "HEIF", "AVIF", "JPEG2000", "PPM")
# A phone's MPO file is one photo, followed by previews or depth maps.
_JPEGS = ("JPEG", "MPO")
# Raise it when `check_image` refuses more, or files that once passed will pass again.
_STRICTNESS = 1


def is_image(file: Path) -> bool:
    return file.suffix.lower() in SUFFIXES or dicom.is_dicom(file)


def check_image(file: Path) -> None:
    """Raise unless the file holds one whole picture. JPEG and PNG can show that without being decoded."""
    if dicom.is_dicom(file):
        dicom.dicom_image(file)
        return
    with _open(file) as image:
        if image.format == "PNG":
            image.verify()
        elif image.format not in _JPEGS or not _ends_as_jpeg(file):
            image.draft(None, (1, 1))
            to_rgb(image)


def checker() -> str:
    """A name for all but the file that `check_image` depends on. Each environment has its own decoders."""
    facts = _STRICTNESS, sys.prefix, PIL.__version__, ImageFile.LOAD_TRUNCATED_IMAGES
    return f"{crc32(ascii(facts).encode()):08x}"


def load_image(file: Path, size: int | None = None) -> Image.Image:
    """The picture as upright RGB. Given ``size``, a JPEG is decoded at the least scale that covers it."""
    if dicom.is_dicom(file):
        return dicom.dicom_image(file)
    with _open(file) as image:
        if size and image.format in _JPEGS:
            image.draft(None, (size, size))
        return to_rgb(image)


def check_one_picture(image: Image.Image) -> None:
    check_pixel_count(*image.size)
    if image.format not in _JPEGS and (frames := getattr(image, "n_frames", 1)) > 1:
        raise InputError(f"The file is multi-frame ({frames} frames). Save the frames to label as images.")


@contextmanager
def _open(file: Path) -> Iterator[Image.Image]:
    # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles it if it is rotated.
    with file.open("rb") as stream:
        try:
            image = Image.open(stream, formats=_available_formats())
        except UnidentifiedImageError:
            raise InputError("The file is damaged, or not an image in a format that can be read.") from None
        check_one_picture(image)
        yield image


@cache
def _available_formats() -> list[str]:
    import pi_heif

    pi_heif.register_heif_opener()
    Image.init()
    return [name for name in _FORMATS if name in Image.OPEN]


def _ends_as_jpeg(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(-2, os.SEEK_END)
        return stream.read() == b"\xff\xd9"
