"""Cutting a melody into the short phrases that the features were designed for."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from synth.audio.sound import Sound
from synth.features.passage import Passage
from synth.melody import Melody
from synth.moments import mean
from synth.transcription.syllables import EDGE_DB
from synth.transcription.tracks import LEVEL_DB, STEP, Tracks

#: Input is cut into phrases of about this many seconds, which is the mean length of the thesis's clips.
TYPICAL = 1.3
#: A phrase's sound reaches this many seconds beyond its notes, to take in unvoiced consonants.
MARGIN = 0.2
#: A pause of up to this many seconds within a phrase costs nothing, and a longer one than the second ends it.
SHORT_PAUSE, LONG_PAUSE = 0.15, 2.0
#: Slow melodies get longer phrases, so that they have this many notes.
FEW_NOTES = 3
MAX_NOTES = 64


@dataclass(frozen=True, eq=False)
class Phrase:
    """Some ``notes`` of a ``passage``, with the tracks and the one channel of sound around them, if any."""

    passage: Passage
    notes: slice
    tracks: Tracks | None = None
    sound: Sound | None = None

    @cached_property
    def melody(self) -> Melody:
        """The phrase's own notes."""
        return self.passage.melody[self.notes]

    @property
    def start(self) -> float:
        """When the first note starts, in seconds."""
        return float(self.melody.onsets[0])

    @property
    def end(self) -> float:
        """When the last note ends."""
        return float(self.melody.onsets[-1] + self.melody.durations[-1])

    @cached_property
    def audible(self) -> Tracks | None:
        """From the first frame above 50 dB to the last, once the voiced frames are set to a mean of 70 dB."""
        if self.tracks is None:
            return None
        power = 10 ** (self.tracks.intensity_db / 10)
        loud = np.flatnonzero(power > mean(power[self.tracks.voiced]) * 10 ** ((EDGE_DB - LEVEL_DB) / 10))
        return self.tracks[loud[0] : loud[-1] + 1]

    @property
    def extent(self) -> tuple[float, float]:
        """The start and end of the notes and the audible sound around them."""
        if self.audible is None:
            return self.start, self.end
        times = self.audible.times
        return min(self.start, times[0] - STEP / 2), max(self.end, times[-1] + STEP / 2)


def boundaries(melody: Melody) -> list[int]:
    """The first note of each phrase, then the number of notes.

    Dynamic programming minimises the sum over phrases of the squared log ratio of the length to 1.3 s, the
    seconds of pause inside beyond 0.15 each, and 2 for each note short of three.
    """
    onsets, offsets = melody.onsets.tolist(), melody.offsets.tolist()
    costs, starts = [0.0], [0]
    for last, end in enumerate(offsets):
        best, choice, pauses = math.inf, last, 0.0
        for first in range(last, max(last - MAX_NOTES, -1), -1):
            length, count = max(end - onsets[first], 1e-6), last - first + 1
            if count > 1:
                pause = onsets[first + 1] - offsets[first]
                if pause > LONG_PAUSE or (length > 1.6 * TYPICAL and count > FEW_NOTES + 1):
                    break
                pauses += max(pause - SHORT_PAUSE, 0)
            cost = costs[first] + math.log(length / TYPICAL) ** 2 + pauses + 2 * max(FEW_NOTES - count, 0)
            if cost < best - 1e-9:
                best, choice = cost, first
        costs.append(best)
        starts.append(choice)
    cuts = [len(melody)]
    while cuts[-1]:
        cuts.append(starts[cuts[-1]])
    return cuts[::-1]


def phrases_of(melody: Melody, tracks: Tracks | None = None, sound: Sound | None = None) -> list[Phrase]:
    """The phrases of a melody, each with its part of ``tracks`` and of ``sound``, which start together."""
    passage, cuts = Passage(melody), boundaries(melody)
    if tracks is None:
        return [Phrase(passage, slice(first, stop)) for first, stop in pairwise(cuts)]
    onsets, offsets = melody.onsets, melody.offsets
    middles = [-math.inf, *((offsets[:-1] + onsets[1:]) / 2).tolist(), math.inf]
    phrases = []
    for first, stop in pairwise(cuts):
        start = max(onsets[first] - MARGIN, middles[first])
        end = min(offsets[stop - 1] + MARGIN, middles[stop])
        # A quarter of a frame keeps rounding from deciding where a frame on the edge belongs.
        part = tracks.between(start - STEP / 4, end - STEP / 4)
        excerpt = None
        if sound is not None:
            begin = round((part.times[0] - tracks.times[0]) * sound.rate)
            excerpt = Sound(sound.samples[begin : begin + round(len(part) * STEP * sound.rate)], sound.rate)
        phrases.append(Phrase(passage, slice(first, stop), part, excerpt))
    return phrases
