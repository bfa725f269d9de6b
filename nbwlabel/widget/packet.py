"""The packet: one offline page of questions, for a reader with no Python."""

import base64
import hashlib
import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label
from nbwlabel.results.export import PathLike, replacing
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.widget.assets import asset, script, stylesheet
from nbwlabel.widget.pictures import OFFLINE, THUMBNAIL, kind_of, picture
from nbwlabel.widget.returned import FORMAT
from nbwlabel.widget.tokens import Tokens

MAX_QUESTIONS = 1000
MAX_BYTES = 400_000_000  # Chromium's strings end at 512 MiB


def write_packet(
    path: PathLike,
    data: Samples,
    positions: Sequence[int],
    classes: Sequence[Label],
    task: str,
    reader: str | None,
) -> None:
    if (ending := Path(path).suffix.lower()) not in (".html", ".htm"):
        raise InputError(f"A packet is a web page, so its name must end in .html, not {ending!r}.")
    if len(positions) > MAX_QUESTIONS:
        raise InputError(
            f"A packet holds up to {MAX_QUESTIONS:,} questions, not {len(positions):,}. Lower n."
        )
    tokens = Tokens(secrets.token_hex(16))
    # The page copies its heading into the answers file.
    heading = {"format": FORMAT, "packet": tokens.salt, "task": tokens.of_text(task), "reader": reader}
    with replacing(path) as file:
        body = {"classes": classes, "kind": kind_of(data), "samples": _samples(data, positions, tokens)}
        file.write(_page(heading | body).encode())


def _samples(data: Samples, positions: Sequence[int], tokens: Tokens) -> list[dict[str, Any]]:
    def pictures(position: int) -> dict[str, Any]:
        return {"picture": picture(data, position, OFFLINE), "thumbnail": picture(data, position, THUMBNAIL)}

    samples: list[dict[str, Any]] = []
    size = 0
    for place, sample in enumerate(map_chunks(pictures, positions, description="Writing the packet")):
        if (size := size + len(json.dumps(sample))) > MAX_BYTES:
            raise InputError(f"This packet would be too large for a browser. Give n={place} or fewer.")
        samples.append(sample | {"token": tokens.of_sample(data, positions[place])})
    return samples


def _page(content: dict[str, Any]) -> str:
    code = script("packet.js")
    return Template(asset("packet.html")).substitute(
        script=code,
        script_hash=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        style=stylesheet("packet.css"),
        content=json.dumps(content).replace("<", "\\u003c"),  # so that no text can end the element
    )
