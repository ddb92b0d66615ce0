"""`synth study analyse` and `simulate`, on studies whose answers are written by hand."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from synth.audio.sound import Sound, write_sound
from synth.learn.models import save_model, shipped_model
from synth.study.analysis import attention
from synth.study.analysis.artificial_attention import ArtificialAttention
from synth.study.analysis.clips import clip_ratings, validation
from synth.study.analysis.population import Population
from synth.study.analysis.power import replications
from synth.study.checks import right_answers
from synth.study.database import database_path
from synth.study.definition import load_study
from synth.study.plans import plan
from synth.study.responses import Response, sample_count
from synth.study.store import Store
from synth.study.tidy import read_tables
from synth.tables import write_csv
from synth.workflows.study.analysis import analyse_study, simulate_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

HOSTILE = "=<b>$x^$"


def make_study(folder, task, settings, rows=()):
    """A study folder. Only illusion clips are ever listened to, so only they are sound."""
    (folder / "stimuli").mkdir(parents=True)
    head = f'format = 1\ntask = "{task}"\ntitle = "<i>T</i>"\nseed = 1\nconsent = "c"\ninstructions = "i"\n'
    (folder / "study.toml").write_text(f"{head}[trials]\n{settings}\n")
    if rows:
        write_csv(folder / "stimuli" / "manifest.csv", list(rows[0]), [row.values() for row in rows])
    for number, row in enumerate(rows):
        time = np.arange(4000) / 16000
        steps = np.random.default_rng(number).integers(0, 9, 4)
        notes = [np.sin(2 * np.pi * 150 * 2 ** (step / 12) * time) * np.hanning(4000) / 2 for step in steps]
        write_sound(folder / "stimuli" / row["file"], Sound(np.concatenate(notes), 16000))
    return folder


def dichotic_study(folder, conditions=("short", "control"), melodies=4, checks=""):
    rows = [
        {
            "file": f"{group}-{melody}-{instrument}.wav",
            "melody": f"m{melody}",
            "condition": condition,
            "synth_ear": "left",
            "synth_instrument": instrument,
            "onset_s": 2.12 + melody / 10,
            "duration_s": 6,
            "gain_bits": melody / 2,
            "mean_leap_original": 2,
            "mean_leap_synth": 3 + group + melody % 3,
        }
        for group, condition in enumerate(conditions)
        for melody in range(melodies)
        for instrument in ("violin", "clarinet")
    ]
    settings = f"conditions = {json.dumps(conditions)}\nmelodies = {melodies}\n{checks}"
    return make_study(folder, "dichotic", settings, rows)


def illusion_study(folder):
    rows = [{"file": f"c{n}.wav", "language": ["Dutch", HOSTILE][n % 2], "duration_s": 1} for n in range(7)]
    return make_study(folder, "illusion", 'clips = 6\ndemo = "c6.wav"\nrepetitions = 3', rows)


def take_part(folder, answer, *, person="", fail=None, stop=None, interrupted=(), replayed=()):
    """``answer(trial, samples)`` gives the fields of each response."""
    study = load_study(folder)
    with Store(study) as store:
        number = store.enrol({"PROLIFIC_PID": person}).number
        while attempt := store.next_check(number):
            key = right_answers(study.settings.seed, number, attempt)
            store.save_check(number, attempt, [0] * len(key) if attempt.name == fail else key)
        for index, trial in enumerate(store.trials(number)[:stop], 1):
            fields = answer(trial, sample_count(study.settings, trial))
            faults = {"interrupted": index in interrupted, "replayed": index in replayed}
            store.save_trial(number, index, Response(**fields, **faults))


def follower(trial, samples):
    """On the right ear until the onset, and on the synthesised ear from 1 s after it."""
    since = np.arange(samples) * 0.05 - trial["onset_s"]
    side = 1 if trial["synth_ear"] == "right" else -1
    return {"values": np.select([since < 0, since < 1], [1, 0], side).tolist()}


def rater(trial, samples):
    rating = (int(trial["file"][1]) + 1) / 10
    return {"values": (rating * np.arange(samples) / 50).tolist(), "rating": rating}


def text_of(analysis):
    return html.unescape(re.sub(r'src="[^"]*"', "", analysis.report.read_text(encoding="utf-8")))


def test_a_pilot_of_two_gives_the_values_worked_by_hand(tmp_path):
    study = dichotic_study(tmp_path, ("short", HOSTILE, "control"))
    take_part(study, follower)
    take_part(study, follower)
    analysis = analyse_study(study)
    trials, tables = analysis.tables["trials"], analysis.tables
    assert (trials["pre"] == (trials["synth_ear"] == "right")).all()
    assert (trials["post"] == (0.5 * 0.5 + 1.5 * 1) / 2).all()
    assert set(trials["synth_ear"]) == {"left", "right"}
    curve = tables["time_course"].query("condition == 'short'").set_index("time_s")["preference"]
    assert curve[[-2, 0.95, 1, 2.5]].tolist() == [0.5, 0.5, 1, 1]
    assert tables["biases"].groupby("towards")["estimate"].mean().to_dict() == {"right ear": 1, "violin": 0.5}
    assert tables["effects"]["p"].isna().all()
    assert "short: mean shift +0.375, not tested: needs 3 listeners and 3 melodies." in analysis.findings
    assert "control: no data." in analysis.findings

    page = analysis.report.read_text(encoding="utf-8")
    assert "<b>" not in page and "<i>" not in page and HOSTILE in text_of(analysis)
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert "SIMULATED" not in text_of(analysis)
    assert f"'{HOSTILE}" in (study / "analysis" / "trials.csv").read_text()


def test_every_exclusion_has_its_reason(tmp_path, cli):
    study = dichotic_study(tmp_path / "s", ("short",), checks='[checks]\non_failure = "continue"')
    take_part(study, follower, person="secret-ann", interrupted=[2], replayed=[5])
    take_part(study, follower, person="secret-ann")
    take_part(study, follower, fail="sides")
    take_part(study, follower, fail="huggins")
    take_part(study, follower, stop=0)
    take_part(study, follower, stop=3)
    take_part(study, lambda _, samples: {"values": [0] * samples})
    take_part(study, follower, person="bob")
    take_part(study, follower, stop=4)
    take_part(study, follower, fail="sides")
    result = cli("study", "analyse", "s", "--exclude", "bob", "--keep", "p0010", "--json").json
    assert [(row["listener"], row["trial"], row["reason"]) for row in result["results"]["exclusions"]] == [
        ("p0002", None, "had taken part before"),
        ("p0003", None, "failed the left/right check"),
        ("p0004", None, "failed the headphone test"),
        ("p0005", None, "has no usable trial"),
        ("p0006", None, "did under 50% of the trials"),
        ("p0007", None, "gave the same response throughout"),
        ("p0008", None, "left out by the researcher"),
        ("p0001", 2, "the page was hidden or the sound stalled"),
        ("p0001", 5, "was heard again after a reload"),
    ]
    trials = pd.read_csv(study / "analysis" / "trials.csv")
    assert trials.groupby("listener").size().to_dict() == {"p0001": 6, "p0009": 4, "p0010": 8}
    assert not any(b"secret-ann" in path.read_bytes() for path in (study / "analysis").iterdir())

    assert "--force" in cli("study", "analyse", "s").error
    (study / "analysis" / "notes.csv").write_text("mine")
    nobody = [word for name in ("p0001", "p0008", "p0009") for word in ("--exclude", name)]
    assert "Nobody is left" in cli("study", "analyse", "s", "--force", *nobody).out
    left = {path.stem for path in (study / "analysis").iterdir()}
    assert left == {"report", "results", "listeners", "listener_counts", "exclusions", "notes"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("analyse nowhere", "study.toml"),
        ("analyse s --exclude p0002", "name a listener"),
        ("analyse s --exclude p0001 --keep p0001", "both"),
        ("analyse s --model m.json", "leave out --model"),
        ("analyse s --groups g.csv", "leave out --groups"),
        ("analyse s --min-done 2", "min-done"),
        ("simulate s --effect long=0.1", "short, control"),
        ("simulate s --effect 0,1", "one number"),
        ("simulate s --effect 0.1 --effect short=0.2", "one number"),
        ("simulate s --effect nan", "effect cannot be"),
        ("simulate s --listeners 1", "2 or more"),
        ("simulate s --listeners 999999999", "at most"),
        ("simulate s --listeners 2 --leap-effect 0.4", "--leap-effect"),
    ],
)
def test_refusals(tmp_path, cli, arguments, cause):
    study = dichotic_study(tmp_path / "s", melodies=2)
    take_part(study, follower)
    assert cause in cli("study", *arguments.split()).error
    assert not [*study.glob("analysis*"), *study.glob("simulated*")]


def test_a_study_without_participants_gets_one_line(tmp_path, cli):
    study = dichotic_study(tmp_path / "s", melodies=2)
    assert "no data yet" in cli("study", "analyse", "s").error
    with Store(load_study(study)):
        assert "nobody has taken part" in cli("study", "analyse", "s").error


def test_simulated_data_is_apart_labelled_and_repeatable(tmp_path, cli, monkeypatch):
    study = dichotic_study(tmp_path / "s", melodies=8)
    take_part(study, follower)
    real, drawn = database_path(study).read_bytes(), []
    monkeypatch.setattr(
        "synth.study.analysis.output.data_uri", lambda figure: drawn.append(figure.get_suptitle())
    )
    options = ["--listeners", 30, "--effect", 0.3, "--runs", 12, "--seed", 5, "--json"]
    result = cli("study", "simulate", "s", *options, "--jobs", 1).json
    assert result["simulated"] and result["settings"]["effects"] == {"short": 0.3, "control": 0}
    short = result["results"]["effects"][0]
    assert short["term"] == "short" and short["low"] < 0.3 < short["high"] and short["p"] < 0.001
    assert result["results"]["power"][0]["power"] == 1

    assert database_path(study).read_bytes() == real and not (study / "analysis").exists()
    assert read_tables(study, simulated=True).participants["listener"].str.startswith("sim").all()
    assert len(drawn) == 3 and all("SIMULATED" in title for title in drawn)
    assert all(path.name.startswith("simulated_") for path in (study / "simulated").iterdir())
    assert all(pd.read_csv(path)["simulated"].all() for path in (study / "simulated").glob("*.csv"))
    assert "<title>SIMULATED" in (study / "simulated" / "simulated_report.html").read_text(encoding="utf-8")

    assert "--force" in cli("study", "simulate", "s", *options).error
    assert cli("study", "simulate", "s", *options, "--jobs", 2, "--force").json == result


def planned(folder, listeners):
    study = load_study(folder)
    return pd.DataFrame(
        trial | {"listener": number}
        for number in range(listeners)
        for trial in plan(study, number + 1, study.conditions[number % 2], number // 2)
    )


def test_the_leading_test_recovers_an_effect_and_holds_its_level(tmp_path):
    trials = planned(dichotic_study(tmp_path, ("a", "b"), melodies=12), 30)
    listeners = ArtificialAttention(trials, Population({"a": 0.1, "b": 0}, 0.1, 0.1))
    tests = replications(listeners.replicate, 100, seed=0, jobs=1).query("effect == 'total'")
    means = tests.groupby("term")["estimate"].mean().to_dict()
    assert means == pytest.approx({"a": 0.1, "b": 0, "a vs b": 0.1}, abs=0.015)
    assert 0.015 < 1 - tests["planted"].between(tests["low"], tests["high"]).mean() < 0.09


def test_the_time_course_interval_covers_the_truth(tmp_path):
    trials = planned(dichotic_study(tmp_path, ("a", "b"), melodies=12), 30)
    listeners, rng = (
        ArtificialAttention(trials, Population({"a": 0, "b": 0}, 0.15, 0.15)),
        np.random.default_rng(0),
    )
    curves = pd.concat(
        attention.time_course(trials, listeners.cursor(attention.TIMES, rng), attention.TIMES)
        for _ in range(40)
    )
    after = curves[curves["time_s"] > 0.5]
    assert 0.91 < ((after["low"] < 0.5) & (after["high"] > 0.5)).mean() < 0.99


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


def test_an_intonation_study_with_groups(tmp_path, cli):
    study = make_study(tmp_path / "s", "intonation", "pairs = 60\npractice = 2")
    rng = np.random.default_rng(0)

    def steady(trial, _):
        return {"rating": 0.8 if trial["a"] == trial["b"] else 0.2 + trial["pair"] % 2 / 10}

    take_part(study, steady, person="ann")
    take_part(study, lambda *_: {"rating": rng.random()})
    take_part(study, lambda *_: {"rating": 0.5})
    (tmp_path / "groups.csv").write_text("Listener;musician\nann;Ｙes.\np0002;no\n")
    results = cli("study", "analyse", "s", "--groups", "groups.csv", "--json").json["results"]
    assert [row["listener"] for row in results["exclusions"]] == ["p0003"]
    musicians = results["tests"][-1]
    assert musicians["comparison"] == "SD by musician: no, yes"
    assert musicians["first_mean"] > 0.1 and musicians["second_mean"] == pytest.approx(0)
    trials = pd.read_csv(study / "analysis" / "trials.csv")
    same = trials[trials["a"] == trials["b"]]
    assert len(trials) == 120 and (same["contour_euclidean"] == 0).all()
    assert (same["model_shipped model"] == trials["model_shipped model"].max()).all()
    assert (same.query("listener == 'p0001'")["similarity"] == 1).all()

    (tmp_path / "groups.csv").write_text("listener,musician\nann,yes\np0001,no\n")
    assert "twice" in cli("study", "analyse", "s", "--groups", "groups.csv", "--force").error


def test_an_intonation_pilot_of_one_answer(tmp_path):
    study = make_study(tmp_path, "intonation", "practice = 0")
    take_part(study, lambda *_: {"rating": 0.3}, stop=1)
    analysis = analyse_study(study, min_done=0)
    assert analysis.findings[0] == "1 of 1 listener analysed, with 1 trial."
    assert not re.search(r"\bnan\b", text_of(analysis))


def test_simulated_intonation_ratings_follow_distance(tmp_path):
    study = make_study(tmp_path, "intonation", "pairs = 40")
    power = simulate_study(study, listeners=6, effect=0.08, runs=40, seed=1, jobs=1).tables["power"]
    assert power["mean_estimate"][0] == pytest.approx(0.08, abs=0.012)


def test_a_report_needs_no_answers_at_all(tmp_path):
    study = dichotic_study(tmp_path, melodies=2)
    take_part(study, follower, stop=0)
    assert analyse_study(study).findings[0].endswith("Left out: has no usable trial (1).")


def test_the_shortest_stimulus_fills_both_windows():
    trials = pd.DataFrame({"listener": "p", "trial": [1, 2], "onset_s": [2, 2.01], "duration_s": [4.5, 4.51]})
    steps = np.tile(np.arange(91), 2)
    samples = pd.DataFrame(
        {"listener": "p", "trial": np.repeat([1, 2], 91), "time_s": steps / 20, "value": 1.0 * steps}
    )
    measured = attention.with_windows(trials.assign(synth_ear="right"), *attention.aligned(trials, samples))
    assert (2 * measured[["pre", "post"]] - 1).to_numpy().tolist() == [[19.5, 69.5], [20.5, 70.5]]
