"""Records and sets of format version 1. The files in version-1/ were written by synth 0.1.0."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import synth

SET = (
    *("dichotic", "--melody", "low.txt", "--conditions", "long,control", "--in-key"),
    *("--notes-per-second", 4, "--sample-rate", 8000, "--format", "flac", "--out", "set"),
)


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("version-1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("name", ["short", "long", "minor", "sharp"])
def test_the_settings_repeat_the_search_as_stored_and_as_migrated(name):
    record = read(f"{name}.json")
    (repeated,) = synth.generate(**record["settings"])
    (migrated,) = synth.remake(f"{name}.json", "again", audio=False, plot=False)
    for settings in (repeated.settings, read(migrated.files["record"])["settings"]):
        (again,) = synth.generate(**settings)
        assert again.pitches == repeated.pitches == record["pitches"]
        assert again.onsets_s == record["onsets_s"] and again.gain_bits == pytest.approx(record["gain_bits"])


def test_a_record_opens_whole():
    record = read("sharp.json")
    (generation,) = synth.remake("sharp.json", "sharp", audio=False, plot=False)
    migrated = read(generation.files["record"])
    old, new = (
        np.mean(bits[record["onset"] :]) for bits in migrated.pop("curves")[f"D = {record['gain_D']}"]
    )
    assert new - old == pytest.approx(record["gain_bits"])
    assert migrated == record | {
        "model": "drex",
        "key": "Bb major",
        "transposition": 0,
        "signature": {},
        "settings": record["settings"]
        | {"transpose": False, "natural_minor": True, "estimate_key": True, "model": "drex"},
        "format_version": 2,
    }


def test_the_short_search_on_a_corpus_melody_gives_the_same_notes_and_name():
    record = read("short.json")
    (generation,) = synth.generate("chorales/7", seed=1)
    assert generation.pitches == record["pitches"] and generation.name == Path(record["files"]["midi"]).stem


def test_an_unfinished_set_is_finished_as_it_began(cli):
    notes = read("set/notes/low.json")
    Path("set/notes/low.json").unlink()
    Path("set/manifest.csv").rename("set/report.html")  # Any of its files shows that a set was begun.
    assert cli(*SET).code == 0
    assert read("set/notes/low.json") == notes


def test_a_set_makes_a_study(cli):
    before = {path: path.read_bytes() for path in Path("chorales-set").rglob("*.*")}
    # The sounds are too large to keep here, so the set is first finished.
    synth.dichotic("chorales-set", count=2, conditions="long,control", sample_rate=8000, format="flac")
    assert all(path.read_bytes() == data for path, data in before.items())
    assert cli("study", "new", "dichotic", "study", "--stimuli", "chorales-set").code == 0


def test_force_makes_a_set_anew_with_the_current_defaults(cli):
    assert cli(*SET, "--force").code == 0
    assert read("set/settings.json")["format_version"] == 2
    assert max(read("set/notes/low.json")["long"]) < 60


def test_a_set_of_a_later_version_is_left_alone(cli):
    Path("set/settings.json").write_text(json.dumps(read("set/settings.json") | {"format_version": 3}))
    assert "upgrade" in cli(*SET, "--force").error
