"""One line of notes, whether from a score, a search or a transcription."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats, as_floats
from synth.errors import SynthError, check_range
from synth.files import write_bytes
from synth.melody.key import Key
from synth.melody.metre import Metre, Tempo
from synth.options import Option
from synth.pitches import note_name
from synth.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The rate of Kothinti et al. (2020), section 3.1.
NOTES_PER_SECOND = 7.0

NotesPerSecond = Annotated[float | None, Option("The even rate of the notes. Default: 7.", "N", 0.01, 1000)]
KeepRhythm = Annotated[bool, Option("Play the melody's own rhythm, not an even rate.")]

NOTATION_SUFFIXES = (".mid", ".musicxml")

_NOTES_NAMED, _NOTES_PLAYED = 8, 250


def check_rate(notes_per_second: float | None, *, keep_rhythm: bool = False) -> None:
    """Refuse an even rate that is out of bounds, or that is asked for along with the melody's own rhythm."""
    if notes_per_second is not None:
        check_range("`notes_per_second`", notes_per_second, 0.01, 1000)
        if keep_rhythm:
            raise SynthError("`keep_rhythm` and `notes_per_second` both set the timing; give only one")


@dataclass(frozen=True, eq=False, repr=False)
class Melody(Result):
    """Notes in order of onset. Times are in seconds, and pitches are MIDI numbers that may be fractional.

    ``source`` is the file or corpus id that the notes came from. ``timed`` is False where that held pitches
    alone, so that the times are ours. A melody may have no notes, and a slice of it is a melody.

    ``key`` and ``metre`` are those at the first note, and ``tempo`` relates the seconds to written time.
    Each is None where the source does not state it.
    """

    SUFFIXES = (*NOTATION_SUFFIXES, *Result.SUFFIXES)

    onsets: Floats
    durations: Floats
    pitches: Floats
    source: str = ""
    timed: bool = True
    key: Key | None = None
    metre: Metre | None = None
    tempo: Tempo | None = None

    def __post_init__(self) -> None:
        for field in ("pitches", "onsets", "durations"):
            values = as_floats(f"{self.name}: {field}", getattr(self, field)).copy()
            if values.ndim != 1 or values.shape != np.shape(self.pitches) or not np.isfinite(values).all():
                raise SynthError(f"{self.name}: {field} must be a flat list with one finite number a note")
            object.__setattr__(self, field, values)
        if (self.durations <= 0).any() or (np.diff(self.onsets) <= 0).any():
            raise SynthError(f"{self.name}: each note must have a length, and start after the one before it")

    @classmethod
    def isochronous(
        cls, pitches: ArrayLike, notes_per_second: float = NOTES_PER_SECOND, *, source: str = ""
    ) -> Self:
        """``pitches`` at an even rate from time zero, each held until the next."""
        check_rate(notes_per_second)
        pitches = as_floats("`pitches`", pitches)
        onsets = np.arange(pitches.size) / notes_per_second
        return cls(onsets, np.full(pitches.size, 1 / notes_per_second), pitches, source, timed=False)

    def __len__(self) -> int:
        return len(self.pitches)

    def __getitem__(self, notes: slice) -> "Melody":
        if isinstance(notes, int):
            raise SynthError("a melody is cut with a slice, as in [2:5]; for single notes, use its pitches")
        return replace(
            self, onsets=self.onsets[notes], durations=self.durations[notes], pitches=self.pitches[notes]
        )

    @property
    def name(self) -> str:
        """What messages call it."""
        return self.source or "melody"

    @property
    def offsets(self) -> Floats:
        """When each note ends."""
        return self.onsets + self.durations

    def from_zero(self) -> "Melody":
        """The same notes, with the first at time zero."""
        start = float(self.onsets[0]) if len(self) else 0.0
        tempo, metre = self.tempo, self.metre
        if tempo:
            metre = metre and metre.starting_at(float(tempo.quarters(start)))
            tempo = tempo.starting_at(start)
        return replace(self, onsets=self.onsets - start, metre=metre, tempo=tempo)

    def summary(self) -> str:
        names = [*map(note_name, self.pitches[:_NOTES_NAMED]), *["..."] * (len(self) > _NOTES_NAMED)]
        facts = [self.source, f"{len(self):,} notes", self.key, self.metre, " ".join(names)]
        return ", ".join(map(str, filter(None, facts)))

    def rows(self) -> Iterator[dict[str, float]]:
        """A row for each note, which synth reads back. Pitches without rhythm have no times."""
        for onset, duration, pitch in np.column_stack([self.onsets, self.durations, self.pitches]).tolist():
            yield {"onset": onset, "duration": duration, "pitch": pitch} if self.timed else {"pitch": pitch}

    def plot(self) -> "Figure":
        from synth.melody.figure import roll_figure

        return roll_figure(self)

    def wav(self) -> bytes:
        from synth.audio.render import render_melody

        return render_melody(self[:_NOTES_PLAYED].from_zero()).wav()

    def write(self, path: Path, force: bool) -> None:
        from synth.melody.midi import midi_bytes
        from synth.melody.musicxml_write import musicxml_bytes

        if path.suffix.lower() in NOTATION_SUFFIXES:
            writer = midi_bytes if path.suffix.lower() == ".mid" else musicxml_bytes
            write_bytes(path, writer(self), force=force)
        else:
            super().write(path, force)

    def signature(self) -> dict[str, Any]:
        """The key, metre and tempo as plain data, which :meth:`with_signature` reads."""
        key, metre, tempo = self.key, self.metre, self.tempo
        return {
            "key": key and str(key),
            "metre": metre and str(metre),
            "pickup": metre and metre.pickup,
            "tempo": tempo and tempo.rates[0],
            "tempo_changes": tempo and list(zip(tempo.times[1:], tempo.rates[1:], strict=True)),
        }

    def with_signature(self, data: Mapping[str, Any]) -> "Melody":
        """The same notes, with whatever ``data`` has of :meth:`signature`."""
        key, metre, tempo = data.get("key"), data.get("metre"), data.get("tempo")
        return replace(
            self,
            key=Key.parse(str(key)) if key else None,
            metre=Metre.parse(str(metre), data.get("pickup") or 0.0) if metre else None,
            tempo=Tempo.stated(tempo, data.get("tempo_changes") or []) if tempo else None,
        )

    def to_dict(self) -> dict[str, Any]:
        """Its JSON, which every function takes as a melody again."""
        notes = {name: getattr(self, name) for name in ("onsets", "durations", "pitches", "source", "timed")}
        return notes | self.signature()
