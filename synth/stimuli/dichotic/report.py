"""The page on which a researcher sees and plays every pair of a dichotic set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from synth.melody import Melody
from synth.plots.page import data_uri, render_page
from synth.stimuli.dichotic.manifest import Stimulus, column_mean
from synth.stimuli.figures import conditions_figure

_SUMMARISED = ("gain_bits_D2", "gain_bits_D8", "mean_pitch_synth", "range_synth", "mean_leap_synth")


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


def report_page(stimuli: Sequence[Stimulus], settings: dict[str, Any]) -> str:
    """The report. It plays the files by their paths within the set."""
    rows = {name: [s.row for s in group] for name, group in _grouped(stimuli, "condition").items()}
    summary = {name: [column_mean(group, column) for column in _SUMMARISED] for name, group in rows.items()}
    first = next(iter(rows.values()))
    summary["the originals"] = [
        None,
        None,
        *(column_mean(first, c.replace("synth", "original")) for c in _SUMMARISED[2:]),
    ]
    bits = {
        f"{name} (D = {group[0]['gain_D']})": [
            (r["surprisal_original"], r["surprisal_synth"]) for r in group[::2]
        ]
        for name, group in rows.items()
        if group[0]["gain_bits"] is not None
    }
    melodies = {}
    for name, group in _grouped(stimuli, "melody").items():
        pitches = [p for s in group for melody in (s.pair.original, s.pair.synth) for p in melody.pitches]
        melodies[name] = [_card(g, min(pitches), max(pitches)) for g in _grouped(group, "condition").values()]
    return render_page(
        Path(__file__).with_suffix(".html"),
        files=len(stimuli),
        settings=settings,
        summary=summary,
        figure=data_uri(conditions_figure(bits)) if bits else None,
        melodies=melodies,
    )
