"""Keys: their names and scales, and finding one with the profiles of Krumhansl and Kessler (1982)."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats
from synth.errors import SynthError

#: How well listeners rated each pitch class to fit C major (first row) and C minor.
KEY_PROFILES = np.array(
    [
        [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88],
        [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17],
    ]
)

#: For each mode, how many fifths its tonic lies above that of the major key with the same signature.
MODES = {"major": 0, "minor": 3, "dorian": 2, "phrygian": 4, "lydian": -1, "mixolydian": 1, "locrian": 5}

_OTHER_NAMES = {"ionian": "major", "aeolian": "minor"}
#: Each mode by its first three letters, as ABC and kern write it.
MODE_ABBREVIATIONS = {name[:3]: _OTHER_NAMES.get(name, name) for name in [*MODES, *_OTHER_NAMES]}
_FIFTHS = "FCGDAEB"
_SIGNS = {"": 0, "#": 1, "♯": 1, "sharp": 1, "b": -1, "♭": -1, "flat": -1}
_KEY_NAME = re.compile(rf"([a-g])[\s-]*({'|'.join(_SIGNS)})[\s-]*({'|'.join([*MODES, *_OTHER_NAMES])})")
_OUTSIDE_PENALTY = 10

_KEYS = np.stack([np.roll(KEY_PROFILES, tonic, axis=1) for tonic in range(12)], axis=1)
_KEYS -= _KEYS.mean(axis=-1, keepdims=True)
_KEYS /= np.linalg.norm(_KEYS, axis=-1, keepdims=True)


def pitch_class_weights(pitches: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """The total weight on each of the 12 pitch classes, from C. Pitches count for the nearest semitone."""
    classes = np.rint(np.asarray(pitches)).astype(np.int64) % 12
    return np.bincount(classes, None if weights is None else np.asarray(weights), minlength=12).astype(float)


def key_correlations(pitches: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Pearson's r with each key, as (major, minor) × tonic. All are 0 where the classes are equally used."""
    totals = pitch_class_weights(pitches, weights)
    totals -= totals.mean()
    return _KEYS @ totals / (np.linalg.norm(totals) or 1.0)


def respelt(sharps: int) -> int:
    """The signature of the same sounds that has from five flats to six sharps."""
    return (sharps + 5) % 12 - 5


