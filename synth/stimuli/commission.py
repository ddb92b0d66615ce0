"""The part that ``generate`` and ``dichotic`` share: continuing one melody, and what is reported of it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from synth.arrays import Floats
from synth.errors import SynthError
from synth.melody import Melody
from synth.search.codebook import Codebooks
from synth.search.continuation import Continuation, continue_melody
from synth.search.recipe import Recipe
from synth.stimuli.timing import Timing

log = logging.getLogger(__name__)

# Starting worker processes takes about as long as this much searching.
_SECONDS_WORTH_PROCESSES = 4.0


@dataclass(frozen=True)
class Commission:
    """One continuation to make."""

    original: Melody
    recipe: Recipe
    seed: int
    timing: Timing

    def run(self, codebooks: Codebooks, cores: int = 1) -> Continuation:
        """The continuation. An error names the melody."""
        try:
            return continue_melody(
                self.original.pitches,
                codebooks,
                self.recipe,
                seed=self.seed,
                cores=cores,
                musicality=self._musicality,
            )
        except SynthError as error:
            raise SynthError(f"{self.original.source or 'melody'}: {error}") from error

    def _musicality(self, pitches: Floats) -> float:
        from synth.scoring.score import musicality_of

        onset, _ = self.recipe.divide(len(self.original))
        return musicality_of(self.timing.play(pitches, self.original, onset)) or 0.0

    def melodies(self, continuation: Continuation) -> tuple[Melody, Melody]:
        """The original, as far as the new melody goes, and the new melody, both in time."""
        old, new = continuation.original[: len(continuation.pitches)], continuation.pitches
        return (
            self.timing.play(old, self.original, continuation.onset),
            self.timing.play(new, self.original, continuation.onset),
        )


def worth_processes(tasks: Sequence[Commission]) -> bool:
    """Whether the searches, at a rough guess of their cost, repay starting worker processes."""
    costs = {"random": 0.0, "exhaustive": 0.001, "nelder-mead": 0.003, "beam": 0.015}
    seconds = sum(
        costs[str(task.recipe.search)] * task.recipe.gain_D**2 * (25 if task.recipe.min_musicality else 1)
        for task in tasks
    )
    return len(tasks) > 1 and seconds > _SECONDS_WORTH_PROCESSES


def report_miss(source: str, target: float, gain_bits: float) -> None:
    """Say that a target was out of reach."""
    log.warning(
        f"{source}: the target of {target:g} bits was not reached; the nearest found is {gain_bits:.2f}"
    )
