"""What differs between listening tasks. The defaults suit one that plays a manifest's files to be rated."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.audio.sound import Sound
from synth.errors import SynthError
from synth.study.copying import Gathered, copy_stimuli
from synth.study.definition import Study
from synth.study.manifest import Stimulus
from synth.study.plans import Trial
from synth.study.responses import Response
from synth.study.settings import Section, StudySettings
from synth.study.sounds import Sounds
from synth.study.wording import Wording, read_wording

if TYPE_CHECKING:
    import pandas as pd

    from synth.study.analysis.task import TaskAnalysis


@dataclass(frozen=True)
class Draft:
    """A study in the making. ``given`` has those options of ``new_study`` that the user gave."""

    scratch: Path
    seed: int
    given: Mapping[str, Any]
    language: str = "en"


def refuse_unused(given: Iterable[str], usable: Collection[str], what: str) -> None:
    """No option is ignored in silence."""
    for name in given:
        if name not in usable:
            raise SynthError(f"`{name}` does not apply to {what}; leave it out")


class Task(ABC):
    """A listening task. An argument called ``options`` is a study's checked ``[trials]`` section."""

    #: What ``[trials]`` may say, and the names in it that the browser is told.
    section: type[Section]
    shown: Collection[str] = ()
    #: Whether a new study checks headphones.
    headphones = False
    #: The options of ``new_study`` that apply.
    takes: Collection[str] = ("stimuli",)
    #: The columns that the manifest needs. Without any, a study has no manifest.
    manifest_columns: Sequence[str] = ("file",)
    max_seconds = 120
    #: What the browser sends for a trial. Each field of a subclass becomes a column of the trials.
    response: type[Response] = Response
    #: Seconds between the samples of a continuous response, if there is one. They start with the sound.
    step_s: float | None = None
    asks_languages = False
    #: The columns of the exported ratings.csv, if there is one.
    rating_columns: Sequence[str] = ()

    @property
    def folder(self) -> Path:
        """Where the task's scripts and words are."""
        return Path(inspect.getfile(type(self))).parent

    def wording(self, language: str) -> Wording:
        """The texts that are shipped for ``language``. The task's own include ``new.instructions``."""
        return read_wording(self.folder, language)

    # Making and loading a study

    def gather(self, draft: Draft) -> Gathered:
        """Put the stimuli and their manifest in the draft's folder."""
        if "stimuli" not in draft.given:
            raise SynthError("this task needs sounds; give a folder of them as `stimuli`")
        return copy_stimuli(self, draft.given["stimuli"], draft.scratch)

    @abstractmethod
    def section_text(self, draft: Draft, stimuli: list[Stimulus]) -> str:
        """The commented ``[trials]`` section of a new study.toml."""

    def checked_stimulus(self, stimulus: Stimulus, where: str) -> Stimulus:
        """A manifest's row as it is used, or an error that begins with ``where``."""
        return stimulus

    def check_sound(self, sound: Sound, path: Path) -> None:  # noqa: B027
        """Refuse a sound that does not suit the task."""

    def checked_study(self, study: Study) -> Study:
        """``study`` with only the stimuli in use, or an error if they cannot fill its trials."""
        return study

    # Running it

    def conditions(self, options: Any, stimuli: Iterable[Stimulus]) -> list[str]:
        """The groups that listeners are assigned to. A single one may have no name."""
        return [""]

    @abstractmethod
    def plan(self, study: Study, number: int, condition: str, rank: int) -> list[Trial]:
        """The trials of listener ``number`` (from 1), who has place ``rank`` (from 0) in ``condition``."""

    def practice(self, options: Any) -> int:
        """How many trials at the start of a plan are practice."""
        return 0

    def sounds(self, study: Study, fingerprints: dict[str, str]) -> Sounds:
        """What makes the sounds that a browser gets."""
        return Sounds(study, fingerprints)

    def shown_options(self, settings: StudySettings) -> dict[str, Any]:
        """What the browser is told of ``[trials]``, as parameters of the plugin."""
        return dict(settings.trials.model_dump(include=set(self.shown)))

    def told(self, trial: Trial) -> dict[str, Any]:
        """Parameters of the plugin for this one trial. They must not describe its stimulus."""
        return {}

    def seconds(self, options: Any, trial: Trial) -> float | None:
        """How long the continuous response to ``trial`` lasts, or None if this trial has none."""
        return float(trial["duration_s"])

    def accepts(self, response: Any, options: Any, trial: Trial) -> bool:
        """Whether a response with the right number of values is an answer to ``trial``."""
        return response.rating is not None and min(response.values, default=0) >= 0

    def script(self, file: str) -> bytes:
        """A script for the browser: NAME.js is the jsPsych plugin, and timeline.js says how to run it."""
        return (self.folder / file).read_bytes()

    # Its data

    def tidy(self, stimuli: "pd.DataFrame") -> "pd.DataFrame":
        """The columns that describe each trial's stimulus, in their order. They exist without a row too."""
        first = ["practice", *self.manifest_columns, "duration_s"]
        return stimuli.reindex(columns=list(dict.fromkeys([*first, *stimuli.columns])))

    def tidy_answers(self, answers: "pd.DataFrame", section: Mapping[str, Any]) -> "pd.DataFrame":
        """The columns of each trial's answer, from the response's fields and the stored ``[trials]``."""
        return answers

    @abstractmethod
    def analysis(self) -> "type[TaskAnalysis]":
        """The task's analysis. Import it only here, since a server needs none of it."""
