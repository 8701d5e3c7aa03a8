import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from midharness.core import events
from midharness.core.errors import StoreError, UsageError
from midharness.db.database import SCHEMA_VERSION, Database
from midharness.db.queries import find_session, list_sessions, read_events
from midharness.db.recorder import Recorder, marked_running
from tests.sessions import started, whole_session


@pytest.fixture
def database(home):
    with closing(Database(home / "data")) as opened:
        yield opened


def record(folder, session_id):
    with closing(Database(folder)) as database, marked_running(database, session_id):
        recorder = Recorder(database, session_id)
        for event in whole_session(session_id):
            recorder(event)
            list_sessions(database, 1)


def test_events_come_back_as_they_went_in(database):
    record(database.path.parent, "abc")
    assert [*read_events(database, "abc")] == [*whole_session("abc")]
    row = find_session(database, "last")
    assert (row.status, row.steps, row.tokens) == ("finished", 2, 16 * 940)
    assert row.cost == pytest.approx(0.016)


def test_migrations_build_the_schema_that_the_tables_describe(database):
    with database.writing() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, SQLModel.metadata) == []
        assert context.get_current_revision() == str(SCHEMA_VERSION)


def test_only_the_owner_can_read(database):
    for path in (database.path.parent, *database.path.parent.glob("sessions.db*")):
        assert path.stat().st_mode & 0o077 == 0


def test_a_prefix_must_be_unique(database):
    for session_id in ("ab1", "ab2"):
        record(database.path.parent, session_id)
    assert (find_session(database, "ab1").id, find_session(database, "last").id) == ("ab1", "ab2")
    with pytest.raises(UsageError, match="ab2, ab1"):
        find_session(database, "ab")


def test_eight_processes_share_a_new_database(home):
    ids = [f"s{number}" for number in range(8)]
    with ProcessPoolExecutor(8, get_context("spawn")) as pool:
        [*pool.map(record, [home] * 8, ids)]
    with closing(Database(home)) as database:
        assert all([*read_events(database, id)] == [*whole_session(id)] for id in ids)


def test_a_full_disk_is_a_clear_error_and_loses_nothing_earlier(database):
    with marked_running(database, "abc"):
        recorder = Recorder(database, "abc")
        recorder(started())
        with database.writing() as connection:
            connection.exec_driver_sql("PRAGMA max_page_count=1")
        with pytest.raises(StoreError, match=r"disk is full.*Free some disk space"):
            recorder(events.Notice(text="x" * 100_000))
    assert [*read_events(database, "abc")] == [started()]


def test_a_newer_or_foreign_file_is_refused_and_left_alone(home):
    with closing(sqlite3.connect(home / "sessions.db")) as connection:
        connection.execute(f"PRAGMA user_version={SCHEMA_VERSION + 1}")
    newer = (home / "sessions.db").read_bytes()
    for content, message in ((newer, "newer midharness"), (b"text" * 100, "not a database")):
        (home / "sessions.db").write_bytes(content)
        with pytest.raises(StoreError, match=message):
            Database(home)
        assert (home / "sessions.db").read_bytes() == content
