"""The sound files of a dichotic set."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from synth.audio.dichotic import dichotic_pair
from synth.audio.instruments import program_of
from synth.audio.render import check_playable
from synth.audio.sound import sound_bytes
from synth.errors import SynthError, check_choice
from synth.files import write_bytes
from synth.parallel import attempt, map_jobs, report_progress
from synth.stimuli.dichotic.manifest import Stimulus

# Sounds are made this many at a time, so that those waiting to be written take little memory.
_SOUNDS_AT_ONCE = 24


@dataclass(frozen=True)
class Playback:
    """How the melodies of a set are played and stored."""

    instruments: tuple[str, ...]
    sample_rate: int
    soundfont: str | None
    format: str

    def __post_init__(self) -> None:
        check_choice("format (lossy ones mix the ears)", self.format, ("wav", "flac"))
        if len(self.instruments) != 2 or len(set(map(program_of, self.instruments))) != 2:
            raise SynthError("`instruments` needs two different ones, such as violin,clarinet")
        for instrument in self.instruments:
            check_playable(instrument, self.soundfont, self.sample_rate)

    @property
    def suffix(self) -> str:
        """The extension of the sound files."""
        return f".{self.format}"

    def sound(self, stimulus: Stimulus) -> bytes:
        """The contents of a stimulus's file."""
        pair, (for_synth, for_original) = stimulus.pair, stimulus.instruments
        ears = [(pair.synth, for_synth), (pair.original, for_original)]
        (left, for_left), (right, for_right) = ears if stimulus.synth_ear == "left" else ears[::-1]
        sound = dichotic_pair(
            left,
            right,
            (for_left, for_right),
            onset_s=pair.onset_s,
            sample_rate=self.sample_rate,
            soundfont=self.soundfont,
        )
        return sound_bytes(sound, self.suffix)


def write_sounds(
    out: Path, stimuli: list[Stimulus], playback: Playback, jobs: int | None
) -> dict[str, SynthError]:
    """Write the sounds that are not there yet. Returns the error of each melody that cannot be played."""
    missing, failures = [s for s in stimuli if not (out / s.row["file"]).exists()], {}
    for start in range(0, len(missing), _SOUNDS_AT_ONCE):
        some = missing[start : start + _SOUNDS_AT_ONCE]
        sounds = map_jobs(partial(attempt, playback.sound), some, jobs=jobs, threads=True)
        for stimulus, sound in zip(some, sounds, strict=True):
            if isinstance(sound, SynthError):
                failures[stimulus.pair.name] = sound
            else:
                write_bytes(out / stimulus.row["file"], sound)
        report_progress("Rendering", start + len(some), len(missing))
    return failures
