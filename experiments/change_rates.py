"""How often the default decision reports a change in simulated series, with and without one.

    python experiments/change_rates.py [SEED [SERIES]]

The test's constants were chosen with seed 0, and the manual's figures are from seed 1. The decision reads
only the values, so D, the hazard, the prior and the memory play no part.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from synth.arrays import Floats
from synth.drex.change import find_change

LENGTHS = (20, 30, 50, 100, 300, 3000)
SHIFT = 3

#: From a generator and each step's shift in standard deviations, to a series.
Maker = Callable[[np.random.Generator, Floats], Floats]


def autoregressive(correlation: float) -> Maker:
    def make(rng: np.random.Generator, shift: Floats) -> Floats:
        noise = rng.normal(size=len(shift) + 200) * np.sqrt(1 - correlation**2)
        return lfilter([1], [1, -correlation], noise)[200:] + shift

    return make


def events(rate: float) -> Maker:
    return lambda rng, shift: 1.0 * (rng.random(len(shift)) < rate + abs(shift) * np.sqrt(rate * (1 - rate)))


def with_gaps(rng: np.random.Generator, shift: Floats) -> Floats:
    return np.where(rng.random(len(shift)) < 0.1, np.nan, rng.normal(shift))


KINDS: dict[str, Maker] = {
    "Gaussian, any scale and offset": lambda rng, s: (rng.normal(s) + 1e4) * 10 ** rng.uniform(-9, 9),
    "Log-normal": lambda rng, s: np.exp(rng.normal(s)),
    "Two-peaked mixture": lambda rng, s: rng.normal(rng.choice([-3, 3], len(s))) + s * np.sqrt(10),
    "Student's t, 3 degrees": lambda rng, s: rng.standard_t(3, len(s)) + s * np.sqrt(3),
    "Rounded to whole numbers": lambda rng, s: rng.normal(s).round(),
    "Events at a rate of 0.1": events(0.1),
    "Events at a rate of 0.02": events(0.02),
    "10% missing": with_gaps,
    "4 features, all shift": lambda rng, s: rng.normal(np.outer(s, [1, 1, 1, 1])),
    "4 features, one shifts": lambda rng, s: rng.normal(np.outer(s, [0, 1, 0, 0])),
    "Autocorrelation 0.5": autoregressive(0.5),
    "Autocorrelation 0.9": autoregressive(0.9),
}

#: Other changes in Gaussian noise, from the steps since the change, which are negative before it.
OTHERS: dict[str, Maker] = {
    "Shift of 1 SD": lambda rng, since: rng.normal(1.0 * (since >= 0)),
    "SD times 3": lambda rng, since: rng.normal(0, 1 + 2 * (since >= 0)),
    "Shift of 3 SD for 10 values": lambda rng, since: rng.normal(SHIFT * (since >= 0) * (since < 10)),
    "3 SD up and down, by tenths": lambda rng, since: rng.normal(
        SHIFT * (since >= 0) * (since * 10 // len(since) % 2 == 0)
    ),
}


def decide(series: Floats) -> int | None:
    return find_change(series.reshape(len(series), -1))


def false_alarms(make: Maker, length: int, rng: np.random.Generator, count: int) -> float:
    return 100 * np.mean([decide(make(rng, np.zeros(length))) is not None for _ in range(count)])


def hits(make: Maker, length: int, rng: np.random.Generator, count: int) -> str:
    """The percentages reported, and reported within 5 steps of a change somewhere in the middle half."""
    places = rng.integers(length // 4, length - length // 4, count, endpoint=True)
    found = np.array([decide(make(rng, np.arange(length) - place)) for place in places], float)
    return f"{100 * np.mean(found >= 0):.0f} ({100 * np.mean(abs(found - places) <= 5):.0f})"


def shifted(make: Maker) -> Maker:
    return lambda rng, since: make(rng, rng.choice([-SHIFT, SHIFT]) * (since >= 0))


def main(seed: int = 1, count: int = 1000) -> None:
    rng = np.random.default_rng(seed)
    print("Percent reported, at lengths", *LENGTHS, "\nStationary")
    for name, make in KINDS.items():
        print(
            f"| {name}", *(f"{false_alarms(make, n, rng, count):.1f}" for n in LENGTHS), sep=" | ", end=" |\n"
        )
    print("Changing (and within 5 steps)")
    for name, make in ({name: shifted(make) for name, make in KINDS.items()} | OTHERS).items():
        print(f"| {name}", *(hits(make, n, rng, count // 2) for n in LENGTHS), sep=" | ", end=" |\n")
    noise = autoregressive(0)
    print("30,000 Gaussian values:", false_alarms(noise, 30_000, rng, count // 4), end=" and ")
    print(hits(shifted(noise), 30_000, rng, count // 8))
    for shift in (0, SHIFT):
        series = noise(rng, shift * (np.arange(1_000_000) >= 600_000))
        start = time.process_time()
        print(f"A million values, shift {shift}: {decide(series)} in {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
