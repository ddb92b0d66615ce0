"""Sound in memory and in files. Samples are frames by channels, with full scale 1; nothing is mixed down."""

import io
import itertools
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile

from synth.arrays import Floats, as_floats
from synth.audio.decoder import Decoder, decoding
from synth.errors import SynthError
from synth.files import FIGURE_SUFFIXES, PathLike, write_bytes
from synth.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: What can be written. Lossy formats move onsets, and their joint stereo mixes the ears.
OUTPUT_SUFFIXES = (".wav", ".flac")

#: The most samples, over all channels, in one :class:`Sound`: 38 minutes of mono at 44.1 kHz.
MAX_SAMPLES = 100_000_000

_FULL_SCALE = 32768
_PLAYED_S = 120


@dataclass(frozen=True, eq=False, repr=False)
class Sound(Result):
    """``samples`` (frames by channels; a flat array is one channel) at ``rate`` frames a second."""

    SUFFIXES = (*OUTPUT_SUFFIXES, *FIGURE_SUFFIXES)

    samples: Floats
    rate: int

    def __post_init__(self) -> None:
        samples = as_floats("its samples", self.samples)
        has_whole_rate = isinstance(self.rate, Real) and self.rate > 0 and self.rate % 1 == 0
        if samples.ndim not in (1, 2) or not has_whole_rate:
            raise SynthError("a sound needs samples shaped frames by channels, and a whole rate above 0")
        object.__setattr__(self, "rate", int(self.rate))
        object.__setattr__(self, "samples", samples[:, None] if samples.ndim == 1 else samples)

    @property
    def channels(self) -> int:
        """How many channels there are."""
        return int(self.samples.shape[1])

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return len(self.samples) / self.rate

    def summary(self) -> str:
        return f"{self.duration:.2f} s, {self.channels} channel{'s' * (self.channels > 1)}, {self.rate} Hz"

    def plot(self) -> "Figure":
        from synth.audio.figure import waveform_figure

        return waveform_figure(self.samples, self.rate)

    def wav(self) -> bytes:
        opening = self.samples[: _PLAYED_S * self.rate]
        return sound_bytes(Sound(opening / max(abs(opening).max(initial=0), 1), self.rate))

    def write(self, path: Path, force: bool) -> None:
        if path.suffix.lower() in OUTPUT_SUFFIXES:
            write_bytes(path, sound_bytes(self, path.suffix), force=force)
        else:
            super().write(path, force)


@dataclass(frozen=True, eq=False, repr=False)
class NamedSound(Sound):
    """Sound in memory that stands in for a file. As text, it is its ``name``, as a path is."""

    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def source(self) -> str:
        """What it is called as an input."""
        return self.name


#: What the readers here take. :func:`synth.audio.inputs.as_recording` makes one of anything that users pass.
Recording = PathLike | NamedSound


class _InMemory:
    """Reads a sound as a :class:`Decoder` reads a file."""

    def __init__(self, sound: Sound) -> None:
        self._unread = self._samples = sound.samples
        self.frames, self.channels, self.rate = len(sound.samples), sound.channels, sound.rate

    def seek(self, frame: int) -> None:
        self._unread = self._samples[frame:]

    def read(self, frames: int) -> Floats:
        block, self._unread = self._unread[:frames], self._unread[frames:]
        return block


def _opened(recording: Recording) -> AbstractContextManager[Decoder | _InMemory]:
    return nullcontext(_InMemory(recording)) if isinstance(recording, Sound) else decoding(recording)


@dataclass(frozen=True)
class SoundInfo:
    """The size of a recording."""

    frames: int
    channels: int
    rate: int

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return self.frames / self.rate


def sound_info(path: Recording) -> SoundInfo:
    """The size of a recording, without keeping its samples."""
    with _opened(path) as file:
        return SoundInfo(file.frames, file.channels, file.rate)


def read_frames(path: Recording, *, start_s: float = 0.0, duration_s: float | None = None) -> Sound:
    """A recording, or ``duration_s`` seconds of it from ``start_s``, with all its channels."""
    with _opened(path) as file:
        start = max(round(start_s * file.rate), 0)
        frames = max(file.frames - start, 0)
        if duration_s is not None:
            frames = min(frames, max(round(duration_s * file.rate), 0))
        if frames * file.channels > MAX_SAMPLES:
            minutes = MAX_SAMPLES / file.channels / file.rate / 60
            raise SynthError(f"{path}: is longer than {minutes:.0f} minutes, the limit here; split it")
        file.seek(start)
        return Sound(file.read(frames), file.rate)


def read_blocks(path: Recording, *, block_s: float = 30.0) -> Iterator[tuple[float, Sound]]:
    """A recording of any length, as (start in seconds, block). One with no samples gives one empty block."""
    with _opened(path) as file:
        step = max(round(block_s * file.rate), 1)
        for start in itertools.count(0, step):
            block = file.read(step)
            if start and not len(block):
                return
            yield start / file.rate, Sound(block, file.rate)


def check_writable(path: PathLike) -> None:
    """Refuse a file name whose format cannot be written."""
    if Path(path).suffix.lower() not in OUTPUT_SUFFIXES:
        raise SynthError(
            f"{path}: sound is written as WAV or FLAC only, as lossy formats move onsets and mix the ears; "
            "end the name in .wav or .flac"
        )


def sound_bytes(sound: Sound, suffix: str = ".wav") -> bytes:
    """The contents of a 16-bit WAV or FLAC file. There is no dither, and clipping is refused."""
    check_writable(f"sound{suffix}")
    peak = np.maximum(sound.samples.max(initial=0), -sound.samples.min(initial=0))
    if not peak <= 1:
        raise SynthError(f"the sound peaks at {peak:.3g} times full scale and would clip; lower its level")
    steps = np.rint(sound.samples * _FULL_SCALE).clip(max=_FULL_SCALE - 1).astype(np.int16)
    buffer = io.BytesIO()
    try:
        soundfile.write(buffer, steps, sound.rate, "PCM_16", format=suffix[1:])
    except soundfile.LibsndfileError as error:
        raise SynthError(
            f"{suffix} cannot hold {sound.channels} channels at {sound.rate} Hz; use .wav"
        ) from error
    return buffer.getvalue()
