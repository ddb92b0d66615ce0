"""What users stored with version 0.1.0 opens whole. ``freeze.py`` says how the examples were made."""

import json
import shutil
from pathlib import Path

import httpx
import pandas as pd
import pytest

import synth
from experiments.study_rig import Visitor, serving
from tests.release.material import differences, write_inputs

STORED = Path(__file__).parent / "stored"
TASKS = ["dichotic", "illusion", "intonation"]


@pytest.fixture
def stored(cli, tmp_path):
    """The working folder, with a copy of the stored files."""
    return shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["short", "long", "to", "minor", "low"])
def test_a_record_makes_its_files_and_repeats_its_search(stored, name):
    record = json.loads(Path(f"generation-{name}.json").read_text())
    (remade,) = synth.remake(f"generation-{name}.json", "again", plot=False)
    assert synth.load_melody(remade.files["midi"]).pitches.tolist() == record["pitches"]
    assert remade.gain_bits == record["gain_bits"] and remade.onsets_s == record["onsets_s"]

    write_inputs(stored)
    (repeated,) = synth.generate(**record["settings"])
    assert repeated.pitches == record["pitches"]
    assert repeated.gain_bits == pytest.approx(record["gain_bits"])


def test_a_dichotic_set_resumes_and_becomes_a_study(cli, stored):
    files = {path: path.read_bytes() for path in Path("set").glob("[amn]*/*")}
    manifest = pd.read_csv("set/manifest.csv")
    Path("set/manifest.csv").unlink()
    options = "--conditions long --count 2 --sample-rate 8000 --format flac --notes-per-second 10"
    assert cli("dichotic", "--out", "set", *options.split()).code == 0
    assert all(path.read_bytes() == contents for path, contents in files.items())
    pd.testing.assert_frame_equal(pd.read_csv("set/manifest.csv")[manifest.columns], manifest)

    assert cli("study", "new", "dichotic", "study", "--stimuli", "set").code == 0
    assert len(pd.read_csv("study/stimuli/manifest.csv")) == len(manifest)


def test_parameters_give_what_they_gave(cli, stored):
    write_inputs(stored)
    released = json.loads(Path("used.json").read_text())["transcribe"]
    run = cli("transcribe", "clips/0.wav", "--parameters", "parameters.json", "--json")
    assert differences(released, run.json) == []


@pytest.mark.parametrize("task", ["illusion", "musicality"])
def test_a_model_maps_features_to_the_scores_that_it_gave(stored, task):
    released = json.loads(Path("used.json").read_text())["score"]
    scores = synth.load_model(f"{task}.json").predict([result["features"] for result in released])
    assert scores == pytest.approx([result[task] for result in released], abs=1e-5)


@pytest.mark.parametrize("task", ["illusion", "musicality", "similarity"])
def test_a_model_scores_nearly_as_it_did_and_says_that_its_features_have_changed(cli, stored, task):
    write_inputs(stored)
    command = "similarity" if task == "similarity" else "score"
    released = json.loads(Path("used.json").read_text())[command]
    run = cli(command, "clips/0.wav", "clips/23.wav", "--model", f"{task}.json", "--json")
    assert [each[task] for each in run.json] == pytest.approx([each[task] for each in released], abs=0.05)
    assert run.err.count(f"train it again with `synth train {task}`") == 1


@pytest.mark.parametrize("task", TASKS)
def test_a_study_exports_every_value_and_goes_on_recruiting(stored, task):
    folder = stored / "studies" / task

    def check_export(new_rows):
        synth.export_study(folder, force=True)
        for file in (stored / "exports" / task).iterdir():
            released, now = pd.read_csv(file), pd.read_csv(folder / "export" / file.name)
            assert len(now) == len(released) or new_rows
            pd.testing.assert_frame_equal(now[released.columns][: len(released)], released, check_dtype=False)

    check_export(new_rows=False)
    with serving(folder) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        assert Visitor(client, participant="newcomer").pass_checks().step["step"] == "trial"
    check_export(new_rows=True)
    assert len(pd.read_csv(folder / "export" / "participants.csv")) == 9
