"""The tonal model against held-out music and listeners: python -m experiments.tonal.evaluate DATA [WEIGHTS]

DATA holds western/, expectancy/ and bach-solo/, which docs/data.md describes.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from experiments.tonal.corpus import read_table
from synth import tonal
from synth.melody import Melody
from synth.melody.read import read_line
from synth.tonal.network import read_weights


def notes_of(melody: Melody, rhythm: bool) -> tuple[np.ndarray, ...]:
    return (melody.pitches, melody.onsets, melody.durations) if rhythm else (melody.pitches,)


def bits(model: tonal.State, melodies: Iterable[Melody], rhythm: bool) -> tuple[float, float]:
    """The mean surprisal of pitch and of timing, over all the notes that have one."""
    scores = np.hstack([model.score(*notes_of(melody, rhythm)) for melody in melodies])
    pitch, _, timing, _ = np.nanmean(scores, axis=1)
    return pitch, timing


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
    return {
        name: rows.rating.corr(rows["rank"], method="spearman") for name, rows in rated.groupby("experiment")
    }


def main(data: Path, weights: Path | None = None) -> None:
    model = tonal.start(weights=weights and read_weights(weights))
    western = read_table(data / "western/melodies.csv.gz", "melody")
    western = [western[name] for name in pd.read_csv(data / "western/peers.csv").melody]
    bach = [read_line(path).melody for path in sorted((data / "bach-solo").glob("*.mid"))]
    columns = {}
    for name, rhythm in {"with rhythm": True, "pitches alone": False}.items():
        (folk, folk_timing), (solo, solo_timing) = bits(model, western, rhythm), bits(model, bach, rhythm)
        columns[name] = {"western, bits": folk, "manzara": manzara(model, data, rhythm)}
        columns[name] |= ratings(model, data, rhythm) | {"bach-solo, bits": solo}
        if rhythm:
            columns[name] |= {"western timing, bits": folk_timing, "bach-solo timing, bits": solo_timing}
    print(pd.DataFrame(columns).round(3).to_string())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
