"""Artificial listeners for the intonation task. Their typical answers and spread are near the paper's."""

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.study.analysis.population import Population, per_level
from synth.study.analysis.slopes import beta_ratings, slope_row
from synth.study.tasks.intonation.distances import distance_scores, distance_slope, pair_distances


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
        return beta_ratings(np.where(self.trials["a"] == self.trials["b"], 0.92, means), 10, rng)

    def answers(self, samples: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """The ratings. There is no continuous response."""
        return {"rating": self._rate(rng)}

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """The leading test on new listeners and new pair effects, beside what was ``planted``."""
        rated = self.trials[["listener"]].assign(rating=self._rate(rng))
        return slope_row("perceived on physical distance", distance_slope(rated, self.distance), self.effect)
