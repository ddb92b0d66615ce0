"""Writing to a study's database: made if need be, durable, tied to one design, and still in its place."""

import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from synth.errors import SynthError
from synth.files import PathLike
from synth.study.database import connect, explained, has_data, stored_design
from synth.study.definition import first_difference
from synth.study.removal import sweep
from synth.study.schema import migrate, schema_version


class DataFile:
    """The database at ``path``, open for writing. It takes any ``design`` unless it has data from another."""

    def __init__(
        self, design: dict[str, Any] | None, path: PathLike, *, simulated: bool = False, pilot: bool = False
    ) -> None:
        self._path = Path(path).absolute()
        self.db = _open(design, path, simulated=simulated, pilot=pilot)
        self._opened = self._path.stat()
        self.study_id, self._revision = self._state()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the block's changes together. It ends well only if they are in the file at the path."""
        self.check_place()
        # SQLite trusts its cache if the file's change counter is the same, as another study's may be.
        self.db.execute("PRAGMA shrink_memory")
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            study_id, revision = self._state()
            if study_id != self.study_id or revision < self._revision:
                raise self._lost("overwritten")
            changes = self.db.total_changes
            yield
            if self.db.total_changes != changes:
                revision += 1
                self.db.execute("UPDATE revision SET number = ?", [revision])
        self._revision = revision
        self.check_place()

    def sweep(self) -> None:
        """Clear what has been deleted from the file's bytes. No transaction may be open."""
        self.check_place()
        sweep(self.db)

    def close(self) -> None:
        self.db.close()

    def _state(self) -> tuple[str, int]:
        study_id, revision = self.db.execute("SELECT id, number FROM study, revision").fetchone()
        return study_id, revision

    def check_place(self) -> None:
        """Refuse a file that has left its path. Even a read could apply its successor's journal to it."""
        try:
            found = self._path.stat()
        except OSError as error:
            raise self._lost("moved or deleted") from error
        if not os.path.samestat(found, self._opened):
            raise self._lost("replaced")

    def _lost(self, how: str) -> SynthError:
        return SynthError(
            f"{self._path}: was {how} while in use, so nothing is being saved; put it back and restart the "
            "server, and browsers will send their answers again"
        )


def _open(
    design: dict[str, Any] | None, path: PathLike, *, simulated: bool, pilot: bool
) -> sqlite3.Connection:
    has_data(path)  # Refuses an orphaned journal.
    with explained(path):
        db = connect(path)
        try:
            schema_version(db, path)  # Refuses a newer file before anything in it is changed.
            # A commit is then in the file itself. A write-ahead log would keep it in a second file, which a
            # copy or a move leaves behind. EXTRA also flushes the journal's removal, which is what commits.
            db.execute("PRAGMA journal_mode = DELETE")
            db.execute(f"PRAGMA synchronous = {'OFF' if simulated else 'EXTRA'}")
            db.execute("PRAGMA fullfsync = ON")
            db.execute("PRAGMA foreign_keys = ON")
            with db:
                db.execute("BEGIN IMMEDIATE")
                migrate(db, path)
                _check_kind(db, path, simulated, pilot)
                if design is not None:
                    _adopt(db, design, Path(path))
            sweep(db)  # In case a withdrawal was cut short.
        except BaseException:
            db.close()
            raise
    return db


def _check_kind(db: sqlite3.Connection, path: PathLike, simulated: bool, pilot: bool) -> None:
    if not db.execute("SELECT 1 FROM study").fetchone():
        db.execute(
            "INSERT INTO study (id, simulated, pilot, design) VALUES (?, ?, ?, '{}')",
            (secrets.token_hex(8), simulated, pilot),
        )
    for kind, wanted in (("simulated", simulated), ("pilot", pilot)):
        if db.execute(f"SELECT {kind} FROM study").fetchone()[0] != wanted:
            raise SynthError(f"{path}: {kind} and real data cannot share a file; move it away")


def _adopt(db: sqlite3.Connection, design: dict[str, Any], path: Path) -> None:
    if not db.execute("SELECT 1 FROM participants").fetchone():
        db.execute("UPDATE study SET design = ?", (json.dumps(design),))
    elif change := first_difference(stored_design(db), design):
        raise SynthError(
            f"{path.parent}: {change} since its data was collected; undo that, or make the change in a "
            "new study"
        )
