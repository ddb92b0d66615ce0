"""``synth similarity``, ``synth train similarity`` and the intonation stimuli."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from experiments.benchmarks.harness import Case, command
from synth.audio.inputs import write_sound
from synth.audio.sound import Sound
from synth.intonation.similarity import similarity, similarity_matrix, similarity_pairs
from synth.intonation.stimuli import TIMES, curves, f0_of, pair_list, random_contours, speak
from synth.intonation.train import train_similarity
from synth.tables import write_csv


def _simulated_ratings(path: Path, listeners: int) -> Path:
    trials = [
        (listener, str(pair.a), str(pair.b))
        for listener in range(listeners)
        for pair in pair_list(0, listener)[10:]
    ]
    a, b = (curves(trial[side] for trial in trials) for side in (1, 2))
    ratings = np.exp(-np.abs(a - b).mean(axis=1) / 4) + np.random.default_rng(0).normal(0, 0.15, len(a))
    rows = [(*trial, rating, True) for trial, rating in zip(trials, ratings.tolist(), strict=True)]
    return write_csv(path, ["listener", "a", "b", "rating", "simulated"], rows, force=True)


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    contours = random_contours(1600, np.random.default_rng(7))
    tables, many, sounds = work / "contours", work / "many-contours", work / "syllables"
    for number, contour in enumerate(contours):
        for folder in (many, tables)[: 1 + (number < 500)]:
            rows = np.column_stack([TIMES, f0_of(contour)]).tolist()
            write_csv(folder / f"{number}.csv", ["time", "f0"], rows, force=True)
    spoken = [speak(contour) for contour in contours[:500]]
    files = [write_sound(sounds / f"{n}.wav", sound, force=True) for n, sound in enumerate(spoken)]
    long = [
        write_sound(
            work / f"long-{n}.wav",
            Sound(np.vstack([s.samples for s in spoken[n : n + 60]]), 44100),
            force=True,
        )
        for n in (0, 60)
    ]
    listed = [(str(a.resolve()), str(b.resolve())) for a in files[:20] for b in files[:20]]
    pairs = write_csv(work / "pairs.csv", ["a", "b"], listed, force=True)

    yield Case("synth similarity, two recordings of 1 s", command("similarity", *files[:2]))
    yield Case("similarity(), two recordings of 1 s", lambda: similarity(*files[:2]))
    yield Case("synth similarity, two recordings of 60 s", command("similarity", *long))
    yield Case("similarity(), two recordings of 60 s", lambda: similarity(*long))
    yield Case(
        "similarity_pairs(), 400 pairs of 20 recordings",
        lambda: similarity_pairs(pairs),
        peer=lambda: [similarity(a, b) for a, b in listed],
        peer_name="one call a pair",
        min_speedup=10,
        repeats=1,
    )
    for kind, folder in [("f0 tables", tables), ("recordings", sounds)]:
        yield Case(
            f"synth similarity --json, matrix of 500 {kind}",
            command("similarity", folder, "--json"),
            max_seconds=60,
            max_megabytes=500,
            count=500 * 499 // 2,
            unit="pairs",
            repeats=1,
        )
    yield Case(
        "similarity_matrix(), 500 f0 tables", lambda: similarity_matrix(tables), max_seconds=60, repeats=1
    )
    yield Case(
        "synth similarity --out, matrix of 1,600 f0 tables",
        command("similarity", many, "--out", work / "matrix.csv", "--force"),
        count=1600 * 1599 // 2,
        unit="pairs",
        repeats=1,
        slow=True,
    )
    yield Case(
        "speak(), 20 stimuli", lambda: [speak(each) for each in contours[:20]], count=20, unit="stimuli"
    )

    model = work / "similarity-model.json"
    for count in (2, 24, 240):
        ratings, name = _simulated_ratings(work / "ratings.csv", count), f"{count} simulated listeners"
        line = command("train", "similarity", ratings, "--out", model, "--seed", 0, "--force")
        yield Case(f"synth train similarity, {name}", line, max_megabytes=1000, repeats=1, slow=count > 2)
        job = partial(train_similarity, ratings, out=model, seed=0, force=True)
        yield Case(f"train_similarity(), {name}", job, repeats=1, slow=count > 2)
