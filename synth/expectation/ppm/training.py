"""A model of one feature that has learnt a corpus, and knows which of it to leave out for a melody."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from synth.arrays import Ints
from synth.errors import SynthError, naming
from synth.expectation.inputs import is_named
from synth.melody import Melody
from synth.ppm import Events, PpmModel, PpmSettings, alphabets_of
from synth.ppm.copies import Copies
from synth.ppm.events import FEATURES
from synth.ppm.quantise import ESTIMATE, find_key, quantise

_EXCERPT = re.compile(r"#\d+$")


def _piece_of(melody: Melody) -> str | None:
    """The name that a piece shares with its excerpts."""
    name = _EXCERPT.sub("", melody.source)
    return os.path.realpath(name) if is_named(name) else None


def check_alphabets(melody: Melody, notes: Ints, fixed: Mapping[int, Ints]) -> None:
    """Refuse a melody with a note outside one of the ``fixed`` alphabets."""
    for attribute, alphabet in fixed.items():
        if len(outside := np.flatnonzero(~np.isin(notes[:, attribute], alphabet))):
            value = f"{list(FEATURES)[attribute]} {notes[outside[0], attribute]}"
            with naming(melody.source):
                raise SynthError(f"note {outside[0] + 1} has the {value}; add that to `alphabet`")


class Training:
    """``heard`` are the melodies that will be predicted, which add to each alphabet that is not ``fixed``.

    A ``key`` that is named is theirs, and not that of the rest of the corpus.
    """

    def __init__(
        self,
        settings: PpmSettings,
        corpus: Sequence[Melody],
        heard: Sequence[Melody],
        fixed: Mapping[int, Ints],
        key: str | None,
    ) -> None:
        self._attributes = settings.attributes
        self._needs_key = settings.needs_key
        fixed = {attribute: values for attribute, values in fixed.items() if attribute in self._attributes}
        keys = dict.fromkeys(corpus, key if key == ESTIMATE else None) | dict.fromkeys(heard, key)
        self.events = {melody: self.events_of(melody, its_key) for melody, its_key in keys.items()}
        for melody, events in self.events.items():
            check_alphabets(melody, events.notes, fixed)
        found = alphabets_of(list(self.events.values()))
        alphabets = [fixed.get(attribute, values) for attribute, values in enumerate(found)]

        self.corpus = [self.events[melody] for melody in corpus]
        self.model = PpmModel(settings, alphabets, self.corpus)
        self._copies = Copies(self.corpus, settings.target)
        self._pieces = defaultdict(list)
        for number, melody in enumerate(corpus):
            if piece := _piece_of(melody):
                self._pieces[piece].append(number)

    @property
    def alphabets(self) -> dict[int, Ints]:
        """Those of the attributes that the viewpoints read."""
        return {attribute: self.model.alphabets[attribute] for attribute in self._attributes}

    def events_of(self, melody: Melody, key: str | None = None) -> Events:
        tonic = find_key(melody, key).key.tonic if self._needs_key and len(melody) else 0
        return Events(quantise(melody, self._attributes), tonic)

    def kin_of(self, melody: Melody) -> list[Events]:
        """What the corpus has of ``melody``: itself, its copies, its excerpts and the rest of its piece."""
        events = self.events.get(melody) or self.events_of(melody)
        numbers = self._copies.of(events).union(self._pieces.get(_piece_of(melody) or "", ()))
        return [self.corpus[number] for number in sorted(numbers)]
