"""Generating melodies and dichotic sets."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import synth
from experiments.benchmarks.harness import Case, command
from synth.expectation.drex.listener import Drex
from synth.search.codebook import Codebooks
from synth.search.objective import Hearings

IMPORTS = [sys.executable, "-c", "import numba, scipy.optimize, soundfile, pretty_midi, typer"]


def first_run(arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run(arguments, env=os.environ | {"SYNTH_CACHE": cache}, check=True, capture_output=True)


def random_corpus(folder: Path, count: int) -> Path:
    """Random walks, which share far fewer fragments than music does."""
    folder.mkdir()
    steps = np.random.default_rng(count).integers(-5, 6, size=(count, 57))
    for i, pitches in enumerate(55 + abs((17 + steps.cumsum(axis=1)) % 68 - 34)):
        np.savetxt(folder / f"{i}.txt", pitches, fmt="%d")
    return folder


def score_codebooks(opening: np.ndarray, books: list[np.ndarray]) -> None:
    hearings = Hearings(synth.Melody.isochronous(opening), 28)
    for book in books:
        hearings.mean_surprisal(tuple(opening[28:42]), Drex(book.shape[1]))(book)


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    yield Case("synth --help", command("--help"), max_seconds=0.3, repeats=7)
    main_job = command("generate", "--D", "short", "--out", work / "out")
    yield Case("synth generate, first run", partial(first_run, main_job), max_seconds=15, repeats=1)
    yield Case(
        "synth generate --no-plot",
        [*main_job, "--no-plot"],
        IMPORTS,
        "importing its libraries",
        min_speedup=1 / 1.5,
        max_megabytes=400,
        repeats=7,
    )
    yield Case("synth generate", main_job)
    for D in ("short", "long"):
        yield Case(f"generate(), {D}", partial(synth.generate, "chorales/4", D=D, seed=9))

    usual, large = random_corpus(work / "usual", 39), random_corpus(work / "large", 390)
    melodies = [melody.pitches for melody in synth.load_corpus(data / "bach-39" if data else usual).melodies]
    codebooks = Codebooks(melodies)
    for name, sizes, rate in (("short", (1, 2, 3), 800_000), ("long", (8, 9, 10), 106_000)):
        books = [codebooks[K] for K in sizes]
        job = partial(score_codebooks, melodies[0], books)
        count = sum(map(len, books))
        yield Case(f"scoring {name} fragments", job, count=count, unit="fragments", min_rate=rate, repeats=15)

    for search in ("nelder-mead", "exhaustive", "beam"):
        larger, smaller = (
            partial(synth.generate, "chorales/4", corpus=corpus, D="long", search=search, seed=9)
            for corpus in (large, usual)
        )
        yield Case(
            f"generate(), long, {search}, corpus of 390", larger, smaller, "a corpus of 39", 0.1, repeats=2
        )

    for folder, count in (usual, 39), (large, 390):
        every = {"corpus": folder, "all": True, "out": work / "all", "force": True, "seed": 9}
        options = {"repeats": 1, "slow": count > 39, "count": count, "unit": "melodies"}
        line = command("generate", "--all", "--corpus", folder, "--out", work / "all", "--force", "--seed", 9)
        yield Case(f"synth generate --all, {count} melodies", line, **options)
        yield Case(f"generate(), all of {count} melodies", partial(synth.generate, **every), **options)

    making = command("dichotic", "--out", work / "set", "--force", "--seed", 9)
    yield Case("synth dichotic, one pair", [*making, "--melody", "chorales/4"])
    yield Case("dichotic(), one pair", partial(synth.dichotic, work / "set", melody="chorales/4", force=True))
    yield Case("synth dichotic, 312 files", making, max_seconds=20, max_megabytes=600, repeats=1)
    yield Case("dichotic(), 312 files", partial(synth.dichotic, work / "set", force=True), repeats=1)
    yield Case("synth dichotic, 3,120 files", [*making, "--corpus", str(large)], repeats=1, slow=True)
    tenfold = partial(synth.dichotic, work / "set", corpus=large, force=True)
    yield Case("dichotic(), 3,120 files", tenfold, repeats=1, slow=True)
