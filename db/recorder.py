"""Write a session's events, and delete sessions."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, update
from sqlmodel import col

from midharness.core import events
from midharness.core.view import usage_of
from midharness.db.database import Database
from midharness.db.queries import Stored
from midharness.db.running import marked_running
from midharness.db.search import Passages
from midharness.db.tables import EventRow, PassageRow, SessionRow


class Recorder:
    """An event sink. What comes before a new session has started is held back until it does."""

    def __init__(self, database: Database, session_id: str, new: bool = True) -> None:
        self._database, self._id = database, session_id
        self._started = not new
        self._early: list[events.Event] = []
        self._passages = Passages()

    def __call__(self, event: events.Event | events.Progress) -> None:
        if isinstance(event, events.Progress):
            return
        if not (self._started or isinstance(event, events.SessionStarted)):
            self._early.append(event)
            return
        self.write(Stored(datetime.now(UTC), each) for each in (event, *self._early))
        self._started, self._early = True, []

    def write(self, stored: Iterable[Stored]) -> None:
        """All or none."""
        rows = []
        with self._database.writing() as connection:
            for at, event in stored:
                self._summarise(connection, event)
                self._index(connection, event)
                step = event.step if isinstance(event, events.StepEvent) else None
                data = zlib.compress(event.model_dump_json().encode(), 1)
                rows.append({"at": at, "step": step, "type": event.type, "data": data})
            connection.execute(insert(EventRow).values(session_id=self._id), rows)

    def _index(self, connection: Connection, event: events.Event) -> None:
        if text := self._passages.add(event):
            row = {"session_id": self._id, "step": getattr(event, "step", None)}
            passage = connection.execute(insert(PassageRow), row).lastrowid
            connection.exec_driver_sql(
                "INSERT INTO words (rowid, text) VALUES (?, ?)", (passage, text)
            )

    def _summarise(self, connection: Connection, event: events.Event) -> None:
        change: dict[str, object] = {}
        if isinstance(event, events.SessionStarted):
            fields = event.model_dump(include={"task", "project", "model"})
            row = SessionRow(id=self._id, created_at=datetime.now(UTC), **fields)
            if (fork := event.fork) and not event.imported:
                row.parent_id, row.fork_step = fork.session, fork.step
                row.steps = fork.shared_steps
            connection.execute(insert(SessionRow), row.model_dump())
        elif isinstance(event, events.StepStarted):
            change = {"steps": event.step}
        elif isinstance(event, events.Resumed):
            change = {"status": "running"}
        elif isinstance(event, events.SessionEnded):
            change = {"status": event.status}
        elif usage := usage_of(event):
            cost = None if usage.cost is None else col(SessionRow.cost) + usage.cost
            change = {"tokens": SessionRow.tokens + usage.tokens, "cost": cost}
        if change:
            connection.execute(
                update(SessionRow).where(col(SessionRow.id) == self._id).values(change)
            )


def delete_sessions(database: Database, ids: Sequence[str]) -> None:
    """`ids` must hold every fork of each, since a fork reads its parent's events."""
    with ExitStack() as locks:
        for session_id in ids:
            locks.enter_context(marked_running(database, session_id))
        with database.writing() as connection:
            passages = "SELECT id FROM passage WHERE session_id = ?"
            connection.exec_driver_sql(
                f"DELETE FROM words WHERE rowid IN ({passages})", [(each,) for each in ids]
            )
            connection.execute(delete(SessionRow).where(col(SessionRow.id).in_(ids)))
