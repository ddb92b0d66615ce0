"""``synth render``: play a melody into a sound file."""

import re
from dataclasses import dataclass
from pathlib import Path

from synth.audio.notes import LOUDNESS_LUFS
from synth.audio.render import check_playable, render_melody
from synth.audio.sound import check_output, write_sound
from synth.compose.rhythm import Timing
from synth.files import PathLike, check_free
from synth.melody.corpus import load_melody
from synth.melody.melody import NOTES_PER_SECOND, Melody


@dataclass(frozen=True)
class Rendering:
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


def _default_file(source: str, instrument: str | int) -> Path:
    name = Path(source).stem if Path(source).is_file() else source or "melody"
    return Path("synth-out", re.sub(r"\W+", "-", f"{name}-{instrument}") + ".wav")


def render(
    melody: PathLike | Melody,
    out: PathLike | None = None,
    *,
    instrument: str | int = "violin",
    notes_per_second: float | None = None,
    keep_rhythm: bool = False,
    sample_rate: int = 44100,
    soundfont: PathLike | None = None,
    part: str | None = None,
    force: bool = False,
) -> Rendering:
    """Play a melody file, a corpus id or a ``Melody`` into the WAV or FLAC file ``out``.

    The notes are evenly spaced, at 7 a second unless ``notes_per_second`` says otherwise; ``keep_rhythm``
    plays the melody's own timing. ``instrument`` is a General MIDI name, or a program from 0 to 127.
    ``out`` defaults to ``synth-out/NAME-INSTRUMENT.wav``. For the samples alone, see
    :func:`synth.audio.render.render_melody`.

    >>> render("chorales/7", "tune.wav", instrument="clarinet", notes_per_second=4).sample_rate
    44100
    """
    timing = Timing(notes_per_second, keep_rhythm)
    voice = check_playable(instrument, soundfont, sample_rate)
    line = load_melody(melody, part=part)
    timing.check(line)
    out = _default_file(line.source, instrument) if out is None else out
    check_output(out)
    check_free(out, force=force)
    if not keep_rhythm:
        notes_per_second = NOTES_PER_SECOND if notes_per_second is None else notes_per_second
        line = Melody.isochronous(line.pitches, notes_per_second, source=line.source)
    sound = render_melody(line, instrument=instrument, sample_rate=sample_rate, soundfont=soundfont)
    return Rendering(
        source=line.source,
        file=write_sound(out, sound, force=force),
        notes=len(line),
        duration_s=sound.duration,
        notes_per_second=notes_per_second,
        instrument=voice.name,
        program=voice.program,
        soundfont=voice.font.name,
        sample_rate=sound.rate,
        loudness_lufs=LOUDNESS_LUFS,
    )
