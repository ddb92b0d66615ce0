"""Opening a study's database for writing: made if need be, durable, and tied to one design."""

import json
import secrets
import sqlite3
from pathlib import Path
from typing import Any

from synth.errors import SynthError
from synth.files import PathLike
from synth.study.database import SCHEMA, connect, explained, schema_version, stored_design
from synth.study.definition import first_difference


def open_for(design: dict[str, Any], path: PathLike, *, simulated: bool) -> sqlite3.Connection:
    """A connection to ``path``, which takes ``design`` as its own unless it has data from another."""
    with explained(path):
        db = connect(path)
        try:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute(f"PRAGMA synchronous = {'OFF' if simulated else 'FULL'}")
            db.execute("PRAGMA fullfsync = ON")
            db.execute("PRAGMA foreign_keys = ON")
            if not schema_version(db):
                db.executescript(SCHEMA)
            with db:
                db.execute("BEGIN IMMEDIATE")
                _adopt(db, design, Path(path), simulated)
        except BaseException:
            db.close()
            raise
    return db


def _adopt(db: sqlite3.Connection, design: dict[str, Any], path: Path, simulated: bool) -> None:
    if not db.execute("SELECT 1 FROM study").fetchone():
        db.execute("INSERT INTO study VALUES (?, ?, '{}')", (secrets.token_hex(8), simulated))
    if db.execute("SELECT simulated FROM study").fetchone()[0] != simulated:
        raise SynthError(f"{path}: simulated and real data cannot share a file; move it away")
    if not db.execute("SELECT 1 FROM participants").fetchone():
        db.execute("UPDATE study SET design = ?", (json.dumps(design),))
    elif change := first_difference(stored_design(db), design):
        raise SynthError(
            f"{path.parent}: {change} since its data was collected; undo that, or move {path} away to "
            "start afresh"
        )
