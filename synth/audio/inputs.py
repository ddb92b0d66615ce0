"""Recordings as a kind of input: files, which are read in blocks, and sound that is in memory already."""

import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from synth.audio.decoder import SUFFIXES
from synth.audio.objects import is_foreign_sound, samples_and_rate
from synth.audio.sound import NamedSound, Recording, Sound, check_writable, read_frames
from synth.errors import SynthError, naming
from synth.files import PathLike
from synth.inputs import Input, Kind, one_input
from synth.melody.inputs import SUFFIXES as MELODY_SUFFIXES
from synth.options import Force, Option, public

_LONGEST_S = 10**9

#: A path, ``(samples, rate)``, a ``Sound``, or a Parselmouth ``Sound``, which is not imported here.
SoundLike = Any

OneSound = Annotated[SoundLike, Option("A recording: a file, (samples, rate) or a sound object.", "AUDIO")]


def _claims(thing: Any) -> bool:
    return isinstance(thing, Sound) or is_foreign_sound(thing)


RECORDINGS = Kind(
    "recording",
    frozenset(SUFFIXES),
    _claims,
    forms="a file, a Sound or (samples, rate)",
    comes_with_notes=True,
)


def _is_corpus_id(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z]+/[0-9]+", name)) and not Path(name).exists()


def recording_of(given: Input) -> Recording:
    """What the readers of sound take: the input's path, or its samples under its name."""
    if isinstance(given.source, str):
        if Path(given.source).suffix.lower() in MELODY_SUFFIXES or _is_corpus_id(given.source):
            raise SynthError(
                f"{given.name}: is not a recording; give a sound file, or make one with `synth render`"
            )
        return given.source
    with naming(given.name):
        sound = given.source if isinstance(given.source, Sound) else Sound(*samples_and_rate(given.source))
    if not np.isfinite(sound.samples).all():
        raise SynthError(f"{given.name}: has a NaN or infinite sample; remove it")
    return NamedSound(sound.samples, sound.rate, given.name)


def as_recording(thing: SoundLike) -> Recording:
    """One recording, from anything that a user may pass for it."""
    return recording_of(one_input(thing, RECORDINGS))


@public
def read_sound(
    path: OneSound,
    *,
    start_s: Annotated[float, Option("Where to begin, in seconds.", "S", 0, _LONGEST_S)] = 0.0,
    duration_s: Annotated[float | None, Option("Seconds to read. Default: all.", "S", 0, _LONGEST_S)] = None,
) -> Sound:
    """A recording, or a stretch of it, with all its channels at its own rate.

    >>> read_sound("phrase.wav", duration_s=0.5).samples.shape
    (8000, 1)
    """
    return read_frames(as_recording(path), start_s=start_s, duration_s=duration_s)


@public
def write_sound(
    path: Annotated[PathLike, Option("A WAV or FLAC file.")], sound: OneSound, *, force: Force = False
) -> Path:
    """Write a sound with 16 bits a sample. One that would clip is refused.

    >>> write_sound("silence.flac", ([0.0] * 8000, 8000)).name
    'silence.flac'
    """
    check_writable(path)
    return (sound if isinstance(sound, Sound) else read_sound(sound)).save(path, force=force)
