"""Continuing one melody, and measuring what that gained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from synth.arrays import Floats
from synth.drex import Filter, Model
from synth.melody.key import Key
from synth.search.codebook import Codebooks
from synth.search.constraints import Fragment
from synth.search.loop import Step, draw_steps, extend
from synth.search.musicality_floor import first_musical, tuneful_paths
from synth.search.objective import Listener, Objective, negated
from synth.search.recipe import SEARCHES, Recipe
from synth.search.target import DRAWS, Attempt, Near, steer
from synth.seeds import stream


def surprisal_curve(pitches: Floats, onset: int, D: int) -> Floats:
    """The surprisal of each note from the first, with the prior from the notes before ``onset``."""
    return Filter.from_opening(pitches[:onset], Model(D=D)).observe(pitches).joint_surprisal


@dataclass(frozen=True, eq=False)
class Continuation:
    """An original and a new melody that share their first ``onset`` notes."""

    original: Floats
    pitches: Floats
    onset: int
    steps: Sequence[Step] = ()

    def mean_surprisal(self, D: int) -> tuple[float, float]:
        """Of the original and of the new melody, from the onset to where the new one ends."""
        before, after = (
            float(surprisal_curve(notes[: len(self.pitches)], self.onset, D)[self.onset :].mean())
            for notes in (self.original, self.pitches)
        )
        return before, after

    def gain(self, D: int) -> float:
        """The new melody's mean surprisal less the original's, in bits."""
        before, after = self.mean_surprisal(D)
        return after - before


def stream_for(original: Floats, seed: int, *labels: str | int) -> np.random.Generator:
    """Random numbers that depend on the melody's notes and the seed, but not on its name or its company."""
    return stream(seed, original.astype("<f8").tobytes().hex(), *labels)


def continue_melody(
    original: Floats,
    codebooks: Codebooks,
    recipe: Recipe,
    *,
    seed: int,
    cores: int = 1,
    musicality: Callable[[Floats], float] | None = None,
) -> Continuation:
    """Keep the opening of ``original`` and continue it.

    A search may spread over ``cores``. ``musicality`` rates a whole melody, for ``min_musicality``.
    """
    onset, length = recipe.divide(len(original))
    opening, D, rng = original[:onset], recipe.gain_D, stream_for(original, seed)
    listener, constraints = Listener(opening, cores=cores), recipe.constraints(original)
    in_register = codebooks.transposed(recipe.transposition(original, codebooks))

    def ranked(objective: Objective, paths: list[Fragment]) -> list[Fragment]:
        # Judging a whole path as one fragment would take memory with the square of its length.
        return sorted(paths, key=lambda path: -objective(path[:-1], D)(np.array([path[-1:]]))[0])

    def rated(notes: Fragment) -> float:
        assert musicality
        return musicality(np.append(opening, notes))

    def best(objective: Objective, steps: Sequence[Step]) -> Attempt:
        search = partial(
            extend,
            opening[-1],
            steps,
            in_register,
            constraints=constraints,
            search=SEARCHES[str(recipe.search)],
            width=recipe.beam_width or 1,
            rng=rng,
        )
        paths, floor = ranked(objective, search(objective)), recipe.min_musicality
        if floor is None or rated(paths[0]) >= floor:
            return paths[0], steps
        paths += tuneful_paths(search, objective, opening[-1], Key.of(original).scale)
        return first_musical(ranked(objective, list(dict.fromkeys(paths))), rated, floor), steps

    def bits(notes: Fragment) -> float:
        return listener.after(notes, D)[1] / len(notes)

    def unsteered(minimise: bool) -> Attempt:
        plain = replace(recipe, target=None, minimise=minimise)
        found = continue_melody(original, codebooks, plain, seed=seed, cores=cores, musicality=musicality)
        return tuple(found.pitches[onset:]), found.steps

    if recipe.target is None:
        objective = negated(listener.mean_surprisal) if recipe.minimise else listener.mean_surprisal
        notes, steps = best(objective, draw_steps(length, recipe.orders, recipe.sizes, rng))
    else:
        near = Near(listener.mean_surprisal, bits(tuple(original[onset:][:length])) + recipe.target, length)
        draws = dict.fromkeys(tuple(draw_steps(length, (D, D), recipe.sizes, rng)) for _ in range(DRAWS))
        notes, steps = steer(near, draws, best=best, bits=bits, unsteered=unsteered)
    return Continuation(original, np.concatenate([opening, notes]), onset, steps)
