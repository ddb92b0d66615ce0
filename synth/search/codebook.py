"""Codebooks: the distinct runs of K successive pitches in a corpus."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from synth.arrays import Floats
from synth.errors import SynthError

OCTAVE = 12

_HIGHEST_PITCH = 127


class Codebooks:
    """``codebooks[K]`` has one fragment in each row, in sorted order. No fragment spans two melodies."""

    def __init__(self, melodies: Iterable[Floats]) -> None:
        self._notes = np.concatenate([np.append(pitches, np.nan) for pitches in melodies])
        self._books: dict[int, Floats] = {}
        self._transposed = {0: self}

    def __getitem__(self, K: int) -> Floats:
        if K not in self._books:
            runs = sliding_window_view(np.append(self._notes, np.full(K, np.nan)), K)
            runs = runs[~np.isnan(runs).any(axis=1)]
            if not len(runs):
                raise SynthError(
                    f"no melody of the corpus has K = {K} notes; use longer ones or a smaller `K`"
                )
            runs = runs[np.lexsort(runs.T[::-1])]
            self._books[K] = runs[np.append(True, (runs[1:] != runs[:-1]).any(axis=1))]
        return self._books[K]

    def holds(self, pitches: Floats) -> bool:
        """Whether ``pitches`` are a melody of the corpus, or a stretch of one."""
        return pitches.astype(self._notes.dtype).tobytes() in self._notes.tobytes()

    def octaves_to(self, pitch: float) -> int:
        """The whole octaves that bring the corpus's mean nearest to ``pitch``, within MIDI's range."""
        nearest = round((pitch - np.nanmean(self._notes)) / OCTAVE)
        room_below, room_above = np.nanmin(self._notes), _HIGHEST_PITCH - np.nanmax(self._notes)
        return int(np.clip(nearest, -max(room_below // OCTAVE, 0), max(room_above // OCTAVE, 0)))

    def transposed(self, semitones: int) -> "Codebooks":
        """The codebooks of the same corpus, that much higher."""
        if semitones not in self._transposed:
            self._transposed[semitones] = Codebooks([self._notes[:-1] + semitones])
        return self._transposed[semitones]

    def __reduce__(self) -> tuple[Callable[[bytes], "Codebooks"], tuple[bytes]]:
        return _received, (self._notes[:-1].tobytes(),)

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the corpus's pitches, by which a record recognises its corpus."""
        return hashlib.sha256(np.nan_to_num(self._notes, nan=-1).astype("<f8").tobytes()).hexdigest()


@lru_cache(maxsize=1)
def _received(notes: bytes) -> Codebooks:
    """A worker gets the corpus with every melody, but sorts its fragments only once."""
    return Codebooks([np.frombuffer(notes)])
