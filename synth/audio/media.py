"""MP3, and the files of phones, browsers and cameras, through PyAV.

Their lengths are often estimates or missing, and their timestamps rounded. So a file is decoded once to
count and check its samples, and that pass leaves marks by which a seek lands on the exact sample.
"""

import logging
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from synth.arrays import Floats
from synth.errors import SynthError

log = logging.getLogger(__name__)

# FFmpeg also knows playlists, which would open other files and addresses.
_OPTIONS = {"format_whitelist": "mov,matroska,aac,mp3,ogg,avi,amr,mpegts,caf"}
#: Timestamps are rounded and jitter. A larger jump is a stretch that the recorder left out, and is silent.
_JITTER_S = 0.1
_MARK_EVERY_S = 2
_TS_PACKET_BYTES = (188, 192)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    """Any fault in the file is an ``EOFError``."""
    try:
        with av.open(f"file:{path}", container_options=_OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise SynthError(f"{path}: has no sound track; check the file")
            has_whole_packets = any(path.stat().st_size % size == 0 for size in _TS_PACKET_BYTES)
            if container.format.name == "mpegts" and not has_whole_packets:
                raise EOFError
            if container.streams.audio[0].codec_context is None:
                raise EOFError
            yield container
    except av.FFmpegError as error:
        raise EOFError from error


def _decoded(container: InputContainer) -> Iterator[tuple[av.AudioFrame, int]]:
    """Each decoded frame, and the stated length of its packet."""
    stream, began, ended = container.streams.audio[0], False, False
    is_mp3, is_opus = container.format.name == "mp3", stream.codec_context.name == "opus"
    for packet in container.demux(stream):
        if is_mp3 and packet.size and bytes(packet)[0] != 0xFF:  # Tags at either end; a hole anywhere else.
            ended = began
            continue
        # Opus would play a packet that was wiped as 10 ms of sound, and all that follows would come early.
        if is_opus and packet.size > 2 and not any(bytes(packet)):
            raise EOFError
        for frame in packet.decode():
            if ended or (packet.is_corrupt and not is_mp3):
                raise EOFError
            began = True
            yield frame, packet.duration or 0


@dataclass(frozen=True)
class Survey:
    """``marks`` gives the frame at some timestamps: the first, each after a gap, and one every 2 s."""

    frames: int
    channels: int
    rate: int
    marks: dict[int | None, int]


def _start_of_picture(container: InputContainer) -> float:
    """In seconds; infinite where there is no picture but a cover."""
    films = [video for video in container.streams.video if not video.disposition & Disposition.attached_pic]
    return min((float((film.start_time or 0) * (film.time_base or 0)) for film in films), default=np.inf)


def survey(path: Path) -> Survey:
    """Decode the first sound track, and keep only its size. A video's time starts with its picture."""
    with _opened(path) as container:
        stream, *others = container.streams.audio
        if others:
            log.warning(f"{path}: has {len(others) + 1} sound tracks, and only the first is read")
        due = _start_of_picture(container)
        marks: dict[int | None, int] = {}
        shapes, position, marked = set(), 0, 0
        for frame, length in _decoded(container):  # noqa: B007 (the last is needed below)
            time = due if frame.time is None else frame.time
            gap = time - due
            shapes.add((len(frame.layout.channels), frame.rate))
            if len(shapes) > 1 or (marks and gap < -_JITTER_S):
                raise EOFError
            skipped = round(gap * frame.rate) if gap > (_JITTER_S if marks else 0) else 0
            position += skipped
            needs_mark = skipped or not marks or position - marked >= _MARK_EVERY_S * frame.rate
            if needs_mark and frame.pts is not None:
                marks[frame.pts] = marked = position
            position, due = position + frame.samples, time + frame.samples / frame.rate
        if not marks:
            raise EOFError
        if "mp4" in container.format.name and stream.time_base:
            if ((stream.start_time or 0) + (stream.duration or 0)) * stream.time_base > due + _JITTER_S:
                raise EOFError
            if stream.frames and length:  # The rest of the last packet is the encoder's padding.
                position -= max(frame.samples - round(length * stream.time_base * frame.rate), 0)
        return Survey(position, *shapes.pop(), marks)


def _pieces(path: Path, found: Survey, start: int) -> Generator[tuple[int, Floats], None, None]:
    """Decoded pieces and the frame of each, from before ``start``. A decoder needs a run-up to settle."""
    earlier = [stamp for stamp, frame in found.marks.items() if frame <= start - found.rate and stamp]
    for run_up in (*earlier[-2:-1], None):  # A seek may pass all the marks before `start`.
        with _opened(path) as container:
            if run_up:
                container.seek(run_up, stream=container.streams.audio[0])
            to_floats, position = av.AudioResampler("dbl"), None
            for frame, _ in _decoded(container):
                if position is None and run_up and found.marks.get(frame.pts, 0) > start - found.rate:
                    break
                if (position := found.marks.get(frame.pts, position)) is not None:
                    samples = np.asarray(to_floats.resample(frame)[0].to_ndarray(), np.float64)
                    yield position, samples.reshape(-1, found.channels)
                    position += frame.samples
            if position is not None:
                return


class Media:
    """Reads a surveyed file as ``soundfile`` reads others."""

    def __init__(self, path: Path, found: Survey) -> None:
        self._path, self._survey = path, found
        self.frames, self.channels, self.samplerate = found.frames, found.channels, found.rate
        self.seek(0)

    def seek(self, frame: int) -> None:
        self._position, self._pieces = frame, _pieces(self._path, self._survey, frame)
        self._piece = 0, np.empty((0, self.channels))

    def read(self, frames: int, always_2d: bool) -> Floats:
        block = np.zeros((frames, self.channels))
        while True:
            offset, samples = self._piece[0] - self._position, self._piece[1]
            overlap = samples[max(-offset, 0) : max(frames - offset, 0)]
            block[max(offset, 0) :][: len(overlap)] = overlap
            if offset + len(samples) >= frames:
                self._position += frames
                return block
            if (piece := next(self._pieces, None)) is None:
                raise EOFError
            self._piece = piece

    def close(self) -> None:
        self._pieces.close()
