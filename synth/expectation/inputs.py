"""What a listener hears: series of numbers, and batches of them with what they learn from."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from synth import tables
from synth.arrays import Floats
from synth.audio.sound import Recording
from synth.melody import Melody

_UNNAMED = re.compile(r"((melody|series|recording)( \d+)?)?")


#: Each feature of a melody, and its distribution. The first note has no interval or ioi.
MELODY_FEATURES: dict[str, tuple[Callable[[Melody], Floats], str]] = {
    "pitch": (lambda melody: melody.pitches, "gaussian"),
    "interval": (lambda melody: np.diff(melody.pitches, prepend=np.nan), "gaussian"),
    "ioi": (lambda melody: np.diff(melody.onsets, prepend=np.nan), "lognormal"),
    "duration": (lambda melody: melody.durations, "lognormal"),
}


def is_named(source: str) -> bool:
    """Whether ``source`` is a file or an id, and not just an object's place among the inputs."""
    return not _UNNAMED.fullmatch(source)


@dataclass(frozen=True, eq=False)
class Series:
    """One input. ``values`` is time × feature, and ``onsets`` is None for a table without times."""

    source: str
    features: tuple[str, ...]
    values: Floats
    onsets: Floats | None
    melody: Melody | None = None
    collection: str | None = None
    #: The recording that the melody was heard in, and the channel if it has several voices.
    sound: tuple[Recording, int | None] | None = None

    @property
    def kind(self) -> tuple[str, ...]:
        """Series of one kind can share a prior. A bare list of numbers goes with pitches."""
        return ("pitch",) if self.features == ("feature1",) else tuple(map(tables.name_key, self.features))

    @property
    def distributions(self) -> tuple[str, ...]:
        """The distribution that suits each feature."""
        return tuple(
            MELODY_FEATURES[name][1] if self.melody is not None else "gaussian" for name in self.features
        )


@dataclass(frozen=True)
class Batch:
    """Series to report on. ``prior`` is None, ``"self"``, or the name of the series in ``pool``."""

    series: Sequence[Series] = ()
    prior: str | None = None
    pool: Sequence[Series] = ()
    entropy: bool = False
    predictions: bool = False
    jobs: int | None = None

    @property
    def settings(self) -> "Batch":
        """This batch without its series, to send to a worker."""
        return replace(self, series=(), pool=())

    def groups(self) -> Iterator[tuple[str, Sequence[Series], Sequence[Series]]]:
        """A pool's name, the pool, and the series that learn from it. A folder is its own pool by default."""
        if self.prior is not None:
            yield self.prior, self.pool, self.series
            return
        collections = defaultdict(list)
        for series in self.series:
            collections[series.collection or ""].append(series)
        yield from ((name, members if name else (), members) for name, members in collections.items())
