"""The tonal model: whole melodies, continuations and a beam."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import synth
from experiments.benchmarks.harness import Case, command
from synth import tonal
from synth.melody import Melody

NOTES_A_SECOND = 50_000


def tune(count: int, random: np.random.Generator) -> Melody:
    durations = random.choice([0.25, 0.5, 1.0], count)
    return Melody(durations.cumsum() - durations, durations, random.integers(55, 80, count))


def continuations(context: Melody, fragments: np.ndarray) -> None:
    tonal.start().hear_all(context.pitches, context.onsets, context.durations).score(fragments)


def beams(count: int, width: int, melody: Melody) -> None:
    random = np.random.default_rng(0)
    for _ in range(count):
        state = tonal.start(width)
        for onset, duration in zip(melody.onsets, melody.durations, strict=True):
            state = state.take(random.integers(width, size=width))
            state = state.hear(random.integers(55, 80, width), onset, duration)
            state.forecast.pitch_probabilities()


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    random = np.random.default_rng(2027)
    rated = partial(Case, unit="notes", min_rate=NOTES_A_SECOND)
    for count in (20_000, 200_000):
        job = partial(synth.surprisal, tune(count, random), model="tonal")
        yield rated(f"surprisal(), tonal, {count:,} notes", job, count=count)

    short = [tune(50, random) for _ in range(1000)]
    job = partial(synth.surprisal_reports, short, model="tonal", jobs=1)
    yield rated("surprisal_reports(), tonal, 1,000 melodies of 50 notes", job, count=50_000)
    job = partial(continuations, tune(100, random), random.integers(55, 80, (3000, 10)))
    yield rated("tonal, 3,000 continuations of 10 notes", job, count=30_000)
    yield Case(
        "tonal, 100 beams of 24 candidates and 45 notes", partial(beams, 100, 24, tune(45, random)), repeats=1
    )
    yield Case(
        "synth surprisal --model tonal, one chorale", command("surprisal", "chorales/1", "--model", "tonal")
    )
