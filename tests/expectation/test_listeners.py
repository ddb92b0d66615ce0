"""Every registered listener keeps the interface, and a new one needs one class and one registration."""

import json
import pickle
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import synth
from synth.expectation.listener import LISTENERS, Hearing, Listener, listener_for
from synth.expectation.report import Prediction

CORPUS = synth.load_corpus("chorales").melodies
TUNE, OPENING = CORPUS[6][:24], 12


@dataclass
class Counting(Hearing):
    counts: np.ndarray

    def predict(self, feature="pitch"):
        return Prediction(np.arange(128.0), self.counts / self.counts.sum())

    def hear(self, pitches):
        bits = []
        for pitch in pitches.astype(int):
            bits.append(np.log2(self.counts.sum() / self.counts[pitch]))
            self.counts[pitch] += 1
        return np.array(bits)


@dataclass(frozen=True, eq=False)
class Tally(Listener):
    """Expects each pitch as often as it has come, in the melody and in the others of its corpus."""

    name = "tally"
    smoothing: float = 1.0
    corpus: tuple = field(default=(), repr=False)

    def trained_on(self, corpus, heard):
        return replace(self, corpus=tuple(corpus))

    def without(self, melody):
        return replace(self, corpus=tuple(each for each in self.corpus if each.source != melody.source))

    def start(self, melody, opening):
        pitches = np.concatenate([[], *(each.pitches for each in self.corpus)]).astype(int)
        return Counting(np.bincount(pitches, minlength=128) + float(self.smoothing))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(LISTENERS, "tally", Tally)


@pytest.fixture(params=[*LISTENERS, "tally"])
def name(request):
    return request.param


@pytest.fixture
def listener(name):
    return listener_for(name).trained_on(CORPUS[:5], CORPUS).without(TUNE).measure


def after_the_opening(listener, melody=TUNE):
    hearing = listener.start(melody, OPENING)
    hearing.hear(melody.pitches[:OPENING])
    return hearing


def test_distributions_sum_to_one(listener):
    hearing = listener.start(TUNE, OPENING)
    for pitch in TUNE.pitches:
        hearing.hear(np.array([pitch]))
        prediction = hearing.predict()
        assert prediction.probabilities.sum() == pytest.approx(1) and prediction.probabilities.min() >= 0
        assert prediction.values.shape == prediction.probabilities.shape and pitch in prediction.values


def test_nothing_depends_on_a_later_note(listener):
    other = replace(TUNE, pitches=np.append(TUNE.pitches[:18], TUNE.pitches[:6]))
    first, second = (listener.start(each, OPENING).hear(each.pitches) for each in (TUNE, other))
    assert_allclose(first[:18], second[:18], atol=1e-5)
    assert not np.allclose(first[18:], second[18:])
    assert_allclose(listener.start(other, OPENING).hear(TUNE.pitches), first, atol=1e-5)


def test_one_by_one_equals_all_at_once(listener):
    hearing = listener.start(TUNE, OPENING)
    singly = np.concatenate([hearing.hear(pitch) for pitch in TUNE.pitches[:, None]])
    assert_allclose(singly, listener.start(TUNE, OPENING).hear(TUNE.pitches), atol=1e-4)


def test_copies_are_independent(listener):
    hearing, rest = after_the_opening(listener), TUNE.pitches[OPENING:]
    twin, expected = hearing.copy(), after_the_opening(listener).hear(rest)
    hearing.copy().hear(rest[::-1].copy())
    assert_allclose(hearing.hear(rest), expected)
    assert_allclose(twin.hear(rest), expected)


def test_batch_scores_equal_hearing(listener):
    hearing, rows = after_the_opening(listener), np.random.default_rng(0).choice(TUNE.pitches, (20, 4))
    before = hearing.predict().probabilities
    assert_allclose(hearing.score(rows), [hearing.copy().hear(row).sum() for row in rows], atol=1e-4)
    assert_allclose(hearing.predict().probabilities, before)


def test_it_reaches_a_worker_whole(listener):
    received = pickle.loads(pickle.dumps(listener))
    assert_allclose(*(each.start(TUNE, OPENING).hear(TUNE.pitches) for each in (received, listener)))


