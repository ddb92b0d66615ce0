"""The stimuli of a dichotic set: which ear hears what, and the manifest's row for each file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.errors import SynthError
from synth.expectation.listener import Listener
from synth.melody import Melody
from synth.results import Results
from synth.search.continuation import Continuation
from synth.search.target import reached
from synth.seeds import stream

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ManifestRow = dict[str, Any]


class Manifest(Results[ManifestRow]):
    """A set's rows, one for each sound file in ``folder``. A notebook plays the first."""

    def __init__(self, rows: Iterable[ManifestRow] = (), folder: Path | None = None) -> None:
        super().__init__(rows)
        self.folder = folder

    def by_condition(self) -> dict[str, list[ManifestRow]]:
        """The rows of each condition."""
        names = dict.fromkeys(row["condition"] for row in self)
        return {name: [row for row in self if row["condition"] == name] for name in names}

    def gain_columns(self) -> dict[str, str]:
        """The columns in which conditions can be compared, each with its heading."""
        shared = [name for name in self[0] if name.startswith("gain_bits_")]
        headings = {name: re.sub(r"gain_bits_(\D+)", r"gain at \1=", name) for name in shared}
        return headings or {"gain_bits": "gain"}

    def summary(self) -> str:
        return f"{len(self):,} stereo files of {', '.join(self.by_condition()) or 'no condition'}"

    def plot(self) -> "Figure":
        from synth.stimuli.figures import conditions_figure

        bits = {
            f"{name} ({rows[0]['measure']})": list(
                {r["midi_synth"]: (r["surprisal_original"], r["surprisal_synth"]) for r in rows}.values()
            )
            for name, rows in self.by_condition().items()
            if rows[0]["gain_bits"] is not None
        }
        if not bits:
            raise SynthError("these melodies share too short an opening for a gain to be drawn")
        return conditions_figure(bits)

    def wav(self) -> bytes | None:
        from synth.audio.sound import read_frames

        return read_frames(self.folder / self[0]["file"]).wav() if self and self.folder else None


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
    listener: Listener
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
    continuation, measure = Continuation(pair.original, pair.synth, pair.onset), pair.listener.measure
    row: ManifestRow = {"gain_bits": None}
    row |= {f"gain_{name}": value for name, value in measure.marks.items()}
    yardsticks = {"_" + re.sub(r"\W", "", each.label): each for each in pair.listener.yardsticks}
    for suffix, listener in {"": measure, **yardsticks}.items():
        bits = continuation.mean_surprisal(listener) if continuation.suits(listener) else None
        row[f"gain_bits{suffix}"] = bits and bits[1] - bits[0]
        row[f"surprisal_original{suffix}"], row[f"surprisal_synth{suffix}"] = bits or (None, None)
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
                "model": pair.listener.name,
                "measure": pair.listener.measure.label,
            }
            stimuli.append(Stimulus(pair, playing, ear, row))
    return stimuli
