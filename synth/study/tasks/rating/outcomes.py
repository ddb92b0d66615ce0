"""The numbers that a rating study's answers are analysed as."""

from typing import NamedTuple

import pandas as pd

from synth.study.questions import SEPARATOR, Choice, FreeText, Multiple, Question


class Outcome(NamedTuple):
    """The answers to ``question`` or, with an ``option``, whether that was chosen."""

    question: Question
    option: str | None = None

    @property
    def name(self) -> str:
        return self.question.name if self.option is None else f"{self.question.name}: {self.option}"

    @property
    def ends(self) -> tuple[float | None, float | None]:
        return getattr(self.question, "low", 0), getattr(self.question, "high", 1)

    def of(self, answers: pd.Series) -> pd.Series:
        """A number for each of the question's exported ``answers``, and NaN where there is none."""
        if self.option is None:
            return answers.astype(float)
        if isinstance(self.question, Multiple):
            # To tick nothing, where that is allowed, is an answer too.
            return answers.fillna("").map(lambda ticked: self.option in ticked.split(SEPARATOR)).astype(float)
        return (answers == self.option).astype(float).where(answers.notna())


def outcomes_of(question: Question) -> list[Outcome]:
    """Text has none, and of a choice of two the second option would only mirror the first."""
    if isinstance(question, Choice | Multiple):
        mirrored = isinstance(question, Choice) and len(question.options) == 2
        return [Outcome(question, option) for option in question.options[: 1 if mirrored else None]]
    return [] if isinstance(question, FreeText) else [Outcome(question)]
