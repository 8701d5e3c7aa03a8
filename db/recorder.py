"""Write one session's events as they happen."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, insert, update
from sqlmodel import col

from midharness.core import events
from midharness.core.errors import UsageError
from midharness.core.view import usage_of
from midharness.db.database import Database
from midharness.db.tables import EventRow, SessionRow

PROBE_SECONDS = 1
"""A reader holds a session's lock for a moment, to see whether it is free."""


class Recorder:
    """An event sink. What comes before a new session has started is held back until it does."""

    def __init__(self, database: Database, session_id: str, new: bool = True) -> None:
        self._database, self._id = database, session_id
        self._started = not new
        self._early: list[events.Event] = []

    def __call__(self, event: events.Event | events.Progress) -> None:
        if isinstance(event, events.Progress):
            return
        if not (self._started or isinstance(event, events.SessionStarted)):
            self._early.append(event)
            return
        with self._database.writing() as connection:
            self._summarise(connection, event)
            connection.execute(insert(EventRow), [*map(self._row, [event, *self._early])])
        self._started, self._early = True, []

    def _row(self, event: events.Event) -> dict[str, object]:
        return {
            "session_id": self._id,
            "at": datetime.now(UTC),
            "step": event.step if isinstance(event, events.StepEvent) else None,
            "type": event.type,
            "data": event.model_dump_json(),
        }

    def _summarise(self, connection: Connection, event: events.Event) -> None:
        change = update(SessionRow).where(col(SessionRow.id) == self._id)
        if isinstance(event, events.SessionStarted):
            fields = event.model_dump(include={"task", "project", "model"})
            row = SessionRow(id=self._id, created_at=datetime.now(UTC), **fields)
            if fork := event.fork:
                row.parent_id, row.fork_step = fork.session, fork.step
                row.steps = fork.step - (fork.candidate is None)
            connection.execute(insert(SessionRow), row.model_dump())
        elif isinstance(event, events.StepStarted):
            connection.execute(change.values(steps=event.step))
        elif isinstance(event, events.Resumed):
            connection.execute(change.values(status="running"))
        elif isinstance(event, events.SessionEnded):
            connection.execute(change.values(status=event.status))
        elif usage := usage_of(event):
            cost = None if usage.cost is None else col(SessionRow.cost) + usage.cost
            connection.execute(change.values(tokens=SessionRow.tokens + usage.tokens, cost=cost))


@contextmanager
def marked_running(database: Database, session_id: str) -> Iterator[None]:
    """Hold the lock by which readers tell a run from a crash, and which keeps a second run out."""
    lock = _running_lock(database, session_id)
    with database.explained():
        try:
            lock.acquire(timeout=PROBE_SECONDS)
        except Timeout:
            raise UsageError(
                f"Session {session_id} is running. Stop it first, or fork it."
            ) from None
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def is_running(database: Database, session_id: str) -> bool:
    try:
        with _running_lock(database, session_id).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _running_lock(database: Database, session_id: str) -> FileLock:
    return FileLock(database.path.parent / "running" / session_id)
