"""Rhythms: drawn figure by figure to fill a form, or even."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.melody.metre import Metre
from synth.search.tunes.form import Ending, Unit

#: Lengths, in the metre's lower number, with how usual each figure is.
Figures = dict[tuple[float, ...], float]

_TWO_BEATS: Figures = {
    (1, 1): 22,
    (0.5, 0.5, 0.5, 0.5): 22,
    (1, 0.5, 0.5): 20,
    (0.5, 0.5, 1): 8,
    (1.5, 0.5): 12,
    (0.75, 0.25, 0.5, 0.5): 4,
    (1, 0.75, 0.25): 3,
    (0.75, 0.25, 1): 2,
    (0.5, 0.25, 0.25, 0.5, 0.5): 1,
    (0.5, 0.5, 0.5, 0.25, 0.25): 0.7,
    (2,): 1,
    (0.5, 1, 0.5): 0.3,
    (0.25, 0.25, 0.5, 1): 0.2,
    (0.25, 0.75, 1): 0.03,
    (0.5, 1.5): 0.03,
    (1.75, 0.25): 0.03,
}
_ONE_BEAT: Figures = {(1,): 55, (0.5, 0.5): 40, (0.75, 0.25): 4, (0.5, 0.25, 0.25): 1, (0.25, 0.75): 0.03}
_THREE_BEATS: Figures = {(2, 1): 600, (2, 0.5, 0.5): 200, (1, 1.5, 0.5): 400, (1, 2): 40} | {
    (*two, *one): weight * share for two, weight in _TWO_BEATS.items() for one, share in _ONE_BEAT.items()
}
_TRIPLET_BEAT: Figures = {
    (2, 1): 42,
    (1, 1, 1): 40,
    (1.5, 0.5, 1): 9,
    (3,): 2,
    (2, 0.5, 0.5): 3,
    (1, 0.5, 0.5, 1): 2,
    (1, 1, 0.5, 0.5): 1.5,
    (1, 2): 0.5,
    (0.5, 0.5, 1, 1): 0.3,
    (1, 1.5, 0.5): 0.1,
    (0.5, 1.5, 1): 0.03,
}
_DUPLET_BEAT: Figures = {tuple(2 * length for length in one): weight for one, weight in _ONE_BEAT.items()}

_LONGEST_BAR = 12
# Each tune favours some figures, by gamma draws of this shape. That gives it a character.
_CHARACTER = 1.5
_SHARE_OF_RESTS = 0.5


@dataclass(frozen=True, eq=False)
class Rhythm:
    """The onset and the length of each note, in quarter notes."""

    onsets: Floats
    lengths: Floats
    metre: Metre

    def __len__(self) -> int:
        return len(self.onsets)

    @property
    def places(self) -> Floats:
        """Each onset in bars from the first bar line. A pickup is below 0."""
        return np.round((self.onsets - self.metre.pickup) / self.metre.bar, 6)

    @property
    def bars(self) -> int:
        """The bars in which a note starts, not counting a pickup."""
        return max(int(self.places[-1]) + 1, 1)


def parse_metre(text: str) -> Metre:
    """A time signature that can be composed in."""
    written = {"c": "4/4", "c|": "2/2"}.get(text.strip().lower(), text)
    if match := re.fullmatch(r"\s*([2-9]|1[0-2])\s*/\s*(2|4|8|16)\s*", written):
        metre = Metre(int(match[1]), int(match[2]))
        if 1 <= metre.bar <= _LONGEST_BAR:
            return metre
    raise SynthError(
        f"`metre` cannot be {text!r}: use one such as 3/4 or 6/8, with 2 to 12 over 2, 4, 8 or 16 "
        f"and 1 to {_LONGEST_BAR} quarter notes in a bar"
    )


def _groups(metre: Metre) -> list[int]:
    """How a bar divides: 4/4 is 2 + 2, 6/8 is 3 + 3, and 7/8 is 2 + 2 + 3."""
    if metre.beats % 3 == 0:
        return [3] * (metre.beats // 3)
    return [2] * (metre.beats // 2 - 1) + [2 + metre.beats % 2]


def _group_is_beat(metre: Metre) -> bool:
    return metre.unit >= 8 or metre.beats in (6, 9, 12)


def strong_beats(metre: Metre) -> Floats:
    """Where in a bar each group starts."""
    return np.cumsum([0, *_groups(metre)[:-1]]) * 4 / metre.unit


def beats(metre: Metre) -> Floats:
    """Where in a bar each beat starts. 6/8 has two."""
    return strong_beats(metre) if _group_is_beat(metre) else np.arange(metre.beats) * 4 / metre.unit


def usual_pickups(metre: Metre) -> list[float]:
    """Pickups to draw from, of which half are none."""
    unit = 4 / metre.unit
    return [0, 0, unit, unit if _group_is_beat(metre) or metre.beats > 2 else unit / 2]


def even_rhythm(bars: int, metre: Metre) -> Rhythm:
    """Notes of the metre's lower number, up to the first of the last bar."""
    length = 4 / metre.unit
    if metre.pickup % length:
        raise SynthError(f"an even rhythm in {metre} needs a `pickup` that is a multiple of {length:g}")
    onsets = np.arange(0, metre.pickup + (bars - 1) * metre.bar + length / 2, length)
    return Rhythm(onsets, np.full(len(onsets), length), metre)


