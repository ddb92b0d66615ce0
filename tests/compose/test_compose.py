"""Composed tunes, checked on their notes and on the files that are written."""

import csv
import json
from itertools import groupby

import numpy as np
import pytest
import soundfile

import synth
from synth.audio.loudness import gated_power, power_at, weighted_power
from synth.expectation.listener import Listener, listener_for
from synth.melody.key import MODES, Key

QUICK = {"seed": 1, "jobs": 1}
SILENT = {"audio": False, "plot": False}
METRES = ["2/4", "3/4", "4/4", "6/8", "3/8", "9/8", "12/8", "2/2", "3/2", "6/4", "5/4", "7/8", "5/8", "6/16"]


def bars_at(tune):
    melody = tune.melody
    return (melody.tempo.quarters(melody.onsets) - tune.pickup) / melody.metre.bar


def file_bits(tune, model, feature="pitch"):
    (report,) = synth.surprisal_reports(tune.files["midi"], model=model, entropy=True, features=feature)
    return report.surprisal[:, 0], report.entropy[:, 0]


@pytest.mark.parametrize("seed", range(len(METRES)))
def test_any_tune_keeps_its_key_and_range_and_closes_on_the_tonic_at_a_bar_line(seed):
    rng = np.random.default_rng(seed)
    key, bars = Key(int(rng.integers(-6, 7)), list(MODES)[seed % 7]), int(rng.integers(2, 11))
    low, pickup = int(rng.integers(36, 72)), float(rng.choice([0, 0.25, 0.5, 1]))
    options = {"metre": METRES[seed], "bars": bars, "range": (low, low + 14), "pickup": pickup}
    (tune,) = synth.compose(key=str(key), seed=seed, **options)
    pitches = np.array(tune.pitches)
    assert np.isin(pitches % 12, key.pitch_classes).all() and pitches[-1] % 12 == key.tonic
    assert low <= pitches.min() and pitches.max() <= low + 14
    assert bars_at(tune)[-1] == pytest.approx(bars - 1) and tune.pickup == pickup
    assert (tune.melody.offsets[:-1] <= tune.melody.onsets[1:] + 1e-9).all()


@pytest.mark.parametrize(("model", "level"), [("tonal", 1.5), ("tonal", 4), ("ppm", 3)])
def test_the_written_file_has_the_ordered_and_reported_means(model, level, tmp_path):
    (tune,) = synth.compose(surprisal=level, model=model, range="G3-A5", out=tmp_path, **SILENT, **QUICK)
    surprisal, entropy = file_bits(tune, model)
    assert surprisal[1:].mean() == pytest.approx(level, abs=0.05)
    assert (tune.mean_surprisal, tune.mean_entropy) == pytest.approx(
        (surprisal[1:].mean(), entropy[1:].mean()), abs=1e-5
    )
    for kind in ("midi", "musicxml"):
        assert synth.load_melody(tune.files[kind]).pitches.tolist() == tune.pitches


def test_a_design_shares_rhythm_and_key_and_reports_what_differs(tmp_path):
    tunes = synth.compose(surprisal="2,2.8", entropy=[2.4], count=2, out=tmp_path, **SILENT, **QUICK)
    for one, other in tunes.grouped("family").values():
        assert (one.onsets_s, one.key) == (other.onsets_s, other.key)
        assert abs(one.mean_leap - other.mean_leap) < 0.3 and abs(one.mean_pitch - other.mean_pitch) < 1
    assert all(abs(t.mean_surprisal - t.target_surprisal) <= 0.05 >= abs(t.mean_entropy - 2.4) for t in tunes)
    means = np.array([np.mean(tune.pitches) for tune in tunes]).reshape(2, 2)
    by_hand = np.ptp(means.mean(axis=0)) / np.sqrt(means.var(axis=0, ddof=1).mean())
    assert tunes.matching()[0]["standardised"] == pytest.approx(by_hand)
    rows = list(csv.DictReader((tmp_path / "manifest.csv").read_text().splitlines()))
    assert [(row["file"], row["melody"], row["condition"]) for row in rows[:2]] == [
        ("", "tune01", "surprisal=2 entropy=2.4"),
        ("", "tune01", "surprisal=2.8 entropy=2.4"),
    ]


