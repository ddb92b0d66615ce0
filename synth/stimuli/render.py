"""``synth render``: play a melody into a sound file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from synth.audio.notes import LOUDNESS_LUFS
from synth.audio.render import Instrument, SampleRate, SoundFont, check_playable, render_melody
from synth.audio.sound import check_writable, read_frames
from synth.files import PathLike, check_free
from synth.melody.corpus import load_melody
from synth.melody.inputs import OneMelody
from synth.melody.melody import NOTES_PER_SECOND, KeepRhythm, Melody, NotesPerSecond
from synth.options import Force, Option, Part, public
from synth.results import Result
from synth.stimuli.timing import Timing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Rendering(Result):
    """A sound file, and how it was made. ``notes_per_second`` is None where the rhythm was kept."""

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

    def summary(self) -> str:
        rate = self.notes_per_second
        timing = "in their own rhythm" if rate is None else f"evenly at {rate:g} a second"
        return f"{self.file}: {self.notes} notes {timing}, {self.instrument}, {self.duration_s:.2f} s"

    def rows(self) -> Iterator[dict[str, Any]]:
        yield vars(self)

    def plot(self) -> "Figure":
        return read_frames(self.file).plot()

    def wav(self) -> bytes:
        return read_frames(self.file).wav()


def _default_file(source: str, instrument: str | int) -> Path:
    name = Path(source).stem if Path(source).is_file() else source
    return Path("synth-out", re.sub(r"\W+", "-", f"{name}-{instrument}") + ".wav")


@public
def render(
    melody: OneMelody,
    out: Annotated[
        PathLike | None, Option("WAV or FLAC. Default: synth-out/NAME-INSTRUMENT.wav.", "FILE")
    ] = None,
    *,
    instrument: Instrument = "violin",
    notes_per_second: NotesPerSecond = None,
    keep_rhythm: KeepRhythm = False,
    sample_rate: SampleRate = 44100,
    soundfont: SoundFont = None,
    part: Part = None,
    force: Force = False,
) -> Rendering:
    """Play a melody into a sound file. For the samples alone, see :func:`synth.render_melody`.

    >>> render("chorales/7", "tune.wav", instrument="clarinet", notes_per_second=4).sample_rate
    44100
    """
    timing = Timing(notes_per_second, keep_rhythm)
    voice = check_playable(instrument, soundfont, sample_rate)
    line = load_melody(melody, part=part)
    timing.check(line)
    out = _default_file(line.source, instrument) if out is None else out
    check_writable(out)
    check_free(out, force=force)
    if not keep_rhythm:
        notes_per_second = NOTES_PER_SECOND if notes_per_second is None else notes_per_second
        line = Melody.isochronous(line.pitches, notes_per_second, source=line.source)
    sound = render_melody(line, instrument=instrument, sample_rate=sample_rate, soundfont=soundfont)
    return Rendering(
        source=line.source,
        file=sound.save(out, force=force),
        notes=len(line),
        duration_s=sound.duration,
        notes_per_second=notes_per_second,
        instrument=voice.name,
        program=voice.program,
        soundfont=voice.font.name,
        sample_rate=sound.rate,
        loudness_lufs=LOUDNESS_LUFS,
    )
