"""The filter against a plain implementation of the model's equations, and its properties."""

import numba
import numpy as np
import pytest
from scipy import integrate, stats

import synth
from synth import SynthError
from synth.drex import Filter, Model, elementary, estimate_priors, run
from synth.drex.lanes import LANES, load, store
from synth.drex.priors import priors_from_others

SEEDS = range(4)


def walk(seed, length=40):
    return 70.0 + np.random.default_rng(seed).integers(-3, 4, length).cumsum()


def sample(distribution, seed, length=40):
    x = walk(seed, length)
    return {"lognormal": np.exp((x - 70) / 5), "poisson": 1.0 * (x % 3 == 0)}.get(distribution, x)


def plain_filter(x, prior, D, hazard=0.01, noise=0.0, memory=None, max_hypotheses=None):
    """Full matrices, linear beliefs and SciPy's Student-t: nothing in common with the compiled filter."""
    fresh = (float(prior.count), np.array(prior.mean), np.array(prior.scatter))
    held, beliefs, bits = [fresh], np.ones(1), []
    for t in range(len(x)):
        v = np.append(np.full(D, np.nan), x[: t + 1])[-D:]
        if np.isnan(x[t]):
            bits.append(np.nan)
            beliefs = np.append(beliefs, 0)
        else:
            densities = []
            for i, (n, m, S) in enumerate(held):
                if np.isnan(v[:-1]).all():
                    location, variance = m[0], S[0, 0] * (n + 1) / n**2
                else:
                    d, z = np.nan_to_num(v[:-1] - m[:-1]), np.linalg.solve(S[:-1, :-1], S[:-1, -1])
                    q = d @ np.linalg.solve(S[:-1, :-1], d)
                    location, variance = m[-1] + z @ d, ((n + 1) / n + q) / n * (S[-1, -1] - z @ S[:-1, -1])
                densities.append((n, location, np.sqrt(variance + noise**2)))
                e = np.where(np.isnan(v), fresh[1], v) - m
                held[i] = (n + 1, m + e / (n + 1), S + n / (n + 1) * (np.outer(e, e) + noise**2 * np.eye(D)))
            weights = beliefs * stats.t.pdf(x[t], *np.array(densities).T)
            bits.append(-np.log2(weights.sum()))
            beliefs = np.append((1 - hazard) * weights, hazard * weights.sum())
        held.append(fresh)
        if memory and len(held) > memory:
            held, beliefs = held[1:], np.append(beliefs[:2].sum(), beliefs[2:])
        if max_hypotheses and not np.isnan(x[t]) and (beliefs[:-1] > 0).sum() >= max_hypotheses:
            beliefs[np.where(beliefs[:-1] > 0, beliefs[:-1], np.inf).argmin()] = 0
        beliefs /= beliefs.sum()
    return np.array(bits), beliefs


@pytest.mark.parametrize("seed", range(24))
def test_mixed_options_and_gaps_that_no_vector_covers(seed):
    rng, x = np.random.default_rng(seed), walk(seed)
    x[rng.random(len(x)) < rng.choice([0, 0.15, 0.4])] = np.nan
    x[: seed % 3] = np.nan
    options = {
        "D": int(rng.integers(1, 6)),
        "noise": rng.choice([0, 0.7]),
        "hazard": rng.choice([0.01, 0.3]),
        "memory": [None, 2, 9][seed % 3],
        "max_hypotheses": [None, 2, 5, 6][seed % 4],
    }
    result = run(x, Model(**options))
    bits, beliefs = plain_filter(x, result.priors[0], **options)
    np.testing.assert_allclose(result.joint_surprisal, bits, atol=1e-9)
    np.testing.assert_allclose(result.final_beliefs, beliefs, atol=1e-9)


