"""A recording of any length, analysed stretch by stretch in constant memory."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import cast

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Recording, Sound, read_blocks
from synth.transcription.channels import Channel, channels_of, without_bleed
from synth.transcription.hearing import Hearing, hear
from synth.transcription.parameters import AUTOMATIC, TranscriptionSettings
from synth.transcription.tracks import STEP

#: A recording longer than the second is cut at the quietest moment between the two.
SHORTEST_S, LONGEST_S = 20.0, 30.0

_PAUSE_FRAMES, _BLOCK_S = 15, 10.0
#: Samples below this share of a stretch's peak are silence, as dither is.
_SILENT = 3e-4

#: When a stretch starts, in seconds, and its sound.
Piece = tuple[float, Sound]


@dataclass(frozen=True, eq=False)
class Stretch(Hearing):
    """What is heard in one channel's ``sound``, which lies from ``start_s`` on. Times are the recording's.

    ``read_s`` is how much of the recording has been read, silence included, and so is its length in the last
    stretch.
    """

    start_s: float
    sound: Sound
    read_s: float


def stretches(
    path: Recording, channel: Channel | int = 0, settings: TranscriptionSettings = AUTOMATIC
) -> Iterator[Stretch]:
    """Each stretch of one channel, in order; there is always one. Each has its own level and pitch range.

    With ``settings.clean``, a stretch and its frames start at its first sound and end at its last, so that
    silence around a clip changes nothing but its times.
    """
    if isinstance(channel, int):
        channel = next((each for each in channels_of(path) if each.index == channel), Channel(channel, None))
    reader = _Reader(path, channel, settings.clean)
    pieces = _pieces(reader, settings.clean)
    # One piece is read ahead, so that the last stretch knows of the silence after it.
    for piece, _ in pairwise(chain(pieces, [None])):
        start_s, sound = cast(Piece, piece)
        heard = hear(sound, settings)
        notes = replace(heard.notes, onsets=(heard.notes.onsets + start_s).round(6), source=str(path))
        placed = replace(heard, tracks=heard.tracks.shifted(start_s), notes=notes)
        yield Stretch(**vars(placed), start_s=start_s, sound=sound, read_s=reader.seconds)


class _Reader:
    """One channel, block by block. It keeps the ``rate``, and how many ``seconds`` it has read."""

    def __init__(self, path: Recording, channel: Channel, clean: bool) -> None:
        self._path, self._channel, self._clean = path, channel, clean
        self.rate, self.seconds = 1, 0.0

    def __iter__(self) -> Iterator[Floats]:
        for start_s, block in read_blocks(self._path, block_s=_BLOCK_S):
            self.rate, self.seconds = block.rate, start_s + block.duration
            yield (
                without_bleed(block, self._channel) if self._clean else block.samples[:, self._channel.index]
            )


def _pieces(reader: _Reader, clean: bool) -> Iterator[Piece]:
    held, frame, found = np.empty(0), 0, False
    for samples in reader:
        rate, hop = reader.rate, STEP * reader.rate
        held = np.concatenate([held, samples])
        while len(held := _from_first_sound(held) if clean else held) > LONGEST_S * rate:
            # Where only silence follows, no cut is needed unless more sound comes soon.
            ended = clean and not held[round(LONGEST_S * rate) :].any()
            if ended and len(held) < (LONGEST_S + SHORTEST_S) * rate:
                break
            frames = round(LONGEST_S / STEP) if ended else _pause(held, hop)
            cut = round((frame + frames) * hop) - round(frame * hop)
            start_s = reader.seconds - len(held) / rate
            yield _trimmed(start_s, held[:cut], rate) if clean else (frame * STEP, Sound(held[:cut], rate))
            held, frame, found = held[cut:], frame + frames, True
    if not clean:
        yield frame * STEP, Sound(held, reader.rate)
    elif len(held):
        yield _trimmed(reader.seconds - len(held) / reader.rate, held, reader.rate)
    elif not found:
        yield 0.0, Sound(held, reader.rate)


def _from_first_sound(samples: Floats) -> Floats:
    sounding = samples != 0
    return samples[sounding.argmax() :] if sounding.any() else samples[:0]


def _trimmed(start_s: float, samples: Floats, rate: int) -> Piece:
    """Without the silence at each end, and in whole frames."""
    sizes = np.abs(samples)
    sounding = sizes > _SILENT * sizes.max()
    samples = samples[(first := int(sounding.argmax())) : len(samples) - int(sounding[::-1].argmax())]
    whole = round(math.floor(len(samples) / rate / STEP + 1e-6) * STEP * rate)
    return round(start_s + first / rate, 6), Sound(samples[:whole], rate)


def _pause(samples: Floats, hop: float) -> int:
    """The quietest frame of the quietest 150 ms between the shortest and the longest stretch."""
    first = round(SHORTEST_S / STEP)
    edges = np.rint(np.arange(first, round(LONGEST_S / STEP) + 1) * hop).astype(np.int64)
    part = samples[edges[0] : edges[-1] + 1]
    energies = np.add.reduceat((part - part.mean()) ** 2, edges[:-1] - edges[0])
    start = int(np.convolve(energies, np.ones(_PAUSE_FRAMES), "valid").argmin())
    return first + start + int(energies[start : start + _PAUSE_FRAMES].argmin())
