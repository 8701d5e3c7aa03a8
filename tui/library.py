"""The stored sessions, as the screens use them. It belongs to the app's own thread."""

from collections.abc import Callable
from functools import cached_property

from midharness.core import events, folders
from midharness.core.protocols import Review
from midharness.db.database import Database


class Library:
    def __init__(self, open_review: Callable[[str], Review]) -> None:
        self.open_review = open_review

    @cached_property
    def database(self) -> Database:
        return Database(folders.data_folder())

    def close(self) -> None:
        if "database" in vars(self):
            vars(self).pop("database").close()

    def record(self, session_id: str, event: events.Event) -> None:
        from midharness.db.recorder import Recorder

        Recorder(self.database, session_id, new=False)(event)
