"""Artificial listeners take the study through its own plans, checks and store, marked as simulated."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synth.errors import SynthError, check_range
from synth.parallel import report_progress
from synth.study.analysis.population import Listeners
from synth.study.checks import right_answers
from synth.study.definition import Study
from synth.study.plans import Trial, plan
from synth.study.responses import sample_count
from synth.study.store import Store

MAX_TRIALS = 250_000
MAX_SIZES = 12


def most_listeners(study: Study) -> int:
    """The largest simulation that fits in memory."""
    return MAX_TRIALS // len(plan(study, 1, study.conditions[0]))


def sizes_asked(study: Study, listeners: int | str | Iterable[int]) -> list[int]:
    """The numbers of listeners, in rising order, from one, several, or text such as "20,40"."""
    if isinstance(listeners, Iterable) and not isinstance(listeners, str):
        listeners = ",".join(map(str, listeners))
    try:
        numbers = [float(text) for text in str(listeners).split(",")]
    except ValueError:
        numbers = []
    if not 0 < len(numbers) <= MAX_SIZES or not all(number.is_integer() for number in numbers):
        raise SynthError(
            f"`listeners` cannot be {listeners!r:.60}: give a whole number, or up to {MAX_SIZES} of them, "
            "as in 20,40,80"
        )
    sizes, most = sorted(set(map(int, numbers))), most_listeners(study)
    check_range("`listeners`", sizes[0], len(study.conditions))
    if sizes[-1] > most:
        raise SynthError(
            f"`listeners` cannot be {sizes[-1]:,}: use {most:,} at most, which is {MAX_TRIALS:,} trials"
        )
    return sizes


def _rows(study: Study, listener: int, trials: list[Trial], columns: Collection[str]) -> list[Trial]:
    return [
        {name: trial[name] for name in ("practice", *columns) if name in trial}
        | {"listener": listener, "trial": index, "samples": sample_count(study.settings, trial)}
        for index, trial in enumerate(trials, 1)
    ]


@dataclass(frozen=True, eq=False)
class Cohort:
    """Listeners who have passed the checks. ``trials`` has a row for each trial that they are to hear."""

    store: Store
    trials: pd.DataFrame
    columns: Collection[str]

    @classmethod
    def enrol(cls, store: Store, listeners: int, columns: Collection[str]) -> "Cohort":
        settings, plans = store.study.settings, []
        with store.transaction():
            for done in range(1, listeners + 1):
                number = store.enrol().number
                while attempt := store.next_check(number):
                    store.save_check(number, attempt, right_answers(settings.seed, number, attempt))
                plans += _rows(store.study, number, store.trials(number), columns)
                report_progress("Planning", done, listeners)
        return cls(store, pd.DataFrame(plans), columns)

    def trials_of(self, listeners: int) -> pd.DataFrame:
        """The trials of the first so many listeners. Any beyond the cohort are planned, but not enrolled."""
        study, later = self.store.study, []
        for number in range(self.trials["listener"].max() + 1, listeners + 1):
            rank, place = divmod(number - 1, len(study.conditions))
            later += _rows(study, number, plan(study, number, study.conditions[place], rank), self.columns)
        enrolled = self.trials[self.trials["listener"] <= listeners]
        return pd.concat([enrolled, pd.DataFrame(later)], ignore_index=True) if later else enrolled

    def answer(self, listeners: Listeners, rng: np.random.Generator) -> None:
        """Store an answer to every trial."""
        answers = listeners.answers(int(self.trials["samples"].max()), rng)
        planned = self.trials[["listener", "trial", "samples"]].to_numpy().tolist()
        response = self.store.study.task.response
        with self.store.transaction():
            for row, (listener, trial, count) in enumerate(planned):
                fields = {name: column[row] for name, column in answers.items()}
                if "values" in fields:
                    fields["values"] = fields["values"][:count].tolist()
                self.store.save_trial(listener, trial, response(**fields))
                report_progress("Answering", row + 1, len(planned))
