"""The loop that all the codebook searches share (Kothinti et al. 2020, section 2.2, steps 2 to 6)."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from synth.expectation.listener import Listener
from synth.parallel import report_progress
from synth.search.codebook import Codebooks
from synth.search.constraints import Constraints, Fragment
from synth.search.objective import Objective
from synth.search.searches import Search

# A quicker search leaves the progress bar to the batch that it is part of.
SLOW_S = 1.0


@dataclass(frozen=True)
class Step:
    """One draw of the listener and K. ``notes`` is K, but the last step adds only the notes still wanted."""

    listener: Listener = field(compare=False)
    K: int
    notes: int


def draw_steps(length: int, listener: Listener, K: tuple[int, int], rng: np.random.Generator) -> list[Step]:
    """The steps that add ``length`` notes, with K uniform over its range."""
    steps = []
    while length:
        judge, size = listener.draw(rng), int(rng.integers(K[0], K[1] + 1))
        steps.append(Step(judge, size, min(size, length)))
        length -= steps[-1].notes
    return steps


def extend(
    last_pitch: float,
    steps: Sequence[Step],
    codebooks: Codebooks,
    objective: Objective,
    *,
    constraints: Constraints,
    search: Search,
    width: int,
    rng: np.random.Generator,
) -> list[Fragment]:
    """Add a fragment for each step, keeping the ``width`` best paths. Returns their notes, best first."""
    paths: list[tuple[Fragment, ...]] = [()]
    books = constraints.narrow([codebooks[step.notes] for step in steps])
    began = time.monotonic()
    for done, (step, book) in enumerate(zip(steps, books, strict=True)):
        branches = []
        for tried, path in enumerate(paths, 1):
            candidates = constraints.allowed(book, path[-1][-1] if path else last_pitch, path)
            if len(candidates):
                judge = objective(tuple(chain(*path)), step.listener)
                branches += [(value, path, row) for value, row in search(candidates, judge, rng, width)]
            if time.monotonic() - began >= SLOW_S:
                report_progress("Searching", done * width + tried * width // len(paths), len(steps) * width)
        if not branches:
            raise constraints.exhausted(step.notes)
        branches.sort(key=lambda branch: -branch[0])
        paths = [(*path, tuple(row.tolist())) for _, path, row in branches[:width]]
    return [tuple(chain(*path)) for path in paths]
