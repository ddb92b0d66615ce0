"""What a musician asks of a line, whatever the listener: key, harmony, cadences, repetition and variety.

Preferences are natural logarithms of weights, which are added to the listener's log probabilities.
"""

from collections.abc import Sequence

import numpy as np

from synth.arrays import Bools, Floats, Ints
from synth.errors import SynthError
from synth.melody.key import Key
from synth.search.tunes.form import DOMINANT, SUBDOMINANT, TONIC, Ending, Unit
from synth.search.tunes.rhythm import Rhythm, beats, strong_beats

#: Outweighs any preference and any target. It is finite, so that the search always has a way on.
FORBIDDEN = -1e6

#: The most times that a pitch sounds in a row, and the largest share of notes that repeat the one before.
LONGEST_RUN, MOST_REPEATS = 4, 1 / 3
#: So many notes in a row have at least so many different pitches.
_VARIETY = {7: 3, 13: 4}
#: Equal notes do not make so many moves in a row without a leap. Such a stretch is in many a known tune.
_PLAIN_MOVES = 9
_FEWEST_PITCHES, _NARROWEST, _WIDEST = 5, 7, 19

# The roots of each mode's subdominant and dominant, or of the chords that do their work. The tonic is 0.
_ROOTS = {
    "major": (3, 4),
    "minor": (3, 4),
    "dorian": (3, 6),
    "phrygian": (3, 1),
    "lydian": (1, 4),
    "mixolydian": (3, 6),
    "locrian": (3, 1),
}
# The preference for each degree of the scale, from the tonic up.
_NO = FORBIDDEN
_FIRST_NOTE = np.array([0, _NO, -0.8, _NO, -0.3, _NO, _NO])
_FIRST_UPBEAT = np.array([-0.8, _NO, -1.5, _NO, 0, _NO, _NO])
_HALF_CLOSE = np.array([-6, 0, -2, -6, 0, -6, -1])
_BEFORE_CLOSE = np.array([-3, 0, -2, _NO, -2, _NO, 0])
_CLOSE = np.array([0, _NO, _NO, _NO, _NO, _NO, _NO])

# For each size of leap, in semitones: a preference that always holds, and its log share in ordinary melodies.
_LEAP = np.array([0.1, 0, 0, 0.1, 0.05, 0.1, -3, -0.1, -0.2, -0.1, -2, _NO, 0, _NO])
_USUAL_LEAP = np.log(
    [0.2, 0.16, 0.17, 0.06, 0.04, 0.04, 0.002, 0.012, 0.005, 0.005, 0.002, 1e-3, 0.003, 1e-3]
)
_OFF_CHORD, _LEAP_OFF_CHORD, _HASTY_LEAP, _UNTURNED_LEAP = -1.2, -0.6, -1.0, -1.5
_MODAL_TONIC, _RAISED, _SAME_WAY = 0.7, 7.0, -0.25
_OUT_OF_REGISTER, _UNRESOLVED, _ECHO, _SEQUENCE, _TOO_PLAIN = -0.4, -2.5, 1.3, 0.7, -2.0


def scale_within(key: Key, span: tuple[int, int]) -> Ints:
    """The pitches of the key from the lowest to the highest of ``span``."""
    pitches = np.arange(span[0], span[1] + 1)
    pitches = pitches[np.isin(pitches % 12, key.pitch_classes)]
    if len(pitches) < _FEWEST_PITCHES or key.tonic not in pitches % 12:
        raise SynthError(
            f"`range` must hold the tonic of {key} and {_FEWEST_PITCHES - 1} more of its notes; widen it"
        )
    return pitches


