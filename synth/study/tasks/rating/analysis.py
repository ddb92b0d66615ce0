"""Analysing and simulating a rating study."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from synth.study.analysis.exclusions import Rules, Screened, screen
from synth.study.analysis.population import Listeners, Population, effects_by_condition
from synth.study.analysis.report import Report
from synth.study.analysis.task import TaskAnalysis
from synth.study.analysis.traces import extremes
from synth.study.definition import Study, load_study
from synth.study.manifest import Stimulus
from synth.study.questions import Scale, Slider
from synth.study.tasks.rating.artificial import LEVEL_SD, NOISE_SD, ArtificialRaters
from synth.study.tasks.rating.design import levels_of
from synth.study.tasks.rating.report import rating_report
from synth.study.tasks.rating.section import RatingTrials
from synth.study.tasks.rating.terms import Design
from synth.study.tidy import StudyTables


def design_of(options: RatingTrials, stimuli: Sequence[Stimulus]) -> Design:
    return Design({name: levels_of(options.rated(stimuli), name) for name in options.factors})


class RatingAnalysis(TaskAnalysis):
    listeners = 40
    stimulus_column, stimuli_noun = "melody", "melodies"
    effect = (
        "The effect is the rise in rating from a factor's first level to its last, as a share of the scale: "
        "0.1 is 0.6 points on a scale of 1 to 7. Every term's effect varies among listeners and among "
        f"melodies by the SDs given. Their levels vary by a further {LEVEL_SD:g}, and trials by "
        f"{NOISE_SD:g}. Power is for the first question."
    )

    @classmethod
    def effects(cls, study: Study, effect: Any) -> dict[str, float]:
        """By term. One number goes to each factor's first term, and none to curves or interactions."""
        terms = design_of(study.options, study.stimuli).terms
        names = [term.name for term in terms[1:] or terms]
        return effects_by_condition(effect, names, {*names} - {*study.options.factors})

    def answer_ranges(self, tables: StudyTables) -> pd.DataFrame:
        """A listener never varied if no scale or slider ever did. One choice throughout can be honest."""
        options, trials = RatingTrials(**tables.design["trials"]), tables.trials
        names = [question.name for question in options.questions if isinstance(question, Scale | Slider)]
        varied = trials.groupby("listener")[names].nunique().gt(1).any(axis=1)
        if options.while_listening and len(tables.samples):
            slider = extremes(tables.samples).groupby("listener")
            varied |= slider["least"].min() < slider["most"].max()
        ranges = trials[["listener"]].assign(least=0, most=trials["listener"].map(varied).astype(int))
        return ranges if names or options.while_listening else ranges.head(0)

    def screened(self, tables: StudyTables, rules: Rules) -> Screened:
        catches, sounds = (tables.trials[tables.trials["catch"] == kind] for kind in (True, False))
        misses = (catches["counted"] != catches["beeps"]).groupby(catches["listener"]).sum()
        failed = {
            "missed too many catch trials": misses.index[misses > tables.design["trials"]["misses_allowed"]]
        }
        tables = replace(tables, trials=sounds)
        return screen(tables, rules, self.answer_ranges(tables), failed)

    def report(self, tables: StudyTables, trials: pd.DataFrame) -> Report:
        options = RatingTrials(**tables.design["trials"])
        stimuli = [tables.design["manifest"][file] for file in tables.design["order"]]
        return rating_report(trials[~trials["practice"]], tables, options, design_of(options, stimuli))

    def planned_columns(self, study: Study) -> Collection[str]:
        return ["melody", "catch", "beeps", *study.options.factors]

    def artificial(self, trials: pd.DataFrame, population: Population) -> Listeners:
        study = load_study(self.folder)
        return ArtificialRaters(trials, population, study.options, design_of(study.options, study.stimuli))
