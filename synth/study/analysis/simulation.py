"""Artificial listeners take the study through its own plans, checks and store, marked as simulated."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.errors import SynthError
from synth.parallel import report_progress
from synth.study.checks import right_answers
from synth.study.definition import Study
from synth.study.plans import plan
from synth.study.responses import Response, sample_count
from synth.study.store import Store

#: How many took part in each paper's experiment.
PAPER_LISTENERS = {"dichotic": 150, "illusion": 55, "intonation": 24}
MAX_TRIALS = 250_000

#: What artificial listeners need to know of a trial. A manifest may have any number of other columns.
_USED = (
    *("practice", "file", "duration_s", "a", "b", "pair"),
    *(
        "condition",
        "melody",
        "synth_ear",
        "synth_instrument",
        "onset_s",
        "gain_bits",
        "mean_leap_synth",
        "mean_leap_original",
    ),
)


class Listeners(Protocol):
    """Artificial listeners for a table of planned trials."""

    def answers(self, samples: int, rng: np.random.Generator) -> tuple[np.ndarray, Floats | None]:
        """The first ``samples`` values of each trial's continuous response, and each trial's rating."""

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """See ``power.Replicate``."""


def check_size(study: Study, listeners: int) -> None:
    """Refuse a simulation that would not fit in memory."""
    most = MAX_TRIALS // len(plan(study, 1, study.conditions[0]))
    if listeners > most:
        raise SynthError(
            f"listeners cannot be {listeners:,}: use {most:,} at most, which is {MAX_TRIALS:,} trials"
        )


@dataclass(frozen=True, eq=False)
class Cohort:
    """Listeners who have passed the checks. ``trials`` has a row for each trial that they are to hear."""

    store: Store
    trials: pd.DataFrame

    @classmethod
    def enrol(cls, store: Store, listeners: int) -> "Cohort":
        settings, plans = store.study.settings, []
        with store.transaction():
            for done in range(1, listeners + 1):
                number = store.enrol().number
                while attempt := store.next_check(number):
                    store.save_check(number, attempt, right_answers(settings.seed, number, attempt))
                plans += [
                    {name: trial[name] for name in _USED if name in trial}
                    | {"listener": number, "trial": index, "samples": sample_count(settings, trial)}
                    for index, trial in enumerate(store.trials(number), 1)
                ]
                report_progress("Planning", done, listeners)
        return cls(store, pd.DataFrame(plans))

    def answer(self, listeners: Listeners, rng: np.random.Generator) -> None:
        """Store an answer to every trial."""
        values, ratings = listeners.answers(int(self.trials["samples"].max()), rng)
        planned = self.trials[["listener", "trial", "samples"]].to_numpy().tolist()
        with self.store.transaction():
            for row, (listener, trial, count) in enumerate(planned):
                rating = None if ratings is None else ratings[row]
                response = Response(values=values[row, :count].tolist(), rating=rating)
                self.store.save_trial(listener, trial, response)
                report_progress("Answering", row + 1, len(values))
