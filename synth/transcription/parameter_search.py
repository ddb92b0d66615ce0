"""The comparison of Table 2.2, and refitting the seven parameters to annotated recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from synth.arrays import Bools, Floats
from synth.melody.melody import Melody
from synth.parallel import report_progress
from synth.pitches import hz_to_midi
from synth.transcription.loss import loss
from synth.transcription.notes import joined, notes_from, quantised
from synth.transcription.parameters import THESIS, Parameters
from synth.transcription.syllables import syllable_boundaries
from synth.transcription.tracks import STEP, Tracks

METHODS = ("naive", "mean", "stable", "rule")
FOLDS = 5

_DIPS = (0, 0.5, 1, 2, 3, 4.5, 6, 9, 12)
_RATES = (0.5, 1, 2, 3, 4.5, 7, 10, 15, 25, 50)
#: Each parameter's coarse grid, and the step of its fine one.
_GRIDS = {
    "min_length": ((0.01, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2), 0.01),
    "min_dip_before": (_DIPS, 0.2),
    "min_dip_after": (_DIPS, 0.2),
    "max_dip": (_DIPS, 0.2),
    "threshold": ((0, 45, 50, 55, 60, 65, 70), 1),
    "max_unstable": (_RATES, 0.4),
    "unstable": (_RATES, 0.2),
}
#: A value moves only for a gain in loss of more than this.
_WORTHWHILE = 1e-4


@dataclass(frozen=True)
class Example:
    """The tracks of each stretch of one recording, and the notes that someone heard in it."""

    stretches: Sequence[Tracks]
    annotation: Melody
    _losses: dict[object, float] = field(default_factory=dict, repr=False)

    def loss(self, parameters: Parameters, method: str, split_steps: bool, quantise: bool) -> float:
        """Four parameters act only through the syllables, which most of their values leave as they are."""
        cuts = tuple(syllable_boundaries(part, parameters).tobytes() for part in self.stretches)
        others = parameters.min_length, parameters.unstable, parameters.max_unstable
        if (key := (cuts, others, method, split_steps, quantise)) not in self._losses:
            estimate = self.estimate(parameters, method, split_steps)
            self._losses[key] = loss(self.annotation, quantised(estimate) if quantise else estimate)
        return self._losses[key]

    def estimate(self, parameters: Parameters, method: str, split_steps: bool) -> Melody:
        """The transcription. The naive one is a single note at the mean F0, for the whole recording."""
        if method != "naive":
            parts = [
                notes_from(part, parameters, method=method, split_steps=split_steps)
                for part in self.stretches
            ]
            return joined(parts)
        f0_hz = np.concatenate([part.f0_hz for part in self.stretches])
        if np.isnan(f0_hz).all():
            return Melody.isochronous([])
        return Melody(np.zeros(1), np.array([len(f0_hz) * STEP]), hz_to_midi([np.nanmean(f0_hz)]))


def example_losses(
    examples: Sequence[Example], parameters: Parameters, method: str, *, split_steps: bool, quantise: bool
) -> Floats:
    """The loss of each example."""
    return np.array([example.loss(parameters, method, split_steps, quantise) for example in examples])


def loss_table(
    examples: Sequence[Example], parameters: Parameters, *, split_steps: bool
) -> dict[str, dict[str, float]]:
    """Table 2.2: each method's mean loss, as it is and quantised."""
    return {
        method: {
            name: float(
                example_losses(examples, parameters, method, split_steps=split_steps, quantise=snap).mean()
            )
            for name, snap in (("normal", False), ("quantised", True))
        }
        for method in METHODS
    }


def fit_parameters(losses: Callable[[Parameters], Floats]) -> tuple[Parameters, float | None]:
    """The parameters with the lowest mean of ``losses``, which gives one loss for each recording.

    Also the mean loss of recordings under parameters fitted without them, if there are two or more.
    """
    remembered = cache(losses)
    folds = np.arange(len(remembered(THESIS))) % FOLDS
    held_out: list[float] = []
    tested = range(folds.max() + 1 if folds.any() else 0)
    for fold in tested:
        report_progress("Fitting", fold, len(tested) + 1)
        held_out.extend(remembered(_descend(remembered, folds != fold))[folds == fold])
    best = _descend(remembered, folds >= 0)
    report_progress("Fitting", len(tested) + 1, len(tested) + 1)
    return best, float(np.mean(held_out)) if held_out else None


def _descend(losses: Callable[[Parameters], Floats], used: Bools) -> Parameters:
    """From Table 2.1, sweep one parameter at a time until none moves: on coarse grids, then on fine ones."""
    best = THESIS
    for fine in (False, True):
        start = None
        while best != start:
            start = best
            for name, (grid, step) in _GRIDS.items():
                now = getattr(best, name)
                values = [round(now + step * k, 3) for k in (-2, -1, 1, 2)] if fine else grid
                for value in sorted(values, key=lambda value: abs(value - now)):
                    trial = replace(best, **{name: float(max(value, 0))})
                    if losses(trial)[used].mean() < losses(best)[used].mean() - _WORTHWHILE:
                        best = trial
    return best
