"""Buzzing syllables with simulated ratings, to test and time training where no rated speech is to hand."""

from pathlib import Path

import numpy as np
import soundfile

from synth.pitches import midi_to_hz
from synth.tables import write_csv

RATE = 16_000


def write_clip(path: Path, steadiness: float, random: np.random.Generator, syllables: int = 5) -> None:
    """Syllables of about 0.25 s. They glide by 5 semitones at ``steadiness`` 0, and not at all at 1."""
    parts = []
    for note in random.uniform(48, 52) + random.permutation(np.resize([0, 2, 4, 5, 7], syllables)):
        time = np.linspace(0, 1, int(RATE * random.uniform(0.18, 0.24)))
        pitch = note + 5 * (1 - steadiness) * random.choice([-1, 1]) * (time - 0.5)
        phase = 2 * np.pi * np.cumsum(midi_to_hz(pitch)) / RATE
        buzz = sum(np.sin(k * phase) / k for k in range(1, 7))
        parts += [0.2 * buzz * np.sqrt(np.sin(np.pi * time).clip(0)), np.zeros(RATE // 20)]
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.concatenate(parts), RATE)


def write_study(folder: Path, count: int, *, noise: float, seed: int = 0) -> Path:
    """Write ``count`` clips by six speakers, and a table in which four listeners rate steady ones higher."""
    random, rows = np.random.default_rng(seed), []
    for index, steadiness in enumerate(np.linspace(0, 1, count)):
        write_clip(folder / f"clip{index}.wav", steadiness, random)
        ratings = np.clip(0.72 * steadiness + random.normal(0, noise, 4), 0, 1).round(3)
        rows += [
            [f"clip{index}.wav", f"p{n}", value, f"s{index % 6}", True] for n, value in enumerate(ratings)
        ]
    return write_csv(
        folder / "ratings.csv", ["file", "listener", "rating", "speaker", "simulated"], rows, force=True
    )
