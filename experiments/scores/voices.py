"""Recorded speech and song, as transcribed: whole, in excerpts and in simulated rooms.

The speakers that are held out are those that transcription's networks never heard either. Set TRACK_CACHE to
a folder to keep transcriptions between runs, and empty it when transcription changes.
"""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from joblib import Memory

from experiments.degradations import ROOMS
from synth.audio.inputs import as_recording, read_sound
from synth.audio.sound import Sound
from synth.features.line import Line, measure_line
from synth.features.phrases import phrases_of
from synth.seeds import stream
from synth.transcription.hearing import Hearing
from synth.transcription.stretches import stretches

FITTING_READERS, FITTING_ACTORS = 86, 10
FITTING_ROOMS = ("white noise", "reverberation", "distant reverberation")

cached = Memory(os.environ.get("TRACK_CACHE"), verbose=0).cache


def heard(sound: Sound) -> Hearing:
    """A mono sound of up to 30 s, transcribed as ``synth score`` does it."""
    (part,) = stretches(as_recording(sound))
    return Hearing(part.tracks, part.notes, part.style, part.limits, part.restored)


@cached
def recorded(
    path: Path, room: str | None = None, start_s: float = 0, seconds: float | None = None
) -> Hearing:
    """An excerpt of a recording, in one of ``ROOMS`` or as it is."""
    sound = read_sound(path, start_s=start_s, duration_s=seconds)
    if room:
        sound = Sound(ROOMS[room](sound.samples[:, 0], sound.rate, stream(0, path.name, room)), sound.rate)
    return heard(sound)


def measured(hearing: Hearing, wanted: Collection[str]) -> Line:
    """The features of its phrases."""
    return measure_line(phrases_of(hearing.notes, hearing.tracks), wanted=wanted)


def readers(data: Path, held_out: bool) -> list[Path]:
    """One recording by each reader of LibriSpeech."""
    paths = sorted((data / "librispeech").glob("*.flac"))
    return paths[FITTING_READERS:] if held_out else paths[:FITTING_READERS]


def actors(data: Path, held_out: bool) -> list[tuple[str, bool, Path]]:
    """(actor, sung, file) for the clips of RAVDESS."""
    return [
        (f"actor {clip.speaker}", clip.label == "song", data / "ravdess" / clip.file)
        for clip in pd.read_csv(data / "ravdess" / "labels.csv").itertuples()
        if (clip.speaker > FITTING_ACTORS) == held_out
    ]
