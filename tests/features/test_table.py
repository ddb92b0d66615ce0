"""Each feature against a value worked out by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synth import tonal
from synth.features.dissonance import dissonance_matrix, roughness
from synth.features.passage import Passage
from synth.features.phrases import Phrase
from synth.features.rhythmic import onset_strength
from synth.features.table import FEATURES, NAMES, THESIS_NAMES, measure
from synth.melody import Melody
from synth.pitches import hz_to_midi, midi_to_hz
from synth.transcription.tracks import Tracks

# C4 E4 G4 B3-and-a-quarter, with 0.2, 0.4 and 0.2 s between the onsets.
TUNE = Melody([0, 0.2, 0.6, 0.8], [0.2, 0.4, 0.2, 0.2], [60, 64, 67, 59.25])


def whole(melody, tracks=None):
    return Phrase(Passage(melody), slice(0, len(melody)), tracks)


def features(pitches, durations=None):
    durations = np.array(durations or [0.25] * len(pitches))
    return measure(whole(Melody(durations.cumsum() - durations, durations, pitches)))


def tracks_of(hz, intensity=70.0):
    hz = np.array(hz, dtype=float)
    return Tracks((np.arange(len(hz)) + 0.5) / 100, hz, np.broadcast_to(intensity, hz.shape).astype(float))


def test_the_table_has_the_33_features_with_names_that_differ_in_more_than_case():
    assert len(THESIS_NAMES) == 33
    assert len({name.lower() for name in NAMES}) == len(NAMES)
    assert tuple(measure(whole(TUNE))) == NAMES


def test_notation_lacks_exactly_the_features_that_need_sound():
    undefined = {name for name, value in measure(whole(TUNE)).items() if math.isnan(value)}
    assert undefined == {feature.name for feature in FEATURES if feature.needs_sound}
    assert undefined & set(THESIS_NAMES) == {"stability", "length", "percent_pitched", "onset_strength"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_jump", 7.75),
        ("num_jumps", 3),
        ("mean_jump", (4 + 3 + 7.75) / 3),
        ("last_jump", -7.75),
        ("range", 7.75),
        ("last_note_length", 0.2),
        ("last_note_lowest", 1),
        # E minor fits best; the last note lies a quarter of the way from its fifth to its minor sixth.
        ("key_fit", 0.2 * 3.98 + 0.4 * 6.33 + 0.2 * 5.38 + 0.2 * (0.75 * 4.75 + 0.25 * 3.98)),
        ("scalar_interval", (1 + 1 + 0.5) / 3),
        ("i_p5", 1),
        ("i_maj3", 1),
        ("i_min3", 1),
        ("onset_variability", 4 * math.log(2) / 3),
        ("npvi", 100 / 2 * (0.2 / 0.3 + 0.2 / 0.3)),
        ("note_length", math.log2(0.2) + 1 / 4),
        ("small_intervals", 2 / 3),
        ("step_excess", 0 - 1 / 6),
        ("interval_change", (math.log(2) + math.log(5.75)) / 2),
        ("stability_semitones", 0),
        ("pitch_held", 1),
        ("legato", 1),
    ],
)
def test_by_hand(name, value):
    assert measure(whole(TUNE))[name] == pytest.approx(value)


def test_named_intervals_score_their_rounding_error_and_ignore_octaves_and_direction():
    assert [features([79.1, 60])[name] for name in ("i_p5", "i_maj3", "i_min3")] == pytest.approx([0.8, 0, 0])
    assert [features([60, 63.6])[name] for name in ("i_p5", "i_maj3", "i_min3")] == pytest.approx([0, 0.2, 0])
    assert features([60, 62.75])["i_min3"] == pytest.approx(0.5)
    assert features([60, 65])["i_p5"] == 0


def test_a_rising_end_is_positive_and_not_lowest():
    rising = features([60, 58, 63])
    assert (rising["last_jump"], rising["last_note_lowest"]) == (5, 0)


def test_bayesian_distance_is_octaves_times_seconds():
    assert features([60, 64, 67])["bayesian_distance"] == 0
    assert features([60, 64.3, 67], [0.5, 0.4, 0.5])["bayesian_distance"] == pytest.approx(0.3 / 12 * 0.4)


def test_a_single_note_has_no_intervals_and_fits_its_key_fully():
    single = features([60])
    assert (single["num_jumps"], single["range"], single["key_fit"]) == (0, 0, pytest.approx(6.35))
    assert all(math.isnan(single[name]) for name in ("max_jump", "last_jump", "npvi", "mean_dissonance"))


def test_stability_sums_over_notes_bridges_gaps_and_skips_the_step_between_notes():
    tracks = tracks_of([100, 102, 101, 101, 200, np.nan, np.nan, 206, 206])
    melody = Melody([0, 0.04], [0.04, 0.05], hz_to_midi([101, 204]))
    assert measure(whole(melody, tracks))["stability"] == pytest.approx((2 + 1 + 0) / 4 + 6 / 5)


@pytest.mark.parametrize("gain", [0, -30, 12])
def test_length_and_pitched_share_leave_out_silence_at_any_level(gain):
    hz = [np.nan] * 12 + [200] * 4 + [np.nan] * 2 + [250] * 2 + [np.nan] * 5
    intensity = np.array([49] * 10 + [51] * 2 + [70] * 4 + [30] * 2 + [70] * 2 + [49] * 5) + gain
    melody = Melody([0.12, 0.18], [0.04, 0.02], hz_to_midi([200, 250]))
    found = measure(whole(melody, tracks_of(hz, intensity)))
    assert [found[name] for name in ("length", "percent_pitched", "last_note_length", "legato")] == (
        pytest.approx([0.1, 0.6, 0.2, 0.6])
    )


def test_onset_strength_is_the_deviation_of_the_peaks_above_half():
    # Scaled to 0..1, the peaks are 1, 0.4 and 0.6.
    assert onset_strength(np.array([2.0, 12, 2, 6, 3, 8, 8, 2])) == pytest.approx(0.2)
    assert math.isnan(onset_strength(np.ones(9)))


def test_roughness_of_two_sines():
    # s = 0.24 / (0.0207 * 440 + 18.96) = 0.0085507, so that Z = exp(-0.59855) - exp(-0.98333).
    assert roughness(np.array(460.0), np.array(440.0)) == pytest.approx((0.549609 - 0.374064) / 2, abs=1e-5)


def two_notes(first, second):
    """Equation 3.7 as printed, over every pair of the twelve partials."""
    hz = [440 * 2 ** ((pitch - 69) / 12) * k for pitch in (first, second) for k in range(1, 7)]
    total = 0
    for index, a in enumerate(hz):
        for b in hz[:index]:
            s = 0.24 / (0.0207 * min(a, b) + 18.96)
            total += (
                1**0.1 * 0.5 * 1**3.11 * (math.exp(-3.5 * s * abs(a - b)) - math.exp(-5.75 * s * abs(a - b)))
            )
    return total


def test_dissonance_dips_at_the_fifth_and_the_octave():
    near = dissonance_matrix(np.array([60, 66.5, 67.02, 67.5, 71.5, 72, 72.5]))[0]
    assert near[2] < min(near[1], near[3])
    assert near[5] < min(near[4], near[6])


def test_dissonance_statistics_equal_those_of_the_written_out_matrices():
    pitches, frames = [48, 52.4, 55, 49, 60], [1, 3, 2, 1, 3]
    first = np.array([[two_notes(a, b) * (a != b) for b in pitches] for a in pitches])
    second = first.repeat(frames, axis=0).repeat(frames, axis=1)
    expected = {
        "max_dissonance": second.max(),
        "mean_dissonance": second.mean(),
        "sd_dissonance": second.std(),
        "last_mean_diss": first[:, -1].mean(),
        "last_max_diss": first[:, -1].max(),
        "mean_diss_1": second[:5, :5].mean(),
        "mean_diss_2": second[:5, 5:].mean(),
        "mean_diss_3": second[5:, 5:].mean(),
    }
    for k in (1, 2, 3):
        expected |= {
            f"mean_d_order_{k}": np.diag(first, k).mean(),
            f"sd_d_order_{k}": np.diag(first, k).std(),
        }
    found = features(pitches, [count / 10 for count in frames])
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_the_added_features_tell_vibrato_from_a_falling_glide():
    time = np.arange(144) / 100
    melody = Melody([0, 0.72], [0.72, 0.72], [57, 57])
    sung = measure(whole(melody, tracks_of(220 * 2 ** (np.sin(2 * np.pi * time / 0.18) / 12))))
    spoken = measure(whole(melody, tracks_of(220 * 2 ** (-5 * time / 12))))
    assert sung["pitch_return"] == pytest.approx(1)
    assert sung["vibrato"] > 0.8
    # The glide falls 0.05 semitones a frame.
    assert spoken["stability_semitones"] == pytest.approx(0.05)
    assert spoken["pitch_held"] == pytest.approx(math.exp(-(0.8**2)))
    assert spoken["pitch_return"] == pytest.approx(math.exp(-(1.8**2)))
    assert spoken["vibrato"] == pytest.approx(-(math.tanh(1.5) ** 2))
    lags = np.array([15, 20, 30, 40, 50])
    assert spoken["declination"] == pytest.approx(np.average(np.tanh(lags / 10), weights=144 - lags))


@given(st.lists(st.integers(50, 80), min_size=2, max_size=10), st.floats(-6, 6))
def test_transposing_leaves_the_features_of_intervals_alone(pitches, shift):
    before, after = features(pitches), features([pitch + shift for pitch in pitches])
    added = [feature.name for feature in FEATURES if feature.group in ("added", "tune")]
    for name in ["mean_jump", "last_jump", "range", "key_fit", "scalar_interval", *added]:
        assert after[name] == pytest.approx(before[name], abs=1e-4, nan_ok=True), name


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("context_notes", 3),
        ("diatonic_share", 7 / 8),
        ("pitch_variety", 1.75),
        ("looping", 3 / 4),
        ("repeated_notes", 2 / 7),
        ("longest_repeat", 1),
        ("steps", 4 / 7),
        ("interval_size", (3 * math.log2(3) + 1 + math.log2(5)) / 7),
        ("interval_variety", sum(n / 7 * math.log2(7 / n) for n in (2, 4, 1))),
        ("figure_variety", 1),
        ("turns", 3 / 4),
        ("mistuning", 0),
    ],
)
def test_the_tune_by_hand(name, value):
    # The intervals are 0, 2, 2, -4, 0, 2 and -1.
    assert features([60, 60, 62, 64, 60, 60, 62, 61])[name] == pytest.approx(value)


def test_the_tonal_model_hears_the_notes_before_a_phrase_and_its_context():
    melody = Melody.isochronous(np.random.default_rng(0).integers(60, 68, 100))
    bits = tonal.score(melody.pitches).pitch_surprisal
    for notes, context in ((slice(50, 58), slice(39, 70)), (slice(95, 100), slice(69, 100))):
        found = measure(Phrase(Passage(melody), notes))["tonal_surprisal"]
        assert found == pytest.approx(np.minimum(bits[context], 10).mean(), abs=1e-3)


def test_the_delivery_of_a_falling_glide_by_hand():
    pitches = 57 - 0.05 * np.arange(100)
    found = measure(whole(Melody([0, 0.5], [0.5, 0.5], [56, 53]), tracks_of(midi_to_hz(pitches))))
    wanted = {
        **{"voiced_share": 1 / 1.2, "note_rate": 2 / 1.2, "loud_note_length": -1, "register": pitches.mean()},
        **{
            "glide": 0.05,
            "pitch_spread": 1.25 * (1.3 / 1.2) ** 0.3,
            "fall": math.tanh(1.25),
            "swing": -(math.tanh(1.5) ** 2),
        },
        "level_change": 0,
    }
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)
    assert found["glide_hz"] == pytest.approx(-np.diff(midi_to_hz(pitches)).mean(), rel=0.01)


def test_a_faint_scrap_at_a_wrong_pitch_hardly_moves_the_delivery():
    hz, intensity = [200] * 50 + [400, 100] * 5, [70] * 50 + [30] * 10
    found = measure(whole(Melody([0, 0.5], [0.5, 0.1], [55, 60]), tracks_of(hz, intensity)))
    assert found["glide"] < 0.001
    assert found["note_rate"] == pytest.approx(1 / 0.8, abs=0.02)
