"""Can listeners judge similarity, and what guides them? Reichel et al. (2009), sections 2.4, 3 and 4.4.2.

Start with :func:`judgements`. A statistic that the data cannot give is NaN, never an error.
"""

from synth.intonation.analysis.accuracy import Accuracy, held_out_accuracy
from synth.intonation.analysis.answers import Judgements, judgements
from synth.intonation.analysis.capability import (
    Consistency,
    ListenerConsistency,
    consistency,
    group_effect,
    identical_effect,
)
from synth.intonation.analysis.differences import Difference, HumanComparison, compare_with_humans
from synth.intonation.analysis.physical import DistanceAnalysis, distance_analysis

__all__ = [
    "Accuracy",
    "Consistency",
    "Difference",
    "DistanceAnalysis",
    "HumanComparison",
    "Judgements",
    "ListenerConsistency",
    "compare_with_humans",
    "consistency",
    "distance_analysis",
    "group_effect",
    "held_out_accuracy",
    "identical_effect",
    "judgements",
]
