"""Hearing notes: one at a time or many at once, in one melody or in many side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats
from synth.errors import SynthError
from synth.tonal.cues import HISTORY, Line, cues_of
from synth.tonal.forecast import Forecast, Scores, no_forecast
from synth.tonal.network import Memory, Weights, empty_memory, predict, shipped_weights
from synth.tonal.scales import follow_tuning

#: Notes are heard about this many at a time, which keeps the arrays in the processor's cache.
_BLOCK = 512
#: Single precision holds whole numbers exactly up to here, so steps stop at it.
_FARTHEST = 2.0**22


@dataclass(frozen=True, eq=False)
class State:
    """Melodies after ``heard`` notes of each. Hearing more gives a new state, and leaves this one.

    Pitches are MIDI numbers, and times are in seconds. ``onsets`` and ``durations`` come together, and are
    broadcast to the pitches. Without them, the notes go on evenly and legato. A state of one melody can hear
    many different continuations.
    """

    weights: Weights
    heard: int
    #: What each melody expects of its next note.
    forecast: Forecast
    #: The onset of each melody's last note.
    onset: Floats
    tuning: Floats
    history: Line
    memory: Memory

    def __len__(self) -> int:
        return len(self.onset)

    def take(self, melodies: ArrayLike) -> "State":
        """The melodies with these indices, in this order. An index may come more than once."""
        rows = np.asarray(melodies, dtype=np.intp)
        return replace(
            self,
            forecast=Forecast._make(values[rows] for values in self.forecast),
            onset=self.onset[rows],
            tuning=self.tuning[rows],
            history=Line._make(values[rows] for values in self.history),
            memory=Memory._make(values[rows] for values in self.memory),
        )

    def hear(
        self, pitches: ArrayLike, onsets: ArrayLike | None = None, durations: ArrayLike | None = None
    ) -> "State":
        """After one more note in each melody."""
        columns = (None if values is None else np.reshape(values, (-1, 1)) for values in (onsets, durations))
        return self.hear_all(np.reshape(pitches, (-1, 1)), *columns)

    def hear_all(
        self, pitches: ArrayLike, onsets: ArrayLike | None = None, durations: ArrayLike | None = None
    ) -> "State":
        """After these notes: a flat list, or melody × note."""
        notes = self._notes(pitches, onsets, durations)
        state = self._for(notes.shape[1])
        for block in _blocks(notes):
            state, _ = state._advance(block)
        return state

    def follow(
        self, pitches: ArrayLike, onsets: ArrayLike | None = None, durations: ArrayLike | None = None
    ) -> tuple["State", Scores]:
        """What ``hear_all`` and ``score`` give, for the price of one."""
        notes = self._notes(pitches, onsets, durations)
        state, scores = self._for(notes.shape[1])._follow(notes)
        return state, _shaped_like(pitches, scores)

    def forecasts(
        self, pitches: ArrayLike, onsets: ArrayLike | None = None, durations: ArrayLike | None = None
    ) -> Forecast:
        """The prediction before each of these notes, and one more after the last: melody × note."""
        notes = self._notes(pitches, onsets, durations)
        state = self._for(notes.shape[1])
        parts = [state._forecast_as_column()]
        for block in _blocks(notes):
            state, after = state._advance(block)
            parts.append(after)
        return _joined(parts)

    def score(
        self, pitches: ArrayLike, onsets: ArrayLike | None = None, durations: ArrayLike | None = None
    ) -> Scores:
        """The surprisal and entropy of these notes if they came next, in the shape of ``pitches``."""
        notes = self._notes(pitches, onsets, durations)
        _, count, length = notes.shape
        rows = np.broadcast_to(np.arange(len(self)), count)
        scores = np.empty((len(Scores._fields), count, length))
        together = max(_BLOCK // max(length - 1, 1), 1)
        for first in range(0, count if length else 0, together):
            some = slice(first, first + together)
            # The last note is scored without being heard, which saves most of the work on short fragments.
            state, scores[:, some, :-1] = self.take(rows[some])._follow(notes[:, some, :-1])
            scores[:, some, -1] = state.forecast.scores(notes[0, some, -1], notes[1, some, -1] - state.onset)
        return _shaped_like(pitches, scores)

    def _follow(self, notes: Floats) -> tuple["State", Floats]:
        """The state after the notes, and their scores as score × melody × note."""
        state, scores = self, [np.empty((len(Scores._fields), len(self), 0))]
        for block in _blocks(notes):
            first = state._forecast_as_column()
            state, after = state._advance(block)
            before = Forecast._make(values[:, :-1] for values in _joined([first, after]))
            scores.append(np.array(before.scores(block[0], after.gap)))
        return state, np.concatenate(scores, axis=-1)

    def _notes(self, pitches: ArrayLike, onsets: ArrayLike | None, durations: ArrayLike | None) -> Floats:
        """Pitches, onsets and durations as one checked array: 3 × melody × note."""
        pitches = np.atleast_2d(np.asarray(pitches, dtype=np.float64))
        if (onsets is None) != (durations is None):
            raise SynthError("the tonal model takes `onsets` and `durations` together; give both or neither")
        if onsets is None or durations is None:
            durations = np.nan_to_num(self.forecast.gap, nan=1.0)[:, None]
            counted = 1 + np.arange(pitches.shape[1])
            onsets = np.nan_to_num(self.onset, nan=-1.0)[:, None] + durations * counted
        try:
            *fields, last_onsets = np.broadcast_arrays(pitches, onsets, durations, self.onset[:, None])
        except ValueError:
            fields = []
        if not fields or fields[0].shape[1:] != pitches.shape[1:] or pitches.ndim > 2:
            raise SynthError(
                "the tonal model needs a pitch, an onset and a duration for each note of each melody"
            )
        notes = np.array(fields, dtype=np.float64)
        gaps = np.diff(notes[1], prepend=last_onsets[:, :1])
        if not np.isfinite(notes).all() or (gaps <= 0).any() or (notes[2] <= 0).any():
            raise SynthError(
                "the tonal model needs finite notes that have a length and start one after another"
            )
        return notes

    def _for(self, count: int) -> "State":
        return self if len(self) == count else self.take(np.zeros(count))

    def _forecast_as_column(self) -> Forecast:
        return Forecast._make(values[:, None] for values in self.forecast)

    def _advance(self, notes: Floats) -> tuple["State", Forecast]:
        """The state after a block of notes, and the prediction after each of them."""
        pitches, onsets, durations = notes
        steps, tunings = follow_tuning(pitches, self.tuning if self.heard else pitches[:, 0], self.heard)
        gaps = np.diff(onsets, prepend=self.onset[:, None])
        latest = steps.clip(-_FARTHEST, _FARTHEST), np.log2(gaps), np.log2(durations)
        line = Line._make(
            np.concatenate(pair, axis=1, dtype=np.float32) for pair in zip(self.history, latest, strict=True)
        )
        leaps, ratios, memory = predict(self.weights, cues_of(line, self.heard), self.memory)
        ratios[np.isnan(gaps)] = np.nan
        after = Forecast(leaps, tunings + steps, ratios, gaps)
        state = State(
            weights=self.weights,
            heard=self.heard + pitches.shape[1],
            forecast=Forecast._make(values[:, -1] for values in after),
            onset=onsets[:, -1],
            tuning=tunings[:, -1],
            history=Line._make(values[:, -HISTORY:] for values in line),
            memory=memory,
        )
        return state, after


def _blocks(notes: Floats) -> Iterator[Floats]:
    _, count, length = notes.shape
    size = max(_BLOCK // max(count, 1), 1)
    return (notes[..., first : first + size] for first in range(0, length if count else 0, size))


def _shaped_like(pitches: ArrayLike, scores: Floats) -> Scores:
    """Flat for one melody that was given as a flat list."""
    return Scores(*(scores[:, 0] if np.ndim(pitches) < 2 and scores.shape[1] == 1 else scores))


def _joined(parts: Sequence[Forecast]) -> Forecast:
    return Forecast._make(np.concatenate(values, axis=1) for values in zip(*parts, strict=True))


def start(count: int = 1, weights: Weights | None = None) -> State:
    """``count`` melodies before their first note. ``weights`` replace those that ship."""
    # Once glibc has freed this much at once, it keeps each block's memory for the next: a fifth less time.
    np.empty(1 << 24, np.uint8)
    weights = weights or shipped_weights()
    nothing = np.full(1, np.nan)
    history = Line(*np.full((3, 1, HISTORY), np.nan, np.float32))
    return State(weights, 0, no_forecast(1), nothing, nothing, history, empty_memory(weights))._for(count)


def score(pitches: ArrayLike, onsets: ArrayLike | None = None, durations: ArrayLike | None = None) -> Scores:
    """The surprisal and entropy at each note of a melody, or of melody × note.

    >>> ending = score([[60, 62, 64, 65, 67, 65, 64, 62, last] for last in (60, 63)]).pitch_surprisal[:, -1]
    >>> bool(ending[0] < ending[1])
    True
    """
    return start().score(pitches, onsets, durations)


def score_each(melodies: Sequence[tuple[Floats, Floats, Floats]]) -> list[Scores]:
    """As ``score`` for each melody's pitches, onsets and durations, but faster where they are short."""
    found: dict[int, Scores] = {}
    waiting = sorted(range(len(melodies)), key=lambda index: len(melodies[index][0]))
    while waiting:
        longest = len(melodies[waiting[-1]][0])
        group = [waiting.pop() for _ in range(min(max(_BLOCK // max(longest, 1), 1), len(waiting)))]
        scores = np.array(score(*np.stack([_padded(*melodies[index], longest) for index in group], axis=1)))
        found |= {
            index: Scores(*scores[:, row, : len(melodies[index][0])]) for row, index in enumerate(group)
        }
    return [found[index] for index in range(len(melodies))]


def _padded(pitches: Floats, onsets: Floats, durations: Floats, length: int) -> Floats:
    """The notes, and after them enough others to make ``length``."""
    notes, count = np.ones((3, length)), len(pitches)
    notes[:, :count] = pitches, onsets, durations
    if count:
        notes[0, count:] = pitches[-1]
    notes[1, count:] = (onsets[-1] if count else 0) + 1 + np.arange(length - count)
    return notes
