"""Artificial listeners take the study through its own plans, checks and store, marked as simulated."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synth.errors import SynthError
from synth.parallel import report_progress
from synth.study.analysis.population import Listeners
from synth.study.checks import right_answers
from synth.study.definition import Study
from synth.study.plans import plan
from synth.study.responses import sample_count
from synth.study.store import Store

MAX_TRIALS = 250_000


def check_size(study: Study, listeners: int) -> None:
    """Refuse a simulation that would not fit in memory."""
    most = MAX_TRIALS // len(plan(study, 1, study.conditions[0]))
    if listeners > most:
        raise SynthError(
            f"`listeners` cannot be {listeners:,}: use {most:,} at most, which is {MAX_TRIALS:,} trials"
        )


@dataclass(frozen=True, eq=False)
class Cohort:
    """Listeners who have passed the checks. ``trials`` has a row for each trial that they are to hear."""

    store: Store
    trials: pd.DataFrame

    @classmethod
    def enrol(cls, store: Store, listeners: int, columns: Collection[str]) -> "Cohort":
        settings, plans = store.study.settings, []
        with store.transaction():
            for done in range(1, listeners + 1):
                number = store.enrol().number
                while attempt := store.next_check(number):
                    store.save_check(number, attempt, right_answers(settings.seed, number, attempt))
                plans += [
                    {name: trial[name] for name in ("practice", *columns) if name in trial}
                    | {"listener": number, "trial": index, "samples": sample_count(settings, trial)}
                    for index, trial in enumerate(store.trials(number), 1)
                ]
                report_progress("Planning", done, listeners)
        return cls(store, pd.DataFrame(plans))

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
