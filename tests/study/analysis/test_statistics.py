"""The statistics against lme4, SciPy, textbook formulas and dense matrices."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from synth.errors import SynthError
from synth.estimates import holm, line, one_sample, welch
from synth.study.analysis.mixed import fit_mixed
from synth.study.analysis.power import power
from synth.study.tasks.dichotic.shift_model import leading_test


def gaussian_trials(seed, shifts, *, listeners=8, melodies=10, leaps=None, slope=0.0, keep=1.0, noise=None):
    """One trial for each listener and melody, with normal random effects."""
    rng, frames = np.random.default_rng(seed), []
    shared = rng.normal(0, 0.07, melodies)
    who, what = np.divmod(np.arange(listeners * melodies), melodies)
    for name, shift in shifts.items():
        leap = rng.normal(leaps[name], 1, melodies) if leaps else np.full(melodies, np.nan)
        by_melody = shared + rng.normal(0, 0.07, melodies) + slope * np.nan_to_num(leap)
        scatter = rng.normal(0, noise[name] if noise else 0.1, len(who))
        values = shift + rng.normal(0, 0.1, listeners)[who] + by_melody[what] + scatter
        columns = {
            "listener": [f"{name}{n}" for n in who],
            "melody": what,
            "leap": leap[what],
            "shift": values,
        }
        frames.append(pd.DataFrame(columns).assign(condition=name)[rng.random(len(who)) < keep])
    return pd.concat(frames, ignore_index=True).assign(synth_ear="left", synth_instrument="violin")


def effects_of(trials):
    return leading_test(trials, list(trials["condition"].unique())).effects.set_index(["effect", "term"])


def test_simple_tests_agree_with_scipy():
    x, y = np.random.default_rng(0).normal(size=(2, 12))
    for ours, theirs in (
        (one_sample(x, 0.5), stats.ttest_1samp(x, 0.5)),
        (welch(x[:5] * 3, y), stats.ttest_ind(x[:5] * 3, y, equal_var=False)),
    ):
        expected = (theirs.statistic, theirs.df, theirs.pvalue, *theirs.confidence_interval())
        assert (ours.t, ours.df, ours.p, ours.low, ours.high) == pytest.approx(expected)
    (slope, r), theirs = line(x, y), stats.linregress(x, y)
    assert (slope.estimate, slope.se, slope.p, r) == pytest.approx(
        (theirs.slope, theirs.stderr, theirs.pvalue, theirs.rvalue)
    )


@pytest.mark.filterwarnings("error")
def test_too_few_data_give_nan_quietly():
    tests = [
        one_sample([]),
        one_sample([1]),
        one_sample([2, 2]),
        welch([], [1]),
        line([1, 1, 1], [1, 2, 3])[0],
    ]
    assert np.isnan([test.p for test in tests]).all()


def test_holm_by_hand():
    assert holm([0.04, np.nan, 0.01, 0.03]) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_the_trend_over_targets_is_the_slope_of_their_mean_shifts_on_the_bits_reached():
    levels = {"target:-5": -0.5, "target:0": 0, "target:20": 1.5, "target:30": 1.5}
    trials = gaussian_trials(2, {"control": 1} | {name: 0.2 * bits for name, bits in levels.items()})
    trials["gain_bits"] = trials["condition"].map(levels)
    means = trials.groupby("condition")["shift"].mean()[list(levels)]
    trend = effects_of(trials).loc["total", "trend over targets, per bit reached"]
    assert trend["estimate"] == pytest.approx(stats.linregress(list(levels.values()), means).slope)
    assert trend["low"] < 0.2 < trend["high"] and trend["p_holm"] == trend["p"] < 0.01
    assert "trend" not in set(effects_of(trials[trials["condition"] != "target:0"])["kind"])


def test_a_balanced_design_gives_clarks_quasi_f():
    trials = gaussian_trials(1, {"a": 0.1})
    y = trials["shift"].to_numpy().reshape(8, 10)
    interaction = y - y.mean(axis=0) - y.mean(axis=1, keepdims=True) + y.mean()
    squares = np.array(
        [10 * y.mean(axis=1).var(ddof=1), 8 * y.mean(axis=0).var(ddof=1), -(interaction**2).sum() / 63]
    )
    row = effects_of(trials).loc["total", "a"]
    assert row["estimate"] == pytest.approx(y.mean())
    assert row["se"] == pytest.approx(np.sqrt(squares.sum() / 80), rel=1e-3)
    assert row["df"] == pytest.approx(squares.sum() ** 2 / (squares**2 / [7, 9, 63]).sum(), rel=2e-3)
    assert row["d"] == pytest.approx(
        y.mean() / np.sqrt(squares @ [1 / 10, 1 / 8, -1 + 1 / 10 + 1 / 8]), rel=1e-3
    )


def test_an_unbalanced_design_agrees_with_lme4():
    # lme4 1.1-31 and lmerTest 3.1-3: lmer(shift ~ leap + (1 | listener) + (1 | melody)). The total effect is
    # the intercept with leap centred, and the adjusted effect is the intercept without.
    effects = effects_of(gaussian_trials(2, {"a": 0.1}, leaps={"a": 5}, slope=0.02, keep=0.7))
    expected = [[0.18287, 0.053608, 7.8152], [-0.60408, 0.19215, 8.3343], [0.16368, 0.038126, 7.8081]]
    assert effects[["estimate", "se", "df"]].to_numpy() == pytest.approx(np.array(expected), rel=1e-3)


def test_unequal_conditions_agree_with_dense_reml():
    trials = gaussian_trials(
        3, {"a": 0.1, "b": 0}, listeners=5, melodies=6, keep=0.8, noise={"a": 0.15, "b": 0.05}
    )
    y, group = trials["shift"].to_numpy(), (trials["condition"] == "b").to_numpy(dtype=int)
    x = np.eye(2)[group]
    same_listener, same_melody = (
        np.equal.outer(*2 * [trials[name].to_numpy()]) for name in ("listener", "melody")
    )

    def fit(sds):
        root = np.array([[sds[4], 0], [sds[5], sds[6]]])[group]
        v = same_listener * sds[group] ** 2 + np.diag(sds[2 + group] ** 2) + same_melody * (root @ root.T)
        covariance = np.linalg.inv(x.T @ np.linalg.solve(v, x))
        beta = covariance @ x.T @ np.linalg.solve(v, y)
        misfit = (y - x @ beta) @ np.linalg.solve(v, y - x @ beta)
        return np.linalg.slogdet(v)[1] - np.linalg.slogdet(covariance)[1] + misfit, beta, covariance

    _, beta, covariance = fit(optimize.minimize(lambda sds: fit(sds)[0], np.full(7, 0.1)).x)
    row, weights = effects_of(trials).loc["total", "a vs b"], np.array([1, -1])
    assert [row["estimate"], row["se"]] == pytest.approx(
        [weights @ beta, np.sqrt(weights @ covariance @ weights)], rel=1e-3
    )


def test_an_effect_of_leaps_alone_is_total_but_not_adjusted():
    leaps = {"short": 10, "matched": 10, "control": 0}
    shifts = dict.fromkeys(leaps, 0)
    effects = effects_of(gaussian_trials(4, shifts, listeners=20, melodies=40, leaps=leaps, slope=0.05))
    assert effects.loc["total", "short"]["estimate"] == pytest.approx(0.5, abs=0.06)
    assert effects.loc["total", "short vs control"]["p"] < 1e-6
    assert (effects.loc["leap-adjusted", "p_holm"] > 0.05).all()
    notes = effects.loc["leap-adjusted", "note"]
    assert set(notes.index[notes == "extrapolated"]) == {
        "short",
        "matched",
        "short vs control",
        "matched vs control",
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_tiny_ragged_designs_give_a_test_or_a_note(seed):
    size = {"listeners": 2 + seed % 3, "melodies": 2 + seed // 3}
    trials = gaussian_trials(seed, {"a": 0, "b": 0}, **size, keep=0.75, leaps={"a": 1, "b": 4})
    trials["shift"] = (4 * trials["shift"]).round() / 4
    effects = effects_of(trials)
    assert (effects["p"].between(0, 1) != effects["note"].str.startswith("not tested")).all()


def test_too_many_melodies_are_refused():
    codes = np.arange(4001)
    with pytest.raises(SynthError, match="4,000 at most"):
        fit_mixed(1.0 * codes, np.ones((4001, 1)), listener=codes, melody=codes, condition=0 * codes)


def test_power_counts_only_the_planted_direction():
    tests = pd.DataFrame(
        {"estimate": [1, -1, 1, 1], "p": [0.01, 0.01, 0.2, np.nan], "low": -2, "high": [2, 0, 2, 2]}
    )
    tests = tests.assign(effect="total", p_holm=tests["p"] * 10)
    table = power(pd.concat([tests.assign(term="a", planted=1), tests.assign(term="b", planted=0)]))
    assert table["power"].tolist() == [0.25, 0.5]
    assert table["power_holm"].tolist() == [0, 0]
    assert table["coverage"].tolist() == pytest.approx([2 / 3, 1])
