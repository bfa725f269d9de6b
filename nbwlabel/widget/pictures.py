"""Samples as the front end draws them. Pixels are encoded anew, so that no metadata goes with them."""

import base64
from io import BytesIO
from typing import Any, NamedTuple

from nbwlabel.data.images import Images
from nbwlabel.data.samples import Samples
from nbwlabel.data.series import TimeSeries
from nbwlabel.data.texts import Texts
from nbwlabel.errors import InputError
from nbwlabel.widget.traces import trace

Picture = dict[str, Any]

_LARGEST_LOSSLESS = 300 * 300


class Size(NamedTuple):
    """How much of a sample to send. None means all of it."""

    pixels: int
    """An image's longest side."""
    points: int
    channels: int | None = None
    characters: int | None = None


THUMBNAIL = Size(240, 200, channels=3, characters=200)
VIEW = Size(1400, 2400)
DETAIL = Size(8192, 2400)
OFFLINE = Size(1600, 20_000)


def kind_of(data: Samples) -> str:
    for kind, name in (Images, "image"), (TimeSeries, "series"), (Texts, "text"):
        if isinstance(data, kind):
            return name
    raise InputError(
        f"The widget shows TimeSeries, Images and Texts, not {type(data).__name__}. Label the reports."
    )


def picture(data: Samples, position: int, size: Size, span: list[float] | None = None) -> Picture:
    """One sample, as JSON. ``span`` picks a stretch of a series."""
    if isinstance(data, Images):
        return _image(data, position, size.pixels)
    if isinstance(data, TimeSeries):
        return trace(data, position, size.points, span, size.channels)
    return {"kind": "text", "text": data[position][: size.characters]}


def data_url(image: bytes, format: str) -> str:
    return f"data:image/{format};base64,{base64.b64encode(image).decode()}"


def _image(data: Images, position: int, longest: int) -> Picture:
    image = data.load(position, longest // 2)
    reduced = min(image.size) >= longest // 2 or max(image.size) > longest
    image.thumbnail((longest, longest))
    format = "png" if not reduced and image.width * image.height <= _LARGEST_LOSSLESS else "jpeg"
    encoded = BytesIO()
    image.save(encoded, format, quality=92, subsampling=0)
    source = data_url(encoded.getvalue(), format)
    return {
        "kind": "image",
        "source": source,
        "width": image.width,
        "height": image.height,
        "reduced": reduced,
    }