def test_a_report_predicts_each_feature_before_each_note_and_after_the_last(name):
    features = listener_for(name).features
    (report,) = synth.surprisal_reports(TUNE, model=name, features=features, predictions=True, entropy=True)
    assert report.model == name and report.surprisal.shape == report.entropy.shape == (24, len(features))
    for prediction in report.predictions:
        assert_allclose(prediction.probabilities.sum(axis=1), np.ones(25), atol=1e-5)
    # A density over semitones is not quite a probability.
    assert_allclose(report.predictions[0].surprisal(TUNE.pitches)[1:], report.surprisal[1:, 0], atol=0.05)


def test_a_record_names_its_model_and_repeats(name):
    (new,) = synth.generate(TUNE, model=name, corpus=CORPUS[:8], length=4, K=2, seed=1)
    assert new.model == name and new.gain_bits > 0
    (again,) = synth.generate(**json.loads(json.dumps(new.settings)))
    assert (again.pitches, again.gain_bits) == (new.pitches, new.gain_bits)


def test_a_new_listener_gives_surprisal(cli):
    by_hand = np.log2([128 / 1, 129 / 2, 130 / 1])
    assert_allclose(synth.surprisal([60, 60, 62], model="tally"), by_hand)
    assert_allclose(synth.surprisal_table("C4 C4 D4", model=Tally())["surprisal_pitch"], by_hand)
    Path("tunes").mkdir()
    Path("tunes/a.txt").write_text("60 60 62")
    Path("tunes/b.txt").write_text("60 64")
    a, b = cli("surprisal", "tunes", "--model", "tally", "--predictions", "--plot", "a.png", "--json").json
    assert_allclose([a["surprisal"][0], b["surprisal"][0]], np.log2([[130 / 2], [131 / 3]]))
    assert len(a["predictions"][0]["probabilities"]) == 4 and Path("a-2.png").exists()


def test_a_new_listener_continues_a_melody(tmp_path, monkeypatch):
    (new,) = synth.generate(
        TUNE, model=Tally(smoothing=0.5), corpus=CORPUS[:3], seed=1, out=tmp_path, audio=False
    )
    old_bits, new_bits = (
        synth.surprisal_reports(pitches, model=Tally(0.5), prior=CORPUS[:3])[0].joint_surprisal
        for pitches in (new.original, new.pitches)
    )
    assert new.gain_bits == pytest.approx((new_bits - old_bits)[new.onset :].mean())
    assert (new.gain_D, new.settings["search"], list(new.steps[0])) == (None, "exhaustive", ["K", "notes"])
    assert synth.generate(**json.loads(new.files["record"].read_text())["settings"])[0].pitches == new.pitches
    monkeypatch.delitem(LISTENERS, "tally")
    (again,) = synth.remake(new.files["record"], tmp_path / "again", audio=False)
    assert again.files["figure"].read_bytes() == new.files["figure"].read_bytes()


def test_a_new_listener_makes_a_dichotic_set(tmp_path):
    options = {"corpus": CORPUS[:2], "melody": TUNE[:16], "sample_rate": 8000, "seed": 1}
    rows = synth.dichotic(tmp_path, model="tally", conditions="short,long,control", **options)
    assert {row["model"] for row in rows} == {"tally"} and "gain_bits_D2" not in rows[0]
    assert (
        rows[0]["gain_bits"] > rows[-1]["gain_bits"] and "D =" not in (tmp_path / "report.html").read_text()
    )
    conditions = json.loads((tmp_path / "settings.json").read_text())["settings"]["conditions"]
    assert [each["K"] for each in conditions.values()] == ["short", "long", "short"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("surprisal chorales/1 --hazard 0.1", "tally has no option --hazard"),
        ("surprisal chorales/1 --feature ioi", "use one of pitch"),
        ("generate --D long", "tally has no option --D"),
        ("generate --search nelder-mead", "simplex"),
        ("dichotic --out set --conditions D:4", "tally has no option --D"),
        ("dichotic --out set --K 2", "differ in --K alone"),
    ],
)
def test_an_option_that_the_model_lacks_is_refused_by_name(cli, command, cause):
    assert cause in cli(*command.split(), "--model", "tally").error
