"""The part that ``generate`` and ``dichotic`` share: continuing one melody, and what is reported of it."""

import logging
from dataclasses import dataclass

from synth.arrays import Floats
from synth.errors import naming
from synth.melody import Melody
from synth.search.codebook import Codebooks
from synth.search.continuation import Continuation, continue_melody
from synth.search.recipe import Recipe
from synth.stimuli.timing import Timing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Commission:
    """One continuation to make."""

    original: Melody
    recipe: Recipe
    seed: int
    timing: Timing

    def play(self, pitches: Floats) -> Melody:
        """``pitches`` in the times that the new melody has."""
        return self.timing.play(pitches, self.original, self.recipe.divide(len(self.original))[0])

    def run(self, codebooks: Codebooks) -> Continuation:
        """The continuation. An error names the melody."""
        with naming(self.original.source):
            return continue_melody(
                self.original, codebooks, self.recipe, seed=self.seed, play=self.play, musicality=_musicality
            )


def _musicality(melody: Melody) -> float:
    from synth.scoring.score import musicality_of

    return musicality_of(melody) or 0.0


def report_miss(source: str, target: float, gain_bits: float) -> None:
    """Say that a target was out of reach."""
    log.warning(
        f"{source}: the target of {target:g} bits was not reached; the nearest found is {gain_bits:.2f}"
    )