def test_logarithm_and_exponential_agree_with_numpy():
    @numba.njit
    def apply(table):
        for h in range(0, table.shape[1], LANES):
            store(table, 0, h, elementary.log(load(table, 0, h)))
            store(table, 1, h, elementary.exp(load(table, 1, h)))
        return table

    x = np.append(np.linspace(-699, 699, 2000), np.linspace(-1, 1, 2000))
    logs, exps = apply(np.array([np.exp(x), x]))
    np.testing.assert_allclose(logs, x, rtol=1e-15, atol=1e-15)
    np.testing.assert_allclose(exps, np.exp(x), rtol=2e-13)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("distribution", ["gaussian", "lognormal", "gmm", "poisson"])
@pytest.mark.parametrize("limits", [{}, {"memory": 7}, {"max_hypotheses": 5}], ids=str)
class TestProperties:
    def test_beliefs_sum_to_one(self, distribution, seed, limits):
        result = run(sample(distribution, seed), Model(distribution, **limits), beliefs=True)
        np.testing.assert_allclose(result.beliefs.sum(axis=1), 1, atol=1e-12)

    def test_one_by_one_equals_all_at_once_and_so_is_causal(self, distribution, seed, limits):
        x, model = sample(distribution, seed), Model(distribution, **limits)
        whole = run(x, model)
        state = Filter(model, whole.priors)
        steps = [state.observe([value]) for value in x]
        for name in ("surprisal", "change_probability", "belief_shift"):
            joined = np.concatenate([getattr(step, name) for step in steps])
            np.testing.assert_allclose(joined, getattr(whole, name), atol=1e-11)

    def test_scoring_fragments_equals_observing_them(self, distribution, seed, limits):
        x = sample(distribution, seed)
        state = Filter.from_opening(x, Model(distribution, **limits))
        state.observe(x[: seed * 5])
        fragments = np.random.default_rng(seed).choice(np.unique(x)[:3], (30, 1 + 2 * seed))
        fragments = fragments[np.lexsort(fragments.T[::-1])]
        expected = [state.copy().observe(row).joint_surprisal.sum() for row in fragments]
        np.testing.assert_allclose(state.score(fragments), expected, atol=1e-10)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("distribution", ["gaussian", "lognormal", "gmm", "poisson"])
def test_the_prediction_integrates_to_one_and_gives_entropy_and_surprisal(distribution, seed):
    x = sample(distribution, seed)
    state = Filter.from_opening(x, Model(distribution))
    state.observe(x[: seed * 9])
    following = x[seed * 9]
    if distribution == "poisson":
        p = state.density(np.arange(60))
        mass, bits, following = (
            p.sum(),
            stats.entropy(p, base=2),
            x[max(seed * 9 - 1, 0) : seed * 9 + 1].sum(),
        )
    else:
        centre = np.log(following) if distribution == "lognormal" else following
        following, halves = centre, [(-np.inf, centre), (centre, np.inf)]
        mass, bits = (
            sum(integrate.quad(lambda v, f=f: f(state.density(v)[0]), *half, limit=200)[0] for half in halves)
            for f in (lambda p: p, lambda p: -p * np.log2(p))
        )
    assert mass == pytest.approx(1, abs=1e-6)
    assert state.entropy() == pytest.approx(bits, abs=1e-4)
    assert -np.log2(state.density(following)[0]) == pytest.approx(
        state.observe([x[seed * 9]]).surprisal[0, 0]
    )


def test_the_first_prediction_is_a_cauchy_with_its_known_entropy():
    state = Filter(Model(D=1), [{"mean": [5], "scatter": [[8]], "count": 1}])
    assert state.entropy() == pytest.approx(np.log2(4 * np.pi * 4), abs=1e-5)


@pytest.mark.parametrize("D", [1, 2, 3, 8, 10])
def test_transposing_changes_nothing(D):
    for x in (walk(D), np.append(np.full(20, 60.0), walk(D, 20))):
        np.testing.assert_allclose(synth.surprisal(x + 17, D=D), synth.surprisal(x, D=D), atol=1e-9)
        assert np.isfinite(synth.surprisal(x, D=D)).all()


