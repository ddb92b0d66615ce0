"""The stimuli of a dichotic set: which ear hears what, and the manifest's row for each file."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from synth.melody import Melody
from synth.search.continuation import Continuation
from synth.search.target import reached
from synth.seeds import stream

ManifestRow = dict[str, Any]


def column_mean(rows: Sequence[ManifestRow], column: str) -> float | None:
    """The mean of a column's cells that are not empty, or None if all are."""
    values = [row[column] for row in rows if row[column] is not None]
    return fmean(values) if values else None


def file_stem(name: str, condition: str) -> str:
    """What the files of one melody in one condition start with."""
    return f"{name}_{condition.replace(':', '-').replace(' ', '')}"


@dataclass(frozen=True)
class Pair:
    """An original and the melody that is played against it. They are the same for ``onset`` notes."""

    name: str
    condition: str
    original: Melody
    synth: Melody
    onset: int
    gain_D: int = 2
    target: float | None = None

    @property
    def onset_s(self) -> float:
        """When the new notes start."""
        return float(min(self.original.onsets[self.onset], self.synth.onsets[self.onset]))


@dataclass(frozen=True)
class Stimulus:
    """One stereo file. ``instruments`` are the synthesised melody's and then the original's."""

    pair: Pair
    instruments: tuple[str, ...]
    synth_ear: str
    row: ManifestRow


def _measures(pair: Pair, musicality: bool) -> ManifestRow:
    """What a reviewer will ask about both melodies, from the onset on."""
    continuation = Continuation(pair.original.pitches, pair.synth.pitches, pair.onset)
    bits = {D: continuation.mean_surprisal(D) for D in {2, 8, pair.gain_D} if pair.onset >= max(D, 2)}
    gains = {D: after - before for D, (before, after) in bits.items()}
    row: ManifestRow = {"gain_bits": gains.get(pair.gain_D), "gain_D": pair.gain_D}
    for suffix, D in (("", pair.gain_D), ("_D2", 2), ("_D8", 8)):
        row[f"gain_bits{suffix}"] = gains.get(D)
        row[f"surprisal_original{suffix}"], row[f"surprisal_synth{suffix}"] = bits.get(D, (None, None))
    for role, melody in (("original", pair.original), ("synth", pair.synth)):
        pitches, leaps = melody.pitches[pair.onset :], abs(np.diff(melody.pitches[max(pair.onset - 1, 0) :]))
        row[f"mean_pitch_{role}"], row[f"range_{role}"] = float(pitches.mean()), float(np.ptp(pitches))
        row[f"mean_leap_{role}"] = float(leaps.mean()) if len(leaps) else None
        if musicality:
            from synth.scoring.score import musicality_of

            row[f"musicality_{role}"] = musicality_of(melody)
    return row | {"target_bits": pair.target, "target_reached": reached(pair.target, row["gain_bits"])}


def _ears(count: int, seed: int, condition: str) -> list[list[str]]:
    """For each instrument, half the files on each side. An odd one out goes opposite ways for the two."""
    rng = stream(seed, "ears", condition)
    first = int(rng.integers(2))
    return [[("left", "right")[(i + first + turn) % 2] for i in rng.permutation(count)] for turn in (0, 1)]


def audio_file(name: str, condition: str, instrument: str, suffix: str) -> str:
    """The path of a stimulus within its set."""
    return f"audio/{file_stem(name, condition)}_{'-'.join(instrument.lower().split())}{suffix}"


def midi_file(name: str, condition: str) -> str:
    """The path of a melody's MIDI file within its set. The original's condition is ``original``."""
    return f"midi/{file_stem(name, condition)}.mid"


def stimuli_of(
    pairs: Sequence[Pair], instruments: tuple[str, ...], *, seed: int, suffix: str, musicality: bool
) -> list[Stimulus]:
    """Each pair with both assignments of the instruments."""
    conditions = [pair.condition for pair in pairs]
    ears = {name: zip(*_ears(conditions.count(name), seed, name), strict=True) for name in set(conditions)}
    stimuli = []
    for pair in pairs:
        measures = _measures(pair, musicality)
        for playing, ear in zip((instruments, instruments[::-1]), next(ears[pair.condition]), strict=True):
            row = {
                "file": audio_file(pair.name, pair.condition, playing[0], suffix),
                "melody": pair.original.source or pair.name,
                "condition": pair.condition,
                "synth_ear": ear,
                "synth_instrument": playing[0],
                "original_instrument": playing[1],
                "onset_s": pair.onset_s,
                "onset": pair.onset,
                "duration_s": float(max(pair.original.offsets[-1], pair.synth.offsets[-1])),
                "seed": seed,
                **measures,
                "midi_original": midi_file(pair.name, "original"),
                "midi_synth": midi_file(pair.name, pair.condition),
            }
            stimuli.append(Stimulus(pair, playing, ear, row))
    return stimuli
