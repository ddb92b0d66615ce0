"""The page on which a researcher sees and plays every pair of a dichotic set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synth.melody import Melody
from synth.plots.page import render_page
from synth.stimuli.dichotic.manifest import Manifest, Stimulus, column_mean

_SUMMARISED = ("mean_pitch", "range", "mean_leap")


def _grouped(stimuli: Sequence[Stimulus], column: str) -> dict[str, list[Stimulus]]:
    groups: dict[str, list[Stimulus]] = {}
    for stimulus in stimuli:
        groups.setdefault(stimulus.row[column], []).append(stimulus)
    return groups


def _roll(melody: Melody) -> str:
    """The notes as an SVG path, with seconds across and pitch upwards."""
    notes = zip(melody.onsets, melody.pitches, melody.durations, strict=True)
    return "".join(f"M{onset:.2f} {-pitch:g}h{duration * 0.85:.2f}" for onset, pitch, duration in notes)


def _card(group: Sequence[Stimulus], low: float, high: float) -> dict[str, Any]:
    pair, row = group[0].pair, group[0].row
    return {
        "rows": [stimulus.row for stimulus in group],
        "view": f"0 {-high - 1:g} {row['duration_s']:.2f} {high - low + 2:g}",
        "original": _roll(pair.original),
        "synth": _roll(pair.synth[pair.onset :]),
    }


def _sentence(gains: dict[str, float | None]) -> str:
    known = [f"{gain:+z.2f} bits in {name}" for name, gain in gains.items() if gain is not None]
    if not known:
        return "These melodies share too short an opening for their gain in surprisal to be measured."
    return (
        f"From the onset on, the new melodies differ in surprisal from the originals by {', '.join(known)}."
    )


def report_page(stimuli: Sequence[Stimulus], settings: dict[str, Any]) -> str:
    """The report. It plays the files by their paths within the set."""
    manifest = Manifest(stimulus.row for stimulus in stimuli)
    gains, conditions = manifest.gain_columns(), manifest.by_condition()
    columns = [*gains, *(f"{name}_synth" for name in _SUMMARISED)]
    summary = {name: [column_mean(rows, column) for column in columns] for name, rows in conditions.items()}
    first = next(iter(conditions.values()))
    originals = [column_mean(first, f"{name}_original") for name in _SUMMARISED]
    summary["the originals"] = [*[None] * len(gains), *originals]
    own_gains = {name: column_mean(rows, "gain_bits") for name, rows in conditions.items()}
    overview = [(name, len(rows), rows[0]["measure"], own_gains[name]) for name, rows in conditions.items()]
    melodies = {}
    for name, group in _grouped(stimuli, "melody").items():
        pitches = [p for s in group for melody in (s.pair.original, s.pair.synth) for p in melody.pitches]
        melodies[name] = [_card(g, min(pitches), max(pitches)) for g in _grouped(group, "condition").values()]
    return render_page(
        Path(__file__).with_suffix(".html"),
        files=len(stimuli),
        settings=settings,
        sentence=_sentence(own_gains),
        overview=overview,
        summary=summary,
        gains=gains.values(),
        figure=None if first[0]["gain_bits"] is None else manifest.plot(),
        melodies=melodies,
    )
