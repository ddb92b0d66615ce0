"""Artificial listeners for the illusion task. Their typical answers and spread are near the thesis's."""

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.study.analysis.population import Population, per_level
from synth.study.analysis.slopes import beta_ratings, slope_row, standardised
from synth.study.tasks.illusion import STEP_S
from synth.study.tasks.illusion.clips import score_slope


class ArtificialIllusion:
    """A clip's expected rating rises by the effect with each standard deviation of the model's ``scores``."""

    def __init__(self, trials: pd.DataFrame, population: Population, scores: pd.Series) -> None:
        self.trials, self.population, self.scores = trials, population, scores
        self.effect = population.effects[""]

    def _rate(self, rng: np.random.Generator) -> Floats:
        trials = self.trials
        score = trials["file"].map(standardised(self.scores)).fillna(0).to_numpy(dtype=float)
        means = np.where(trials["practice"], 0.63, 0.4 + self.effect * score)
        means += per_level(pd.factorize(trials["listener"])[0], self.population.listener_sd, rng)
        means += per_level(pd.factorize(trials["file"])[0], self.population.stimulus_sd, rng)
        return beta_ratings(means, 2.5, rng)

    def answers(self, samples: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Sliders that climb from 0 to the final rating over two to six hearings, and those ratings."""
        ratings = self._rate(rng)
        seconds = (self.trials["duration_s"].to_numpy(dtype=float) + 1) * rng.uniform(2, 6, len(ratings))
        climbed = (np.arange(samples) * STEP_S / seconds[:, None]).clip(max=1)
        return {"values": (ratings[:, None] * climbed).round(3), "rating": ratings}

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """The leading test on new listeners and new clip effects, beside what was ``planted``."""
        rated = self.trials.assign(rating=self._rate(rng))[~self.trials["practice"]]
        return slope_row("rating on the model's score", score_slope(rated, self.scores), self.effect)
