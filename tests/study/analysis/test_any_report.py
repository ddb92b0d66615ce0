"""What `synth study analyse` and `simulate` do for every task: exclusions, refusals and labels."""

import pandas as pd
import pytest

from synth.study.analyse import analyse_study
from synth.study.database import database_path
from synth.study.definition import load_study
from synth.study.store import Store
from synth.study.tidy import read_tables
from tests.study.analysis.studies import dichotic_study, follower, take_part

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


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
        ("analyse s --model m.json", "--model does not apply"),
        ("analyse s --groups g.csv", "--groups does not apply"),
        ("analyse s --min-done 2", "min-done"),
        ("simulate s --effect long=0.1", "short, control"),
        ("simulate s --effect 0,1", "one number"),
        ("simulate s --effect 0.1 --effect short=0.2", "one number"),
        ("simulate s --effect nan", "effect cannot be"),
        ("simulate s --listeners 1", "2 or more"),
        ("simulate s --listeners 20,many", "20,40,80"),
        ("simulate s --listeners 2.5", "whole number"),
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
    monkeypatch.setattr("synth.plots.page.phone_source", lambda figure: drawn.append(figure.get_suptitle()))
    options = ["--listeners", 30, "--effect", 0.3, "--runs", 12, "--seed", 5, "--json"]
    result = cli("study", "simulate", "s", *options, "--jobs", 1).json
    assert result["simulated"] and result["settings"]["effects"] == {"short": 0.3, "control": 0}
    short = result["results"]["effects"][0]
    assert short["term"] == "short" and short["low"] < 0.3 < short["high"] and short["p"] < 0.001
    assert result["results"]["power"][0]["power"] == 1

    assert database_path(study).read_bytes() == real and not (study / "analysis").exists()
    assert read_tables(study, simulated=True).participants["listener"].str.startswith("sim").all()
    assert len(drawn) == 4 and all("SIMULATED" in title for title in drawn)
    assert all(path.name.startswith("simulated_") for path in (study / "simulated").iterdir())
    assert all(pd.read_csv(path)["simulated"].all() for path in (study / "simulated").glob("*.csv"))
    assert "<title>SIMULATED" in (study / "simulated" / "simulated_report.html").read_text(encoding="utf-8")

    assert "--force" in cli("study", "simulate", "s", *options).error
    assert cli("study", "simulate", "s", *options, "--jobs", 2, "--force").json == result


def test_a_report_needs_no_answers_at_all(tmp_path):
    study = dichotic_study(tmp_path, melodies=2)
    take_part(study, follower, stop=0)
    assert analyse_study(study).findings[0].endswith("Left out: has no usable trial (1).")
