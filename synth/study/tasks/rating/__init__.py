"""Any sounds, and the researcher's own questions about each.

In the trials, each question has a column under its name. ``melody`` is the file where the manifest names
none. A ``catch`` trial has no file: it played ``beeps``, and the listener ``counted``. Samples of a slider
that is moved while listening, from 0 to 1, come every 0.1 s.
"""

import logging
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from synth.audio.sound import sound_bytes
from synth.errors import SynthError
from synth.seeds import stream
from synth.study.checks import beeps_sound
from synth.study.copying import Gathered, copy_stimuli, found_phrases
from synth.study.definition import SETTINGS_FILE, Study
from synth.study.manifest import MANIFEST, Stimulus, melody_of
from synth.study.plans import Trial
from synth.study.questions import Answers, answered
from synth.study.responses import Response
from synth.study.settings import StudySettings
from synth.study.sounds import Sounds, padded
from synth.study.task import Draft, Task
from synth.study.tasks.rating.design import (
    cell_name,
    cell_of,
    cells_of,
    counterbalanced,
    fault_of,
    in_rounds,
    versions_by_melody,
    with_one_spelling,
)
from synth.study.tasks.rating.section import RatingTrials, new_section

if TYPE_CHECKING:
    import pandas as pd

    from synth.study.analysis.task import TaskAnalysis

logger = logging.getLogger(__name__)

STEP_S = 0.1
#: How many beeps a catch trial may have, and how long each such trial is. The page offers 1 to 6.
BEEPS, CATCH_S = range(2, 6), 3.2


class Ratings(Response):
    answers: Answers = Field({})
    counted: Annotated[int, Field(ge=1, le=6)] | None = None


#: The columns of the trials that come neither from the manifest nor from a question.
_OURS = {*Ratings.model_fields, "listener", "trial", "practice", "catch", "beeps", "saved", "simulated"}


class _SoundsAndBeeps(Sounds):
    @cached_property
    def _beeps(self) -> dict[int, bytes]:
        sounds = {count: sound_bytes(beeps_sound(count, CATCH_S, self.level), ".flac") for count in BEEPS}
        return {count: padded(sound, max(map(len, sounds.values()))) for count, sound in sounds.items()}

    def of_trial(self, trial: Trial, part: int) -> bytes:
        return self._beeps[trial["beeps"]] if trial["catch"] else super().of_trial(trial, part)


def _trial(row: Stimulus, *, practice: bool) -> Trial:
    columns = {f"stimulus_{name}" if name in _OURS else name: value for name, value in row.items()}
    return columns | {"melody": melody_of(row), "practice": practice, "catch": False}


def _with_catch_trials(trials: list[Trial], count: int, rng: np.random.Generator) -> list[Trial]:
    """``trials`` in ``count`` equal parts, each with a catch trial somewhere after its first."""
    mixed = []
    for part in np.array_split(np.arange(len(trials)), count):
        own, beeps = [trials[index] for index in part], int(rng.choice(BEEPS))
        catch = {"practice": False, "catch": True, "beeps": beeps, "duration_s": CATCH_S}
        own.insert(rng.integers(len(own) or 1) + 1, catch)
        mixed += own
    return mixed


def _groups(options: RatingTrials, stimuli: Iterable[Stimulus]) -> dict[str, list[Stimulus]]:
    """The stimuli to be rated by each group of listeners."""
    rated = options.rated(list(stimuli))
    groups: dict[Any, list[Stimulus]] = {cell: [] for cell in cells_of(rated, options.between)}
    for row in rated:
        groups[cell_of(row, options.between)].append(row)
    return {cell_name(options.between, cell): rows for cell, rows in groups.items()}


def _fault_of_names(options: RatingTrials, stimuli: list[Stimulus]) -> str | None:
    if not options.asked:
        return "nothing is asked; add [[trials.questions]] or [trials.while_listening]"
    taken = {name.casefold() for name in (*_OURS, "melody", *stimuli[0])}
    for name in (question.name for question in options.asked):
        if name.casefold() in taken:
            return f"the trials already have a column {name!r}; give that question another name"
        taken.add(name.casefold())
    for name in options.factors:
        if options.factors.count(name) > 1:
            return f"{name} comes twice in trials.within and trials.between; keep one"
        if name in (*_OURS, "melody", "file"):
            return f"{name} cannot be a factor; copy it to a column with another name"
    files = {row["file"] for row in stimuli}
    if isinstance(options.practice, list) and (unknown := [f for f in options.practice if f not in files]):
        return f"trials.practice has {unknown[0]!r}, which is not in {MANIFEST}; name a file there"
    return None if options.rated(stimuli) else "no sound is left to rate; shorten trials.practice"


def _fault_of_counts(options: RatingTrials, stimuli: list[Stimulus]) -> str | None:
    needed = options.melodies + (options.practice if isinstance(options.practice, int) else 0)
    for group, rows in _groups(options, stimuli).items():
        if (count := len({*map(melody_of, rows)})) < needed:
            return (
                f"each listener needs {needed} melodies, and {group or 'the manifest'} has {count}; lower "
                "trials.melodies or trials.practice"
            )
    return None


