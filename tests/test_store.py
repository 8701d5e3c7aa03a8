import random
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, create_engine

from midharness.core import events
from midharness.core.errors import StoreError, UsageError
from midharness.db.database import SCHEMA_VERSION, Database
from midharness.db.queries import find_session, list_sessions, read_events
from midharness.db.recorder import Recorder
from midharness.db.running import marked_running
from midharness.db.search import search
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
        differences = compare_metadata(context, SQLModel.metadata)
        # The full-text table, and those that SQLite keeps for it, have no model.
        assert [found for found in differences if not found[1].name.startswith("words")] == []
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
            recorder(events.Notice(text=random.randbytes(100_000).hex()))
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


def test_an_upgrade_keeps_every_event(home):
    first, *rest = whole_session("abc")
    engine = create_engine(f"sqlite:///{home}/sessions.db")
    with engine.begin() as connection:
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "midharness.db:migrations")
        upgrade(settings, "1")
        run, at = connection.exec_driver_sql, "2027-01-01 00:00:00.000000"
        run("PRAGMA user_version=1")
        run(
            "INSERT INTO session VALUES ('abc', ?, 'é', '', '', 'finished', 2, 0, 0, NULL, NULL)",
            (at,),
        )
        rows = [(at, event.type, event.model_dump_json()) for event in (first, *rest)]
        run("INSERT INTO event VALUES (NULL, 'abc', ?, NULL, ?, ?)", rows)
    engine.dispose()
    with closing(Database(home)) as database:
        assert [*read_events(database, "abc")] == [first, *rest]
        assert search(database, "é") == {"abc": None}
