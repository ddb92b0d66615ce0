"""The tables of a study's database, and how an older file is brought up to date."""

import sqlite3

from synth.files import PathLike
from synth.formats import migrated
from synth.study.enrolment import screen_out_repeats

_VERSION_1 = """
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
"""

# revision: counts commits, so that a server notices an older copy in its file's place.
# tab: the one page that may go on with a record. old_token: that of the browser which the record has left.
# begun: that page has started the next step's sound. abandoned: an earlier page had started the next trial.
# unswept: deleted rows may still be in the file's unused space. erased: numbers that are not given again.
# declines: a browser's random key, so that a repeated request counts once. part: before or after.
_VERSION_2 = """
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
ALTER TABLE participants ADD COLUMN tab TEXT NOT NULL DEFAULT '';
ALTER TABLE participants ADD COLUMN old_token TEXT;
ALTER TABLE participants ADD COLUMN begun INTEGER NOT NULL DEFAULT 0;
ALTER TABLE participants ADD COLUMN abandoned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE study ADD COLUMN pilot INTEGER NOT NULL DEFAULT 0;
ALTER TABLE study ADD COLUMN unswept INTEGER NOT NULL DEFAULT 0;
CREATE TABLE erased (number INTEGER PRIMARY KEY);
CREATE TABLE declines (request TEXT PRIMARY KEY);
CREATE TABLE questionnaires (
    participant INTEGER NOT NULL REFERENCES participants,
    part TEXT NOT NULL,
    answers TEXT NOT NULL,
    PRIMARY KEY (participant, part)
);
"""


def _to_version_2(db: sqlite3.Connection) -> sqlite3.Connection:
    _run(db, _VERSION_2)
    screen_out_repeats(db)
    db.execute("PRAGMA user_version = 2")
    return db


_MIGRATIONS = [_to_version_2]
SCHEMA_VERSION = len(_MIGRATIONS) + 1


def schema_version(db: sqlite3.Connection, path: PathLike) -> int:
    """The version of the schema, or 0 in a new file. One that we cannot read is refused."""
    version = int(db.execute("PRAGMA user_version").fetchone()[0])
    if version not in range(SCHEMA_VERSION + 1):
        migrated(path, db, version, _MIGRATIONS)  # Refuses it.
    return version


def migrate(db: sqlite3.Connection, path: PathLike) -> None:
    """Check the version of ``db``, and bring it up to ours within the caller's transaction."""
    if not (version := schema_version(db, path)):
        _run(db, _VERSION_1)
    migrated(path, db, version or 1, _MIGRATIONS)


def _run(db: sqlite3.Connection, script: str) -> None:
    """Unlike ``executescript``, this does not commit."""
    for statement in script.split(";"):
        db.execute(statement)
