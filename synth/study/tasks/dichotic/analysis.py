"""Analysing and simulating a dichotic study."""

from collections.abc import Collection

import pandas as pd

from synth.study.analysis.population import Listeners, Population
from synth.study.analysis.report import Report
from synth.study.analysis.task import TaskAnalysis
from synth.study.analysis.traces import extremes
from synth.study.definition import Study
from synth.study.tasks.dichotic.artificial import ArtificialAttention
from synth.study.tasks.dichotic.report import dichotic_report
from synth.study.tasks.dichotic.shift_model import ADJUSTED
from synth.study.tidy import StudyTables


class DichoticAnalysis(TaskAnalysis):
    takes = ("leap_effect",)
    listeners = 150  # As in the paper.
    effect = (
        "The effect is the shift in preference at the onset. It varies by listener and by melody, and half "
        "of the melodies' variance is shared between conditions."
    )
    controls = ("control", "control-long", "matched")
    side_effects = (ADJUSTED,)
    stimulus_column, stimuli_noun = "melody", "melodies"

    def answer_ranges(self, tables: StudyTables) -> pd.DataFrame:
        return extremes(tables.samples)

    def report(self, tables: StudyTables, trials: pd.DataFrame) -> Report:
        conditions = list(dict.fromkeys(tables.design["trials"]["conditions"]))
        return dichotic_report(trials[~trials["practice"]], tables.samples, conditions)

    def planned_columns(self, study: Study) -> Collection[str]:
        return (*study.task.manifest_columns, "gain_bits", "mean_leap_synth", "mean_leap_original")

    def artificial(self, trials: pd.DataFrame, population: Population) -> Listeners:
        return ArtificialAttention(trials, population)
