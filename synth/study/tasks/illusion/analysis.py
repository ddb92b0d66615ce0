"""Analysing and simulating an illusion study."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from synth.errors import SynthError
from synth.features.table import NAMES
from synth.study.analysis.models import Predictions, load_models
from synth.study.analysis.population import Listeners, Population
from synth.study.analysis.report import Report
from synth.study.analysis.task import TaskAnalysis
from synth.study.tasks.illusion.artificial import ArtificialIllusion
from synth.study.tasks.illusion.predictions import clip_predictions
from synth.study.tasks.illusion.report import illusion_report
from synth.study.tidy import StudyTables


@dataclass
class IllusionAnalysis(TaskAnalysis):
    takes = ("model",)
    listeners = 55  # As in the thesis.
    effect = (
        "The effect is the rise in a clip's rating with one standard deviation of the model's score. "
        "Listeners and clips vary in their level. The model's success below is therefore planted, not "
        "earned."
    )

    def __post_init__(self) -> None:
        self._models = load_models(self.model, ["illusion", "musicality"], NAMES)
        self._planted: Predictions | None = None

    def _predict(self, trials: pd.DataFrame, heard: Mapping[str, str]) -> Predictions:
        files = list(trials["file"][~trials["practice"]].unique())
        return clip_predictions(self.folder, files, heard, self._models, self.jobs)

    def answer_ranges(self, tables: StudyTables) -> pd.DataFrame:
        """One answer throughout is possible in good faith: some people never hear song."""
        return super().answer_ranges(tables).head(0)

    def report(self, tables: StudyTables, trials: pd.DataFrame) -> Report:
        predictions = self._planted or self._predict(trials, tables.design["audio"])
        return illusion_report(trials, tables.samples, tables.design, predictions)

    def artificial(self, trials: pd.DataFrame, population: Population) -> Listeners:
        self._planted = self._predict(trials, heard={})
        scores = self._planted.scores.iloc[:, 0]
        if scores.nunique() < 2:
            raise SynthError(
                "the model does not tell these clips apart, so no effect can be planted; add other clips"
            )
        return ArtificialIllusion(trials, population, scores)
