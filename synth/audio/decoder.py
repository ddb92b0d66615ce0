"""Decoding a sound file whole or refusing it. Left alone, libsndfile reads what it can and says nothing."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from synth.arrays import Floats
from synth.audio.mp3_warnings import collecting
from synth.errors import SynthError
from synth.files import PathLike

#: Common formats that libsndfile lacks.
NEED_CONVERTING = frozenset({".m4a", ".m4b", ".aac", ".mp4", ".mov", ".mkv", ".webm", ".wma", ".amr", ".3gp"})

_READABLE = {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au"}
_READABLE |= {".caf", ".w64", ".rf64", ".sph"}

#: What counts as a recording. Formats that need converting are here too, so that a batch names those files
#: and does not pass over them.
SUFFIXES = NEED_CONVERTING | _READABLE

_CUT_SHORT = "is cut short or damaged; copy it again, or keep what is left"
_WRONG_LENGTH = "states a wrong length, so part of it would be missed; convert it"
_UNKNOWN_LENGTH = 2**63 - 1
_SLACK_BYTES = 64
_MAX_HEADER_BYTES = 65536
_OGG_SERIAL = slice(14, 18)

# Lines of libsndfile's log for a chunk that is larger than the file: WAV, AIFF, AU, W64 and RF64.
_SHORT_CHUNK = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.M)
_MP3_START = re.compile(rb"(TAG.{125})?(ID3|\xff[\xe0-\xff])", re.S)


def _refusal(path: PathLike, cause: str) -> SynthError:
    source = Path(path)
    target = source.with_name(source.stem + ("-copy.flac" if source.suffix.lower() == ".flac" else ".flac"))
    return SynthError(f"{path}: {cause} with: {shlex.join(['ffmpeg', '-i', str(source), str(target)])}")


def _is_placeholder(size: int) -> bool:
    """A program that writes to a pipe cannot know the size, and states one near the largest possible."""
    return any(0 <= top - size <= 2**24 for top in (2**31, 2**32))


def _mp3_counts_its_frames(handle: BinaryIO) -> bool:
    """Whether the first frame is a Xing or Info tag. Without one, the stated length is only an estimate."""
    handle.seek(0)
    header = handle.read(10)
    if header.startswith(b"ID3"):
        handle.seek(sum(byte << 7 * place for place, byte in enumerate(header[:5:-1])), os.SEEK_CUR)
    return bool(re.search(b"Xing|Info", handle.read(_SLACK_BYTES)))


def _ogg_is_chained(path: PathLike, size: int) -> bool:
    """Whether the last page belongs to another stream than the first. libsndfile reads only the first."""
    with Path(path).open("rb") as handle:
        first = handle.read(_SLACK_BYTES)
        handle.seek(max(size - _MAX_HEADER_BYTES, 0))
        tail = handle.read()
    return tail[tail.rfind(b"OggS\0") :][_OGG_SERIAL] != first[_OGG_SERIAL]


def _may_be_mp3(path: PathLike, handle: BinaryIO) -> bool:
    start = handle.read(3)
    handle.seek(0)
    return Path(path).suffix.lower() == ".mp3" or bool(_MP3_START.match(start))


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which restarts the MP3 decoder and garbles a block.
        return False


class Decoder:
    """An open recording of ``frames`` frames of ``channels`` channels at ``rate``."""

    def __init__(self, path: PathLike, handle: BinaryIO, stream: _Stream) -> None:
        self._path, self._handle, self._stream = path, handle, stream
        self._size = os.fstat(handle.fileno()).st_size
        self._position = 0
        self._remarks: list[bytes] = []
        self.frames: int = stream.frames
        self.channels: int = stream.channels
        self.rate: int = stream.samplerate
        self._check_header()
        if self.frames == _UNKNOWN_LENGTH:
            with _Stream(path) as counter:
                self.frames = sum(iter(lambda: len(counter.read(1 << 16, "int16")), 0))

    def _quietly(self) -> AbstractContextManager[None]:
        return collecting(self._remarks) if self._stream.format == "MP3" else nullcontext()

    def _check_header(self) -> None:
        log = self._stream.extra_info
        sizes = [(int(stated), int(found)) for stated, found in _SHORT_CHUNK.findall(log)]
        if any(stated > found + _SLACK_BYTES and not _is_placeholder(stated) for stated, found in sizes):
            raise _refusal(self._path, _CUT_SHORT)
        if "Ogg: Junk after the last page" in log:
            raise _refusal(self._path, _CUT_SHORT)
        never_closed = not self.frames and self._size > _MAX_HEADER_BYTES
        overflowed = self._stream.format in ("WAV", "WAVEX") and self._size > 2**32 + 8
        chained = self._stream.format == "OGG" and _ogg_is_chained(self._path, self._size)
        if never_closed or overflowed or chained:
            raise _refusal(self._path, _WRONG_LENGTH)

    def _check_end(self) -> None:
        is_mp3 = self._stream.format == "MP3"
        if self._position < self.frames:
            if not is_mp3 or _mp3_counts_its_frames(self._handle):
                raise _refusal(self._path, _CUT_SHORT)
            self.frames = self._position
        elif is_mp3:
            # The handle shares its place with the decoder's. An estimate is good to within half a percent.
            unread = self._size - self._handle.tell()
            if unread > max(4096, self._size / 200) and _MP3_START.match(self._handle.read(256)):
                raise _refusal(self._path, _WRONG_LENGTH)

    def seek(self, frame: int) -> None:
        """Go on from ``frame``, or from the end if that comes first."""
        if 0 < frame < self.frames:
            # A frame of MP3 draws on those before it, so decoding has to start early.
            run_up = min(frame, self.rate) if self._stream.format == "MP3" else 0
            with self._quietly():
                self._stream.seek(frame - run_up)
                self._stream.read(run_up)
        self._position = min(frame, self.frames)

    def read(self, frames: int) -> Floats:
        """The next ``frames`` frames by channels, or fewer at the end."""
        frames = min(frames, self.frames - self._position)
        if not frames:
            return np.empty((0, self.channels))
        with self._quietly():
            samples: Floats = self._stream.read(frames, always_2d=True)
        if any(b"Skipped" in remark for remark in self._remarks):  # Everything after it would come early.
            raise _refusal(self._path, _CUT_SHORT)
        if not np.isfinite(samples).all():
            seconds = (self._position + np.isfinite(samples).all(axis=1).argmin()) / self.rate
            raise SynthError(
                f"{self._path}: has a NaN or infinite sample at {seconds:.3f} s; export it again"
            )
        self._position += len(samples)
        if len(samples) < frames or self._position == self.frames:
            self._check_end()
        return samples


def _stream(path: PathLike, handle: BinaryIO) -> _Stream:
    if not os.fstat(handle.fileno()).st_size:
        raise SynthError(f"{path}: is empty; save or copy it again")
    try:
        with collecting([]) if _may_be_mp3(path, handle) else nullcontext():
            return _Stream(os.dup(handle.fileno()))
    except soundfile.LibsndfileError as error:
        suffix = Path(path).suffix.lower()
        if suffix in NEED_CONVERTING:
            raise _refusal(path, f"{suffix[1:].upper()} cannot be read; convert it") from error
        if suffix not in SUFFIXES:
            raise SynthError(
                f"{path}: has an unknown extension, and holds no sound; check the file"
            ) from error
        cause = "is damaged, or is not WAV, FLAC, OGG or MP3 inside; if it plays elsewhere, convert it"
        raise _refusal(path, cause) from error


@contextmanager
def decoding(path: PathLike) -> Iterator[Decoder]:
    """Open a recording. Any fault in it, now or when it is read, is one line that names the cure."""
    try:
        with Path(path).open("rb", buffering=0) as handle, _stream(path, handle) as stream:
            yield Decoder(path, handle, stream)
    except OSError as error:
        raise SynthError(f"{path}: cannot be read ({error.strerror}); check the path") from error
    except soundfile.LibsndfileError as error:
        raise _refusal(path, _CUT_SHORT) from error