def test_an_unreachable_order_says_what_it_reached_and_is_not_one_note(caplog):
    (tune,) = synth.compose(surprisal=0.1, **QUICK)
    assert not tune.reached and f"{tune.mean_surprisal:.2f}" in caplog.text
    assert max(len(list(run)) for _, run in groupby(tune.pitches)) <= 4 and len(set(tune.pitches)) >= 4
    assert np.mean(np.diff(tune.pitches) == 0) <= 1 / 3


def test_a_curve_and_the_rhythm_follow_their_orders(tmp_path):
    (arch,) = synth.compose(curve="2,4,2", metre="4/4", **QUICK)
    bars, bits = bars_at(arch)[1:], np.array(arch.surprisal[1:])
    assert bits[(bars >= 3) & (bars < 5)].mean() > 1 + bits[(bars < 1) | (bars >= 6)].mean()
    for tune in synth.compose(rhythm_surprisal=[1, 2], match=False, out=tmp_path, **SILENT, **QUICK):
        assert file_bits(tune, "tonal", "ioi")[0][2:].mean() == pytest.approx(
            tune.target_rhythm_surprisal, abs=0.1
        )


def test_a_probe_changes_one_note_from_its_sample_on_and_the_set_has_one_loudness(tmp_path):
    standard, deviant = synth.compose(probe="17:1,8", out=tmp_path, plot=False, **QUICK)
    assert np.flatnonzero(np.subtract(standard.pitches, deviant.pitches)).tolist() == [16]
    assert [file_bits(tune, "tonal")[0][16] for tune in (standard, deviant)] == pytest.approx([1, 8], abs=0.5)
    (one, rate), (other, _) = (soundfile.read(tune.files["wav"]) for tune in (standard, deviant))
    differing = np.flatnonzero(one != other)
    assert 0 <= differing[0] - deviant.probe_sample < 0.002 * rate
    assert differing[-1] <= deviant.onsets_s[17] * rate
    assert gated_power(weighted_power(one, rate), rate) == pytest.approx(power_at(-26), rel=0.01)


def test_a_probe_in_the_users_melody_is_the_best_that_its_rules_allow():
    melody = synth.load_melody("chorales/7")
    usual, odd = synth.compose(melody="chorales/7", probe=(9, [2, 9]), probe_key="out", match_leap=True)
    assert (usual.probe_in_key, odd.probe_in_key) == (True, False)
    assert abs(abs(usual.probe_leap) - abs(odd.probe_leap)) <= 1
    assert np.delete(odd.pitches, 8).tolist() == np.delete(melody.pitches, 8).tolist()
    (nearest,) = synth.compose(melody=melody.pitches, probe="9:6", probe_key="any")
    tried = [[*melody.pitches[:8], melody.pitches[7] + leap] for leap in range(-12, 13)]
    misses = [abs(synth.surprisal(notes, model="tonal")[8] - 6) for notes in tried]
    assert abs(nearest.probe_surprisal - 6) == pytest.approx(min(misses), abs=1e-4)


def test_a_given_opening_or_rhythm_is_kept():
    melody = synth.load_melody("chorales/7").from_zero()
    (continued,) = synth.compose(melody=melody[:9], **QUICK)
    assert continued.pitches[:9] == melody.pitches[:9].tolist() and len(continued.pitches) > 15
    assert continued.onsets_s[:9] == pytest.approx(melody.onsets[:9], abs=1e-3)
    assert synth.compose(melody="C4 D4 F#4", key="C major", **QUICK)[0].pitches[:3] == [60, 62, 66]
    assert synth.compose(rhythm="chorales/7", **QUICK)[0].onsets_s == pytest.approx(melody.onsets, abs=1e-2)
    assert np.diff(synth.compose(rhythm="even", tempo=120, **QUICK)[0].onsets_s) == pytest.approx([0.5] * 28)


