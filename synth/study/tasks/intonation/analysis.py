"""Analysing and simulating an intonation study."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from synth.intonation.measures import MEASURES
from synth.study.analysis.models import load_models
from synth.study.analysis.population import Listeners, Population
from synth.study.analysis.report import Report
from synth.study.analysis.task import TaskAnalysis
from synth.study.definition import Study
from synth.study.tasks.intonation.artificial import ArtificialIntonation
from synth.study.tasks.intonation.distances import pair_predictions
from synth.study.tasks.intonation.report import intonation_report
from synth.study.tidy import StudyTables


@dataclass
class IntonationAnalysis(TaskAnalysis):
    takes = ("model", "groups")
    listeners = 24  # As in the paper.
    effect = (
        "The effect is the fall in rated similarity with one SD of Euclidean distance. Listeners vary in "
        "that slope and in their level, and pairs in their level."
    )
    stimulus_column, stimuli_noun = "pair", "pairs"

    def __post_init__(self) -> None:
        self._models = load_models(self.model, ["similarity"], MEASURES)

    def report(self, tables: StudyTables, trials: pd.DataFrame) -> Report:
        trials = trials[~trials["practice"]]
        return intonation_report(trials, pair_predictions(trials, self._models, self.jobs), self.groups)

    def planned_columns(self, study: Study) -> Collection[str]:
        return ("a", "b", "pair")

    def artificial(self, trials: pd.DataFrame, population: Population) -> Listeners:
        return ArtificialIntonation(trials, population)