class Rating(Task):
    section = RatingTrials
    takes = ("stimuli", "demo")
    max_seconds = 300
    response = Ratings
    step_s = STEP_S

    def gather(self, draft: Draft) -> Gathered:
        if "stimuli" not in draft.given:
            return super().gather(draft)
        sounds = found_phrases(draft.given["stimuli"])
        return copy_stimuli(self, sounds, draft.scratch, draft.given.get("demo"))

    def section_text(self, draft: Draft, stimuli: list[Stimulus]) -> str:
        practice = [stimuli[0]["file"]] if "demo" in draft.given else []
        if len(stimuli) == len(practice):
            raise SynthError("`demo` is the only sound, so none is left to rate; add others to `stimuli`")
        rated = stimuli[len(practice) :]
        if len(rated) > (melodies := len({*map(melody_of, rated)})) and melodies < 4:
            logger.info(
                f"A listener hears one version of each melody, and the set has only {melodies}. Add "
                f"melodies, or set trials.all_versions in {SETTINGS_FILE}."
            )
        return new_section(stimuli, practice, self.wording(draft.language).new)

    def checked_study(self, study: Study) -> Study:
        options = study.options
        stimuli = with_one_spelling(study.stimuli, options.factors)
        fault = _fault_of_names(options, stimuli) or fault_of(options.rated(stimuli), options.factors)
        if fault := fault or _fault_of_counts(options, stimuli):
            raise SynthError(f"{study.settings_path}: {fault}")
        return Study(study.folder, study.settings, tuple(stimuli))

    def conditions(self, options: RatingTrials, stimuli: Iterable[Stimulus]) -> list[str]:
        return list(_groups(options, stimuli))

    def plan(self, study: Study, number: int, condition: str, rank: int) -> list[Trial]:
        options, rng = study.options, stream(study.settings.seed, "plan", number)
        rows = _groups(options, study.stimuli)[condition]
        hand = counterbalanced(
            versions_by_melody(rows, options.within), options.melodies, rank, study.settings.seed
        )
        rated = in_rounds([versions if options.all_versions else versions[:1] for versions in hand], rng)
        if isinstance(options.practice, list):
            practice = [row for file in options.practice for row in study.stimuli if row["file"] == file]
        else:
            held = {*map(melody_of, rated)}
            spare = {melody_of(rows[index]): rows[index] for index in rng.permutation(len(rows))}
            practice = [row for melody, row in spare.items() if melody not in held][: options.practice]
        trials = [_trial(row, practice=False) for row in rated]
        if options.catch_trials:
            trials = _with_catch_trials(trials, options.catch_trials, rng)
        return [_trial(row, practice=True) for row in practice] + trials

    def practice(self, options: RatingTrials) -> int:
        return len(options.practice) if isinstance(options.practice, list) else options.practice

    def sounds(self, study: Study, fingerprints: dict[str, str]) -> Sounds:
        return _SoundsAndBeeps(study, fingerprints)

    def shown_options(self, settings: StudySettings) -> dict[str, Any]:
        options, slider = settings.trials, settings.trials.while_listening
        return {
            "questions": [question.shown(settings.html) for question in options.questions],
            "while_listening": slider and slider.shown(settings.html),
            "block": options.block,
        }

    def told(self, trial: Trial) -> dict[str, Any]:
        return {"catch_trial": trial["catch"]}

    def seconds(self, options: RatingTrials, trial: Trial) -> float | None:
        return trial["duration_s"] if options.while_listening and not trial["catch"] else None

    def accepts(self, response: Ratings, options: RatingTrials, trial: Trial) -> bool:
        if response.rating is not None or min(response.values, default=0) < 0:
            return False
        questions = [] if trial["catch"] else options.questions
        return (response.counted is not None) == trial["catch"] and answered(questions, response.answers)

    def tidy(self, stimuli: "pd.DataFrame") -> "pd.DataFrame":
        columns = dict.fromkeys(
            ["practice", "catch", "file", "melody", *stimuli.columns.drop("beeps", errors="ignore")]
        )
        return stimuli.reindex(columns=[*columns, "beeps"]).astype({"catch": bool, "beeps": "Int64"})

    def tidy_answers(self, answers: "pd.DataFrame", section: Mapping[str, Any]) -> "pd.DataFrame":
        columns = {
            question.name: [question.cell(given.get(question.name)) for given in answers["answers"]]
            for question in RatingTrials(**section).questions
        }
        others = answers.drop(columns=["answers", "rating"]).astype({"counted": "Int64"})
        return others.assign(**columns)[[*columns, "counted", *others.columns.drop("counted")]]

    def analysis(self) -> "type[TaskAnalysis]":
        from synth.study.tasks.rating.analysis import RatingAnalysis

        return RatingAnalysis


TASK = Rating()
