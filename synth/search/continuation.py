"""Continuing one melody, and measuring what that gained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.expectation.listener import Listener
from synth.melody import Melody
from synth.melody.key import Key
from synth.search.codebook import Codebooks
from synth.search.constraints import Fragment
from synth.search.leap_budget import WithinBudget, control_leap
from synth.search.loop import Step, draw_steps, extend
from synth.search.musicality_floor import first_musical, tuneful_paths
from synth.search.objective import Hearings, Objective, negated
from synth.search.recipe import Recipe
from synth.search.searches import SEARCHES
from synth.search.target import DRAWS, Attempt, Near, steer
from synth.seeds import stream


@dataclass(frozen=True, eq=False)
class Continuation:
    """An original and a new melody that share their first ``onset`` notes, both as they are played."""

    original: Melody
    new: Melody
    onset: int
    steps: Sequence[Step] = ()

    def suits(self, listener: Listener) -> bool:
        """Whether the opening is long enough for ``listener``."""
        try:
            listener.check_opening(self.onset)
        except SynthError:
            return False
        return True

    def curves(self, listener: Listener) -> list[Floats]:
        """The surprisal of every note of the original, and of the new melody."""
        return [listener.start(each, self.onset).hear(each.pitches) for each in (self.original, self.new)]

    def mean_surprisal(self, listener: Listener) -> tuple[float, float]:
        """Of the original and of the new melody, from the onset to where the new one ends."""
        before, after = (float(bits[self.onset : len(self.new)].mean()) for bits in self.curves(listener))
        return before, after

    def gain(self, listener: Listener) -> float:
        """The new melody's mean surprisal less the original's, in bits."""
        before, after = self.mean_surprisal(listener)
        return after - before


def stream_for(original: Floats, seed: int, *labels: str | int) -> np.random.Generator:
    """Random numbers that depend on the melody's notes and the seed, but not on its name or its company."""
    return stream(seed, original.astype("<f8").tobytes().hex(), *labels)


def continue_melody(
    original: Melody,
    codebooks: Codebooks,
    recipe: Recipe,
    *,
    seed: int,
    play: Callable[[Floats], Melody] = Melody.isochronous,
    musicality: Callable[[Melody], float] | None = None,
) -> Continuation:
    """Keep the opening of ``original`` and continue it.

    ``play`` gives pitches their times. ``musicality`` rates a whole melody, for ``min_musicality``.
    """
    onset, length = recipe.divide(len(original))
    opening, measure, rng = (
        original.pitches[:onset],
        recipe.listener.measure,
        stream_for(original.pitches, seed),
    )
    hearings = Hearings(play(np.resize(opening, onset + length)), onset)
    constraints, surprise = recipe.constraints(original), hearings.mean_surprisal
    in_register = codebooks.transposed(recipe.transposition(original, codebooks))

    def ranked(objective: Objective, paths: list[Fragment]) -> list[Fragment]:
        # Judging a whole path as one fragment would take memory with the square of its length.
        return sorted(paths, key=lambda path: -objective(path[:-1], measure)(np.array([path[-1:]]))[0])

    def rated(notes: Fragment) -> float:
        assert musicality
        return musicality(play(np.append(opening, notes)))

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
        paths += tuneful_paths(search, objective, opening[-1], Key.of(original.pitches).scale)
        return first_musical(ranked(objective, list(dict.fromkeys(paths))), rated, floor), steps

    def bits(notes: Fragment) -> float:
        return hearings.after(notes, measure)[1] / len(notes)

    def unsteered(minimise: bool) -> Attempt:
        plain = replace(recipe, target=None, minimise=minimise)
        found = continue_melody(original, codebooks, plain, seed=seed, play=play, musicality=musicality)
        return tuple(found.new.pitches[onset:]), found.steps

    def control(chance: np.random.Generator) -> Fragment:
        steps = draw_steps(length, recipe.listener, recipe.sizes, chance)
        search = partial(extend, constraints=constraints, search=SEARCHES["random"], width=1, rng=chance)
        return search(opening[-1], steps, in_register, surprise)[0]

    if recipe.target is None:
        objective = negated(surprise) if recipe.minimise else surprise
        if recipe.has_leap_budget:
            budget = control_leap(partial(control, stream_for(original.pitches, seed)), opening[-1])
            objective = WithinBudget(surprise, opening[-1], budget, length)
        notes, steps = best(objective, draw_steps(length, recipe.listener, recipe.sizes, rng))
    else:
        near = Near(surprise, bits(tuple(original.pitches[onset:][:length])) + recipe.target, length)
        draws = dict.fromkeys(tuple(draw_steps(length, measure, recipe.sizes, rng)) for _ in range(DRAWS))
        notes, steps = steer(near, draws, best=best, bits=bits, unsteered=unsteered)
    return Continuation(play(original.pitches), play(np.append(opening, notes)), onset, steps)
