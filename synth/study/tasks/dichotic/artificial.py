"""Artificial listeners for the dichotic task.

A listener's cursor wanders between left, middle and right, with a bias of their own towards one ear and one
instrument. At the onset, with a probability of twice the trial's effect, the synthesised ear captures it for
the rest of the trial (the original, for a negative effect). The expected shift is then the effect itself.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synth.arrays import Floats
from synth.errors import SynthError
from synth.study.analysis.population import Population, per_level
from synth.study.tasks.dichotic import STEP_S, attention
from synth.study.tasks.dichotic.shift_model import ADJUSTED, COVARIATE, leading_test
from synth.study.tasks.dichotic.stimuli import POST_S, PRE_S
from synth.study.tasks.dichotic.targets import target_levels

DWELL_S = (1.5, 4.0)
REACTION_S = (0.2, 0.5)
MIDDLE = 0.25

#: The mean and the standard deviation among listeners of each bias, as a share of attention.
EAR_BIAS, INSTRUMENT_BIAS = (0.02, 0.05), (0.03, 0.05)

Cursor = NDArray[np.int8]

_WINDOWS = attention.TIMES[(PRE_S[0] <= attention.TIMES) & (POST_S[1] > attention.TIMES)]


class ArtificialAttention:
    """Answers to the planned ``trials`` by listeners from ``population``."""

    def __init__(self, trials: pd.DataFrame, population: Population) -> None:
        self.population, self.conditions = population, list(population.effects)
        labels = ["listener", "condition", "melody", "synth_ear", "synth_instrument"]
        self.trials = trials[labels].assign(
            leap=attention.leap_change(trials), gain_bits=attention.gain_bits(trials)
        )
        # Every replication groups by these, which is slow for text.
        self._coded = self.trials.astype(dict.fromkeys(labels, pd.CategoricalDtype(ordered=True)))
        self._onsets = trials["onset_s"].to_numpy(dtype=float)
        # Levels that hold the same melodies share those melodies' effects.
        same_as = target_levels(self.trials, self.conditions)["same_as"]
        stimulus_sets = trials["condition"].replace(same_as[same_as != ""].to_dict())
        self._codes = {
            "listener": pd.factorize(trials["listener"])[0],
            "melody": pd.factorize(trials["melody"])[0],
            "stimulus": trials.groupby([stimulus_sets, "melody"]).ngroup().to_numpy(),
        }
        self._side = attention.synth_side(trials)
        instruments = trials["synth_instrument"]
        self._favourite_side = self._side * np.where(instruments == instruments.max(), 1, -1)
        self._expected = trials["condition"].map(population.effects).to_numpy(dtype=float)
        if population.leap_effect:
            self._expected = self._expected + population.leap_effect * self.trials["leap"].to_numpy()
        if not (np.abs(self._expected) <= 0.5).all():
            raise SynthError(
                "`leap_effect` needs the manifest's mean leaps, and must keep every shift within 0.5; "
                "lower it"
            )
        total = pd.Series(self._expected).groupby(trials["condition"].to_numpy()).mean()
        self._total = total.reindex(self.conditions, fill_value=0).to_dict()

    def _effects(self, rng: np.random.Generator) -> Floats:
        half = self.population.stimulus_sd / np.sqrt(2)
        spreads = {"listener": self.population.listener_sd, "melody": half, "stimulus": half}
        deviation = sum(per_level(self._codes[name], sd, rng) for name, sd in spreads.items())
        # Cutting both tails alike keeps the mean where it was planted.
        room = 0.5 - np.abs(self._expected)
        return self._expected + np.clip(deviation, -room, room)

    def cursor(self, start: Floats | float, samples: int, rng: np.random.Generator) -> Cursor:
        """Every trial's cursor over ``samples`` steps, from ``start`` seconds after the onset."""
        count, listener = len(self.trials), self._codes["listener"]
        rightwards = EAR_BIAS[0] + per_level(listener, EAR_BIAS[1], rng)
        rightwards += self._favourite_side * (
            INSTRUMENT_BIAS[0] + per_level(listener, INSTRUMENT_BIAS[1], rng)
        )
        dwell, phase = rng.uniform(*DWELL_S, (count, 1)) / STEP_S, rng.random((count, 1))
        stays = int(((samples - 1) / dwell + phase).max()) + 1
        luck = rng.random((count, stays)) - 0.5 + rightwards[:, None]
        wandering = np.sign(luck) * (np.abs(luck) > MIDDLE / 2)
        effects = self._effects(rng)
        capture = np.where(rng.random(count) < 2 * np.abs(effects), rng.uniform(*REACTION_S, count), np.inf)
        # Each trial is a run of samples for each stay, and one more from the capture to the end.
        captured = np.minimum((capture - start) / STEP_S, samples)
        ends = np.ceil(np.minimum((np.arange(1, stays + 1) - phase) * dwell, captured[:, None])).astype(int)
        places = np.column_stack([wandering, np.sign(effects) * self._side]).astype(np.int8)
        return places.repeat(np.diff(ends, prepend=0, append=samples).ravel()).reshape(count, samples)

    def answers(self, samples: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Each trial's first ``samples`` values. There are no ratings."""
        return {"values": self.cursor(-self._onsets, samples, rng)}

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """The leading test on new listeners and new melody effects, beside what was ``planted``."""
        cursor = self.cursor(_WINDOWS[0], len(_WINDOWS), rng)
        measured = attention.with_windows(self._coded, cursor, _WINDOWS)
        test = leading_test(measured, self.conditions)
        effects = test.effects[test.effects["effect"] != COVARIATE]
        planted = []
        for row in effects.itertuples():
            shifts = self.population.effects if row.effect == ADJUSTED else self._total
            weights = test.weights[row.kind, row.term]
            planted.append(sum(weight * shifts[name] for name, weight in weights.items()))
        return effects.assign(planted=np.round(planted, 12))