class _Drummer:
    """Draws one tune's rhythm. ``oddness`` evens out the figures' chances, or below 1 sharpens them."""

    def __init__(self, metre: Metre, oddness: float, rng: np.random.Generator) -> None:
        self._metre, self._rng = metre, rng
        two, three = (_DUPLET_BEAT, _TRIPLET_BEAT) if _group_is_beat(metre) else (_TWO_BEATS, _THREE_BEATS)
        self._figures = {2: list(two), 3: list(three)}
        self._chances = {}
        for size, figures in {2: two, 3: three}.items():
            weights = (np.array(list(figures.values())) * rng.gamma(_CHARACTER, size=len(figures))) ** (
                1 / oddness
            )
            self._chances[size] = weights / weights.sum()
        self._upbeat = self._pickup()
        self._rests = rng.random() < _SHARE_OF_RESTS

    def bar(self) -> list[float]:
        """The onsets of one bar."""
        lengths: list[float] = []
        for size in _groups(self._metre):
            lengths += self._figures[size][self._rng.choice(len(self._figures[size]), p=self._chances[size])]
        return [onset * 4 / self._metre.unit for onset in accumulate(lengths[:-1], initial=0.0)]

    def _pickup(self) -> list[float]:
        """The end of a bar."""
        start = self._metre.bar - self._metre.pickup
        return [0.0, *(onset - start for onset in self.bar() if onset > start)] if self._metre.pickup else []

    def unit(self, bars: Sequence[list[float]], ending: Ending) -> Floats:
        """Rows of onset and length. The last bar stops at a long note, with room for the next pickup."""
        metre, starts = self._metre, beats(self._metre)
        beat, room = metre.bar - starts[-1], metre.bar - metre.pickup
        if ending is Ending.BREATH:
            last = starts[starts <= room - beat].max(initial=0)
        elif ending is Ending.HALF:
            last = max(start for start in strong_beats(metre) if start == 0 or start <= room - 2 * beat)
        else:
            last = 0
        cut = [*bars[:-1], [onset for onset in bars[-1] if onset <= last]]
        onsets = self._upbeat + [metre.pickup + n * metre.bar + at for n, bar in enumerate(cut) for at in bar]
        lengths = np.diff(onsets, append=len(bars) * metre.bar)
        next_beats = starts[(starts > cut[-1][-1]) & (starts < room)]
        if self._rests and ending is not Ending.BREATH and len(next_beats) and lengths[-1] >= 2.5 * beat:
            lengths[-1] = next_beats[-1] - cut[-1][-1]
        return np.column_stack([onsets, lengths])


def draw_rhythm(
    form: Sequence[Unit],
    metre: Metre,
    rng: np.random.Generator,
    *,
    oddness: float = 1.0,
    opening: Rhythm | None = None,
) -> Rhythm:
    """A rhythm in which an idea keeps its figures when it comes again. It goes on from ``opening``."""
    drummer, given = _Drummer(metre, oddness, rng), np.empty((0, 2))
    if opening:
        given = np.column_stack([opening.onsets, opening.lengths])
    given_until = given.sum(axis=1).max(initial=0)
    bars_of: dict[int, list[list[float]]] = {}
    parts = []
    for unit in form:
        if unit.idea not in bars_of:
            # Tunes often set new notes to the rhythm of their first idea.
            borrows = unit.idea and rng.random() < 0.4 / oddness
            bars_of[unit.idea] = [bars_of[0][0] if borrows else drummer.bar(), drummer.bar(), drummer.bar()]
            for n in range(unit.bars):
                start = metre.pickup + (unit.first_bar + n) * metre.bar
                if start + metre.bar - metre.pickup <= given_until:
                    inside = given[(given[:, 0] > start) & (given[:, 0] < start + metre.bar), 0]
                    bars_of[unit.idea][n] = [0.0, *(inside - start)]
        notes = drummer.unit(bars_of[unit.idea][: unit.bars], unit.ending)
        parts.append(notes + np.array([unit.first_bar * metre.bar, 0]))
    drawn = np.vstack(parts)
    onsets, lengths = np.vstack([given, drawn[drawn[:, 0] >= given_until - 1e-6]]).T
    return Rhythm(onsets, lengths, metre)
