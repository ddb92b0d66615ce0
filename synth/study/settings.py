"""What ``study.toml`` may say."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator

from synth.errors import SynthError
from synth.files import read_bytes
from synth.formats import migrated
from synth.study.markup import link_targets, to_html
from synth.study.questions import Questions
from synth.study.tasks import task_named
from synth.study.wording import FIELD, LANGUAGE_TAG, Word, check_replacements

#: Stands in the consent text until the researcher has written their own.
PLACEHOLDER = "[RESEARCHER AND ETHICS BOARD]"

#: The sections that are last pages, each with its own return link.
ENDINGS = ("completion", "screened_out", "declined", "stopped", "withdrawn")
#: What Prolific and Sona replace with an id. A link that still has it names nobody.
_UNFILLED = re.compile(r"(\{\{)?%\w+%(\}\})?")

Text = Annotated[str, Field(min_length=1)]
Seconds = Annotated[float, Field(ge=0, le=10)]
Parameter = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]


class Section(BaseModel):
    """A part of study.toml. It takes no key but its own."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Recruitment(Section):
    """The URL parameters to store. The first of ``person_ids`` that is present names the person."""

    person_ids: list[Parameter] = ["PROLIFIC_PID", "workerId", "survey_code", "id", "participant"]
    other_ids: list[Parameter] = ["STUDY_ID", "SESSION_ID", "assignmentId", "hitId"]
    target: Annotated[int, Field(ge=0)] = 0
    mturk_sites: list[str] = ["https://www.mturk.com", "https://workersandbox.mturk.com"]

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys([*self.person_ids, *self.other_ids]))

    def kept(self, ids: Mapping[str, str]) -> dict[str, str]:
        """Those of a link's ``ids`` that are stored."""
        return {
            name: ids[name]
            for name in self.parameters
            if ids.get(name) and not _UNFILLED.fullmatch(ids[name])
        }

    def person(self, ids: Mapping[str, str]) -> str:
        """The one of a link's ``ids`` that names the person, or ""."""
        kept = self.kept(ids)
        return next((kept[name] for name in self.person_ids if name in kept), "")


class Ending(Section):
    """A last page. ``url`` may hold ``{code}`` and URL parameters such as ``{PROLIFIC_PID}``."""

    message: str = ""
    code: str = ""
    url: str = ""


class Checks(Section):
    headphones: bool = False
    on_failure: Literal["stop", "continue"] = "stop"


class StudySettings(Section):
    """The contents of ``study.toml``. ``trials`` is the task's own section."""

    format: int
    task: str
    language: Annotated[str, Field(pattern=LANGUAGE_TAG)] = "en"
    markdown: bool = True
    title: Text
    seed: Annotated[int, Field(ge=0)]
    consent: Text
    contact: str = ""
    instructions: Text
    debrief: str = ""
    before: Questions = []
    after: Questions = []
    trials: Any
    checks: Checks = Checks()
    recruitment: Recruitment = Recruitment()
    completion: Ending = Ending()
    screened_out: Ending = Ending()
    declined: Ending = Ending()
    stopped: Ending = Ending()
    withdrawn: Ending = Ending()
    words: dict[str, Word] = {}

    def html(self, text: str, *, inline: bool = False) -> str:
        """A text of this study as the page shows it."""
        return to_html(text, markdown=self.markdown, inline=inline)

    @model_validator(mode="after")
    def _words_fit(self) -> Self:
        check_replacements(self.words, task_named(self.task).wording(self.language).words)
        return self

    @model_validator(mode="after")
    def _links_lead_somewhere(self) -> Self:
        texts = [self.consent, self.contact, self.instructions, self.debrief, *map(str, self.words.values())]
        texts += [getattr(self, name).message for name in ENDINGS]
        texts += [question.text for question in (*self.before, *self.after)]
        for target in (target for text in texts if self.markdown for target in link_targets(text)):
            if not urlsplit(target).scheme:
                raise ValueError(f"the link to {target!r} would not open; start it with https:// or mailto:")
        return self

    @model_validator(mode="after")
    def _links_can_be_filled(self) -> Self:
        known = ["code", *self.recruitment.parameters]
        for name in ENDINGS:
            url = getattr(self, name).url
            if url and urlsplit(url).scheme not in ("http", "https"):
                raise ValueError(f"{name}.url must start with https://")
            if unknown := [field for field in FIELD.findall(url) if field not in known]:
                raise ValueError(f"{name}.url cannot fill in {{{unknown[0]}}}, only {', '.join(known)}")
            if re.search("[{}]|survey_code=XXXX", FIELD.sub("", url)):
                raise ValueError(
                    f"{name}.url must mark each id with one pair of braces, as in {{survey_code}}"
                )
        return self


def _complaint(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a setting of this task; check its spelling and the [section] above it"
    if problem["type"] == "missing":
        return f"{key} is missing; add it"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key} cannot be {problem['input']!r} ({message}); correct it" if key else message


def _to_version_2(values: dict[str, Any]) -> dict[str, Any]:
    """The texts of version 1 are plain."""
    return {"markdown": False} | values


def parse_settings(text: str, path: Path) -> StudySettings:
    """The settings in ``text``. Errors name ``path``."""
    try:
        values = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SynthError(f"{path}: is not valid TOML ({error}); correct that line") from error
    values = migrated(path, values, values.get("format"), [_to_version_2])
    task = task_named(values.get("task"), f"{path}: task")
    wording = task.wording(str(values.get("language", "en")))
    defaults: dict[str, dict[str, Any]] = {
        "checks": {"headphones": task.headphones},
        "trials": wording.trials,
    }
    defaults |= {name: {"message": wording.new[name]} for name in ("declined", "stopped", "withdrawn")}
    for name, section in defaults.items():
        if isinstance(given := values.get(name, {}), dict):
            values[name] = section | given
    model = create_model("StudySettings", __base__=StudySettings, trials=(task.section, ...))
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise SynthError(f"{path}: {_complaint(problem)}") from error


def read_settings(path: Path) -> StudySettings:
    """The settings in a ``study.toml``."""
    try:
        return parse_settings(read_bytes(path, limit=1_000_000).decode("utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise SynthError(f"{path}: is not UTF-8 text, as TOML must be; save it as UTF-8") from error
