"""What the shipped model must do, whatever its weights."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from synth.errors import SynthError
from synth.intonation import measures
from synth.intonation.contour import Contour
from synth.intonation.similarity import melody_similarity, similarity, similarity_matrix
from synth.intonation.stimuli import Cubic
from synth.melody.melody import Melody

X = np.linspace(0, 1, 121)
PHRASE = 3 * np.sin(9 * X) - 3 * X


def spoken(semitones, hz=110, seconds=1.2, **options):
    return Contour.from_f0(X * seconds, hz * 2 ** (semitones / 12), **options)


def tune(pitches, seconds=0.3):
    lengths = np.ones(len(pitches)) * seconds
    return Melody(lengths.cumsum() - lengths, lengths, pitches)


def alike(a, b, **options):
    return similarity(a, b, **options).similarity


pitch_lists = st.lists(st.integers(50, 74), min_size=1, max_size=7)
contours = st.one_of(
    pitch_lists.map(Melody.isochronous),
    st.builds(tune, pitch_lists, st.floats(0.01, 2)),
    st.builds(
        lambda p, s: spoken(np.interp(X * len(p), range(len(p)), p) - 60, seconds=s),
        pitch_lists,
        st.floats(0.01, 4),
    ),
    st.builds(lambda p: spoken(np.take(p, (X * len(p)).astype(int), mode="clip") - 60.0), pitch_lists),
    st.builds(Cubic, *[st.floats(-3, 3)] * 4),
)


@given(contours, contours, st.booleans())
def test_symmetric_bounded_and_highest_for_identical_input(a, b, register):
    there, back = similarity(a, b, register=register), similarity(b, a, register=register)
    assert 0 <= there.similarity == back.similarity <= 1
    np.testing.assert_array_equal(list(there.distances.values()), list(back.distances.values()))
    same = similarity(a, a, register=register)
    assert same.similarity == 1
    assert np.nanmax(list(same.distances.values())) == 0


def test_a_pair_does_not_depend_on_its_company():
    sources = [tune([60, 60, 64]), spoken(PHRASE), Melody.isochronous([62, 60]), spoken(4 * X, seconds=0.3)]
    np.testing.assert_array_equal(
        similarity_matrix(sources).matrix(), [[alike(a, b) for b in sources] for a in sources]
    )


def test_register_counts_only_when_asked():
    for low, high in [(spoken(PHRASE), spoken(PHRASE, 207)), (tune([60, 64, 62]), tune([67.3, 71.3, 69.3]))]:
        assert alike(low, high) == 1
        assert alike(low, high, register=True) < 0.9
    assert similarity(spoken(PHRASE), spoken(PHRASE, 220)).distances["register"] == 12


def test_measures_of_two_tunes_worked_by_hand():
    found = similarity(tune([60, 62, 64, 67], 0.25), tune([65, 67, 72], 0.5)).distances
    expected = {
        "note_edit": 1 / 4,
        "interval_edit": 2 / 4,
        "direction_edit": 1 / 4,
        "rhythm_edit": 1 / 4,
        "note_count": np.log2(4 / 3),
        "range": 0,
        "net_movement": 0,
        "tempo": 1,
        "duration": np.log2(1.5),
        "register": 68 - 63.25,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("rise", [2, 4, 8])
def test_a_rise_is_nearer_to_any_rise_than_to_its_fall(rise):
    values = [alike(spoken(rise * X), spoken(rise * factor * X)) for factor in (1, 0.9, 0.5, 0, -1)]
    assert values[:4] == sorted(values[:4], reverse=True)
    assert values[1] > 0.9
    assert values[2] > values[4] + 0.2


def test_a_peak_moved_further_sounds_less_alike():
    values = [
        alike(*(spoken(6 * np.exp(-(((X - at) / 0.15) ** 2))) for at in (0.3, to))) for to in (0.32, 0.4, 0.7)
    ]
    assert values == sorted(values, reverse=True)


def test_two_notes_and_flat_contours():
    wider, level, down = (melody_similarity(tune([60, 64]), tune([60, to])) for to in (65, 60, 56))
    assert wider > max(level, down) + 0.2
    assert alike(spoken(0 * X), spoken(0 * X, 300)) == 1
    assert alike(spoken(0 * X), spoken(np.random.default_rng(0).normal(0, 0.1, len(X)))) > 0.9
    assert similarity(spoken(0 * X), spoken(PHRASE)).distances["contour_correlation"] == 1


@pytest.mark.parametrize("frames", [np.s_[50:51], np.s_[40:80], np.s_[:25], np.s_[100:]])
@pytest.mark.parametrize("error", [12, -12])
def test_an_octave_error_is_undone(frames, error):
    wrong = PHRASE.copy()
    wrong[frames] += error
    assert alike(spoken(PHRASE), spoken(wrong)) == 1


def test_real_leaps_stay():
    excursion = (abs(X - 0.5) < 0.15) * 1.0
    assert np.ptp(spoken(12.0 * (X > 0.5)).semitones) == pytest.approx(12)
    assert np.ptp(spoken(9 * excursion).semitones) == pytest.approx(9)
    assert np.ptp(spoken(12 * excursion, fix_octaves=False).semitones) == pytest.approx(12)


def played(pitches, seconds, vibrato=0.0, step=0.01):
    semitones = np.repeat(pitches, np.rint(np.ones(len(pitches)) * seconds / step).astype(int))
    times = np.arange(len(semitones)) * step
    return times, semitones + vibrato * np.sin(2 * np.pi * 5.5 * times)


def cleaned(times, semitones):
    return Contour.from_f0(times, 100 * 2 ** (semitones / 12)).semitones[1:-1]


@pytest.mark.parametrize("leap", [12, -12, 11, 15, 19, 24])
@pytest.mark.parametrize(("seconds", "vibrato"), [(0.09, 0), (0.14, 0), (0.14, 0.3), (0.3, 0.5), (0.45, 0)])
@pytest.mark.parametrize("step", [0.005, 0.01])
def test_the_leaps_of_a_tune_stay(leap, seconds, vibrato, step):
    pitches = [leap, 0, 2, 4, 4 + leap, 4, 2, 0, 2, 2 + leap, 2, 0, leap]
    track = cleaned(*played(pitches, seconds, vibrato, step))
    middles = np.rint((np.arange(len(pitches)) + 0.5) * seconds * 100).astype(int)
    np.testing.assert_allclose(track[middles], pitches, atol=vibrato + 0.01)


def test_a_slip_within_a_note_is_undone_beside_a_real_leap():
    times, right = played([0, 2, 14, 2, 4, 0], 0.5)
    wrong = right + 12 * (abs(times - 2.25) < 0.07) - 12 * (abs(times - 0.52) < 0.025)
    np.testing.assert_allclose(cleaned(times, wrong), right, atol=1e-9)


def test_a_singer_leaps_over_a_consonant_but_never_within_a_frame():
    times, steps = played([0, 2, 4, 4, 4, 2, 0, 2, 0], 0.4)
    sung, note = np.convolve(steps, np.ones(9) / 9, "same"), (times >= 1.2) & (times < 1.6)
    assert cleaned(times, sung + 12 * note).max() == pytest.approx(4)
    voiced = (abs(times - 1.2) > 0.03) & (abs(times - 1.6) > 0.03)
    assert cleaned(times[voiced], (sung + 12 * note)[voiced]).max() == pytest.approx(16)


def test_a_speaker_may_start_an_octave_higher_after_a_pause():
    reset = PHRASE + 13 * (X > 0.8)
    assert cleaned(1.2 * X + 0.4 * (X > 0.8), reset).max() == pytest.approx(reset.max(), abs=0.2)


def test_recordings_that_differ_in_their_leaps_differ(tmp_path):
    tunes = {"leap": [0, 2, 4, 16, 4, 2, 0, 2, 14, 2, 0], "level": [0, 2, 4, 4, 4, 2, 0, 2, 2, 2, 0]}
    for name, pitches in tunes.items():
        _, semitones = played(pitches, 0.15, step=1 / 16000)
        phase = 2 * np.pi * np.cumsum(220 * 2 ** (semitones / 12)) / 16000
        soundfile.write(tmp_path / f"{name}.wav", 0.3 * np.sin(phase) + 0.1 * np.sin(2 * phase), 16000)
    assert alike(tmp_path / "leap.wav", tmp_path / "level.wav") < 0.6
    assert alike(tmp_path / "leap.wav", tune(np.add(tunes["leap"], 57), 0.15)) > 0.9


def test_gaps_are_bridged_and_strays_dropped():
    holes = (abs(X - 0.3) < 0.06) | (abs(X - 0.7) < 0.05)
    assert alike(spoken(PHRASE), spoken(np.where(holes, np.nan, PHRASE))) > 0.95
    np.testing.assert_allclose(spoken(np.where(holes, np.nan, 5 * X)).semitones, spoken(5 * X).semitones)
    stray = Contour.from_f0([*X * 1.2, 2, 2.01], [*110 * 2 ** (PHRASE / 12), 400, 410])
    assert alike(spoken(PHRASE), stray) > 0.99
    assert alike(*(spoken(np.where(X > 0.97, end, PHRASE)) for end in (-11, np.nan))) > 0.99


def test_a_staccato_track_is_read_as_its_notes():
    steps = np.take([0.0, 7, 7, 2], (X * 4).astype(int), mode="clip")
    track = spoken(np.where((X * 4 % 1 > 0.7) & (X < 0.8), np.nan, steps), 440)
    assert (track.notes.pitches.round(6).tolist(), track.steadiness) == ([69, 76, 71], 1)
    assert alike(track, tune([60, 67, 67, 62])) > 0.9


def test_a_list_of_pitches_has_no_timing_to_differ_in():
    found = similarity(Melody.isochronous([60, 64, 62]), tune([60, 64, 62], [0.2, 1, 0.5]))
    assert found.similarity == 1
    assert np.isnan([found.distances[name] for name in ("rhythm_edit", "tempo", "duration")]).all()


def test_a_stimulus_keeps_its_coefficients():
    found = similarity(Cubic(1, 2, -1, 0.5), "cubic(0 0 1 0.5)", register=True).distances
    assert found["coefficient_euclidean"] == pytest.approx(3, abs=1e-4)


@pytest.mark.parametrize(
    ("times", "f0", "cause"),
    [
        ([0, 1], [0, np.nan], "no pitch at all"),
        ([0, 1, 0.5], [100] * 3, "time 0.5 follows 1"),
        ([0, 1], [3, 5], "an f0 of 3"),
        ([0, 700], [100, 100], "over 600 s"),
        ([0, 1], [100], "one time for each"),
    ],
)
def test_bad_tracks_are_refused(times, f0, cause):
    with pytest.raises(SynthError, match=cause):
        Contour.from_f0(times, f0)


def test_a_long_list_is_measured_in_parts_to_the_same_values(monkeypatch):
    rng = np.random.default_rng(0)
    contours = [Contour.from_cubic(Cubic(*row)) for row in rng.uniform(-3, 3, (20, 4))]
    pairs = rng.integers(20, size=(11, 2))
    whole = measures.measure_pairs(contours, pairs)
    monkeypatch.setattr(measures, "_PAIRS_AT_ONCE", 4)
    np.testing.assert_allclose(measures.measure_pairs(contours, pairs), whole, atol=1e-6)
