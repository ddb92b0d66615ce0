"""The melodies of a dichotic set: composed for each condition, or given."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from synth.errors import SynthError, likewise
from synth.expectation.listener import Listener
from synth.jsonio import dumps, read_json, write_json
from synth.melody import Melody
from synth.melody.corpus import load_corpus
from synth.parallel import attempt, map_jobs, release_workers
from synth.search.codebook import Codebooks
from synth.search.continuation import Continuation
from synth.search.matched import match
from synth.stimuli.commission import Commission
from synth.stimuli.dichotic.conditions import Condition
from synth.stimuli.dichotic.manifest import Pair
from synth.stimuli.originals import Originals, pitch_list, short_name
from synth.stimuli.timing import Timing

log = logging.getLogger(__name__)

GIVEN = "given"


def without_copies(melodies: Sequence[Melody], timing: Timing) -> list[Melody]:
    """The first of any melodies that would sound the same. An analysis would take them for different ones."""
    firsts: dict[bytes, Melody] = {}
    copies = []
    for melody in melodies:
        played = timing.play(melody.pitches, melody, 0)
        first = firsts.setdefault(np.array([played.pitches, played.onsets]).round(3).tobytes(), melody)
        if first is not melody:
            copies.append(f"{melody.source}: has the same notes as {first.source}, and is left out")
    if copies:
        log.warning(copies[0] + likewise(len(copies)))
    return list(firsts.values())


def unique_names(melodies: Sequence[Melody]) -> list[str]:
    """Names for files, numbered where two would be the same, also on a disk that ignores letter case."""
    names = [short_name(melody.source) for melody in melodies]
    uses = Counter(name.casefold() for name in names)
    return [name if uses[name.casefold()] == 1 else f"{name}.{i}" for i, name in enumerate(names, 1)]


def notes_file(name: str) -> str:
    """The path, within a set, of a melody's pitches in every condition."""
    return f"notes/{name}.json"


def _compose(
    codebooks: Codebooks, conditions: Sequence[Condition], tasks: Sequence[Commission]
) -> dict[str, list[float]]:
    made: dict[str, Continuation] = {}
    pitches = {}
    for condition, task in zip(conditions, tasks, strict=True):
        recipe, settings = task.recipe, dumps(task.recipe.settings())
        continuation = made[settings] = made.get(settings) or task.run(codebooks)
        if condition.matched:
            continuation = match(
                continuation, recipe.listener.measure, seed=task.seed, max_leap=recipe.max_leap
            )
        if np.array_equal(continuation.new.pitches, task.original.pitches[: len(continuation.new)]):
            raise SynthError(
                f"{task.original.source}: its {condition.name} continuation is the original itself, so the "
                "ears would not differ; use a longer `length`, looser constraints or a larger corpus"
            )
        pitches[condition.name] = pitch_list(continuation.new.pitches)
    return pitches


def composed_pairs(
    out: Path,
    originals: dict[str, Melody],
    found: Originals,
    conditions: Sequence[Condition],
    *,
    timing: Timing,
    seed: int,
    jobs: int | None,
) -> tuple[list[Pair], list[SynthError]]:
    """Every original in every condition, composing those whose notes ``out`` does not hold yet.

    A melody that fails in one condition is left out of all, so that the conditions share their melodies.
    """
    takes = [(melody, seed) for melody in originals.values()]
    by_condition = [found.commissions(condition.recipe, timing, takes) for condition in conditions]
    tasks = dict(zip(originals, zip(*by_condition, strict=True), strict=True))
    wanted = [name for name in originals if not (out / notes_file(name)).exists()]
    compose = partial(attempt, partial(_compose, found.codebooks, conditions))
    outcomes = map_jobs(compose, [tasks[name] for name in wanted], jobs=jobs, label="Composing")
    failures = {}
    for name, outcome in zip(wanted, outcomes, strict=True):
        if isinstance(outcome, SynthError):
            failures[name] = outcome
        else:
            write_json(out / notes_file(name), outcome)
    release_workers()
    pairs = []
    for name in [name for name in originals if name not in failures]:
        pitches, original = read_json(out / notes_file(name)), originals[name].pitches
        for condition, task in zip(conditions, tasks[name], strict=True):
            onset, recipe = task.recipe.divide(len(original))[0], task.recipe
            new = np.array(pitches[condition.name], float)
            melodies = task.play(original[: len(new)]), task.play(new)
            pairs.append(Pair(name, condition.name, *melodies, onset, recipe.listener, recipe.target))
    return pairs, list(failures.values())


def given_pair(original: Melody, other: Melody, timing: Timing, listener: Listener) -> Pair:
    """Two melodies as they are. The onset is the first note in which they differ."""
    timing.check(original)
    timing.check(other)
    if len(original) != len(other):
        raise SynthError(
            f"{other.source}: has {len(other)} notes and {original.source} has {len(original)}; "
            "give melodies of one length, so that neither ear plays alone"
        )
    old, new = (timing.play(melody.pitches, melody, 0) for melody in (original, other))
    differs = (old.pitches != new.pitches) | (abs(old.onsets - new.onsets) > 1e-3)
    if not differs.any():
        raise SynthError(f"{other.source}: has the same notes as {original.source}; give two that differ")
    trained = listener.trained_on(load_corpus().melodies, [old, new]).without(original)
    return Pair(short_name(original.source), GIVEN, old, new, int(differs.argmax()), trained)
