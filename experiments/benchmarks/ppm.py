"""The PPM model against the times that Lisp IDyOM 1.7 took for two jobs, and on ten times the corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import synth
from experiments.benchmarks.harness import Case, command
from experiments.ppm_viewpoints import western
from synth.melody import Melody

#: Viewpoints, store and IDyOM's seconds, on one core, with its corpus already imported into its database.
JOBS = [("cpitch", "both", 6.1), ("cpitch,cpint,contour,cpint+cpintfip", "both+", 51.0)]
SPEEDUP, MEGABYTES = 50, 500


def tenfold(tunes: Sequence[Melody]) -> list[Melody]:
    """The tunes, and nine variants of each with a fifth of the notes moved, so that the stores grow."""
    rng = np.random.default_rng(2027)

    def varied(tune: Melody) -> Melody:
        moves = rng.choice([-2, -1, 1, 2], len(tune)) * (rng.random(len(tune)) < 0.2)
        return replace(tune, pitches=tune.pitches + moves, source="")

    return [*tunes, *(varied(tune) for _ in range(9) for tune in tunes)]


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    if data is None:
        return
    tunes, bach, folder = western(data), data / "diliberto", work / "western"
    pieces, larger = [synth.load_melody(path) for path in sorted(bach.glob("*.mid"))], tenfold(tunes)
    for tune in tunes:
        tune.save(folder / f"{tune.source}.mid")
    for viewpoints, store, idyom_seconds in JOBS:
        job = f"ppm, {viewpoints}, {store}"
        targets = {"max_seconds": idyom_seconds / SPEEDUP, "max_megabytes": MEGABYTES}
        call = partial(synth.surprisal_reports, model="ppm", viewpoints=viewpoints, store=store, jobs=1)
        out = {"entropy": True, "out": work / "a.csv", "force": True}
        flags = ["--model", "ppm", "--viewpoints", viewpoints, "--store", store, "--entropy", "--jobs", 1]
        yield Case(f"{job}: function, from memory", partial(call, pieces, prior=tunes, **out), **targets)
        yield Case(f"{job}: function, from MIDI files", partial(call, bach, prior=folder, **out), **targets)
        yield Case(
            f"{job}: command, from MIDI files",
            command("surprisal", bach, "--prior", folder, *flags, "--out", out["out"], "--force"),
            **targets,
        )
        yield Case(f"{job}: function, tenfold corpus", partial(call, pieces, prior=larger, **out), repeats=2)
    cross_validated = partial(synth.surprisal_reports, model="ppm", jobs=1)
    for corpus in (tunes, larger):
        name = f"ppm, defaults: leave-one-out on {len(corpus):,} tunes"
        yield Case(name, partial(cross_validated, corpus, prior=corpus), repeats=2)
