"""Artificial listeners for the two rating tasks. Their typical answers and spread are near the papers'."""

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import Estimate
from synth.study.analysis.population import Population, per_level
from synth.study.analysis.slopes import (
    distance_scores,
    distance_slope,
    pair_distances,
    score_slope,
    standardised,
)
from synth.study.responses import STEP_S


def _ratings(means: Floats, concentration: float, rng: np.random.Generator) -> Floats:
    """Beta draws, which stay on the scale without moving their mean."""
    means = means.clip(0.02, 0.98)
    return rng.beta(means * concentration, (1 - means) * concentration).round(4)


def _row(term: str, test: Estimate, planted: float) -> pd.DataFrame:
    return pd.DataFrame([dict(effect="slope", term=term, planted=planted, **test._asdict(), p_holm=test.p)])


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
        return _ratings(means, 2.5, rng)

    def answers(self, samples: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Sliders that climb from 0 to the final rating over two to six hearings, and those ratings."""
        ratings = self._rate(rng)
        seconds = (self.trials["duration_s"].to_numpy(dtype=float) + 1) * rng.uniform(2, 6, len(ratings))
        climbed = (np.arange(samples) * STEP_S["illusion"] / seconds[:, None]).clip(max=1)
        return (ratings[:, None] * climbed).round(3), ratings

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """The leading test on new listeners and new clip effects, beside what was ``planted``."""
        rated = self.trials.assign(rating=self._rate(rng))[~self.trials["practice"]]
        return _row("rating on the model's score", score_slope(rated, self.scores), self.effect)


class ArtificialIntonation:
    """Similarity falls by the effect, which varies by listener, with each standard deviation of distance."""

    def __init__(self, trials: pd.DataFrame, population: Population) -> None:
        self.trials, self.population, self.effect = trials, population, population.effects[""]
        real = trials[~trials["practice"]]
        self.distance = distance_scores(real, pair_distances(real)).reindex(trials.index)
        self._pairs = trials.groupby(["listener", "pair"]).ngroup().to_numpy()

    def _rate(self, rng: np.random.Generator) -> Floats:
        listeners, spread = pd.factorize(self.trials["listener"])[0], self.population.listener_sd
        slopes = self.effect + per_level(listeners, spread, rng)
        means = 0.47 + per_level(listeners, spread, rng) - slopes * self.distance.fillna(0).to_numpy()
        means += per_level(self._pairs, self.population.stimulus_sd, rng)
        return _ratings(np.where(self.trials["a"] == self.trials["b"], 0.92, means), 10, rng)

    def answers(self, samples: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """No continuous response, and the ratings."""
        return np.empty((len(self.trials), samples)), self._rate(rng)

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """The leading test on new listeners and new pair effects, beside what was ``planted``."""
        rated = self.trials[["listener"]].assign(rating=self._rate(rng))
        return _row("perceived on physical distance", distance_slope(rated, self.distance), self.effect)
