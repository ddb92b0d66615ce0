"""Analysing and simulating an illusion study."""

import numpy as np
import pandas as pd
import pytest

from synth.learn.models import save_model, shipped_model
from synth.study.analyse import analyse_study, simulate_study
from synth.study.tasks.illusion.clips import clip_groups, clip_ratings, validation
from tests.study.analysis.studies import HOSTILE, make_study, take_part, text_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def illusion_study(folder):
    rows = [{"file": f"c{n}.wav", "language": ["Dutch", HOSTILE][n % 2], "duration_s": 1} for n in range(7)]
    return make_study(folder, "illusion", 'clips = 6\ndemo = "c6.wav"\nrepetitions = 3', rows)


def rater(trial, samples):
    rating = (int(trial["file"][1]) + 1) / 10
    return {"values": (rating * np.arange(samples) / 50).tolist(), "rating": rating}


def test_groups_of_clips_ignore_letter_case():
    manifest = {
        f"{n}.wav": {"language": name} for n, name in enumerate(["Dutch", "dutch", "Thai", "Thai", ""])
    }
    groups = clip_groups(manifest, pd.Index(list(manifest)))["language"]
    assert {name: list(files) for name, files in groups.items()} == {
        "language: Dutch": ["0.wav", "1.wav"],
        "language: Thai": ["2.wav", "3.wav"],
    }


def test_table_6_2_by_hand():
    ratings = {
        "a": [0.9, 0.5, 0.4, 0],
        "b": [0.5, 0.5, 0.5],
        "c": [0.4, 0.4, 0.4],
        "d": [0, 0, 0],
        "few": [1, 1],
    }
    rows = [(file, f"p{n}", value) for file, values in ratings.items() for n, value in enumerate(values)]
    clips = clip_ratings(pd.DataFrame(rows, columns=["file", "listener", "rating"]))
    assert clips.loc["a", ["mean", "median", "top-three"]].tolist() == pytest.approx([0.45, 0.45, 0.6])
    scores = pd.DataFrame({"m": [0.9, 0.2, 0.1, np.nan, 0]}, list(ratings))
    table = validation(clips, scores, {"all": clips.index}, clips.index.to_series()).set_index("labels")
    figures = table[["clips", "transforming", "balanced_accuracy", "f1"]]
    assert figures.loc["top-three"].tolist() == pytest.approx([4, 2, 0.75, 2 / 3])
    assert figures.loc["mean"].tolist() == pytest.approx([4, 3, 2 / 3, 0.5])


def test_an_illusion_study_from_one_listener_to_three(tmp_path):
    study = illusion_study(tmp_path)
    take_part(study, rater)
    assert "Table 6.2 needs clips that 3 listeners have rated" in text_of(analyse_study(study))

    take_part(study, rater)
    take_part(study, rater)
    (study / "stimuli" / "c0.wav").write_bytes((study / "stimuli" / "c1.wav").read_bytes())
    models = [save_model(tmp_path / name, shipped_model("illusion")) for name in ("one.json", "two.json")]
    analysis = analyse_study(study, model=models, force=True)
    tables = analysis.tables
    assert tables["clips"]["mean"].tolist() == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])
    assert tables["schemes"].set_index("scheme")["transforming"].to_dict() == {
        "mean": 3,
        "median": 3,
        "top-three": 2,
    }
    assert tables["repetitions"]["estimate"].tolist() == pytest.approx([0.07, 0.21, 0.35])
    assert sorted(tables["groups"].loc[0, ["first_mean", "second_mean"]]) == pytest.approx([0.3, 0.4])
    assert "demonstration was rated 0.70; 0 clips" in text_of(analysis)
    assert "c0.wav: has changed since it was rated" in text_of(analysis)
    overall = tables["validation"].query("labels == 'top-three' and subset == 'all'")
    assert overall[["model", "clips"]].to_numpy().tolist() == [["one.json", 5], ["two.json", 5]]


def test_simulated_illusion_ratings_follow_the_score(tmp_path):
    tables = simulate_study(illusion_study(tmp_path), listeners=30, runs=30, seed=1, jobs=1).tables
    assert tables["power"]["mean_estimate"][0] == pytest.approx(0.1, abs=0.02)
    assert tables["power"]["coverage"][0] > 0.85
    assert tables["slopes"]["low"][0] > 0
