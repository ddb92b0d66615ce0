"""Fit the model's early rise to listeners: python -m experiments.tonal.listeners DATA synth/tonal/weights.npz

These two numbers are all that is fitted to people. They are written into the weights file.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.tonal.corpus import read_table
from synth import tonal
from synth.melody import Melody
from synth.tonal.network import Weights, read_weights

#: Natural log odds for each semitone upwards, and the notes over which that halves.
SLOPES, HALF_LIVES = (0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12), (4, 8, 16, 32)


def notes_of(melody: Melody, rhythm: bool) -> tuple[np.ndarray, ...]:
    return (melody.pitches, melody.onsets, melody.durations) if rhythm else (melody.pitches,)


def with_rise(weights: Weights, slope: float, half_life: float) -> Weights:
    return {**weights, "rise": np.array([slope, half_life], np.float32)}


def manzara(model: tonal.State, data: Path, rhythm: bool) -> float:
    """Pearson's r with listeners' information content, from the second note on."""
    path = data / "expectancy/manzara.csv"
    melodies = read_table(path, "melody").values()
    ours = np.concatenate([model.score(*notes_of(melody, rhythm)).pitch_surprisal for melody in melodies])
    return pd.read_csv(path).human_bits.corr(pd.Series(ours))


def ratings(model: tonal.State, data: Path, rhythm: bool) -> dict[str, float]:
    """By experiment, Spearman's ρ between a note's rating and the rank of its probability in its context."""
    contexts = read_table(data / "expectancy/contexts.csv", "context")
    rated = pd.read_csv(data / "expectancy/ratings.csv")
    for name, probes in rated.groupby("context"):
        forecast = model.hear_all(*notes_of(contexts[name], rhythm)).forecast
        rated.loc[probes.index, "bits"] = forecast.pitch_surprisal([probes.pitch])[0]
    rated["rank"] = rated.groupby("context").bits.rank(ascending=False)
    return {name: rows.rating.corr(rows["rank"], "spearman") for name, rows in rated.groupby("experiment")}


def agreement(weights: Weights, data: Path, rhythm: bool = True) -> dict[str, float]:
    """The correlation with the listeners of each experiment."""
    model = tonal.start(weights=weights)
    return {"manzara": manzara(model, data, rhythm), **ratings(model, data, rhythm)}


def agreement_by_rise(weights: Weights, data: Path) -> pd.DataFrame:
    """A row for each slope and half-life, and a column for each experiment."""
    rises = list(product(SLOPES, HALF_LIVES))
    return pd.DataFrame({rise: agreement(with_rise(weights, *rise), data) for rise in rises}).T


def best_rise(agreements: pd.DataFrame) -> tuple[float, float]:
    return agreements.mean(axis=1).idxmax()


def main(data: Path, path: Path) -> None:
    weights = read_weights(path)
    slope, half_life = best_rise(agreement_by_rise(weights, data))
    print(f"slope {slope}, half-life {half_life} notes")
    fitted = with_rise(weights, slope, half_life)
    np.savez(path, **{name: values.astype(np.float16) for name, values in fitted.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
