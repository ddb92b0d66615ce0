"""The tonal model against held-out music and listeners: python -m experiments.tonal.evaluate DATA [WEIGHTS]

DATA holds western/, expectancy/ and bach-solo/, which docs/data.md describes.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.tonal.corpus import read_table
from experiments.tonal.listeners import agreement, agreement_by_rise, best_rise, notes_of, with_rise
from synth import tonal
from synth.melody import Melody
from synth.melody.read import read_line
from synth.tonal.network import WEIGHTS_FILE, Weights, read_weights


def bits(weights: Weights, melodies: Iterable[Melody], rhythm: bool = True) -> tuple[float, float]:
    """The mean surprisal of pitch and of timing, over all the notes that have one."""
    model = tonal.start(weights=weights)
    scores = np.hstack([model.score(*notes_of(melody, rhythm)) for melody in melodies])
    pitch, _, timing, _ = np.nanmean(scores, axis=1)
    return pitch, timing if rhythm else np.nan


def performed(melody: Melody, random: np.random.Generator) -> Melody:
    """A simulated performance: times off by 5%, pitch by 15 cents, and notes held for 70 to 100%."""
    count = len(melody)
    stretch = np.exp(random.normal(0, 0.05, count))
    onsets = np.append(0, np.diff(melody.onsets) * stretch[:-1]).cumsum()
    durations = melody.durations * stretch * random.uniform(0.7, 1, count)
    return Melody(onsets, durations, melody.pitches + random.normal(0, 0.15, count))


def main(data: Path, path: Path = WEIGHTS_FILE) -> None:
    weights = read_weights(path)
    western = read_table(data / "western/melodies.csv.gz", "melody")
    western = [western[name] for name in pd.read_csv(data / "western/peers.csv").melody]
    bach = [read_line(score).melody for score in sorted((data / "bach-solo").glob("*.mid"))]
    agreements = agreement_by_rise(weights, data)
    left_out = {name: with_rise(weights, *best_rise(agreements.drop(columns=name))) for name in agreements}
    no_rise = with_rise(weights, 0, 1)

    columns = {}
    for column, whole, fits, rhythm in [
        ("left out", weights, left_out, True),
        ("left out, pitches alone", weights, left_out, False),
        ("no rise", no_rise, dict.fromkeys(agreements, no_rise), True),
        ("fitted to all", weights, dict.fromkeys(agreements, weights), True),
    ]:
        rows = {name: agreement(fit, data, rhythm)[name] for name, fit in fits.items()}
        for name, melodies in {"western": western, "bach-solo": bach}.items():
            rows[f"{name}, bits"], rows[f"{name}, timing bits"] = bits(whole, melodies, rhythm)
        columns[column] = rows
    print(pd.DataFrame(columns).round(3).to_string())
    random = np.random.default_rng(0)
    pitch, timing = bits(weights, [performed(melody, random) for melody in western])
    print(f"western in a simulated performance: {pitch:.3f} bits, timing {timing:.3f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
