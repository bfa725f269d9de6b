"""The small file of answers that comes back from a packet."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label
from nbwlabel.results.export import PathLike
from nbwlabel.widget.tokens import Tokens

FORMAT = "nbwlabel answers 1"
_MAX_FILE_BYTES = 64 * 2**20


@dataclass(frozen=True, repr=False)
class Returned:
    """An answers file. Its task and samples are tokens, and a label of None means unsure."""

    tokens: Tokens
    task: str
    reader: str | None
    saved: int
    """When, by the reader's clock."""
    classes: list[Label]
    labels: dict[str, Label | None]
    notes: dict[str, str]

    @classmethod
    def read(cls, path: PathLike) -> Self:
        match _load(Path(path).expanduser()):
            case {
                "format": format,
                "packet": str(salt),
                "task": str(task),
                "reader": str() | None as reader,
                "saved": int(saved),
                "classes": list(classes),
                "answers": dict(codes),
                "notes": dict(notes),
            } if format == FORMAT and _are_valid(codes.values(), notes.values(), len(classes)):
                labels = {token: None if code is None else classes[code] for token, code in codes.items()}
                return cls(Tokens(salt), task, reader, saved, classes, labels, notes)
        raise InputError(
            f"{path} is damaged, or is not an answers file. "
            "Expected the .json file that the packet's “Save answers” button makes."
        )

    def news(self, reader: str, origins: Collection[str]) -> Iterator[tuple[str, str]]:
        """The token and origin of each answer that is newer than, and differs from, those imported before."""
        prefix = f"{self.tokens.of_text(reader)}/"
        earlier = [each.split("/", 3)[1:] for each in origins if each.startswith(prefix)]
        earlier.sort(key=lambda parts: int(parts[1]))
        latest = {token: (int(saved), label) for token, saved, label in earlier}
        for token, label in self.labels.items():
            saved, given = latest.get(token, (-1, None))
            if self.saved > saved and json.dumps(label) != given:
                yield token, f"{prefix}{token}/{self.saved}/{json.dumps(label)}"


def _load(file: Path) -> object:
    try:
        return json.loads(file.read_bytes()) if file.stat().st_size <= _MAX_FILE_BYTES else None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        return None


def _are_valid(codes: Collection[object], notes: Collection[object], n_classes: int) -> bool:
    known = all(code is None or (type(code) is int and 0 <= code < n_classes) for code in codes)
    return known and all(isinstance(note, str) for note in notes)
