"""What a participant's browser may send. Everything is bounded, and nothing else is accepted."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from synth.errors import SynthError
from synth.study.plans import Trial
from synth.study.questions import Answers
from synth.study.settings import StudySettings
from synth.study.tasks import task_named

Line = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]
Ids = Annotated[dict[Line, Line], Field(max_length=20)]
Part = Literal["before", "after"]
Key = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Refused(SynthError):
    """A request that does not belong where it was sent. Nothing of it has been written."""

    status = 409


class Stranger(Refused):
    """A token that opens no record."""

    status = 401


class Moved(Refused):
    """A token whose record has gone to another browser."""

    status = 410


class Outdated(Refused):
    """Consent from a page that showed something other than what the study says now."""

    status = 412


class Superseded(Refused):
    """A request from a tab other than the record's live one."""

    status = 423


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Enrolment(Body):
    """Consent to the study that ``terms`` names. ``request`` is a random key, so a repeat makes no record."""

    consent: Literal[True]
    terms: Line
    request: Key
    ids: Ids = {}


class Decline(Body):
    """``ids`` only fill in the return link. They are not stored."""

    request: Key
    ids: Ids = {}


class Questionnaire(Body):
    answers: Answers


class Claim(Body):
    """``tab`` is a random key that a page draws when it loads."""

    tab: Key


class Languages(Body):
    languages: Annotated[list[Line], Field(max_length=31)]


class CheckAnswers(Body):
    answers: Annotated[list[Annotated[int, Field(ge=0, le=2)]], Field(max_length=10)] = []


class Response(Body):
    """The answer to one trial.

    ``values`` is the continuous response, every ``step_s`` seconds of the task on the audio clock. ``rating``
    is the final answer, from 0 to 1, and ``rt_s`` is the time from the end of the sound to that answer.
    """

    values: Annotated[list[Annotated[float, Field(ge=-1, le=1)]], Field(max_length=10_000)] = []
    rating: Annotated[float, Field(ge=0, le=1)] | None = None
    rt_s: Annotated[float, Field(ge=0)] | None = None
    input: Literal["mouse", "keys", "touch", "none"] = "none"
    latency_s: Annotated[float, Field(ge=0, le=60)] | None = None
    interrupted: bool = False
    replayed: bool = False


def sample_count(settings: StudySettings, trial: Trial) -> int:
    """How many ``values`` the response to ``trial`` has."""
    task = task_named(settings.task)
    if not task.step_s or (seconds := task.seconds(settings.trials, trial)) is None:
        return 0
    return int(seconds / task.step_s) + 1


def fits(response: Response, settings: StudySettings, trial: Trial) -> bool:
    """Whether ``response`` is an answer to ``trial``. Resampling in a browser can add or drop one value."""
    expected = sample_count(settings, trial)
    if abs(len(response.values) - expected) > min(expected, 1):
        return False
    return task_named(settings.task).accepts(response, settings.trials, trial)
