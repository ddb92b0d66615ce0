"""The transcription of one voice of a recording."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import MAX_SAMPLES, OUTPUT_SUFFIXES, Sound
from synth.errors import SynthError
from synth.files import write_bytes
from synth.melody.melody import Melody
from synth.results import Result, Results
from synth.transcription.bayes import BayesianMelody
from synth.transcription.tracks import Tracks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_RATE = 44100


@dataclass(frozen=True, eq=False, repr=False)
class Transcription(Result):
    """``channel`` names the ear of a dichotic file, and is None otherwise. ``files`` holds what was written.

    ``bayes`` is there if it was asked for. ``tracks`` covers the first stretches, up to about a minute.
    ``style`` says how the notes were found: as speech, singing or an instrument, or as "speech and singing"
    where stretches differ. ``restored`` says that noise or reverberation was allowed for. ``limits`` names
    what puts the recording beyond the method: chords, second talker, reverberation or out of range. ``f0``
    has a row of seconds and Hz for each voiced frame of the whole recording.
    """

    SUFFIXES = (".mid", ".midi", ".textgrid", ".pitchtier", *OUTPUT_SUFFIXES, *Result.SUFFIXES)

    source: str
    channel: str | None
    duration_s: float
    melody: Melody
    tracks: Tracks
    bayes: BayesianMelody | None = None
    files: list[Path] = field(default_factory=list)
    style: str | None = None
    restored: bool = False
    limits: tuple[str, ...] = ()
    f0: Floats = field(default_factory=lambda: np.empty((0, 2)))
    labels: str = "midi"

    @property
    def label(self) -> str:
        """The source, and the ear if there is one."""
        return f"{self.source} ({self.channel})" if self.channel else self.source

    @property
    def notes(self) -> list[dict[str, float]]:
        """Each note's onset and duration in seconds, and its pitch as a fractional MIDI number."""
        columns = {
            "onset": self.melody.onsets,
            "duration": self.melody.durations,
            "pitch": self.melody.pitches,
        }
        if self.bayes:
            columns["bayes_pitch"] = self.bayes.melody.pitches
        rows = zip(*(values.round(4).tolist() for values in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def to_dict(self) -> dict[str, Any]:
        """The record that ``--json`` prints."""
        record: dict[str, Any] = {
            "source": self.source,
            "channel": self.channel,
            "duration_s": self.duration_s,
            "style": self.style,
            "restored": self.restored,
            "limits": list(self.limits),
        }
        record |= {"notes": self.notes, "files": self.files}
        if self.bayes:
            record["bayes"] = {name: value for name, value in vars(self.bayes).items() if name != "melody"}
        return record

    def summary(self) -> str:
        return f"{self.label}, {len(self.melody)} notes in {self.duration_s:.2f} s"

    def rows(self) -> Iterator[dict[str, Any]]:
        return ({"source": self.source, "channel": self.channel, **note} for note in self.notes)

    def plot(self) -> "Figure":
        return Transcriptions([self]).plot()

    def wav(self) -> bytes:
        return self.melody.wav()

    def sound(self, instrument: str | int = "violin") -> Sound:
        """The melody in the recording's own time and length, so that the two can be played together."""
        from synth.audio.render import render_melody

        frames = round(self.duration_s * _RATE)
        if frames > MAX_SAMPLES:
            raise SynthError(
                f"{self.source}: is longer than {MAX_SAMPLES / _RATE / 60:.0f} minutes, the limit for "
                "writing the melody as sound; split it"
            )
        samples = np.zeros(frames)
        if len(self.melody):
            played = render_melody(self.melody, instrument=instrument, sample_rate=_RATE).samples[:frames, 0]
            samples[: len(played)] = played
        return Sound(samples, _RATE)

    def write(self, path: Path, force: bool, instrument: str | int = "violin") -> None:
        suffix = path.suffix.lower()
        if suffix in Result.SUFFIXES:
            Transcriptions([self]).write(path, force)
        elif suffix in OUTPUT_SUFFIXES:
            self.sound(instrument).write(path, force)
        elif suffix == ".textgrid":
            from synth.transcription.textgrid import textgrid_bytes

            write_bytes(path, textgrid_bytes(self.melody, self.duration_s, self.labels), force=force)
        elif suffix == ".pitchtier":
            from synth.transcription.textgrid import pitchtier_bytes

            write_bytes(path, pitchtier_bytes(self.f0, self.duration_s), force=force)
        else:
            from synth.audio.instruments import program_of
            from synth.melody.midi import midi_bytes

            write_bytes(path, midi_bytes(self.melody, program=program_of(instrument)), force=force)


class Transcriptions(Results[Transcription]):
    """A list of transcriptions. Its table has a row for each note, and its figure shows them all."""

    COLUMNS = ("source", "channel", "onset", "duration", "pitch")

    def plot(self) -> "Figure":
        from synth.transcription.figure import MAX_RECORDINGS, transcription_figure

        return transcription_figure(self[: 2 * MAX_RECORDINGS]) if self else super().plot()
