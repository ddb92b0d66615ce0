"""What differs between the analyses of listening tasks."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from synth.study.analysis.exclusions import Rules, Screened, screen
from synth.study.analysis.groups import Groups
from synth.study.analysis.population import Listeners, Population, effects_by_condition
from synth.study.analysis.report import Report
from synth.study.definition import Study
from synth.study.tidy import StudyTables

#: Ends the name of an imagined stimulus that is like the one so named.
TWIN = " (another like it)"


@dataclass
class TaskAnalysis(ABC):
    """One analysis or simulation of the study in ``folder``. ``model`` names the models' files."""

    folder: Path
    model: Sequence[str]
    groups: Groups
    jobs: int | None

    #: Which of the options model, groups and leap_effect apply.
    takes: ClassVar[Collection[str]] = ()
    #: How many listeners a simulation has by default.
    listeners: ClassVar[int]
    #: What a simulation's report says the planted effect is.
    effect: ClassVar[str]
    #: Conditions that a single planted effect leaves alone.
    controls: ClassVar[Collection[str]] = ()
    #: Kinds of effect whose power is in the table, but not among the findings.
    side_effects: ClassVar[Collection[str]] = ()
    #: The planned column whose values are a sample of all possible stimuli, and what to call those.
    stimulus_column: ClassVar[str] = "file"
    stimuli_noun: ClassVar[str] = "stimuli"

    def answer_ranges(self, tables: StudyTables) -> pd.DataFrame:
        """``listener``, ``least`` and ``most`` for each trial that can show that a listener never varied."""
        return tables.trials.assign(least=tables.trials["rating"], most=tables.trials["rating"])

    def screened(self, tables: StudyTables, rules: Rules) -> Screened:
        """Who and what is analysed."""
        return screen(tables, rules, self.answer_ranges(tables), failed={})

    @abstractmethod
    def report(self, tables: StudyTables, trials: pd.DataFrame) -> Report:
        """The analyses of the usable ``trials``, practice included."""

    @classmethod
    def effects(cls, study: Study, effect: Any) -> dict[str, float]:
        """What the option ``effect`` plants, by name."""
        return effects_by_condition(effect, study.conditions, cls.controls)

    def planned_columns(self, study: Study) -> Collection[str]:
        """What artificial listeners need to know of a trial. A manifest may have any number of columns."""
        return ("file", "duration_s")

    @abstractmethod
    def artificial(self, trials: pd.DataFrame, population: Population) -> Listeners:
        """Listeners from ``population`` who answer the planned ``trials``.

        A simulation calls this for several numbers of listeners, and for :meth:`with_twice_the_stimuli`.
        """

    def with_twice_the_stimuli(self, trials: pd.DataFrame) -> pd.DataFrame:
        """The planned ``trials``, and as many again for each listener, of new stimuli like the old."""
        twins = trials[~trials["practice"]].copy()
        twins["trial"] += trials["trial"].max()
        if (column := self.stimulus_column) in trials:
            trials = trials.astype({column: str})
            twins[column] = twins[column].astype(str) + TWIN
        return pd.concat([trials, twins], ignore_index=True)
