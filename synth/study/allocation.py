"""Which listeners count towards a balanced design, and so which place a newcomer fills."""

import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

#: A listener who has been silent this long no longer holds a place in their condition.
IDLE_S = 1800

_PLACES = """
SELECT condition, rank, passed_checks IS NOT 0 AND NOT repeat AND (status = 'complete' OR last_seen > ?)
FROM participants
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