def test_the_record_makes_the_same_files_and_repeats_the_search(tmp_path):
    (tune,) = synth.compose(bars=4, out=tmp_path / "a", **QUICK)
    (again,) = synth.recompose(tune.files["record"], tmp_path / "b", plot=False)
    assert all(
        again.files[kind].read_bytes() == tune.files[kind].read_bytes()
        for kind in ("wav", "midi", "musicxml")
    )
    record = json.loads(tune.files["record"].read_text())
    assert synth.compose(**record["settings"])[0].pitches == tune.pitches
    for edit, cause in [
        ({"format_version": 99}, "upgrade"),
        ({"name": "../x"}, "edited"),
        ({"pitches": [1]}, "edited"),
    ]:
        (tmp_path / "edited.json").write_text(json.dumps(record | edit))
        with pytest.raises(synth.SynthError, match=cause):
            synth.recompose(tmp_path / "edited.json", tmp_path / "c")


def test_tunes_differ_and_do_not_depend_on_the_count_or_the_jobs():
    many = synth.compose(count=12, bars=2, metre="2/4", rhythm="even", pickup=1, **QUICK)
    assert len({tuple(np.diff(tune.pitches)) for tune in many}) == 12
    few = synth.compose(count=3, bars=2, metre="2/4", rhythm="even", pickup=1, seed=1, jobs=2)
    assert [tune.pitches for tune in few] == [tune.pitches for tune in many[:3]]


@pytest.mark.parametrize("model", ["tonal", "ppm"])
def test_a_models_quick_branches_equal_separate_hearings(model):
    frame, pitches = synth.load_melody("chorales/7")[:6], np.array([64, 67, 69, 71])
    listener = listener_for(model).trained_on(synth.load_corpus().melodies, [frame])
    pair = [listener.branches(frame, pitches.astype(float)), Listener.branches(listener, frame, pitches)]
    for parents, heard in [([0, 0], [64, 67]), ([1, 0, 1], [69, 71, 64]), ([2, 1], [67, 67])]:
        pair = [branches.hear(np.array(parents), np.array(heard)) for branches in pair]
        quick, separate = (branches.expect() for branches in pair)
        assert quick.surprisal == pytest.approx(separate.surprisal, abs=1e-3)
        assert quick.entropy == pytest.approx(separate.entropy, abs=1e-2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metre": "4/5"}, "`metre` cannot"),
        ({"surprisal": "2,2"}, "twice"),
        ({"surprisal": "nan"}, "`surprisal` cannot"),
        ({"range": "60-62"}, "a fifth"),
        ({"range": "D4-A4", "key": "C major"}, "tonic"),
        ({"probe": "17"}, "`probe` cannot"),
        ({"probe": "500:1,8"}, "more `bars`"),
        ({"probe": "5:1,2,3,4,5", "match_leap": True}, "too few pitches"),
        ({"match_leap": True}, "add `probe`"),
        ({"pickup": 3, "metre": "3/4"}, "less than a bar"),
        ({"model": "drex"}, "knows no keys"),
        ({"count": 10_000, "surprisal": [2, 3]}, "limit"),
        ({"rhythm": [60, 62, 64, 65]}, "no rhythm"),
        ({"melody": "chorales/7", "bars": 4}, "more `bars`"),
        ({"melody": "chorales/7", "probe": "5:1", "surprisal": 2}, "kept whole"),
    ],
)
def test_a_bad_request_is_refused(options, cause):
    with pytest.raises(synth.SynthError, match=cause):
        synth.compose(**QUICK | options)


@pytest.mark.parametrize("number", [3, 7, 21])
def test_the_papers_search_under_the_tonal_model_surprises_without_leaping(number):
    def made(**options):
        (new,) = synth.generate(f"chorales/{number}", model="tonal", range="original", seed=number, **options)
        return new.gain_bits, abs(np.diff(new.pitches[new.onset - 1 :])).mean()

    (gain, leap), (control_gain, control_leap), (_, free_leap) = (
        made(),
        made(search="random"),
        made(free_leaps=True),
    )
    assert gain > control_gain and leap <= control_leap < free_leap
