"""Rules that every new note obeys, whichever search chooses it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from synth.arrays import Bools, Floats, Ints
from synth.errors import SynthError
from synth.melody import Melody
from synth.melody.key import Key, pitch_class_weights

Fragment = tuple[float, ...]

# A stated key may leave out this share of the notes more than the best key does.
_CHROMATIC_SHARE = 0.04


def key_of(melody: Melody) -> Key:
    """The key that the source states if that fits the notes, and otherwise the one that fits them best.

    C major counts as not stated, since sequencers and score editors write it unasked.
    """
    estimated = Key.of(melody.pitches)
    if melody.key in (None, Key(0), Key(0, "major")):
        return estimated
    assert melody.key
    stated, weights = melody.key.with_mode_of(melody.pitches), pitch_class_weights(melody.pitches)
    notes_lost = weights[estimated.pitch_classes].sum() - weights[stated.pitch_classes].sum()
    return stated if notes_lost <= _CHROMATIC_SHARE * len(melody) else estimated


def _uses(book: Floats, fragments: Iterable[Fragment]) -> Ints:
    """How often each row of ``book`` is among ``fragments``."""
    uses = np.zeros(len(book), dtype=np.int64)
    for fragment, count in Counter(fragments).items():
        if len(fragment) == book.shape[1]:
            uses[(book == fragment).all(axis=1)] = count
    return uses


@dataclass(frozen=True)
class Constraints:
    """``span`` is the lowest and highest pitch. The result parts from all of ``avoid`` as soon as it can."""

    span: tuple[float, float] | None = None
    max_leap: float | None = None
    key: Key | None = None
    no_reuse: bool = False
    avoid: Sequence[Sequence[float]] = ()
    natural_minor: bool = False

    def narrow(self, books: Sequence[Floats]) -> list[Floats]:
        """Of each step's codebook, the fragments that keep the rules and that the later steps can follow."""
        narrowed: list[Floats] = []
        inside = {K: book[self._inside(book)] for K, book in {b.shape[1]: b for b in books}.items()}
        for book in (inside[book.shape[1]] for book in reversed(books)):
            if narrowed and self.max_leap is not None:
                starts = np.unique(narrowed[-1][:, 0])
                nearest = np.searchsorted(starts, book[:, -1] - self.max_leap)
                book = book[np.append(starts, np.inf)[nearest] <= book[:, -1] + self.max_leap]
            if not len(book):
                raise self.exhausted(book.shape[1])
            narrowed.append(book)
        return narrowed[::-1]

    def allowed(self, book: Floats, last_pitch: float, used: Sequence[Fragment]) -> Floats:
        """The fragments of a narrowed codebook that may follow ``used``, which ends on ``last_pitch``."""
        if self.max_leap is not None:
            book = book[abs(book[:, 0] - last_pitch) <= self.max_leap]
        if self.no_reuse:
            book = book[_uses(book, used) == 0]
        if self.avoid and len(book):
            notes = tuple(chain(*used))
            ahead = (other[len(notes) :] for other in self.avoid if tuple(other[: len(notes)]) == notes)
            uses = _uses(book, (tuple(rest[: book.shape[1]]) for rest in ahead))
            book = book[uses == uses.min()]
        return book

    def exhausted(self, K: int) -> SynthError:
        """The error for a step that has no fragment left."""
        rules = [
            self.span and f"`range={self.span[0]:g}-{self.span[1]:g}`",
            self.max_leap is not None and f"`max_leap={self.max_leap:g}`",
            self.key and f"`in_key` ({self.key})",
            self.no_reuse and "`no_reuse`",
        ]
        named = " and ".join(rule for rule in rules if isinstance(rule, str))
        return SynthError(
            f"no fragment of {K} note(s) fits {named}; loosen that, or use a smaller `K` or a larger corpus"
        )

    def _inside(self, book: Floats) -> Bools:
        fits = np.ones(len(book), dtype=bool)
        if self.span:
            fits &= ((self.span[0] <= book) & (book <= self.span[1])).all(axis=1)
        if self.max_leap is not None:
            fits &= (abs(np.diff(book)) <= self.max_leap).all(axis=1)
        if self.key:
            in_key = self.key.scale if self.natural_minor else self.key.pitch_classes
            fits &= np.isin(np.rint(book) % 12, in_key).all(axis=1)
        return fits
