"""The features of a whole melody or channel, phrase by phrase, and which phrases can be scored."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synth.arrays import Bools, Floats
from synth.features.phrases import Phrase
from synth.features.table import NAMES, groups_of, measure
from synth.parallel import one_thread
from synth.transcription.channels import Channel

#: A phrase is scored if its notes span this many semitones, and this share of its sound has a pitch.
MIN_RANGE, MIN_PITCHED = 0.5, 0.25
#: The smoothed range must also be this many times the usual change from one frame to the next.
JITTERS = 5


@dataclass(frozen=True, eq=False)
class Line:
    """One row for each phrase: its start and end in seconds in ``spans``, and its features in ``values``.

    ``channel`` is the one that was heard, and None for a notated melody. ``limits`` names those of
    transcription that the sound is beyond.
    """

    source: str
    channel: Channel | None
    spans: Floats
    values: Floats
    limits: tuple[str, ...] = ()

    @property
    def notated(self) -> bool:
        """Whether the notes came without sound."""
        return self.channel is None

    @property
    def label(self) -> str:
        """The source, with the ear if there is one."""
        return f"{self.source} ({self.channel.name})" if self.channel and self.channel.name else self.source

    def column(self, name: str) -> Floats:
        """One feature of every phrase."""
        return self.values[:, NAMES.index(name)]

    @cached_property
    def moving(self) -> Bools:
        """Which phrases change pitch by more than one note does with vibrato, or a narrow band of noise."""
        least = np.fmax(MIN_RANGE, JITTERS * self.column("stability_semitones"))
        return (self.column("range") >= MIN_RANGE) & (self.column("smoothed_range") >= least)

    @property
    def pitched(self) -> Bools:
        """Which phrases have more than a trace of pitch."""
        return ~(self.column("percent_pitched") < MIN_PITCHED)

    @cached_property
    def scorable(self) -> Bools:
        """Which phrases have a melody. A beep, a hum or a trace of pitch would pass for steady song."""
        return self.moving & self.pitched

    def counted(self, features: Collection[str]) -> Bools:
        """Which phrases a model of these features scores.

        One that hears the tune around a phrase also scores those on one pitch, which are part of that tune.
        """
        return self.pitched if self.scorable.any() and "tune" in groups_of(features) else self.scorable

    @property
    def reason(self) -> str | None:
        """Why no phrase can be scored, if none can."""
        if self.scorable.any():
            return None
        if not len(self.values):
            return "no notes were found: it is silent, unpitched or too short"
        if not self.moving.any():
            return "no phrase has more than one clear pitch, so there is no melody"
        return "too little of the sound has a pitch"

    def rows(self) -> list[dict[str, float]]:
        """The named features of each phrase that can be scored."""
        return named(self.values[self.scorable])

    def summary(self) -> dict[str, float]:
        """Each feature's mean over the phrases that can be scored, or over all if none can."""
        values = self.values[self.scorable] if self.scorable.any() else self.values
        with np.errstate(invalid="ignore"):
            return named([np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)])[0]


def named(values: Floats | Sequence[Floats]) -> list[dict[str, float]]:
    """Rows of features as dictionaries."""
    return [dict(zip(NAMES, row.tolist(), strict=True)) for row in values]


def measure_line(
    phrases: Iterable[Phrase],
    source: str = "",
    channel: Channel | None = None,
    wanted: Collection[str] = NAMES,
) -> Line:
    """Measure each phrase as it comes, and keep only the numbers."""
    rows = ((*phrase.extent, *measure(phrase, wanted).values()) for phrase in phrases)
    with one_thread():
        table = np.fromiter(rows, (float, 2 + len(NAMES)))
    return Line(source, channel, table[:, :2], table[:, 2:])
