"""How many processes it is worth starting to track the pitch of some recordings."""

import os
from collections.abc import Iterable

from synth.files import PathLike
from synth.parallel import worker_count

#: A process takes a second and 200 MB to start, and Praat uses several cores without it.
_BYTES_A_WORKER = 30_000_000


def workers_for_sound(paths: Iterable[PathLike], jobs: int | None) -> int:
    """At most ``jobs`` workers, and no more than the files at ``paths`` keep busy for a few seconds."""
    size = sum(map(os.path.getsize, filter(os.path.isfile, paths)))
    return min(worker_count(jobs), max(size // _BYTES_A_WORKER, 1))
