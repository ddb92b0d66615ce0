"""A recording of any length, analysed stretch by stretch in constant memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Recording, Sound, read_blocks
from synth.melody.melody import Melody
from synth.transcription.notes import notes_from
from synth.transcription.parameters import THESIS, Parameters
from synth.transcription.tracks import STEP, Tracks, track

#: A recording longer than the second is cut at the quietest moment between the two.
SHORTEST_S, LONGEST_S = 20.0, 30.0

_PAUSE_FRAMES = 15


@dataclass(frozen=True, eq=False)
class Stretch:
    """One channel's ``sound`` from ``start_s`` on. The times of its tracks and notes are the recording's."""

    start_s: float
    sound: Sound
    tracks: Tracks
    notes: Melody


def stretches(
    path: Recording,
    channel: int = 0,
    parameters: Parameters = THESIS,
    *,
    method: str = "rule",
    split_steps: bool = True,
) -> Iterator[Stretch]:
    """Each stretch of one channel, in order; there is always one. Each has its own level and pitch range."""
    for start_s, sound in _pieces(path, channel):
        tracks = track(sound.samples[:, 0], sound.rate).shifted(start_s)
        notes = notes_from(tracks, parameters, method=method, split_steps=split_steps, source=str(path))
        yield Stretch(start_s, sound, tracks, notes)


def _pieces(path: Recording, channel: int) -> Iterator[tuple[float, Sound]]:
    held, frame = np.empty(0), 0
    for _, block in read_blocks(path, block_s=10.0):
        hop, samples = STEP * block.rate, block.samples[:, channel]
        held = np.concatenate([held, samples]) if len(held) else np.ascontiguousarray(samples)
        if len(held) > LONGEST_S * block.rate:
            frames = _pause(held, hop)
            cut = round((frame + frames) * hop) - round(frame * hop)
            yield frame * STEP, Sound(held[:cut], block.rate)
            held, frame = held[cut:], frame + frames
    yield frame * STEP, Sound(held, block.rate)


def _pause(samples: Floats, hop: float) -> int:
    """The quietest frame of the quietest 150 ms between the shortest and the longest stretch."""
    first = round(SHORTEST_S / STEP)
    edges = np.rint(np.arange(first, round(LONGEST_S / STEP) + 1) * hop).astype(np.int64)
    part = samples[edges[0] : edges[-1] + 1]
    energies = np.add.reduceat((part - part.mean()) ** 2, edges[:-1] - edges[0])
    start = int(np.convolve(energies, np.ones(_PAUSE_FRAMES), "valid").argmin())
    return first + start + int(energies[start : start + _PAUSE_FRAMES].argmin())
