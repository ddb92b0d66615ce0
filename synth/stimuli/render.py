"""``synth render``: play a melody into a sound file, or write it as notation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from synth.audio.notes import LOUDNESS_LUFS
from synth.audio.render import Instrument, SampleRate, SoundFont, check_playable, render_melody
from synth.audio.sound import check_writable, read_frames
from synth.files import PathLike, check_free, check_not_input, write_bytes
from synth.melody.corpus import load_melody
from synth.melody.inputs import OneMelody
from synth.melody.melody import NOTES_PER_SECOND, Melody
from synth.options import Force, Option, Part, public
from synth.results import Result
from synth.stimuli.timing import Timing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTATION_SUFFIXES = (".mid", ".musicxml", ".svg")


@dataclass(frozen=True, repr=False)
class Rendering(Result):
    """A file, and how it was made. ``notes_per_second`` is None where the rhythm was kept."""

    source: str
    file: Path
    notes: int
    duration_s: float
    notes_per_second: float | None
    instrument: str
    program: int
    soundfont: str
    sample_rate: int
    loudness_lufs: float
    melody: Melody

    def summary(self) -> str:
        rate = self.notes_per_second
        timing = "in their own rhythm" if rate is None else f"evenly at {rate:g} a second"
        return f"{self.file}: {self.notes} notes {timing}, {self.instrument}, {self.duration_s:.2f} s"

    def rows(self) -> Iterator[dict[str, Any]]:
        yield self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "melody"}

    def plot(self) -> "Figure":
        return self.melody.plot()

    def wav(self) -> bytes:
        is_sound = self.file.suffix.lower() not in _NOTATION_SUFFIXES
        return (read_frames(self.file) if is_sound else self.melody).wav()


def _default_file(source: str, instrument: str | int) -> Path:
    name = Path(source).stem if Path(source).is_file() else source
    return Path("synth-out", re.sub(r"\W+", "-", f"{name}-{instrument}") + ".wav")


@public
def render(
    melody: OneMelody,
    out: Annotated[
        PathLike | None,
        Option(
            "A .wav, .flac, .mid, .musicxml or .svg file. Default: synth-out/NAME-INSTRUMENT.wav.", "FILE"
        ),
    ] = None,
    *,
    instrument: Instrument = "violin",
    notes_per_second: Annotated[
        float | None,
        Option("Play at this even rate. Default: the melody's own times, or else 7.", "N", 0.01, 1000),
    ] = None,
    keep_rhythm: Annotated[bool, Option("Refuse a melody that has no rhythm of its own.")] = False,
    sample_rate: SampleRate = 44100,
    soundfont: SoundFont = None,
    part: Part = None,
    force: Force = False,
) -> Rendering:
    """Play a melody into a sound file, or write its notation.

    For the samples alone, see :func:`synth.render_melody`.

    >>> render("chorales/7", "tune.wav", instrument="clarinet", notes_per_second=4).sample_rate
    44100
    """
    timing = Timing(notes_per_second, keep_rhythm)
    voice = check_playable(instrument, soundfont, sample_rate)
    line = load_melody(melody, part=part)
    timing.check(line)
    out = Path(_default_file(line.source, instrument) if out is None else out)
    suffix = out.suffix.lower()
    if suffix not in _NOTATION_SUFFIXES:
        check_writable(out)
    check_not_input([out], [line.source])
    check_free(out, force=force)
    if notes_per_second is not None or not line.timed:
        notes_per_second = notes_per_second or NOTES_PER_SECOND
        line = Timing(notes_per_second).play(line.pitches, line, 0)
    if suffix in _NOTATION_SUFFIXES:
        write_bytes(out, _notation(line, suffix, voice.program), force=force)
    else:
        render_melody(line, instrument=instrument, sample_rate=sample_rate, soundfont=soundfont).save(
            out, force=force
        )
    return Rendering(
        source=line.source,
        file=out,
        notes=len(line),
        duration_s=round(line.offsets[-1] * sample_rate) / sample_rate,
        notes_per_second=notes_per_second,
        instrument=voice.name,
        program=voice.program,
        soundfont=voice.font.name,
        sample_rate=sample_rate,
        loudness_lufs=LOUDNESS_LUFS,
        melody=line,
    )


def _notation(melody: Melody, suffix: str, program: int) -> bytes:
    if suffix == ".mid":
        from synth.melody.midi import midi_bytes

        return midi_bytes(melody, program=program)
    if suffix == ".svg":
        from synth.melody.engraving import engraved_svg

        return engraved_svg(melody).encode()
    from synth.melody.musicxml_write import musicxml_bytes

    return musicxml_bytes(melody, program=program)
