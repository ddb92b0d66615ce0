"""Which records belong to one person. Recruiters' ids are compared by ``name_key``, which SQL can call.

A server gives each person one record. A database begun at schema 1 can hold several for one id.
"""

import sqlite3

_EXPOSED = "(trials_done > 0 OR passed_checks IS 0)"
_OWN = f"""
SELECT * FROM participants WHERE name_key(person) != '' AND name_key(person) = name_key(?)
ORDER BY repeat, {_EXPOSED} DESC, number
"""
_REPEAT = f"""
UPDATE participants SET repeat = 1 WHERE number = ? AND name_key(person) != '' AND NOT {_EXPOSED}
    AND name_key(person) IN (SELECT name_key(person) FROM participants WHERE {_EXPOSED})
"""
_SCREEN_OUT = f"""
UPDATE participants SET status = 'screened_out', repeat = 1
WHERE name_key(person) != '' AND (repeat OR NOT {_EXPOSED}) AND name_key(person) IN
    (SELECT name_key(person) FROM participants WHERE status = 'screened_out' AND NOT repeat)
"""


def record_of(db: sqlite3.Connection, person: str) -> sqlite3.Row | None:
    """The record that counts for ``person``, if they have one."""
    row: sqlite3.Row | None = db.execute(_OWN, [person]).fetchone()
    return row


def mark_repeat(db: sqlite3.Connection, listener: int) -> None:
    """Mark a record that has neither trials nor failed checks yet, if another of the same person has.

    A person's first go is thus the one in which they first heard trials, whichever record was opened first.
    """
    db.execute(_REPEAT, [listener])


def screen_out_repeats(db: sqlite3.Connection) -> None:
    """Whoever was screened out at their first go is screened out in their other records too."""
    db.execute(_SCREEN_OUT)
