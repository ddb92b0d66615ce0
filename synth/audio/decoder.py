"""Decoding a sound file whole or refusing it. PyAV reads what libsndfile cannot."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from synth.arrays import Floats
from synth.audio.framing import is_beyond_libsndfile, is_whole
from synth.errors import SynthError
from synth.files import PathLike, unreadable

#: What counts as a recording.
SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".m4b", ".aac", ".weba", ".mka", ".wma", ".amr", ".3ga"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ogv", ".mts", ".m2ts", ".3gp"),
}

_UNKNOWN_LENGTH = 2**63 - 1
_MAX_HEADER_BYTES = 65536


def _refusal(path: PathLike, cause: str) -> SynthError:
    source = Path(path)
    target = source.with_name(source.stem + ("-copy.flac" if source.suffix.lower() == ".flac" else ".flac"))
    return SynthError(f"{path}: {cause} with: {shlex.join(['ffmpeg', '-i', str(source), str(target)])}")


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which is slow, and fails at an end that is not stated.
        return False


def _stream(path: Path) -> _Stream:
    with path.open("rb") as handle:  # Given a name, libsndfile would guess the format from it.
        return _Stream(os.dup(handle.fileno()))


class Decoder:
    """An open recording of ``frames`` frames of ``channels`` channels at ``rate``."""

    def __init__(self, path: PathLike, stream: Any, frames: int) -> None:
        self._path, self._stream, self._position = path, stream, 0
        self.frames, self.channels, self.rate = frames, int(stream.channels), int(stream.samplerate)

    def seek(self, frame: int) -> None:
        """Go on from ``frame``, or from the end if that comes first."""
        if 0 < frame < self.frames:
            self._stream.seek(frame)
        self._position = min(frame, self.frames)

    def read(self, frames: int) -> Floats:
        """The next ``frames`` frames by channels, or fewer at the end."""
        frames = min(frames, self.frames - self._position)
        samples: Floats = (
            self._stream.read(frames, always_2d=True) if frames else np.empty((0, self.channels))
        )
        if len(samples) < frames:
            raise EOFError
        if not np.isfinite(samples).all():
            seconds = (self._position + np.isfinite(samples).all(axis=1).argmin()) / self.rate
            raise SynthError(
                f"{self._path}: has a NaN or infinite sample at {seconds:.3f} s; export it again"
            )
        self._position += frames
        return samples


def _stated_frames(path: Path, size: int) -> int | None:
    """The length by libsndfile, or None where it cannot open the file."""
    try:
        stream = _stream(path)
    except soundfile.LibsndfileError:
        return None
    with stream:
        never_closed = not stream.frames and size > _MAX_HEADER_BYTES
        if never_closed or (stream.format in ("WAV", "WAVEX") and size > 2**32 + 8):
            raise _refusal(path, "states a wrong length, so part of it would be missed; convert it")
        if stream.frames == _UNKNOWN_LENGTH:
            return sum(iter(lambda: len(stream.read(1 << 16, "int16")), 0))
        return int(stream.frames)


@lru_cache(maxsize=16)
def _examined(path: Path, size: int, identity: tuple[int, ...]) -> tuple[Callable[[], Any], int]:
    """What opens a file that passes the checks, and its length. ``identity`` changes with the file."""
    with path.open("rb") as handle:
        if not is_whole(handle, size):
            raise EOFError
        frames = None if is_beyond_libsndfile(handle, size) else _stated_frames(path, size)
    if frames is not None:
        return partial(_stream, path), frames
    from synth.audio import media

    found = media.survey(path)
    return partial(media.Media, path, found), found.frames


@contextmanager
def decoding(path: PathLike) -> Iterator[Decoder]:
    """Open a recording. Any fault in it, now or when it is read, is one line that names the cure."""
    try:
        status = Path(path).stat()
        if not status.st_size:
            raise SynthError(f"{path}: is empty; save or copy it again")
        identity = status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        opener, frames = _examined(Path(path), status.st_size, identity)
        with closing(opener()) as stream:
            yield Decoder(path, stream, frames)
    except OSError as error:
        raise unreadable(path, error) from error
    except (EOFError, soundfile.LibsndfileError) as error:
        if Path(path).suffix.lower() not in SUFFIXES:
            raise SynthError(
                f"{path}: has an unknown extension, and holds no sound; check the file"
            ) from error
        raise _refusal(
            path, "is cut short or damaged, or in a format that cannot be read; copy it again, or convert it"
        ) from error
