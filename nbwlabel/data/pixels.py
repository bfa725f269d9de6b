"""Turning any picture into upright 8-bit RGB.

The result depends on the picture alone, never on the pool, because embeddings are cached by content.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from nbwlabel.errors import InputError

MAX_PIXELS = 120_000_000

# Mid-grey, so that both black and white drawings on a transparent ground stay visible.
_BACKDROP = (128, 128, 128, 255)


def check_pixel_count(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise InputError(f"The image has {width:,} x {height:,} pixels; expected 1 to {MAX_PIXELS:,} in all.")


def to_rgb(image: Image.Image) -> Image.Image:
    """A new image with EXIF rotation applied, deep grey scaled and transparency flattened."""
    white_is_zero = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0
    image = ImageOps.exif_transpose(image)
    if image.mode == "F" or image.mode.startswith("I"):
        grey = from_array(np.asarray(image), deep=image.mode != "F")
        return ImageOps.invert(grey) if white_is_zero else grey  # Pillow inverts TIFFs of up to 8 bits only
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, _BACKDROP), image.convert("RGBA"))
    image = image if image.mode == "RGB" else image.convert("RGB")
    image.info = {}  # EXIF can hold names and places, and must not travel with the pixels
    return image


def from_array(pixels: NDArray[Any], *, deep: bool = False) -> Image.Image:
    """The image for an array of shape (height, width) or (height, width, 1, 3 or 4)."""
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if pixels.dtype != np.uint8:
        pixels = to_bytes(pixels, *_black_and_white(pixels, deep))
    return to_rgb(Image.fromarray(pixels))


def to_bytes(pixels: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    """Scale linearly so that ``black`` is 0 and ``white`` is 255. NaN is black."""
    scaled = np.subtract(pixels, black, dtype=np.float64) * (255 / ((white - black) or 1))
    return np.nan_to_num(scaled.clip(0, 255), copy=False).round().astype(np.uint8)


def _black_and_white(pixels: NDArray[Any], deep: bool) -> tuple[float, float]:
    """The conventional range, 0 to 1 or 0 to 255, if the values follow one; otherwise their own."""
    finite = pixels[np.isfinite(pixels)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    whole = pixels.dtype.kind in "iu"
    if low >= 0 and high <= 1 and not deep:
        return 0, 1
    if low >= 0 and high <= 255 and (pixels.ndim == 3 or (whole and not deep)):
        return 0, 255
    return (low, high) if low < high else (0, max(high, 65535))