@dataclass(frozen=True)
class Key:
    """A key signature, as its sharps (flats are negative), and one of ``MODES``.

    The mode is None where a score gives a signature alone. Such a key has a scale but no tonic, until
    :meth:`with_mode_of` supplies one.
    """

    sharps: int
    mode: str | None = None

    @classmethod
    def from_signature(cls, sharps: int, mode: str | None = None) -> "Key":
        """The key as a score states it. Past seven signs it is respelt; an unknown mode counts as none."""
        mode = (mode or "").strip().lower()
        mode = _OTHER_NAMES.get(mode, mode)
        return cls(sharps if abs(sharps) <= 7 else respelt(sharps), mode if mode in MODES else None)

    @classmethod
    def on(cls, tonic: int, mode: str) -> "Key":
        """The key on a pitch class, with the fewest signs. Of equals it takes F♯ major and E♭ minor."""
        most_flats = 6 if mode == "minor" else 5
        return cls((7 * tonic - MODES[mode] + most_flats) % 12 - most_flats, mode)

    @classmethod
    def parse(cls, text: str) -> "Key":
        """A key from a name such as ``F# minor`` or ``Bb dorian``, or from a signature: ``2 flats``."""
        if signature := re.fullmatch(r"([0-7]) (sharp|flat)s?", text.strip().lower()):
            return cls(int(signature[1]) * _SIGNS[signature[2]])
        match = _KEY_NAME.fullmatch(text.strip().lower())
        if not match:
            raise SynthError(f"key cannot be {text!r}: name it like 'F# minor', 'Bb major' or 'D dorian'")
        letter, sign, mode = match.groups()
        fifths_above_c = _FIFTHS.index(letter.upper()) - 1 + 7 * _SIGNS[sign]
        return cls.from_signature(fifths_above_c - MODES[_OTHER_NAMES.get(mode, mode)], mode)

    @classmethod
    def of(cls, pitches: ArrayLike) -> "Key":
        """The major or minor key that best fits ``pitches``."""
        return _best_fit([cls.on(tonic, mode) for mode in ("major", "minor") for tonic in range(12)], pitches)

    def with_mode_of(self, pitches: ArrayLike) -> "Key":
        """This key if it has a mode; otherwise its signature's major or minor key, as fits ``pitches``."""
        if self.mode:
            return self
        return _best_fit([Key(self.sharps, "major"), Key(self.sharps, "minor")], pitches)

    @property
    def minor(self) -> bool:
        """Whether the mode is minor proper, and not a church mode with a minor third."""
        return self.mode == "minor"

    @property
    def tonic(self) -> int:
        """The tonic's pitch class, from C = 0."""
        if self.mode is None:
            raise SynthError(f"a key signature of {self} names no tonic: give a key such as 'G minor'")
        return 7 * (self.sharps + MODES[self.mode]) % 12

    @property
    def scale(self) -> list[int]:
        """The seven pitch classes of the signature, upwards from the tonic. Minor is natural minor."""
        first = self.tonic if self.mode else 7 * self.sharps
        classes = [7 * (self.sharps + fifths) % 12 for fifths in range(-1, 6)]
        return sorted(classes, key=lambda pitch_class: (pitch_class - first) % 12)

    @property
    def pitch_classes(self) -> list[int]:
        """The pitch classes that are in key: the scale, and in minor the leading note too."""
        return self.scale + [(self.tonic - 1) % 12] * self.minor

    def sign_on(self, letter: str) -> int:
        """What the signature does to a letter: 1 for a sharp, -1 for a flat, or 0."""
        return (self.sharps - _FIFTHS.index(letter) + 6) // 7

    def __str__(self) -> str:
        if self.mode is None:
            signs = "sharp" if self.sharps >= 0 else "flat"
            return f"{abs(self.sharps)} {signs}{'s' * (abs(self.sharps) != 1)}"
        signs_on_tonic, letter = divmod(self.sharps + MODES[self.mode] + 1, 7)
        return f"{_FIFTHS[letter]}{'#' * signs_on_tonic}{'b' * -signs_on_tonic} {self.mode}"


def spelt(pitches: ArrayLike, key: Key) -> list[tuple[str, int]]:
    """Each pitch's letter and sharps (flats are negative) in ``key``.

    Spellings are counted in fifths from the signature's major tonic. Outside the scale they lie from -3 to 8
    (E♭ to G♯ in C), or reach a little further for a note that goes on by a semitone, as A♭ to G or D♯ to E.
    """
    notes = np.rint(np.asarray(pitches)).astype(int).tolist()
    spellings = []
    for pitch, following in zip(notes, [*notes[1:], notes[-1]], strict=True):
        fifths = (7 * pitch - key.sharps + 3) % 12 - 3
        if pitch % 12 not in key.pitch_classes:
            if following == pitch + 1 and fifths < -1:
                fifths += 12
            elif following == pitch - 1 and fifths == 8:
                fifths -= 12
            if abs((fifths + key.sharps + 1) // 7) > 1:  # No double sign, other than on a leading note.
                fifths -= 12 * int(np.sign(fifths))
        sharps, letter = divmod(fifths + key.sharps + 1, 7)
        spellings.append((_FIFTHS[letter], sharps))
    return spellings


def _best_fit(keys: list[Key], pitches: ArrayLike) -> Key:
    """The one of ``keys`` whose profile fits best, counting against each the share of notes outside it.

    Correlation alone often picks the dominant, whose scale has a note that the melody never uses.
    """
    totals, correlations = pitch_class_weights(pitches), key_correlations(pitches)

    def fit(key: Key) -> float:
        inside = totals[key.scale].sum() + key.minor * totals[(key.tonic - 1) % 12] / 2
        return correlations[int(key.minor), key.tonic] + _OUTSIDE_PENALTY * inside / totals.sum()

    return max(keys, key=fit)
