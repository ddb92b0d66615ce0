import subprocess
import sys

import numpy as np
import pytest

from synth import tonal
from synth.errors import SynthError
from synth.tonal.cues import HISTORY, WINDOW
from synth.tonal.network import WEIGHTS_FILE

TWINKLE = np.array([60, 60, 67, 67, 69, 69, 67, 65, 65, 64, 64, 62, 62, 60])
BEATS = np.array([1, 1, 1, 1, 1, 1, 2] * 2) / 2
#: In bits: the rounding error of single precision.
CLOSE = {"atol": 2e-4, "rtol": 0}


def tune(count, seed=0):
    """Pitches, onsets and durations with steps, leaps, rests and repetition."""
    random = np.random.default_rng(seed)
    scale = np.array([55, 57, 59, 60, 62, 64, 65, 67, 69, 71, 72, 74])
    pitches = scale[np.abs(random.integers(-2, 3, count).cumsum()) % len(scale)].astype(float)
    gaps = random.choice([0.25, 0.25, 0.5, 0.5, 0.75, 1, 1 / 3], count)
    again = np.where(np.arange(count) % 32 < 24, np.arange(count), np.arange(count) - 16)
    pitches, gaps = pitches[again], gaps[again]
    return pitches, gaps.cumsum() - gaps, gaps * random.choice([1, 0.5], count, p=[0.95, 0.05])


def same(first, second):
    np.testing.assert_allclose(first, second, **CLOSE)


@pytest.mark.parametrize("shift", [-36, 1, 7, 0.31, 0.5, 200])
def test_transposition_changes_nothing(shift):
    pitches, onsets, durations = tune(150)
    pitches[40] += 0.5
    same(tonal.score(pitches + shift, onsets, durations), tonal.score(pitches, onsets, durations))


@pytest.mark.parametrize("factor", [0.01, 0.73, 3.1, 500])
def test_tempo_and_starting_time_change_nothing(factor):
    pitches, onsets, durations = tune(150)
    same(
        tonal.score(pitches, 9 + onsets * factor, durations * factor), tonal.score(pitches, onsets, durations)
    )


def test_rounding_to_milliseconds_changes_nothing():
    pitches, onsets, durations = tune(150)
    rounded = tonal.score(pitches, np.round(onsets * 0.937, 3), np.round(durations * 0.937, 3))
    same(rounded, tonal.score(pitches, onsets, durations))


@pytest.mark.parametrize("articulation", [0.3, 0.9])
def test_a_steady_articulation_changes_nothing(articulation):
    pitches, onsets, durations = tune(150)
    same(tonal.score(pitches, onsets, durations * articulation), tonal.score(pitches, onsets, durations))


def test_a_singer_who_drifts_and_wavers_is_heard_as_written():
    pitches, onsets, durations = tune(150)
    sung = pitches + np.linspace(0.4, -1.6, 150) + np.random.default_rng(0).uniform(-0.2, 0.2, 150)
    same(tonal.score(sung, onsets, durations), tonal.score(pitches, onsets, durations))


def test_no_rhythm_is_an_even_rhythm():
    same(tonal.score(TWINKLE), tonal.score(TWINKLE, np.arange(14) / 7, 1 / 7))


@pytest.mark.parametrize("cut", [1, 2, 3, 50, WINDOW + 1, 193, 194, 299])
def test_nothing_depends_on_a_later_note(cut):
    notes = tune(300)
    whole = tonal.start().forecasts(*notes)
    part = tonal.start().forecasts(*(values[:cut] for values in notes))
    same(part.pitch_probabilities(), whole.pitch_probabilities()[:, : cut + 1])
    same(part.time_probabilities(), whole.time_probabilities()[:, : cut + 1])


def test_durations_inform_only_the_pitch_of_later_notes():
    pitches, onsets, durations = tune(40)
    before = tonal.score(pitches, onsets, durations)
    durations[20] /= 4
    after = tonal.score(pitches, onsets, durations)
    same(after.time_surprisal, before.time_surprisal)
    same(after.pitch_surprisal[:21], before.pitch_surprisal[:21])
    assert abs(after.pitch_entropy[21] - before.pitch_entropy[21]) > 1e-3


def test_a_beam_equals_its_melodies_scored_whole():
    random = np.random.default_rng(1)
    pitches, onsets, durations = tune(HISTORY + 20)
    state, heard, scores = tonal.start(5), np.empty((5, 0)), np.empty((4, 5, 0))
    for pitch, onset, duration in zip(pitches, onsets, durations, strict=True):
        parents = random.integers(5, size=5)
        chosen = pitch + random.choice([0, 0, 2, -1, 0.2], 5)
        state = state.take(parents)
        latest = np.array(state.forecast.scores(chosen, onset - state.onset))
        state = state.hear(chosen, onset, duration)
        heard, scores = np.column_stack([heard[parents], chosen]), np.dstack([scores[:, parents], latest])
    same(scores, tonal.score(heard, onsets, durations))
    same(scores[:, 3], tonal.score(heard[3], onsets, durations))


