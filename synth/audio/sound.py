"""Sound in memory and in files. Samples are frames by channels, with full scale 1; nothing is mixed down."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from synth.arrays import Floats
from synth.audio.decoder import NEED_CONVERTING, decoding
from synth.errors import SynthError
from synth.files import PathLike, write_bytes

_READABLE = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au"}
_READABLE |= {".caf", ".w64", ".rf64", ".sph"}

#: What counts as a recording. Formats that need converting are here too, so that a batch names those files
#: and does not pass over them.
SUFFIXES = NEED_CONVERTING | _READABLE

#: What can be written. Lossy formats move onsets, and their joint stereo mixes the ears.
OUTPUT_SUFFIXES = (".wav", ".flac")

#: The most samples, over all channels, in one :class:`Sound`: 38 minutes of mono at 44.1 kHz.
MAX_SAMPLES = 100_000_000

_FULL_SCALE = 32768
_FRAMES_AT_ONCE = 1 << 17


@dataclass(frozen=True, eq=False)
class Sound:
    """``samples`` (frames by channels; a flat array is one channel) at ``rate`` frames a second."""

    samples: Floats
    rate: int

    def __post_init__(self) -> None:
        samples = np.asarray(self.samples, dtype=np.float64)
        if samples.ndim not in (1, 2) or not self.rate > 0:
            raise SynthError("a sound needs samples shaped frames by channels, and a rate above 0")
        object.__setattr__(self, "samples", samples[:, None] if samples.ndim == 1 else samples)

    @property
    def channels(self) -> int:
        """How many channels there are."""
        return int(self.samples.shape[1])

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return len(self.samples) / self.rate


@dataclass(frozen=True)
class SoundInfo:
    """What a file's header says. For an MP3 without a length tag, ``frames`` is an estimate."""

    frames: int
    channels: int
    rate: int

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.frames / self.rate


def sound_info(path: PathLike) -> SoundInfo:
    """The size of a recording, without reading its samples."""
    with decoding(path) as file:
        return SoundInfo(file.frames, file.channels, file.rate)


def read_sound(path: PathLike, *, start_s: float = 0.0, duration_s: float | None = None) -> Sound:
    """A recording, or ``duration_s`` seconds of it from ``start_s``, with all its channels at its own rate.

    >>> left = read_sound("pair.wav").samples[:, 0]
    """
    with decoding(path) as file:
        start = max(round(start_s * file.rate), 0)
        frames = max(file.frames - start, 0)
        if duration_s is not None:
            frames = min(frames, max(round(duration_s * file.rate), 0))
        if frames * file.channels > MAX_SAMPLES:
            minutes = MAX_SAMPLES / file.channels / file.rate / 60
            raise SynthError(f"{path}: is longer than {minutes:.0f} minutes, the limit here; split it")
        file.seek(start)
        return Sound(file.read(frames), file.rate)


def read_blocks(
    path: PathLike, *, block_s: float = 30.0, overlap_s: float = 0.0
) -> Iterator[tuple[float, Sound]]:
    """A recording of any length, as (start in seconds, block).

    Blocks start every ``block_s`` seconds, and each runs ``overlap_s`` seconds into the next. The last ends
    with the file. A file with no samples gives one empty block.
    """
    with decoding(path) as file:
        step = max(round(block_s * file.rate), 1)
        start, block = 0, file.read(step + round(overlap_s * file.rate))
        while True:
            yield start / file.rate, Sound(block, file.rate)
            fresh = file.read(step)
            if not len(fresh):
                return
            start, block = start + step, np.concatenate([block[step:], fresh])


def check_output(path: PathLike) -> None:
    """Refuse a file name whose format cannot be written."""
    if Path(path).suffix.lower() not in OUTPUT_SUFFIXES:
        raise SynthError(
            f"{path}: sound is written as WAV or FLAC only, as lossy formats move onsets and mix the ears; "
            "end the name in .wav or .flac"
        )


def sound_bytes(sound: Sound, suffix: str = ".wav") -> bytes:
    """The contents of a 16-bit WAV or FLAC file. There is no dither, and clipping is refused."""
    check_output(f"sound{suffix}")
    peak = np.maximum(sound.samples.max(initial=0), -sound.samples.min(initial=0))
    if not peak <= 1:
        raise SynthError(f"the sound peaks at {peak:.3g} times full scale and would clip; lower its level")
    buffer = io.BytesIO()
    try:
        with soundfile.SoundFile(
            buffer, "w", sound.rate, sound.channels, "PCM_16", format=suffix[1:]
        ) as file:
            for start in range(0, len(sound.samples), _FRAMES_AT_ONCE):
                scaled = sound.samples[start : start + _FRAMES_AT_ONCE] * _FULL_SCALE
                np.minimum(np.rint(scaled, out=scaled), _FULL_SCALE - 1, out=scaled)
                file.write(scaled.astype(np.int16))
    except soundfile.LibsndfileError as error:
        raise SynthError(
            f"{suffix} cannot hold {sound.channels} channels at {sound.rate} Hz; use .wav"
        ) from error
    return buffer.getvalue()


def write_sound(path: PathLike, sound: Sound, *, force: bool = False) -> Path:
    """Write a WAV or FLAC file atomically."""
    check_output(path)
    return write_bytes(path, sound_bytes(sound, Path(path).suffix), force=force)
