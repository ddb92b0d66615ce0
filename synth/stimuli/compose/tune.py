"""One composed tune: its record, and the files made from that."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from synth import __version__
from synth.audio.instruments import program_of, voice_of
from synth.audio.loudness import gated_power, power_at, weighted_power
from synth.audio.notes import LOUDNESS_LUFS
from synth.audio.render import check_headroom, render_melody
from synth.audio.sound import Sound
from synth.errors import SynthError
from synth.files import PathLike, write_bytes
from synth.formats import migrated
from synth.jsonio import read_json
from synth.melody import Melody
from synth.melody.key import Key
from synth.melody.metre import Metre, Tempo
from synth.melody.midi import midi_bytes
from synth.melody.musicxml_write import musicxml_bytes
from synth.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, FORMAT_VERSION = "synth-tune", 1

SOUND_OPTIONS = ("instrument", "sample_rate", "soundfont")
#: Each factor of a design, and the field with what was reached of it.
FACTORS = {
    "surprisal": "mean_surprisal",
    "entropy": "mean_entropy",
    "rhythm_surprisal": "mean_rhythm_surprisal",
    "probe": "probe_surprisal",
}


@dataclass(frozen=True, eq=False, repr=False)
class Tune(Result):
    """One composed tune. Its fields are the keys of its JSON record (docs/compose.md).

    ``synth.compose(**tune.settings)`` repeats the search for its whole set.
    """

    SUFFIXES = (".wav", ".mid", ".musicxml", *Result.SUFFIXES)

    name: str
    family: str
    condition: str
    model: str
    seed: int
    pitches: list[float]
    onsets_s: list[float]
    durations_s: list[float]
    key: str
    metre: str | None
    pickup: float
    tempo: float | None
    tempo_changes: list[tuple[float, float]]
    surprisal: list[float | None]
    entropy: list[float | None]
    mean_surprisal: float
    mean_entropy: float
    mean_pitch: float
    range: float
    mean_leap: float
    reached: bool
    settings: dict[str, Any]
    source: str | None = None
    target_surprisal: float | None = None
    target_entropy: float | None = None
    target_rhythm_surprisal: float | None = None
    mean_rhythm_surprisal: float | None = None
    curve: list[float] | None = None
    bar_surprisal: list[float | None] | None = None
    curve_error: float | None = None
    target_probe: float | None = None
    probe_note: int | None = None
    probe_pitch: float | None = None
    probe_surprisal: float | None = None
    probe_leap: float | None = None
    probe_in_key: bool | None = None
    probe_onset_s: float | None = None
    probe_sample: int | None = None
    standard_pitch: float | None = None
    files: dict[str, Path] = field(default_factory=dict)
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    synth_version: str = __version__

    @property
    def melody(self) -> Melody:
        """The notes, with their key, metre and tempo."""
        metre = tempo = None
        if self.metre:
            beats, unit = map(int, self.metre.split("/"))
            metre = Metre(beats, unit, self.pickup)
        if self.tempo:
            tempo = Tempo(*zip((0.0, self.tempo), *self.tempo_changes, strict=True))
        onsets, durations, pitches = map(np.array, (self.onsets_s, self.durations_s, self.pitches))
        return Melody(
            onsets, durations, pitches, self.name, key=Key.parse(self.key), metre=metre, tempo=tempo
        )

    def summary(self) -> str:
        facts = [self.key, self.metre, f"{len(self.pitches)} notes"]
        bits = f"surprisal {self.mean_surprisal:.2f} and entropy {self.mean_entropy:.2f} bits ({self.model})"
        return f"{self.name}: {', '.join(filter(None, facts))}; {bits}"

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each note."""
        for note, surprisal, entropy in zip(self.melody.rows(), self.surprisal, self.entropy, strict=True):
            yield note | {"surprisal": surprisal, "entropy": entropy}

    def plot(self) -> "Figure":
        from synth.melody.engraving import notation_figure

        # The first note is not predicted from anything, and would dwarf the rest.
        bits = {"Surprisal": self.surprisal, "Entropy": self.entropy}
        curves = {label: np.array([None, *values[1:]], float) for label, values in bits.items()}
        marked = [self.probe_note - 1] if self.probe_note else []
        return notation_figure(self.melody, curves, self.summary(), marked=marked)

    def sound(self) -> Sound:
        """The tune at the common loudness. A probe's versions all take the gain of their standard."""
        melody, playing = self.melody, {name: self.settings[name] for name in SOUND_OPTIONS}
        sound = standard = render_melody(melody, **playing)
        if self.probe_note and self.standard_pitch != self.probe_pitch:
            pitches = melody.pitches.copy()
            pitches[self.probe_note - 1] = self.standard_pitch
            standard = render_melody(replace(melody, pitches=pitches), **playing)
        power = gated_power(weighted_power(standard.samples[:, 0], standard.rate), standard.rate)
        samples = sound.samples * np.sqrt(power_at(LOUDNESS_LUFS) / power)
        check_headroom(abs(samples).max(), melody, voice_of(playing["instrument"], playing["soundfont"]))
        return Sound(samples, sound.rate)

    def wav(self) -> bytes:
        return self.sound().wav()

    def midi(self) -> bytes:
        """The tune as a MIDI file."""
        return midi_bytes(self.melody, program=program_of(self.settings["instrument"]))

    def musicxml(self) -> bytes:
        """The tune as a score."""
        return musicxml_bytes(self.melody, program=program_of(self.settings["instrument"]))

    def write(self, path: Path, force: bool) -> None:
        if contents := {".wav": self.wav, ".mid": self.midi, ".musicxml": self.musicxml}.get(
            path.suffix.lower()
        ):
            write_bytes(path, contents(), force=force)
        else:
            super().write(path, force)


def read_tune(path: PathLike) -> Tune:
    """The tune that a JSON record holds."""
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SynthError(f"{path}: is not a record of synth compose; give the .json beside a composed tune")
    data = migrated(path, data, data.get("format_version"))
    try:
        tune = Tune(**{item.name: data[item.name] for item in fields(Tune)})
        notes = len(tune.melody)
        if Path(tune.name).name != tune.name or not set(SOUND_OPTIONS) <= tune.settings.keys():
            raise ValueError("its name or settings are wrong")
        if not len(tune.surprisal) == len(tune.entropy) == notes >= (tune.probe_note or 1) > 0:
            raise ValueError("its notes do not add up")
        tune.summary()
    except (KeyError, TypeError, ValueError, AttributeError, SynthError) as error:
        raise SynthError(
            f"{path}: the record is incomplete or was edited ({error}); use the original"
        ) from error
    return tune