@pytest.mark.parametrize(("context", "length"), [(0, 3), (1, 1), (30, 1), (30, 10), (250, 4)])
def test_fragments_equal_whole_melodies(context, length):
    pitches, onsets, durations = tune(context + length)
    fragments = np.random.default_rng(2).integers(55, 75, (250, length))
    state = tonal.start().hear_all(pitches[:context], onsets[:context], durations[:context])
    scores = np.array(state.score(fragments, onsets[context:], durations[context:]))
    for row in (0, 100, 249):
        whole = tonal.score([*pitches[:context], *fragments[row]], onsets, durations)
        same(scores[:, row], np.array(whole)[:, context:])


def test_melodies_of_any_lengths_are_scored_together_as_alone():
    melodies = [tuple(values[:count] for values in tune(700, count)) for count in (30, 0, 700, 1, 31, 2, 120)]
    for together, notes in zip(tonal.score_each(melodies), melodies, strict=True):
        same(together, tonal.score(*notes))


def test_distributions_sum_to_one_and_give_the_entropy():
    forecast = tonal.start().hear_all([20, 100, 22, 104, 20, 101], [0, 1, 2, 4, 5, 5.5], 0.5).forecast
    bits = forecast.pitch_surprisal([np.arange(-300, 500)])[0]
    assert np.exp2(-bits).sum() == pytest.approx(1, abs=1e-5)
    assert np.exp2(-bits) @ bits == pytest.approx(forecast.pitch_entropy()[0], abs=1e-4)
    folded = np.bincount(np.arange(-300, 500).clip(0, 127), np.exp2(-bits))
    np.testing.assert_allclose(forecast.pitch_probabilities()[0], folded, rtol=1e-4)
    timing = forecast.time_probabilities()[0]
    same(forecast.time_surprisal([0.5 * tonal.RATIOS])[0], -np.log2(timing))
    assert -timing @ np.log2(timing) == pytest.approx(forecast.time_entropy()[0], abs=1e-4)


def test_no_leap_or_pause_is_infinitely_surprising():
    scores = tonal.score(
        [60, 62, 0, 127, -5000, 1e9, 60], [0, 1, 1 + 1e-9, 1e6, 1e6 + 1, 1e6 + 2, 1e12], 1e-10
    )
    assert np.isnan(scores.pitch_surprisal[0]) and np.isnan(scores.time_surprisal[:2]).all()
    assert np.isfinite(np.array(scores)[:2, 1:]).all() and np.isfinite(np.array(scores)[2:, 2:]).all()


def test_it_hears_the_key():
    shares = tonal.start().hear_all(TWINKLE[:-1], (BEATS.cumsum() - BEATS)[:-1], BEATS[:-1]).forecast
    shares = shares.pitch_probabilities()[0]
    assert shares.argmax() == 60
    assert shares[60] > 20 * max(shares[61], shares[63])


def test_it_learns_a_repeated_phrase_and_rhythm():
    pitches, gaps = np.tile([60, 66, 61, 70, 63, 59, 68], 6), np.tile([1, 3, 2, 2, 1, 1, 4], 6)
    scores = tonal.score(pitches, gaps.cumsum() - gaps, gaps)
    assert scores.pitch_surprisal[1:7].mean() > 5 and scores.pitch_surprisal[-7:].mean() < 1
    assert scores.time_surprisal[-7:].mean() < 1


def test_a_long_melody_stays_as_predictable_as_its_start():
    pitches, onsets, durations = tune(6000)
    bits = tonal.score(pitches, onsets, durations).pitch_surprisal
    assert bits[-2000:].mean() < bits[1:200].mean() + 0.3


def test_no_notes_give_no_scores():
    assert np.shape(tonal.score([])) == (4, 0)
    assert np.shape(tonal.score(np.empty((0, 3)))) == (4, 0, 3)


@pytest.mark.parametrize(
    "notes",
    [
        ([60, np.nan],),
        ([60, 62], [0, 1]),
        ([60, 62], [1, 1], 1),
        ([60, 62], [0, 1], 0),
        ([60, 62], [0, 1, 2], 1),
        ([60], [0, 1, 2], 1),
    ],
)
def test_bad_notes_are_refused(notes):
    with pytest.raises(SynthError, match="the tonal model"):
        tonal.score(*notes)


def test_it_is_small_and_needs_only_numpy():
    assert WEIGHTS_FILE.stat().st_size < 5e6
    code = "import sys, synth.tonal as t; t.score([1, 2]); assert not {'torch', 'numba'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
