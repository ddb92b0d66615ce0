"""Artificial listeners for the rating task. Every question gets the same planted effects."""

from typing import Any

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.errors import SynthError
from synth.estimates import estimate, holm
from synth.study.analysis.population import Population, per_level
from synth.study.questions import Choice, FreeText, Multiple, Number, Question, Scale
from synth.study.tasks.rating.outcomes import Outcome, outcomes_of
from synth.study.tasks.rating.section import RatingTrials
from synth.study.tasks.rating.terms import Design, Layout

#: As shares of the scale: the SD of listeners' and of melodies' levels, and the SD from trial to trial.
LEVEL_SD, NOISE_SD = 0.07, 0.15


def _ends(question: Question) -> tuple[float, float]:
    """The ends of the answers' scale. A number without any is given a range of 100."""
    low, high = Outcome(question).ends
    low = low if low is not None else 0 if high is None else high - 100
    return low, low + 100 if high is None else high


def _answers(question: Question, shares: Floats, rng: np.random.Generator) -> list[Any]:
    """Answers that lie at ``shares`` of the scale. A share is also the chance of the first option."""
    if isinstance(question, FreeText):
        return ["simulated"] * len(shares)
    if isinstance(question, Choice | Multiple):
        others = question.options[1:] or question.options
        chosen = np.where(
            rng.random(len(shares)) < shares, question.options[0], rng.choice(others, len(shares))
        )
        return list((chosen[:, None] if isinstance(question, Multiple) else chosen).tolist())
    low, high = _ends(question)
    values = (low + (high - low) * shares.round(2)).clip(low, high)
    if isinstance(question, Scale) or (isinstance(question, Number) and question.whole):
        values = values.round().clip(np.ceil(low), np.floor(high)).astype(int)
    return list(values.tolist())


class ArtificialRaters:
    """Each term's effect varies among listeners and among melodies, by the population's two spreads."""

    def __init__(
        self, trials: pd.DataFrame, population: Population, options: RatingTrials, design: Design
    ) -> None:
        self.trials, self.population, self.options, self.design = trials, population, options, design
        self.rated = trials[~trials["catch"] & ~trials["practice"]]
        self.layout = Layout(design, self.rated)
        outcomes = [each for question in options.asked for each in outcomes_of(question)]
        if not outcomes:
            raise SynthError("typed text cannot be simulated; add a question of another type")
        self.leading = outcomes[0]
        self._members = [pd.factorize(self.rated[name])[0] for name in ("listener", "melody")]

    def _shares(self, rng: np.random.Generator) -> Floats:
        """Where on the scale each rated trial is felt to be."""
        population = self.population
        shares = rng.normal(0.5, NOISE_SD, len(self.rated))
        shares += sum(per_level(codes, LEVEL_SD, rng) for codes in self._members)
        for term in self.design.terms:
            codes = term.codes[self.layout.cells]
            shares += population.effects.get(term.name, 0) * codes[:, 0]
            for members, sd in zip(
                self._members, (population.listener_sd, population.stimulus_sd), strict=True
            ):
                shares += sum(column * per_level(members, sd, rng) for column in codes.T)
        return shares.clip(0, 1)

    def _with_practice(self, rng: np.random.Generator) -> pd.Series:
        return pd.Series(self._shares(rng), self.rated.index).reindex(self.trials.index, fill_value=0.5)

    def answers(self, samples: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Every question answered, every catch trial right, and sliders that are held where they are felt."""
        columns = {
            question.name: _answers(question, self._with_practice(rng).to_numpy(), rng)
            for question in self.options.questions
        }
        catch = self.trials["catch"].to_numpy()
        answers = [
            {} if catch[row] else {name: column[row] for name, column in columns.items()}
            for row in range(len(catch))
        ]
        counted = self.trials.reindex(columns=["beeps"])["beeps"].to_numpy(dtype=object, na_value=None)
        values = np.broadcast_to(self._with_practice(rng).to_numpy().round(2)[:, None], (len(catch), samples))
        return {"answers": np.array(answers), "counted": counted, "values": values}

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """The tests of the first question on new listeners and melodies, in shares of its scale."""
        question = self.leading.question
        cells = pd.Series(map(question.cell, _answers(question, self._shares(rng), rng)))
        low, high = _ends(question)
        fitted = self.layout.fit((self.leading.of(cells).to_numpy() - low) / (high - low))
        untested = pd.DataFrame({"term": list(self.population.effects), **estimate(np.nan)._asdict()})
        tests = fitted.tests(middle=0.5)[untested.columns] if fitted else untested
        planted = tests["term"].map(self.population.effects)
        effects = tests["term"].map({term.name: term.codes.shape[1] for term in self.design.terms})
        return tests.assign(
            effect=self.leading.name, planted=planted, effects=effects, p_holm=holm(tests["p"])
        )
