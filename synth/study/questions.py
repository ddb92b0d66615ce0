"""A researcher's own questions: how study.toml declares one, and what counts as an answer to it.

``web/plugins/questions.js`` shows them. It is given each question as ``shown`` writes it.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

MAX_OPTIONS = 300
MAX_TEXT = 2000
#: Stands between the ticked options of one answer in a table.
SEPARATOR = "; "

#: What a browser may send for one question. None is no answer.
Answer = (
    StrictInt
    | StrictFloat
    | Annotated[StrictStr, Field(max_length=MAX_TEXT)]
    | Annotated[list[Annotated[StrictStr, Field(max_length=MAX_TEXT)]], Field(max_length=MAX_OPTIONS)]
    | None
)
#: The answers to a page of questions, by the questions' names.
Answers = Annotated[dict[Annotated[str, Field(max_length=40)], Answer], Field(max_length=100)]

Label = Annotated[str, Field(max_length=500)]


def _repeated(names: Sequence[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _is_number(answer: object) -> bool:
    return type(answer) is int or (type(answer) is float and math.isfinite(answer))


class _Question(BaseModel):
    """``name`` heads the answers' column in the exports, and ``text`` is what participants read."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    name: str
    text: Annotated[str, Field(min_length=1)]
    required: bool = True

    @field_validator("name")
    @classmethod
    def _can_head_a_column(cls, name: str) -> str:
        if not re.fullmatch(r"[^\W\d_]\w{0,39}", name):
            raise ValueError("a name is a letter and then up to 39 letters, digits and underscores")
        return name

    def shown(self, html: Callable[..., str]) -> dict[str, Any]:
        """What the page is given. ``html`` is the study's ``StudySettings.html``."""
        return self.model_dump() | {"html": html(self.text, inline=True)}

    def accepts(self, answer: object) -> bool:
        """Whether ``answer``, where None is no answer, may be stored."""
        return not self.required if answer is None else self._allows(answer)

    def _allows(self, answer: Any) -> bool:
        raise NotImplementedError

    def cell(self, answer: Any) -> float | str | None:
        """An accepted answer as one cell of a table."""
        return SEPARATOR.join(answer) if isinstance(answer, list) else answer


class Scale(_Question):
    """``points`` steps numbered from ``low``. ``labels`` name the ends, the ends and middle, or each step."""

    type: Literal["scale"] = "scale"
    points: Annotated[int, Field(ge=2, le=11)] = 7
    low: int = 1
    labels: list[Label]

    @property
    def high(self) -> int:
        return self.low + self.points - 1

    @field_validator("labels")
    @classmethod
    def _labels_fit(cls, labels: list[str], info: ValidationInfo) -> list[str]:
        points = info.data.get("points", len(labels))
        if len(labels) not in (2, points, 3 if points % 2 else 2):
            raise ValueError(f"give a label for each end, or one for each of the {points} points")
        return labels

    def _allows(self, answer: Any) -> bool:
        return type(answer) is int and self.low <= answer <= self.high


class Slider(_Question):
    """A line from ``low`` to ``high`` in 100 steps, with ``labels`` at its ends and perhaps its middle."""

    type: Literal["slider"] = "slider"
    low: float = 0.0
    high: float = 100.0
    labels: Annotated[list[Label], Field(min_length=2, max_length=3)]

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.low >= self.high:
            raise ValueError("low must be below high")
        return self

    def _allows(self, answer: Any) -> bool:
        return _is_number(answer) and self.low <= answer <= self.high


class _WithOptions(_Question):
    options: Annotated[
        list[Annotated[Label, Field(min_length=1)]], Field(min_length=1, max_length=MAX_OPTIONS)
    ]

    @field_validator("options")
    @classmethod
    def _differ(cls, options: list[str]) -> list[str]:
        if twice := _repeated(options):
            raise ValueError(f"{twice!r} is there twice")
        return options


class Choice(_WithOptions):
    """One of ``options``. The answer is its text."""

    type: Literal["choice"] = "choice"

    def _allows(self, answer: Any) -> bool:
        return answer in self.options


class Multiple(_WithOptions):
    """Any of ``options``. The answer lists the ticked ones in their order; none ticked is no answer."""

    type: Literal["multiple"] = "multiple"

    @field_validator("options")
    @classmethod
    def _can_be_told_apart(cls, options: list[str]) -> list[str]:
        if any(SEPARATOR in option for option in options):
            raise ValueError("a semicolon separates ticked options in the exports, so use a comma")
        return options

    def _allows(self, answer: Any) -> bool:
        if not isinstance(answer, list) or not answer:
            return False
        return answer == [option for option in self.options if option in answer]


class Number(_Question):
    """A typed number within ``low`` and ``high``, where those are given."""

    type: Literal["number"] = "number"
    low: float | None = None
    high: float | None = None
    whole: bool = False

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("low must be below high")
        return self

    def _allows(self, answer: Any) -> bool:
        if not _is_number(answer) or abs(answer) >= 1e15 or (self.whole and answer % 1):
            return False
        return (self.low is None or self.low <= answer) and (self.high is None or answer <= self.high)


class FreeText(_Question):
    """Typed text, in a field that is ``lines`` high."""

    type: Literal["text"] = "text"
    lines: Annotated[int, Field(ge=1, le=20)] = 1

    def _allows(self, answer: Any) -> bool:
        if not isinstance(answer, str) or not answer.strip() or len(answer) > MAX_TEXT:
            return False
        return not re.search(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]", answer)


Question = Annotated[Scale | Slider | Choice | Multiple | Number | FreeText, Field(discriminator="type")]


def _with_distinct_names(questions: list[Question]) -> list[Question]:
    if twice := _repeated([question.name.casefold() for question in questions]):
        raise ValueError(f"two questions are called {twice!r}")
    return questions


#: The type of a list of questions in a section of study.toml.
Questions = Annotated[list[Question], Field(max_length=100), AfterValidator(_with_distinct_names)]


def answered(questions: Sequence[Question], answers: Mapping[str, object]) -> bool:
    """Whether ``answers`` has what each of ``questions`` accepts, and nothing else."""
    if not answers.keys() <= {question.name for question in questions}:
        return False
    return all(question.accepts(answers.get(question.name)) for question in questions)
