import shutil

import numpy as np
import pytest
import soundfile

from experiments.simulated_clips import RATE, write_clip, write_study
from synth.features.table import NAMES
from synth.learn.models import load_model
from synth.scoring.score import score
from synth.scoring.training.clips import phrase_table
from synth.scoring.training.train import train_illusion

QUICK = ("--no-compare", "--classifier", "logistic", "--jobs", 1, "--seed", 1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    write_study(folder, 20, noise=0.02)
    return folder


def rewritten(study, tmp_path, change):
    (tmp_path / "r.csv").write_text(change((study / "ratings.csv").read_text()))
    return tmp_path / "r.csv"


def test_twenty_clips_give_a_model_that_scores_new_ones(cli, study, tmp_path):
    run = cli("train", "illusion", study, study / "ratings.csv", "--jobs", 1, "--seed", 1, "--json")
    found = run.json
    assert len(found["outcomes"]) == 7
    assert (found["grouped_by"], found["settings"]["max_features"]) == ("speaker", 1)
    assert sum(clip["use"] == "ambiguous" for clip in found["clips"]) == 6
    assert found["outcomes"]["svm-linear"]["nested"]["balanced_accuracy"] > 0.85
    stability = next(test for test in found["feature_tests"] if test["feature"] == "stability")
    assert stability["r"] < -0.8

    model = load_model(tmp_path / "illusion-model.json")
    assert model.simulated
    assert "14 clips" in model.fitted_on
    assert "4 simulated listeners" in model.fitted_on
    assert "<title>SIMULATED" in (tmp_path / "illusion-model.html").read_text()
    for name, steadiness in (("a.wav", 0), ("b.wav", 1)):
        write_clip(tmp_path / name, steadiness, np.random.default_rng(9))
    gliding, steady = score([tmp_path / "a.wav", tmp_path / "b.wav"], model=model)
    assert gliding.illusion < 0.5 < steady.illusion
    assert "exists already" in cli("train", "illusion", study, study / "ratings.csv").error


@pytest.mark.parametrize("row", ["Total,80,0.36,s0,True", "clip3.wav,Mean,0.2,s3,True", "SUM:,,28.8,,"])
def test_a_row_of_totals_is_refused(cli, study, tmp_path, row):
    table = rewritten(study, tmp_path, lambda text: text + row)
    error = cli("train", "illusion", study, table, *QUICK).error
    assert "line 82" in error and "summary" in error


def test_a_control_gets_the_score_that_scoring_gives_it(study, tmp_path):
    write_clip(tmp_path / "long.wav", 0.6, np.random.default_rng(1), syllables=20)
    (tmp_path / "pairs.csv").write_text("original,altered\nclip0.wav,clip19.wav\nclip1.wav,clip15.wav\n")
    training = train_illusion(
        study,
        study / "ratings.csv",
        out=tmp_path / "m.json",
        positive_control=tmp_path / "long.wav",
        altered=tmp_path / "pairs.csv",
        compare=False,
        seed=1,
        jobs=1,
    )
    terms = training.outcomes["svm-linear"].selection
    (scored,) = score(tmp_path / "long.wav", model=training.model_file)
    assert len(scored.phrases) > 2
    assert terms.gamma_positive == pytest.approx(scored.illusion, abs=2e-3)
    assert terms.gamma_negative == 1
    assert terms.delta_altered > 1


def test_white_noise_has_no_notes(tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.2, 2 * RATE), RATE)
    assert phrase_table(tmp_path / "noise.wav").shape == (0, len(NAMES))


def test_the_spelling_and_order_of_a_table_do_not_matter(cli, study, tmp_path):
    def untidy(text):
        rows = [line.split(",") for line in text.splitlines()[1:]][::-1]
        lines = [
            f"x;{7 - int(s[1])};{f[:-4]};{1 + 6 * float(r):.3f};{p}".replace(".", ",")
            for f, p, r, s, _ in rows
        ]
        return "\n".join(["My study", "Note;Speaker;File;Rating;Listener", *lines])

    table = rewritten(study, tmp_path, untidy)
    assert "--scale" in cli("train", "illusion", study, table).error
    clean = cli("train", "illusion", study, study / "ratings.csv", *QUICK, "--json").json
    other = cli("train", "illusion", study, table, "--scale", 1, 7, *QUICK, "--json", "--force").json
    assert other["outcomes"] == clean["outcomes"]
    assert not other["simulated"]


def test_bad_clips_are_listed_and_the_rest_are_used(cli, study, tmp_path):
    (tmp_path / "broken.wav").write_bytes(b"not sound")
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    names = ["broken.wav", "<b>absent.wav", "silent.wav"]
    extra = (
        "".join(f"{name},p{n},0,<i>,True\n" for name in names for n in range(3)) + "rare.wav,p0,1,s0,True\n"
    )
    run = cli("train", "illusion", study, rewritten(study, tmp_path, lambda text: text + extra), *QUICK)
    assert run.code == 1
    assert run.err.count("error: ") == 2
    assert "no notes 1, too few ratings 1" in run.out
    page = (tmp_path / "illusion-model.html").read_text()
    assert "&lt;b&gt;absent.wav" in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (str, ["--threshold", 0.7], "needs 5 of each class"),
        (str, ["--min-ratings", 5], "no clip has 5 listeners"),
        (str, ["--aggregation", "mode"], "mean, median, top-three"),
        (str, ["--classifier", "tree"], "svm-linear"),
        (str, ["--features", "stability,colour"], "'colour'"),
        (str, ["--breadth", 0], "breadth"),
        (str, ["--ambiguous", 30], "ambiguous"),
        (str, ["--out", "model.pkl"], ".json"),
        (str, ["--positive-control", "none.wav"], "none.wav: is not there"),
        (lambda text: text.replace("clip", "take"), [], "none of its files"),
        (lambda text: text.replace("listener", "who"), [], "no column 'listener'"),
        (lambda text: text.replace("s0", "s9", 1), [], "speaker 's9' above"),
        (lambda text: text.replace("s0", ""), [], "no speaker for"),
    ],
)
def test_refusals(cli, study, tmp_path, change, options, message):
    assert (
        message
        in cli("train", "illusion", study, rewritten(study, tmp_path, change), "--jobs", 1, *options).error
    )
    assert not list(tmp_path.glob("*model*"))


def test_musicality_from_folders_or_a_table(cli, study, tmp_path):
    rows = ["file,label,speaker"]
    for index in (*range(6), *range(14, 20)):
        label = "Song" if index > 10 else "speech"
        (tmp_path / "set" / label).mkdir(parents=True, exist_ok=True)
        shutil.copy(study / f"clip{index}.wav", tmp_path / "set" / label)
        rows.append(f"{label}/clip{index}.wav,{label},{index % 3}")
    assert "has no labels" in cli("train", "musicality", study).error
    summary = cli("train", "musicality", "set", *QUICK).out
    assert "No speakers were named" in summary
    assert "nested, by clip" in summary

    (tmp_path / "set" / "labels.csv").write_text("\n".join(rows))
    assert (
        cli("train", "musicality", "set", *QUICK, "--out", "m.json", "--json").json["grouped_by"] == "speaker"
    )
    spoken, sung = score([study / "clip6.wav", study / "clip13.wav"], model=tmp_path / "m.json")
    assert spoken.musicality < 0.5 < sung.musicality

    (tmp_path / "set" / "labels.csv").write_text("\n".join(rows).replace(",Song", ",rap"))
    assert "line 8: the label cannot be 'rap'" in cli("train", "musicality", "set", "--force").error
