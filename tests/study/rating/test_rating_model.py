from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments.calibrate_rating import REFERENCES, TWO_BY_TWO, raters, reference_study, without_slopes
from synth.parallel import one_thread
from synth.study.analysis.power import replications
from synth.study.analysis.sample_size import Curve
from synth.study.tasks.rating.terms import Design, Layout

#: From lme4 1.1.31 and lmerTest 3.1.3, by `python -m experiments.calibrate_rating --lme4`.
LME4 = pd.read_csv(Path(__file__).with_name("lme4.csv"))


@pytest.fixture(autouse=True)
def _one_thread():
    with one_thread():
        yield


@pytest.mark.parametrize("name", REFERENCES)
def test_the_model_agrees_with_lme4(name):
    (listeners, trials), expected = reference_study(name), LME4[LME4["study"] == name]
    fitted, columns = listeners.layout.fit(trials["y"].to_numpy()), ["f", "effects", "df", "p"]
    np.testing.assert_allclose(fitted.tests(middle=0)[columns], expected[columns], rtol=1e-3)
    assert fitted.spreads()[-1]["sd"] == pytest.approx(expected["residual"].iloc[0], rel=1e-4)
    first_mean = fitted.means()["estimate"][listeners.layout.cells[0]]
    assert first_mean == pytest.approx(expected["first_mean"].iloc[0], rel=1e-5)


def test_trends_are_in_the_units_promised():
    listeners = raters({"a": [1.0, 2.0, 5.0], "b": ["low", "high"]}, 12, 12)
    a, high = listeners.trials["a"].to_numpy(), (listeners.trials["b"] == "high").to_numpy()
    noise = np.random.default_rng(0).normal(0, 0.01, len(a))
    line = listeners.layout.fit(0.5 * a + 3 * high + a * high + noise).tests(0).set_index("term")
    assert line["estimate"].tolist() == pytest.approx([4, 0, 3 + 8 / 3, 4, 0], abs=0.02)
    assert line["per_unit"]["a"] == pytest.approx(1, abs=0.01) and line["meaning"]["b"] == "high − low"
    hill = listeners.layout.fit(-((a - 3) ** 2) + noise).tests(0).set_index("term")
    assert hill.loc["a^2", ["estimate", "per_unit"]].tolist() == pytest.approx([-4, -1], abs=0.01)


def test_with_one_melody_it_is_the_paired_t_test():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 2, (15, 1)) + rng.normal(0, 1, (15, 2))
    trials = pd.DataFrame({"listener": np.arange(30) // 2, "a": ["x", "y"] * 15, "melody": "m"})
    test = Layout(Design({"a": ["x", "y"]}), trials).fit(y.ravel()).tests(0).iloc[0]
    expected = stats.ttest_rel(y[:, 1], y[:, 0])
    assert test[["t", "df", "p"]].tolist() == pytest.approx(
        [expected.statistic, 14, expected.pvalue], rel=1e-3
    )


def test_slopes_keep_false_positives_down():
    def rate(listeners):
        return (replications(listeners.replicate, 40, seed=0, jobs=1)["p"] < 0.05).mean()

    assert rate(raters(TWO_BY_TWO, 24, 12, sd=0.15)) < 0.1
    assert rate(without_slopes(raters(TWO_BY_TWO, 24, 12, sd=0.15))) > 0.15


@pytest.mark.parametrize(("listeners", "melodies"), [(1, 8), (2, 1), (3, 2), (4, 1), (3, 4), (9, 1)])
def test_a_tiny_study_is_tested_or_not_but_never_fails(listeners, melodies):
    for between in ([], ["b"]):
        tests = replications(raters(TWO_BY_TWO, listeners, melodies, between=between).replicate, 3, seed=0)
        assert len(tests) == 9 and tests["p"].dropna().between(0, 1).all()


def test_the_power_curve_allows_for_a_test_of_several_levels():
    runs = raters({"a": ["w", "x", "y", "z"]}, 8, 8, effect=0.1).replicate(np.random.default_rng(0))
    curve = Curve(runs.assign(listeners=8, estimate=0.1, se=0.1 / np.sqrt(10.9), df=1e6))
    # Tables of the noncentral chi-square: with 3 df, 80% power takes a noncentrality of 10.9.
    assert curve.power(8) == pytest.approx(0.8, abs=0.002)
