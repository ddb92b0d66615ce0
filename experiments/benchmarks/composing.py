"""Composing tunes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import synth
from experiments.benchmarks.harness import Case, command


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    one = command("compose", "--out", work / "tunes", "--force", "--seed", 9)
    yield Case("synth compose", one, max_seconds=3)
    yield Case("compose()", partial(synth.compose, seed=9))
    hundred = [*one, "--count", "100", "--no-audio", "--no-plot"]
    limits = {"max_seconds": 10, "max_megabytes": 500, "count": 100, "unit": "tunes", "repeats": 1}
    yield Case("synth compose, 100 tunes", hundred, **limits)
    yield Case("synth compose, 100 tunes at 3 bits", [*hundred, "--surprisal", "3"], **limits)
    design = partial(synth.compose, surprisal=[2, 2.8], entropy=[1.7, 2.4], count=5, seed=9)
    yield Case("compose(), a matched design", design, count=20, unit="tunes", repeats=1)
    under_ppm = partial(synth.compose, model="ppm", surprisal=3, count=10, seed=9)
    yield Case("compose(), under PPM", under_ppm, count=10, unit="tunes", repeats=1)
