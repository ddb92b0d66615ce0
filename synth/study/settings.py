"""What ``study.toml`` may say."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from synth.errors import SynthError
from synth.files import read_bytes

FORMAT = 1
TASKS = ("dichotic", "illusion", "intonation")

#: A place in a link that is filled in for each participant.
FIELD = re.compile(r"\{(\w+)\}")

Text = Annotated[str, Field(min_length=1)]
Seconds = Annotated[float, Field(ge=0, le=10)]
Parameter = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Recruitment(_Table):
    """The URL parameters to store. The first of ``person_ids`` that is present names the person."""

    person_ids: list[Parameter] = ["PROLIFIC_PID", "workerId", "survey_code", "id", "participant"]
    other_ids: list[Parameter] = ["STUDY_ID", "SESSION_ID", "assignmentId", "hitId"]

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys([*self.person_ids, *self.other_ids]))

    def kept(self, ids: Mapping[str, str]) -> dict[str, str]:
        """Those of a link's ``ids`` that are stored."""
        return {name: ids[name] for name in self.parameters if ids.get(name)}

    def person(self, ids: Mapping[str, str]) -> str:
        """The one of a link's ``ids`` that names the person, or ""."""
        return next((ids[name] for name in self.person_ids if ids.get(name)), "")


class Ending(_Table):
    """A last page. ``url`` may hold ``{code}`` and URL parameters such as ``{PROLIFIC_PID}``."""

    message: str = ""
    code: str = ""
    url: str = ""


class Checks(_Table):
    headphones: bool = False
    on_failure: Literal["stop", "continue"] = "stop"


class DichoticTrials(_Table):
    conditions: Annotated[list[Text], Field(min_length=1)]
    melodies: Annotated[int, Field(ge=2)]
    randomise_ears: bool = True


class IllusionTrials(_Table):
    clips: Annotated[int, Field(ge=1)]
    demo: str = ""
    repetitions: Annotated[int, Field(ge=1, le=20)] = 8
    pause_s: Seconds = 1.0
    countdown_s: Annotated[int, Field(ge=0, le=10)] = 3
    labels: Annotated[list[Text], Field(min_length=2, max_length=2)] = ["Not musical", "Very musical"]
    languages: Annotated[list[Text], Field(max_length=30)] = ["English", "Dutch", "Japanese", "Mandarin"]


class IntonationTrials(_Table):
    pairs: Annotated[int, Field(ge=1, le=300)] = 300
    practice: Annotated[int, Field(ge=0, le=10)] = 10
    block: Annotated[int, Field(ge=1)] = 30
    gap_s: Seconds = 0.5
    delay_s: Seconds = 1.0


class Settings(_Table):
    """The contents of ``study.toml``."""

    format: int
    task: str
    title: Text
    seed: Annotated[int, Field(ge=0)]
    consent: Text
    instructions: Text
    trials: DichoticTrials | IllusionTrials | IntonationTrials
    checks: Checks = Checks()
    recruitment: Recruitment = Recruitment()
    completion: Ending = Ending()
    screened_out: Ending = Ending()

    @model_validator(mode="after")
    def _links_can_be_filled(self) -> Self:
        known = ["code", *self.recruitment.parameters]
        for name, url in (("completion", self.completion.url), ("screened_out", self.screened_out.url)):
            if url and urlsplit(url).scheme not in ("http", "https"):
                raise ValueError(f"{name}.url must start with https://")
            if unknown := [field for field in FIELD.findall(url) if field not in known]:
                raise ValueError(f"{name}.url cannot fill in {{{unknown[0]}}}, only {', '.join(known)}")
            if re.search("[{}]|survey_code=XXXX", FIELD.sub("", url)):
                raise ValueError(
                    f"{name}.url must mark each id with one pair of braces, as in {{survey_code}}"
                )
        return self


class _DichoticChecks(Checks):
    headphones: bool = True


class _Dichotic(Settings):
    trials: DichoticTrials
    checks: _DichoticChecks = _DichoticChecks()


class _Illusion(Settings):
    trials: IllusionTrials


class _Intonation(Settings):
    trials: IntonationTrials = IntonationTrials()


_MODELS: dict[str, type[Settings]] = dict(zip(TASKS, (_Dichotic, _Illusion, _Intonation), strict=True))


def _complaint(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a setting of this task; check its spelling and the [section] above it"
    if problem["type"] == "missing":
        return f"{key} is missing; add it"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key} cannot be {problem['input']!r} ({message}); correct it" if key else message


def parse_settings(text: str, path: Path) -> Settings:
    """The settings in ``text``. Errors name ``path``."""
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SynthError(f"{path}: is not valid TOML ({error}); correct that line") from error
    if values.get("format") != FORMAT:
        raise SynthError(
            f"{path}: has format = {values.get('format')!r}, and this synth reads format = {FORMAT}; "
            "restore that line, or upgrade synth"
        )
    if values.get("task") not in TASKS:
        raise SynthError(f"{path}: task cannot be {values.get('task')!r}; use one of {', '.join(TASKS)}")
    try:
        return _MODELS[values["task"]].model_validate(values)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise SynthError(f"{path}: {_complaint(problem)}") from error


def read_settings(path: Path) -> Settings:
    """The settings in a ``study.toml``."""
    try:
        return parse_settings(read_bytes(path, limit=1_000_000).decode("utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise SynthError(f"{path}: is not UTF-8 text, as TOML must be; save it as UTF-8") from error
