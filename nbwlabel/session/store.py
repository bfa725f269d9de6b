"""The answer file: an append-only SQLite log. docs/storage.md describes the format."""

import json
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from nbwlabel.errors import InputError
from nbwlabel.labeling.classes import Label

IN_MEMORY = ":memory:"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"NBWL")
_LOCK_WAIT_SECONDS = 10
_COLUMNS = {"tasks": ("name", "classes"), "events": ("task", "time", "annotator", "kind", "detail")}
_SCHEMA = (
    """CREATE TABLE tasks (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        classes TEXT NOT NULL,
        checksum INTEGER NOT NULL
    )""",
    """CREATE TABLE events (
        number INTEGER PRIMARY KEY,
        task INTEGER NOT NULL REFERENCES tasks,
        time TEXT NOT NULL,
        annotator TEXT NOT NULL,
        kind TEXT NOT NULL,
        detail TEXT NOT NULL,
        checksum INTEGER NOT NULL
    )""",
    *(
        f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'this file is append-only'); END"
        for change in ("update", "delete")
        for table in _COLUMNS
    ),
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Task(NamedTuple):
    """One question put about many samples, with the classes that it began with."""

    id: int
    name: str
    classes: list[Label]


class Event(NamedTuple):
    """One line of the log."""

    number: int
    time: str
    annotator: str
    kind: str
    detail: dict[str, Any]


class Store:
    """An open answer file. Processes may share the file; threads must take turns."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must be a file name, or {IN_MEMORY!r} to store nothing, not {path!r}.")
        self._name = os.fspath(path)
        if self._name != IN_MEMORY:
            path = Path(path).expanduser().absolute()
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"path={self._name!r} must name a file in a folder that exists.")
            if not path.exists():
                path.touch(mode=0o600)
        self._db = sqlite3.connect(path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._db.close)
        with self._reading():
            # With a rollback journal, a commit is durable only once the journal's removal is synced too.
            self._db.execute("PRAGMA synchronous = EXTRA")
            if self._is_empty():
                self._create()
            self._check()

    def tasks(self) -> list[Task]:
        with self._reading():
            rows = self._db.execute("SELECT id, name, classes FROM tasks ORDER BY id")
            return [Task(number, name, json.loads(classes)) for number, name, classes in rows]

    def events(self, task: Task, *, after: int) -> list[Event]:
        query = "SELECT number, time, annotator, kind, detail FROM events WHERE number > ? AND task = ?"
        with self._reading():
            rows = self._db.execute(f"{query} ORDER BY number", (after, task.id))
            return [
                Event(number, time, who, kind, json.loads(text)) for number, time, who, kind, text in rows
            ]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out. On leaving, either all that was added is on disk, or none of it is."""
        try:
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield
        except sqlite3.Error as error:
            raise OSError(
                f"Not saved: the answer file could not be written ({error}). Earlier answers are unchanged."
            ) from error

    def add_task(self, name: str, classes: list[Label]) -> Task:
        return Task(self._insert("tasks", name, json.dumps(classes)), name, classes)

    def add_event(self, task: Task, annotator: str, kind: str, detail: dict[str, Any]) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        self._insert("events", task.id, now, annotator, kind, json.dumps(detail))

    def _insert(self, table: str, *values: str | int) -> int:
        row = (*values, crc32("".join(map(str, values)).encode()))
        columns, slots = ", ".join(_COLUMNS[table]), ", ".join("?" * len(row))
        cursor = self._db.execute(f"INSERT INTO {table} ({columns}, checksum) VALUES ({slots})", row)
        return cursor.lastrowid or 0

    def _create(self) -> None:
        with self.writing():
            if self._is_empty():  # another process may have won the race
                for statement in _SCHEMA:
                    self._db.execute(statement)

    def _is_empty(self) -> bool:
        return not (self._pragma("schema_version") or self._pragma("user_version"))

    def _check(self) -> None:
        if self._pragma("application_id") != _APPLICATION_ID:
            raise self._refusal("is not an nbwlabel answer file", "Choose another path.")
        if (version := self._pragma("user_version")) > FORMAT_VERSION:
            problem = f"has format {version}, and this nbwlabel reads up to {FORMAT_VERSION}"
            raise self._refusal(f"is from a newer version: it {problem}", "Upgrade nbwlabel.")
        if self._pragma("quick_check") != "ok":
            raise sqlite3.DatabaseError("it fails SQLite's integrity check")
        # SQLite checks its own structure, but would not notice a changed byte within an answer.
        for table, columns in _COLUMNS.items():
            rows = self._db.execute(f"SELECT CAST({' || '.join(columns)} AS BLOB), checksum FROM {table}")
            if any(crc32(content) != checksum for content, checksum in rows.fetchall()):
                raise sqlite3.DatabaseError("a row does not match its checksum")

    def _pragma(self, name: str) -> Any:
        return self._db.execute(f"PRAGMA {name}").fetchall()[0][0]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(f"The answer file could not be read ({error}).") from error
        except sqlite3.DatabaseError as error:
            advice = "Restore a copy of it, or choose another path."
            raise self._refusal(f"is damaged or is not an answer file ({error})", advice) from error

    def _refusal(self, problem: str, advice: str) -> InputError:
        return InputError(f"{self._name!r} {problem}. It was left untouched. {advice}")
