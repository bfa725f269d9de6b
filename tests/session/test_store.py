import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import nbwlabel as nbw
from benchmarks.crashes import lost_answers, start_writer

FILE = Path("nbwlabel.sqlite")


def run_sql(statement):
    with closing(sqlite3.connect(FILE)) as db, db:
        return db.execute(statement).fetchall()


@pytest.fixture
def session(open_session):
    session = open_session()
    session.answer(session.pending()[0], "low")
    return session


@pytest.mark.usefixtures("session")
def test_the_file_is_private_append_only_and_not_in_wal_mode():
    assert FILE.stat().st_mode & 0o077 == 0
    assert run_sql("PRAGMA journal_mode") == [("delete",)]
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        run_sql("DELETE FROM events")


def test_memory_sessions_store_nothing(open_session):
    session = open_session(path=":memory:")
    session.answer(session.pending()[0], "low")
    assert list(Path().iterdir()) == []


@pytest.mark.usefixtures("session")
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: run_sql("PRAGMA user_version = 2"), "newer version"),
        (lambda: run_sql("PRAGMA application_id = 0"), "not an nbwlabel answer file"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:5000]), "damaged"),
        (lambda: FILE.write_bytes(FILE.read_bytes()[:-4096] + b"\xff" * 4096), "damaged"),
        (lambda: FILE.write_bytes(FILE.read_bytes().replace(b'"role"', b"\0role\0")), "damaged"),
        (lambda: FILE.write_bytes(FILE.read_bytes().replace(b'"role"', b'"rule"')), "damaged"),
        (lambda: FILE.write_bytes(FILE.read_bytes().replace(b'l": "low"', b'l": "mid"')), "damaged"),
        (lambda: FILE.write_text("id,label\n1,low\n"), "not an answer file"),
    ],
)
def test_a_spoilt_file_is_refused_and_left_untouched(open_session, spoil, cause):
    spoil()
    before = FILE.read_bytes()
    with pytest.raises(nbw.InputError, match=cause):
        open_session()
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_a_failed_write_is_an_error_and_does_not_advance(session):
    pending = session.pending()
    FILE.rename("moved.sqlite")
    with pytest.raises(OSError, match="Not saved"):
        session.answer(pending[0], "low")
    assert session.pending() == pending
    Path("moved.sqlite").rename(FILE)
    session.answer(pending[0], "low")
    assert len(session.answers) == 2


def test_two_open_sessions_see_each_other(open_session, session):
    other = open_session()
    other.answer(other.pending()[0], "mid")
    assert session.answers["label"].tolist() == ["low", "mid"]


def test_no_acknowledged_answer_is_lost_when_two_writers_are_killed():
    acknowledged, lost = lost_answers(FILE, [start_writer(FILE, writer) for writer in range(2)], seed=0)
    assert acknowledged >= 2
    assert lost == 0
