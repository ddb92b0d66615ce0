"""Which place in a balanced design a newcomer fills, and which records belong to one person.

Recruiters' ids are compared by ``name_key``, which SQL can call. A server gives each person one record. A
database begun at schema 1 can hold several for one id.
"""

import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

#: A listener who has been silent this long no longer holds a place in their condition.
IDLE_S = 1800

_PLACES = """
SELECT condition, rank, passed_checks IS NOT 0 AND NOT repeat
    AND (trials_done = trials_planned OR (status = 'started' AND last_seen > ?))
FROM participants
"""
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
WHERE status != 'withdrawn' AND name_key(person) != '' AND (repeat OR NOT {_EXPOSED}) AND name_key(person) IN
    (SELECT name_key(person) FROM participants WHERE status = 'screened_out' AND NOT repeat)
"""


def free_place(db: sqlite3.Connection, conditions: Sequence[str]) -> tuple[str, int]:
    """The condition with the fewest usable listeners, done or at work, and its first rank that none holds.

    The rank decides which stimuli a listener is dealt, so a dropout's go to whoever replaces them.
    """
    held, ever = defaultdict(list), Counter[str]()
    for condition, rank, usable in db.execute(_PLACES, [time.time() - IDLE_S]):
        ever[condition] += 1
        if usable:
            held[condition].append(rank)
    condition = min(conditions, key=lambda name: (len(held[name]), ever[name]))
    taken = set(held[condition])
    return condition, next(rank for rank in count() if rank not in taken)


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
