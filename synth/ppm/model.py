"""A trained model, and a listener's place in one melody."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.ppm.engine import STORES_A_VIEWPOINT, Packed, run, train
from synth.ppm.events import ATTRIBUTES, FEATURES, Events, all_notes
from synth.ppm.predict import UNBOUNDED, Rule, scratch_for
from synth.ppm.settings import ESCAPES, PpmSettings, Smoothing
from synth.ppm.store import ROWS_A_SYMBOL, ROWS_USED, Stores, empty_stores, gather_edges, with_room
from synth.ppm.viewpoints import tabulate

_LONGEST_ORDER = 2**31


class NoteScores(NamedTuple):
    """Bits for each note; and the distribution over the alphabet before each note, and after the last."""

    surprisal: Floats
    entropy: Floats
    probabilities: Floats


def _rule(smoothing: Smoothing, *, used: bool, learns: bool) -> Rule:
    order = UNBOUNDED if smoothing.order is None else min(smoothing.order, _LONGEST_ORDER)
    return Rule(*ESCAPES[smoothing.escape], smoothing.update_exclusion, order, used, learns)


class PpmModel:
    """The long-term stores of one feature's viewpoints, trained on ``corpus``.

    ``alphabets`` has the values of each of ``ATTRIBUTES``, in ascending order. Only :meth:`learn` changes a
    model, so any number of states and threads can share one.
    """

    def __init__(
        self, settings: PpmSettings, alphabets: Sequence[Ints], corpus: Sequence[Events] = ()
    ) -> None:
        self.settings, self.alphabets = settings, alphabets
        self.alphabet = alphabets[settings.target]
        self._attributes = settings.attributes
        self._tables = tabulate(settings.viewpoints, alphabets)
        self._scratch = scratch_for(self._tables, settings.target)
        self._rules = (
            _rule(settings.ltm, used=settings.long_term, learns=settings.keeps_learning),
            _rule(settings.stm, used=settings.short_term, learns=True),
        )
        self._stores = empty_stores(STORES_A_VIEWPOINT * len(settings.viewpoints))
        self._symbols_learned = self._rows_moved = 0
        self._lock = threading.Lock()
        # In an order of their own, so that not even rounding depends on the order in which they came.
        self.learn(sorted(corpus, key=lambda melody: (melody.notes.tobytes(), melody.tonic)))
        if corpus and settings.long_term:  # The first room that is made is twice what learning needs.
            self._rows_moved = gather_edges(self._stores)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            rows, saved, marks = self._stores
            stores = Stores(rows[: marks[ROWS_USED]].copy(), saved[:0], marks.copy())
        return vars(self) | {"_stores": stores, "_lock": None, "_scratch": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
        self._scratch = scratch_for(self._tables, self.settings.target)

    def learn(self, melodies: Sequence[Events]) -> None:
        """Add whole melodies to the long-term stores."""
        if self.settings.long_term:
            packed = self._packed(melodies)
            with self._lock:
                self._symbols_learned += len(packed.notes) + len(melodies)
                self._make_room(0)
                train(self._stores, self._tables, packed, 1)

    def start(self, tonic: int = 0, without: Sequence[Events] = ()) -> "State":
        """The state before a melody's first note, as if the learned melodies ``without`` had not been."""
        left_out = self._packed(without if self.settings.long_term else ())
        return State(self, tonic % 12, left_out, np.empty((0, len(ATTRIBUTES)), np.int64))

    def predict(self, melody: Events, without: Sequence[Events] = ()) -> NoteScores:
        """Each note of ``melody``, from those before it."""
        any_next_note = np.zeros((1, len(ATTRIBUTES)), np.int64)
        notes = np.concatenate([self.places(melody.notes), any_next_note])
        surprisal, entropy, probabilities = self.run(self.start(melody.tonic, without), notes[None])
        return NoteScores(surprisal[0, :-1], entropy[0, :-1], probabilities)

    def places(self, notes: ArrayLike) -> Ints:
        """``notes``, as ... × ``ATTRIBUTES``, with each value's place in its alphabet. One not read is 0."""
        notes = np.asarray(notes)
        places = np.zeros(notes.shape, np.int64)
        for attribute in self._attributes:
            alphabet, values = self.alphabets[attribute], notes[..., attribute]
            places[..., attribute] = np.searchsorted(alphabet[:-1], values)
            if (outside := alphabet[places[..., attribute]] != values).any():
                feature, value = list(FEATURES)[attribute], values[outside].flat[0]
                raise SynthError(f"has the {feature} {value}, which is outside `alphabet`; add it there")
        return places

    def run(self, state: "State", continuations: Ints) -> NoteScores:
        """The bits of each continuation, given as :meth:`places`, and the distributions of the last."""
        count, steps, _ = continuations.shape
        notes = np.concatenate([state.heard, np.zeros((steps, len(ATTRIBUTES)), np.int64)])
        surprisal, entropy = np.empty((2, count, steps))
        scores = NoteScores(surprisal, entropy, np.empty((steps, len(self.alphabet))))
        with self._lock:
            self._make_room(len(notes))
            model = self._stores, self._tables, self._rules, self.settings.target, self._scratch
            run(*model, state.left_out, notes, state.tonic, continuations, *scores)
        return scores

    def _packed(self, melodies: Sequence[Events]) -> Packed:
        bounds = np.cumsum([0, *(len(melody.notes) for melody in melodies)])
        tonics = np.array([melody.tonic for melody in melodies], np.int64) % 12
        return Packed(self.places(all_notes(melodies)), bounds, tonics)

    def _make_room(self, notes: int) -> None:
        """Make sure that the stores can take a melody of so many notes."""
        symbols = self._symbols_learned + STORES_A_VIEWPOINT * (notes + 1)
        needed = ROWS_A_SYMBOL * symbols * len(self.settings.viewpoints) + self._rows_moved
        if len(self._stores.rows) < needed or not len(self._stores.saved):
            self._stores = with_room(self._stores, 2 * needed)


@dataclass(frozen=True, eq=False)
class State:
    """A model that has heard some notes. It never changes, so it is its own copy.

    Notes are given by value, as ... × ``ATTRIBUTES``. An attribute that no viewpoint reads may be anything.
    """

    model: PpmModel
    tonic: int
    left_out: Packed
    heard: Ints

    def hear(self, notes: ArrayLike) -> "State":
        """The state after one more note, or several."""
        return replace(self, heard=np.vstack([self.heard, self.model.places(notes)]))

    def distribution(self) -> Floats:
        """The probability of each value of ``model.alphabet`` at the next note."""
        return self.model.run(self, np.zeros((1, 1, len(ATTRIBUTES)), np.int64)).probabilities[0]

    def score(self, continuations: ArrayLike) -> tuple[Floats, Floats]:
        """The surprisal and the entropy at each note of each continuation, as continuation × note."""
        places = self.model.places(continuations)
        if not places.size:
            return np.empty(places.shape[:2]), np.empty(places.shape[:2])
        alike_together = np.lexsort(places.reshape(len(places), -1).T[::-1])
        surprisal, entropy, _ = self.model.run(self, places[alike_together])
        as_given = np.argsort(alike_together)
        return surprisal[as_given], entropy[as_given]
