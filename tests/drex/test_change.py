"""The default decision on whether, and where, a sequence changes."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from synth.drex import Model, run
from synth.drex.change import _PRICE_OF_LAG, _misfit, find_change

KINDS = {
    "gaussian": lambda rng, shift: rng.normal(shift),
    "skewed": lambda rng, shift: np.exp(rng.normal(shift)),
    "heavy tails": lambda rng, shift: rng.standard_t(3, len(shift)) / np.sqrt(3) + shift,
    "events": lambda rng, shift: 1.0 * (rng.random(len(shift)) < 0.1 + 0.3 * shift),
    "gaps": lambda rng, shift: np.where(rng.random(len(shift)) < 0.1, np.nan, rng.normal(shift)),
    "three features": lambda rng, shift: rng.normal(np.outer(shift, [0, 1, 0])),
}


def change(values):
    return find_change(np.reshape(values, (len(values), -1)).astype(float))


@pytest.mark.parametrize("length", [40, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_few_false_alarms_and_few_misses(kind, length):
    rng, place = np.random.default_rng(7), length * 3 // 5
    alarms = [change(KINDS[kind](rng, np.zeros(length))) is not None for _ in range(100)]
    found = np.array([change(KINDS[kind](rng, 3 * (np.arange(length) >= place))) for _ in range(60)], float)
    assert np.mean(alarms) <= 0.05
    assert np.mean(abs(found - place) <= 5) >= 0.95


def test_slow_wandering_is_no_change():
    series = lfilter([1], [1, -0.9], np.random.default_rng(7).normal(size=(60, 600)))[:, 100:]
    assert np.mean([change(values) is not None for values in series]) <= 0.05


@pytest.mark.parametrize(
    ("means", "spreads", "lengths"),
    [
        ([0, 0], [1, 5], [200, 200]),
        ([0, 3, 0], [1, 1, 1], [2000, 15, 2000]),
        ([0, 3, 20], [1, 1, 1], [100, 100, 100]),
        ([0, 3] * 3, [1] * 6, [80] * 6),
        ([0, 3], [1, 1], [5000, 10]),
        ([1, 2, 3], [0, 0, 0], [10, 10, 10]),
    ],
)
def test_the_first_of_other_changes_is_found(means, spreads, lengths):
    values = np.random.default_rng(7).normal(np.repeat(means, lengths), np.repeat(spreads, lengths))
    assert change(values) == pytest.approx(lengths[0], abs=3)


@pytest.mark.parametrize(
    "values", [[1], [1, 2], [5] * 50, [np.nan] * 50, [0, 1] * 50, [0] * 50 + [1e9] + [0] * 50]
)
def test_sequences_without_a_change(values):
    assert change(values) is None


@pytest.mark.parametrize("model", [Model(), Model(D=5, memory=20), Model("gmm"), Model(hazard=0.3)])
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9), (-1e9, 0)])
def test_neither_the_model_nor_the_unit_moves_the_decision(model, scale, offset):
    values = np.random.default_rng(7).normal(np.repeat([0, 6], [120, 60])) * scale + offset
    assert run(values, model).first_change() == 120
    assert run(values[:120], model).first_change() is None


def test_the_last_digits_of_even_timing_are_no_change():
    intervals = np.diff(np.arange(1000) / 7)
    assert run(intervals, Model("lognormal", noise=0.02)).first_change() is None


def test_the_misfit_is_the_exact_likelihood_of_an_autoregression():
    x = lfilter([1], [1, -0.95], np.random.default_rng(7).normal(size=19))
    correlations = toeplitz((2 * x[1:] @ x[:-1] / (x[1:] @ x[1:] + x[:-1] @ x[:-1])) ** np.arange(19))
    exact = 19 * np.log(x @ np.linalg.solve(correlations, x) / 19) + np.linalg.slogdet(correlations)[1]
    assert _misfit(x) == pytest.approx(exact + _PRICE_OF_LAG)