@pytest.mark.parametrize("D", [1, 2, 9])
def test_the_short_cut_equals_the_full_run(D):
    np.testing.assert_allclose(
        synth.surprisal(walk(1), D=D), run(walk(1), Model(D=D)).joint_surprisal, atol=1e-11
    )


@pytest.mark.parametrize("options", [{"D": 1}, {"D": 10}, {"distribution": "gmm"}, {"hazard": 0}], ids=str)
@pytest.mark.parametrize("outlier", [1e6, 1e40])
def test_an_outlier_has_finite_surprisal_and_so_has_what_follows(options, outlier):
    x = np.random.default_rng(0).normal(size=600)
    x[500] = outlier
    bits = synth.surprisal(x, **options)
    assert np.isfinite(bits).all() and bits.argmax() == 500


def test_a_feature_that_is_missing_leaves_the_others_to_speak():
    x = np.column_stack([walk(0), walk(1)])
    x[0, 1] = np.nan
    result = run(x)
    assert np.isnan(result.surprisal[0, 1])
    assert result.joint_surprisal[0] == pytest.approx(synth.surprisal(walk(0))[0])


def test_pooled_priors_worked_by_hand():
    # Deviations from the mean of 2 are (-1, 1) and (0, -2, 2). No product spans the two sequences.
    (prior,) = estimate_priors([[1, 3], [2, 0, 4]], Model(D=2))
    np.testing.assert_allclose(prior.mean, [2, 2])
    np.testing.assert_allclose(prior.scatter, [[2, -1], [-1, 2]])
    assert estimate_priors([[0, 1, 0, 0, 1, 0, 0, 0]], Model("poisson", D=4))[0].rate == 1
    (mixture,) = estimate_priors([[1, 3]], Model("gmm"))
    assert (*mixture.means, *mixture.variances, *mixture.masses) == (2, 1, 1)


def test_the_prior_of_the_others_holds_nothing_of_the_sequence():
    sequences, model = [walk(0), walk(1), walk(2) * 1e9], Model(D=3)
    for i, (prior,) in enumerate(priors_from_others(sequences, model)):
        (expected,) = estimate_priors(sequences[:i] + sequences[i + 1 :], model)
        np.testing.assert_allclose(prior.scatter, expected.scatter, rtol=1e-9)


def test_a_planted_change_is_found():
    x = np.random.default_rng(0).normal(size=40) + np.repeat([0, 12], [30, 10])
    assert run(x, Model(D=1, hazard=1e-4)).first_change(0.5) in (30, 31)


def test_a_long_run_is_announced_before_it_starts(caplog, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Filter, "observe", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(np.arange(300_000.0))
    assert "`memory=500`" in caplog.text


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (walk(0, 15), {"D": 8}, "too short for D = 8"),
        ([], {}, "no values"),
        ([1, 2, np.inf, 4], {}, "value 3 is inf"),
        ([1, 2, 0, 4], {"distribution": "lognormal"}, "positive"),
        ([1, 2, 0, 1], {"distribution": "poisson"}, "0 or 1"),
        (walk(0), {"distribution": "gmm", "D": 2}, "use 1"),
        (walk(0), {"D": 0}, "`D` cannot be 0"),
        (walk(0), {"D": 1.5}, "whole number"),
        (walk(0), {"hazard": 2}, "`hazard` cannot be 2"),
        (walk(0), {"hazard": [0.1, 0.2]}, "2 values for 40 steps"),
        (walk(0), {"noise": [1, 2]}, "2 values for 1 feature"),
        (
            walk(0),
            {"priors": [{"mean": [0, 0], "scatter": [[1, 2], [2, 1]], "count": 2}]},
            "positive definite",
        ),
        (walk(0), {"priors": [{"mean": [0], "scatter": [[1]], "count": 1}]}, "mean must be 2"),
        (walk(0), {"priors": [{"rate": 1, "count": 1}]}, "mean, scatter, count"),
        (["a"], {}, "must be numbers"),
    ],
)
def test_bad_input_is_named(values, options, cause):
    with pytest.raises(SynthError, match=cause):
        synth.surprisal(values, **options)