class Style:
    """The preferences for one tune, among ``pitches``. A path is a row of indices into those.

    A tune that ``modulates`` leads to its half cadence by the raised fourth.
    """

    def __init__(
        self,
        rhythm: Rhythm,
        form: Sequence[Unit],
        key: Key,
        span: tuple[int, int],
        opening: Ints,
        *,
        modulates: bool,
    ) -> None:
        scale = scale_within(key, span)
        raised_fourths = scale[(scale > span[0]) & ((scale - key.tonic) % 12 == 7) & modulates] - 1
        self.pitches = np.unique([*scale, *raised_fourths, *opening]).astype(int)
        self._key, self._given, self._notes = key, len(opening), len(rhythm)
        self._gaps = np.diff(rhythm.onsets)
        self._sizes = abs(self.pitches[:, None] - self.pitches)
        self._leading = key.minor & ((self.pitches + 1) % 12 == key.tonic)
        # A note outside the scale, such as the leading note in minor, counts as the degree below it.
        above_tonic = (np.array(key.scale) - key.tonic) % 12
        octaves, within = np.divmod(self.pitches - key.tonic, 12)
        self._degrees = np.searchsorted(above_tonic, within, side="right") - 1
        self._steps = 7 * octaves + self._degrees

        unit_starts = [unit.first_bar * rhythm.metre.bar for unit in form]
        units = np.searchsorted(unit_starts, rhythm.onsets + 1e-6) - 1
        #: For each note, the earlier one that it restates, or -1.
        self.sources = _sources(rhythm.onsets - np.take(unit_starts, units), units, form)
        last_notes = np.flatnonzero(np.diff(units, append=-1))
        endings = {int(note): form[units[note]].ending for note in last_notes}
        endings = {note: ending for note, ending in endings.items() if _is_long(rhythm, note)}
        endings[len(rhythm) - 1] = Ending.FULL

        in_chord = np.array([self._chord_tones(chord) for chord in _chords(rhythm, form)])
        places = self._places(rhythm, in_chord, endings, self._home(scale, opening))
        places[:, ~np.isin(self.pitches, scale)] = FORBIDDEN
        is_raised = np.isin(self.pitches, raised_fourths)
        places[[note - 1 for note, ending in endings.items() if ending is Ending.HALF]] += is_raised * (
            _RAISED - FORBIDDEN
        )
        #: Note × the pitch before × pitch.
        self._links = self._moves(rhythm, in_chord, last_notes) + places[:, None, :]
        self._links += FORBIDDEN * (is_raised[:, None] & (self.pitches - self.pitches[:, None] != 1))
        self._links[: self._given] = np.where(self.pitches == opening[:, None, None], 0, 2 * FORBIDDEN)
        self._usual = _USUAL_LEAP.take(self._sizes, mode="clip")
        #: Note × pitch: how well the rest can go on from there. It leads the line towards its cadences.
        self.prospects = self._prospects()

    def _home(self, scale: Ints, opening: Ints) -> int:
        """The tonic that the tune lies around."""
        tonics = scale[scale % 12 == self._key.tonic]
        centre = opening.mean() if len(opening) else scale.mean()
        return int(tonics[abs(tonics + 3.5 - centre).argmin()])

    def _chord_tones(self, chord: str) -> Bools:
        subdominant, dominant = _ROOTS[str(self._key.mode)]
        root = {TONIC: 0, SUBDOMINANT: subdominant, DOMINANT: dominant}[chord]
        # A tune's subdominant may as well be the chord a third below, as ii is for IV.
        tones = np.isin((self._degrees - root) % 7, [0, 2, 4, 5] if chord == SUBDOMINANT else [0, 2, 4])
        is_flat_seventh = self._key.minor & (self._degrees == 6) & ~self._leading
        return tones & ~is_flat_seventh

    def _places(self, rhythm: Rhythm, in_chord: Bools, endings: dict[int, Ending], home: int) -> Floats:
        """Note × pitch: what suits each place in the tune."""
        in_bar = np.round(rhythm.places % 1 * rhythm.metre.bar, 3)
        accents = (
            np.isin(in_bar, beats(rhythm.metre)) * 0.3 + np.isin(in_bar, strong_beats(rhythm.metre)) * 0.7
        )
        accents += 0.7 * np.array([_is_long(rhythm, note) for note in range(len(rhythm))])
        outside = np.maximum(home - 5 - self.pitches, 0) + np.maximum(self.pitches - home - 12, 0)
        places = _OFF_CHORD * accents[:, None] * ~in_chord + _OUT_OF_REGISTER * outside
        places[0] += (_FIRST_UPBEAT if rhythm.metre.pickup else _FIRST_NOTE)[self._degrees]
        if self._key.mode not in ("major", "minor"):
            # A listener takes a church mode for the major of the same notes, unless it dwells on its tonic.
            places += _MODAL_TONIC * accents[:, None] * (self._degrees == 0)
            places[np.argmax(rhythm.places >= 0)] += 3 * _MODAL_TONIC * (self._degrees == 0)
        for note, ending in endings.items():
            if ending is Ending.HALF:
                places[note] += _HALF_CLOSE[self._degrees]
            elif ending is Ending.FULL:
                places[note] += _CLOSE[self._degrees] - (self.pitches != home)
                places[note - 1] += _BEFORE_CLOSE[self._degrees]
        return places

    def _moves(self, rhythm: Rhythm, in_chord: Bools, last_notes: Ints) -> Floats:
        """Note × the pitch before × pitch: what suits the way to each note."""
        sizes, rises = self._sizes, self.pitches - self.pitches[:, None]
        degrees_apart = abs(self._steps - self._steps[:, None])
        always = _LEAP.take(sizes, mode="clip")
        # The leading note of a minor key makes augmented and diminished intervals, and wants to rise.
        is_awkward = np.isin(12 * degrees_apart + sizes, [12 * 0 + 1, 12 * 1 + 3, 12 * 3 + 4, 12 * 4 + 8])
        always += FORBIDDEN * is_awkward + _UNRESOLVED * (self._leading[:, None] & ~np.isin(rises, [0, 1, 3]))
        always += _UNRESOLVED * (self._key.minor & (self._degrees == 6)[:, None] & (rises == 2))

        gaps = np.diff(rhythm.onsets, prepend=-np.inf)
        off_chord = 1.0 * ~np.roll(in_chord, 1, axis=0)[:, :, None] + ~in_chord[:, None, :]
        is_hasty = gaps < np.median(gaps[1:]) * 0.6
        leaping = _LEAP_OFF_CHORD * off_chord + _HASTY_LEAP * is_hasty[:, None, None]
        leaping[last_notes[:-1] + 1] = 0
        moves = always + leaping * (sizes > 2)
        moves[-1] += np.where(sizes > 7, FORBIDDEN, 0)
        moves[0] = 0
        return moves

    def _prospects(self) -> Floats:
        chances = np.exp(self._usual) / np.exp(self._usual).sum(axis=1, keepdims=True)
        prospects = np.zeros((self._notes, len(self.pitches)))
        for note in range(self._notes - 1, self._given, -1):
            ahead = np.logaddexp.reduce(np.log(chances) + self._links[note] + prospects[note], axis=1)
            prospects[note - 1] = ahead - ahead.max()
        return prospects

    def preferences(self, paths: Ints, *, echo: float, smoothing: float, novelty: float) -> Floats:
        """Path × pitch: the preference for each next note.

        ``echo`` scales the wish to restate an idea's pitches. ``smoothing`` scales that for small leaps,
        which stands in for the listener's where the search goes against it. ``novelty`` is against any move
        from one pitch to another that the line has made before, or below 0 for it.
        """
        note = paths.shape[1]
        if note == 0 or note < self._given:
            return np.tile(self._links[note, 0], (len(paths), 1))
        last = paths[:, -1]
        liking = (
            self._links[note, last] + smoothing * self._usual[last] + FORBIDDEN * self._is_monotonous(paths)
        )
        if note >= 2:
            made_before = (paths[:, :-1] == last[:, None])[:, :, None] & (
                paths[:, 1:, None] == np.arange(len(self.pitches))
            )
            liking -= novelty * made_before.any(axis=1)
            before = (self.pitches[last] - self.pitches[paths[:, -2]])[:, None]
            now = self.pitches - self.pitches[last, None]
            liking += _SAME_WAY * (before * now > 0)
            goes_on = (abs(before) > 4) & (before * now > 0)
            liking += _UNTURNED_LEAP * (
                goes_on * np.where(abs(now) > 2, 1, 0.3) + (abs(before) > 5) * (abs(now) > 5)
            )
        if (source := int(self.sources[note])) >= 0:
            is_same = paths[:, source, None] == np.arange(len(self.pitches))
            then = self._steps[paths[:, source]] - self._steps[paths[:, max(source - 1, 0)]]
            is_parallel = self._steps - self._steps[last, None] == then[:, None]
            liking += echo * np.where(is_same, _ECHO, _SEQUENCE * is_parallel * (source > 0))
        return liking

    def _is_monotonous(self, paths: Ints) -> Bools:
        """Path × pitch: whether that note would make the line stick, circle among a few pitches or plod."""
        note, choices = paths.shape[1], np.arange(len(self.pitches))
        repeated = paths[:, 1:] == paths[:, :-1]
        has_run = repeated[:, 1 - LONGEST_RUN :].sum(axis=1) == LONGEST_RUN - 1
        allowed = MOST_REPEATS * min(note + 6, self._notes - 1)
        stuck = (has_run | (repeated.sum(axis=1) + 1 > allowed))[:, None] & (paths[:, -1:] == choices)
        for notes, fewest in _VARIETY.items():
            if note + 1 >= notes:
                used = (paths[:, 1 - notes :, None] == choices).any(axis=1)
                stuck |= used & (used.sum(axis=1, keepdims=True) < fewest)
        if note >= _PLAIN_MOVES and np.ptp(self._gaps[note - _PLAIN_MOVES : note]) < 1e-6:
            latest = self.pitches[paths[:, -_PLAIN_MOVES:]]
            is_plain = (abs(np.diff(latest)) <= 2).all(axis=1, keepdims=True)
            stuck |= is_plain & (self._sizes[paths[:, -1]] <= 2)
        return stuck

    def ranges(self, paths: Ints) -> Ints:
        """Path × pitch: the semitones from the lowest note to the highest, with that note added."""
        heard = self.pitches[paths]
        highest = np.maximum(heard.max(axis=1, initial=0, keepdims=True), self.pitches)
        return highest - np.minimum(heard.min(axis=1, initial=127, keepdims=True), self.pitches)

    def standing(self, paths: Ints) -> Floats:
        """Path × pitch: the preference for the whole line so far, which should open out but not sprawl."""
        note, ranges = paths.shape[1], self.ranges(paths)
        used = (paths[:, :, None] == np.arange(len(self.pitches))).any(axis=1)
        lacking = np.maximum(_FEWEST_PITCHES - used.sum(axis=1, keepdims=True) - ~used, 0)
        narrow = np.maximum(_NARROWEST - ranges, 0)
        progress = min(note / 24, note / self._notes)
        return _TOO_PLAIN * (2 * progress * (2 * lacking + narrow) + np.maximum(ranges - _WIDEST, 0))


def _is_long(rhythm: Rhythm, note: int) -> bool:
    """Whether the line rests on this note for longer than it usually does."""
    gaps = np.diff(rhythm.onsets)
    return note == len(gaps) or bool(gaps[note] > 1.6 * np.median(gaps))


def _sources(offsets: Floats, units: Ints, form: Sequence[Unit]) -> Ints:
    firsts: dict[tuple[int, float], int] = {}
    places = [(form[unit].idea, round(offset, 3)) for unit, offset in zip(units, offsets, strict=True)]
    sources = np.array([firsts.setdefault(place, note) for note, place in enumerate(places)])
    return np.where(sources == np.arange(len(sources)), -1, sources)


def _chords(rhythm: Rhythm, form: Sequence[Unit]) -> list[str]:
    """The chord under each note. The dominant takes the second half of the bar before a close."""
    by_bar = [chord for unit in form for chord in unit.chords]
    before_close = {unit.first_bar + unit.bars - 2 for unit in form if unit.ending is Ending.FULL}
    chords = []
    for place in rhythm.places:
        bar = min(max(int(place), 0), len(by_bar) - 1)
        chords.append(DOMINANT if bar in before_close and place % 1 >= 0.5 else by_bar[bar])
    return chords
