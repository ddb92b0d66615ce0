"""The SQLite file of a study: its schema, and how it is opened."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from synth.errors import SynthError
from synth.files import PathLike

SCHEMA_VERSION = 1

SCHEMA = f"""
BEGIN;
CREATE TABLE study (id TEXT NOT NULL, simulated INTEGER NOT NULL, design TEXT NOT NULL);
CREATE TABLE consents (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
CREATE TABLE participants (
    number INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    request TEXT NOT NULL UNIQUE,
    consent INTEGER NOT NULL REFERENCES consents,
    condition TEXT NOT NULL,
    rank INTEGER NOT NULL,
    person TEXT NOT NULL,
    repeat INTEGER NOT NULL DEFAULT 0,
    ids TEXT NOT NULL,
    languages TEXT,
    status TEXT NOT NULL DEFAULT 'started',
    passed_checks INTEGER,
    trials_planned INTEGER NOT NULL,
    trials_done INTEGER NOT NULL DEFAULT 0,
    started REAL NOT NULL,
    last_seen REAL NOT NULL
);
CREATE TABLE plans (
    participant INTEGER NOT NULL REFERENCES participants,
    trial INTEGER NOT NULL,
    stimulus TEXT NOT NULL,
    PRIMARY KEY (participant, trial)
);
CREATE TABLE responses (
    participant INTEGER NOT NULL,
    trial INTEGER NOT NULL,
    response TEXT NOT NULL,
    saved REAL NOT NULL,
    PRIMARY KEY (participant, trial),
    FOREIGN KEY (participant, trial) REFERENCES plans
);
CREATE TABLE checks (
    participant INTEGER NOT NULL REFERENCES participants,
    name TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    answers TEXT NOT NULL,
    correct INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    PRIMARY KEY (participant, name, attempt)
);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


def database_path(folder: PathLike, *, simulated: bool = False) -> Path:
    """Where a study keeps its participants' data, or apart from that, its simulated data."""
    return Path(folder) / ("simulated.sqlite" if simulated else "data.sqlite")


def connect(path: PathLike) -> sqlite3.Connection:
    """A connection whose transactions are begun by hand. A newer schema is refused."""
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    if (version := schema_version(connection)) > SCHEMA_VERSION:
        connection.close()
        raise SynthError(
            f"{path}: has schema {version}, and this version of synth reads {SCHEMA_VERSION}; upgrade synth"
        )
    return connection


def schema_version(connection: sqlite3.Connection) -> int:
    """The version of the schema, or 0 in a new file."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def explained(path: PathLike) -> Iterator[None]:
    """Turn SQLite's errors into one line."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise SynthError(
            f"{path}: cannot be used ({error}); check free space and permissions, or restore a backup"
        ) from error


@contextmanager
def snapshot(path: PathLike) -> Iterator[sqlite3.Connection]:
    """The data as it is at one moment, even while a server adds to it."""
    if not Path(path).is_file():
        raise SynthError(
            f"{path}: does not exist, so there is no data yet; collect some with synth study serve"
        )
    with explained(path), closing(connect(path)) as connection:
        connection.execute("BEGIN")
        yield connection


def stored_design(connection: sqlite3.Connection) -> dict[str, Any]:
    """The design under which the data was collected. See :func:`synth.study.definition.design`."""
    return dict(json.loads(connection.execute("SELECT design FROM study").fetchone()[0]))
