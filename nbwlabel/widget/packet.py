"""The packet: one offline page of questions, and the small file of answers that comes back."""

import base64
import hashlib
import hmac
import json
import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any, Self

from nbwlabel.data.samples import Samples
from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label
from nbwlabel.results.export import PathLike, replacing
from nbwlabel.session.matching import positions_by_content
from nbwlabel.similarity.chunks import map_chunks
from nbwlabel.widget.assets import asset, script, stylesheet
from nbwlabel.widget.pictures import OFFLINE, THUMBNAIL, kind_of, picture

FORMAT = "nbwlabel answers 1"
MAX_QUESTIONS = 1000
_MAX_FILE_BYTES = 64 * 2**20


def write_packet(
    path: PathLike,
    data: Samples,
    positions: Sequence[int],
    classes: Sequence[Label],
    task: str,
    reader: str | None,
) -> None:
    if len(positions) > MAX_QUESTIONS:
        raise InputError(
            f"A packet holds up to {MAX_QUESTIONS:,} questions, not {len(positions):,}. Give a smaller n."
        )
    salt = secrets.token_hex(16)

    def sample(position: int) -> dict[str, Any]:
        return {
            "token": _token(salt, data, position),
            "picture": picture(data, position, OFFLINE),
            "thumbnail": picture(data, position, THUMBNAIL),
        }

    with replacing(path) as file:
        heading = {"format": FORMAT, "packet": salt, "task": _digest(salt, task), "reader": reader}
        samples = list(map_chunks(sample, positions, description="Writing the packet"))
        file.write(_page(heading | {"classes": classes, "kind": kind_of(data), "samples": samples}).encode())


@dataclass(frozen=True, repr=False)
class Returned:
    """An answers file. Its samples are tokens, and a label of None means unsure."""

    packet: str
    task: str
    reader: str | None
    saved: int
    classes: list[Label]
    labels: dict[str, Label | None]
    notes: dict[str, str]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        file = Path(path).expanduser()
        try:
            content = json.loads(file.read_bytes()) if file.stat().st_size <= _MAX_FILE_BYTES else None
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None
        except (ValueError, RecursionError):
            content = None
        match content:
            case {
                "format": format,
                "packet": str(packet),
                "task": str(task),
                "reader": str() | None as reader,
                "saved": int(saved),
                "classes": list(classes),
                "answers": dict(codes),
                "notes": dict(notes),
            } if format == FORMAT and _are_valid(codes.values(), notes.values(), len(classes)):
                labels = {token: None if code is None else classes[code] for token, code in codes.items()}
                return cls(packet, task, reader, saved, classes, labels, notes)
        raise InputError(
            f"{file} is damaged, or is not an answers file. "
            "Expected the .json file that the packet's “Save answers” button makes."
        )

    def is_for(self, task: str) -> bool:
        return self.task == _digest(self.packet, task)

    def positions(self, data: Samples) -> dict[str, int]:
        """Where each token's sample stands in this data, if it is there with the same content."""
        twins = {
            _digest(self.packet, content): found for content, found in positions_by_content(data).items()
        }
        tokens = {*self.labels, *self.notes}
        return {
            token: position
            for digest in {token.partition("-")[0] for token in tokens}.intersection(twins)
            for rank, position in enumerate(_by_id(data, twins[digest]))
            if (token := f"{digest}-{rank}") in tokens
        }

    def news(self, reader: str, origins: Collection[str]) -> Iterator[tuple[str, str]]:
        """The token and origin of each answer that is newer than, and differs from, those imported before."""
        prefix = f"{self.packet}/{_digest(self.packet, reader)}/"
        earlier = (
            origin.removeprefix(prefix).split("/", 2) for origin in origins if origin.startswith(prefix)
        )
        latest = {
            token: (int(saved), label) for token, saved, label in sorted(earlier, key=lambda e: int(e[1]))
        }
        for token, label in self.labels.items():
            saved, given = latest.get(token, (-1, None))
            if self.saved > saved and json.dumps(label) != given:
                yield token, f"{prefix}{token}/{self.saved}/{json.dumps(label)}"


def _are_valid(codes: Collection[object], notes: Collection[object], n_classes: int) -> bool:
    known = all(code is None or (type(code) is int and 0 <= code < n_classes) for code in codes)
    return known and all(isinstance(note, str) for note in notes)


def _token(salt: str, data: Samples, position: int) -> str:
    """Made from the content alone, because an id such as a record number could be guessed from its hash."""
    content = data.hashes[position]
    return f"{_digest(salt, content)}-{_by_id(data, positions_by_content(data)[content]).index(position)}"


def _by_id(data: Samples, twins: list[int]) -> list[int]:
    """Samples with the same content, in an order that survives reordering the data."""
    return sorted(twins, key=lambda position: str(data.ids[position]))


def _digest(salt: str, text: str) -> str:
    return hmac.digest(salt.encode(), text.encode(), "sha256")[:12].hex()


def _page(content: dict[str, Any]) -> str:
    code = script("packet.js")
    return Template(asset("packet.html")).substitute(
        script=code,
        script_hash=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
        style=stylesheet("packet.css"),
        content=json.dumps(content).replace("<", "\\u003c"),  # so that no text can end the element
    )
