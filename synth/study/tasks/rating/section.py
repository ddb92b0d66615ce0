"""The ``[trials]`` section of a rating study: what it may say, and what a new one says."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from synth.study.manifest import Stimulus, melody_of
from synth.study.questions import Question, Questions, Slider
from synth.study.settings import Section
from synth.study.tasks.rating.design import cells_of, usual_factors

MELODIES_PER_LISTENER = 40

_SECTION = """\
# The factors: columns of stimuli/manifest.csv. Each listener hears every level of those in within, and one
# level of those in between.
within = {within}
between = []
# Melodies for each listener, dealt so that all are rated equally often in every version. A sound without a
# melody in the manifest counts as one.
melodies = {melodies}
# false plays a listener one version of each melody. true plays them all.
all_versions = false
# Practice trials, on melodies that the listener does not rate. Or list files, whose melodies nobody rates.
practice = {practice}
# Catch trials play beeps to be counted. A listener who misses more than allowed is left out of the analysis.
catch_trials = {catch_trials}
misses_allowed = {misses_allowed}
# Trials between breaks, or 0 for none.
block = 20

# Asked after each sound. The types are scale, slider, choice, multiple, number and text.
[[trials.questions]]
name = "liking"
type = "scale"
text = {liking}
points = 7
labels = {liking_labels}

[[trials.questions]]
name = "expectedness"
type = "scale"
text = {expectedness}
points = 7
labels = {expectedness_labels}

# For a slider that is moved while the sound plays, remove the # from these lines.
# [trials.while_listening]
# name = "tension"
# text = {tension}
# labels = {tension_labels}
"""


class WhileListening(Slider):
    """A slider that is moved during the sound. It begins at ``start``, or else in the middle."""

    low: float = 0.0
    high: float = 1.0
    start: float | None = None

    @model_validator(mode="after")
    def _starts_on_the_line(self) -> Self:
        if (self.low, self.high) != (0, 1) or not 0 <= (self.start or 0) <= 1:
            raise ValueError("this slider runs from 0 to 1, so leave out low and high, and start within that")
        return self


class RatingTrials(Section):
    within: list[str] = Field([])
    between: list[str] = Field([])
    melodies: Annotated[int, Field(ge=1)]
    all_versions: bool = False
    practice: Annotated[int, Field(ge=0)] | list[str] = 0
    catch_trials: Annotated[int, Field(ge=0, le=50)] = 0
    misses_allowed: Annotated[int, Field(ge=0)] = 0
    block: Annotated[int, Field(ge=0)] = 0
    questions: Questions = Field([])
    while_listening: WhileListening | None = None

    @property
    def factors(self) -> list[str]:
        return self.within + self.between

    @property
    def asked(self) -> list[Question]:
        return [question for question in (*self.questions, self.while_listening) if question]

    def rated(self, stimuli: Sequence[Stimulus]) -> list[Stimulus]:
        """``stimuli`` without the melodies that are kept for practice."""
        return _without(stimuli, self.practice if isinstance(self.practice, list) else [])


def _without(stimuli: Sequence[Stimulus], files: Sequence[str]) -> list[Stimulus]:
    melodies = {melody_of(row) for row in stimuli if row["file"] in files}
    return [row for row in stimuli if melody_of(row) not in melodies]


def new_section(stimuli: Sequence[Stimulus], practice_files: list[str], texts: Mapping[str, Any]) -> str:
    """A section in which every listener hears each cell equally often, if there are melodies enough."""
    rated = _without(stimuli, practice_files)
    within = usual_factors(rated)
    cells, available = len(cells_of(rated, within)), len({*map(melody_of, rated)})
    # Practice takes melodies from a listener, so a small set gets less.
    spare = 0 if practice_files else min(max(available - max(cells, 3), 0), 2 if available >= 12 else 1)
    melodies = min(available - spare, max(MELODIES_PER_LISTENER, cells))
    # Cells that differ by one trial even out over listeners, so equal ones are not worth many trials.
    if (extra := melodies % cells) <= melodies / 4:
        melodies -= extra
    catch_trials = 3 if melodies >= 12 else 1
    values = {
        "within": within,
        "melodies": melodies,
        "practice": practice_files or spare,
        "catch_trials": catch_trials,
        "misses_allowed": catch_trials // 3,
    }
    toml = partial(json.dumps, ensure_ascii=False)
    return _SECTION.format_map({name: toml(value) for name, value in (values | dict(texts)).items()})
