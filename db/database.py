"""Open the SQLite file, bring its schema up to date, and hand out transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import Session, create_engine

from midharness.core.errors import StoreError

SCHEMA_VERSION = 1
WAIT_SECONDS = 60


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "sessions.db"
        # SQLite before 3.51.3 can corrupt a write-ahead log when two connections write at once.
        self._write_lock = FileLock(
            folder / "write.lock", timeout=WAIT_SECONDS, poll_interval=0.002
        )
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        )
        event.listen(self._engine, "connect", _configure)
        with self.explained():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(mode=0o600)
            with self._engine.connect() as connection:
                if self._version(connection) != SCHEMA_VERSION:
                    self._migrate(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.explained(), Session(self._engine) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.explained(), self._write_lock, self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error, OSError) as error:
            raise StoreError(
                f"Cannot use {self.path}: {getattr(error, 'orig', error)}. Free some disk space or "
                "correct its permissions, or set MIDHARNESS_HOME to another folder."
            ) from None

    def _version(self, connection: Connection) -> int:
        version: int = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        if version > SCHEMA_VERSION:
            raise StoreError(
                f"{self.path} was written by a newer midharness. Upgrade, or set MIDHARNESS_HOME "
                "to another folder."
            )
        return version

    def _migrate(self, connection: Connection) -> None:
        """All or nothing. `user_version` repeats Alembic's revision, to spare its slow import."""
        from alembic import command, config

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "midharness.db:migrations")
        with self._write_lock:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            # With foreign keys on, rebuilding a table would delete its children.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            command.upgrade(settings, "head")
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise StoreError(f"{self.path} is damaged and was not upgraded. Move it aside.")
            connection.exec_driver_sql(f"PRAGMA user_version={SCHEMA_VERSION}")
            connection.commit()
            connection.exec_driver_sql("PRAGMA foreign_keys=ON")


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=NORMAL")
