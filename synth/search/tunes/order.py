"""What is ordered of a tune, what a listener makes of one, and how far the two are apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from synth.arrays import Floats, Ints
from synth.expectation.inputs import MELODY_FEATURES, Batch, Series
from synth.expectation.listener import Branches, Listener
from synth.melody import Melody
from synth.melody.named import DEFAULT_CORPUS, named_melodies
from synth.search.target import TARGET_TOLERANCE
from synth.search.tunes.probe import Probe
from synth.search.tunes.rhythm import Rhythm

#: In bits. That of the curve is the root mean square, over the notes, of their bars' misses.
TOLERANCES = {
    "surprisal": TARGET_TOLERANCE,
    "entropy": TARGET_TOLERANCE,
    "rhythm_surprisal": 0.1,
    "curve": 0.4,
}


@cache
def _corpus() -> Sequence[Melody]:
    """What a listener that learns knows of music when ``synth surprisal`` is given one melody."""
    return named_melodies(DEFAULT_CORPUS)


@dataclass(frozen=True, eq=False)
class Heard:
    """A melody as ``synth surprisal`` reports it when it is given alone, in bits for each note."""

    listener: Listener
    melody: Melody

    def _report(self, feature: str) -> tuple[Floats, Floats]:
        melody = self.melody
        trained = self.listener.trained_on(_corpus(), [melody]).without(melody)
        values = MELODY_FEATURES[feature][0](melody)[:, None]
        report = trained.report(
            Series(melody.source, (feature,), values, melody.onsets, melody), Batch(entropy=True)
        )
        assert report.entropy is not None
        return report.surprisal[:, 0], report.entropy[:, 0]

    @cached_property
    def _pitch(self) -> tuple[Floats, Floats]:
        return self._report("pitch")

    @property
    def surprisal(self) -> Floats:
        return self._pitch[0]

    @property
    def entropy(self) -> Floats:
        return self._pitch[1]

    @cached_property
    def rhythm_surprisal(self) -> Floats:
        """That of the time since the onset before."""
        return self._report("ioi")[0]

    def mean(self, measure: str) -> float:
        """Over the notes that have something to be predicted from: all but the first, or for rhythm two."""
        return float(getattr(self, measure)[2 if measure == "rhythm_surprisal" else 1 :].mean())


def branches_for(listener: Listener, frame: Melody, pitches: Ints) -> Branches:
    """The listener before a tune in the times of ``frame``, which will be made of ``pitches``."""
    trained = listener.trained_on(_corpus(), [frame, Melody.isochronous(pitches)])
    return trained.branches(frame, pitches.astype(float))


def bars_of(rhythm: Rhythm) -> Ints:
    """The bar of each note but the first, from 0. A pickup counts with the first bar."""
    return rhythm.places[1:].clip(0).astype(int)


def by_bar(bits: Floats, rhythm: Rhythm) -> Floats:
    """The mean of each bar's notes, without the tune's first. NaN for a bar that has none."""
    sums, notes = np.bincount(bars_of(rhythm), bits[1:]), np.bincount(bars_of(rhythm))
    return sums / np.where(notes, notes, np.nan)


@dataclass(frozen=True)
class Order:
    """One cell of a design. ``curve`` is spread over the bars, and moved to a mean of ``surprisal``."""

    surprisal: float | None = None
    entropy: float | None = None
    rhythm_surprisal: float | None = None
    curve: tuple[float, ...] | None = None
    probe: Probe | None = None

    @property
    def means(self) -> dict[str, float]:
        """The means that are ordered."""
        targets = {name: getattr(self, name) for name in ("surprisal", "entropy", "rhythm_surprisal")}
        return {name: target for name, target in targets.items() if target is not None}

    def curve_over(self, rhythm: Rhythm) -> Floats:
        """The surprisal that is wanted in each bar."""
        assert self.curve
        bits = np.interp(np.linspace(0, 1, rhythm.bars), np.linspace(0, 1, len(self.curve)), self.curve)
        return bits if self.surprisal is None else bits + self.surprisal - bits[bars_of(rhythm)].mean()

    def misses(self, heard: Heard, rhythm: Rhythm) -> dict[str, float]:
        """By how many bits the tune is above each mean, and off the curve."""
        misses = {name: heard.mean(name) - target for name, target in self.means.items()}
        if self.curve:
            off = by_bar(heard.surprisal, rhythm) - self.curve_over(rhythm)
            misses["curve"] = float(np.sqrt(np.mean(off[bars_of(rhythm)] ** 2)))
        return misses
