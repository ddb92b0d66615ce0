"""Similarity of intonation: how alike are two spoken contours? They are synthesised as the study runs.

The trials have a and b (the contours as text), subset and pair. There are no samples.
"""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from synth.study.copying import Gathered
from synth.study.definition import Study
from synth.study.manifest import Stimulus
from synth.study.plans import Trial
from synth.study.settings import Seconds, Section
from synth.study.sounds import Sounds
from synth.study.task import Draft, Task
from synth.study.tasks.intonation.voices import Voices

if TYPE_CHECKING:
    import pandas as pd

    from synth.study.analysis.task import TaskAnalysis

_SECTION = """\
# Each listener gets a fresh list of 300 pairs: 20 identical, 40 that come three times, and 160 others.
# A lower number cuts the list short, and weakens the test of each listener's consistency.
pairs = 300
practice = 10
# Trials between breaks.
block = 30
# Silence within a pair, and the wait between an answer and the next pair.
gap_s = 0.5
delay_s = 1.0
"""


class IntonationTrials(Section):
    pairs: Annotated[int, Field(ge=1, le=300)] = 300
    practice: Annotated[int, Field(ge=0, le=10)] = 10
    block: Annotated[int, Field(ge=1)] = 30
    gap_s: Seconds = 0.5
    delay_s: Seconds = 1.0


class Intonation(Task):
    section = IntonationTrials
    shown = ("block", "gap_s", "delay_s")
    takes = ()
    manifest_columns = ()
    rating_columns = ("listener", "trial", "a", "b", "rating", "subset", "pair")

    def gather(self, draft: Draft) -> Gathered:
        return [], []

    def section_text(self, draft: Draft, stimuli: list[Stimulus]) -> str:
        return _SECTION

    def plan(self, study: Study, number: int, condition: str, rank: int) -> list[Trial]:
        from synth.intonation.stimuli import pair_list

        trials: list[Trial] = [
            {"practice": pair.subset == "practice", "a": str(pair.a), "b": str(pair.b)}
            | {"subset": pair.subset, "pair": pair.pair}
            for pair in pair_list(study.settings.seed, number)
        ]
        practice = [trial for trial in trials if trial["practice"]][: study.options.practice]
        return practice + [trial for trial in trials if not trial["practice"]][: study.options.pairs]

    def practice(self, options: IntonationTrials) -> int:
        return options.practice

    def sounds(self, study: Study, fingerprints: dict[str, str]) -> Sounds:
        return Voices(study, fingerprints)

    def tidy(self, stimuli: "pd.DataFrame") -> "pd.DataFrame":
        return stimuli.reindex(columns=["practice", "a", "b", "subset", "pair"])

    def analysis(self) -> "type[TaskAnalysis]":
        from synth.study.tasks.intonation.analysis import IntonationAnalysis

        return IntonationAnalysis


TASK = Intonation()
