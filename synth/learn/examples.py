"""Labelled clips, as the classifiers see them.

A clip is a table of phrases x features, cut as ``synth score`` cuts it. A clip with no notes has no rows.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from synth.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Examples:
    """Clips, each with a label and a speaker's number."""

    features: tuple[str, ...]
    clips: Sequence[Floats]
    labels: Bools
    speakers: Ints

    @property
    def has_notes(self) -> Bools:
        return np.array([len(clip) > 0 for clip in self.clips], dtype=bool)

    def take(self, indices: Ints) -> "Examples":
        clips = [self.clips[index] for index in indices]
        return replace(self, clips=clips, labels=self.labels[indices], speakers=self.speakers[indices])

    def means(self) -> Floats:
        """Clips x features: the mean over each clip's phrases, or NaN."""
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return np.array([np.nanmean(clip, axis=0) for clip in self.clips])


@dataclass(frozen=True)
class Controls:
    """The clips of known outcome (section 5.2.1). ``altered`` pairs originals with their manipulations."""

    positive: Floats | None = None
    negative: Floats | None = None
    altered: Sequence[tuple[Floats, Floats]] = ()

    def without(self, clips: Sequence[Floats]) -> "Controls":
        """Leave out the controls that are among ``clips``, so that a test clip cannot steer the selection."""
        held_out = {clip.tobytes() for clip in clips if len(clip)}

        def kept(clip: Floats | None) -> Floats | None:
            return None if clip is None or clip.tobytes() in held_out else clip

        pairs = [pair for pair in self.altered if all(kept(clip) is not None for clip in pair)]
        return Controls(kept(self.positive), kept(self.negative), pairs)


def pooling(clips: Sequence[Floats]) -> Floats:
    """The matrix that takes stacked phrases' outputs to each clip's mean: 0 for a clip with no notes."""
    sizes = np.array([len(clip) for clip in clips], dtype=int)
    return np.repeat(np.diag(1 / np.maximum(sizes, 1)), sizes, axis=1)
