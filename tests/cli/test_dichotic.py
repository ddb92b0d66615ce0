import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pretty_midi
import pyloudnorm
import pytest
import soundfile

import synth
from synth.stimuli.dichotic import sounds as workflow
from synth.stimuli.dichotic.folder import occupied

SMALL = ("dichotic", "--count", 2, "--conditions", "short,control", "--out", "set")
TINY = (*SMALL, "--sample-rate", 8000)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}


def pitches(path):
    return np.array([note.pitch for note in pretty_midi.PrettyMIDI(str(path)).instruments[0].notes])


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    out = tmp_path_factory.mktemp("set")
    synth.dichotic(out, count=3, seed=1, jobs=1)
    with (out / "manifest.csv").open() as file:
        return out, list(csv.DictReader(file))


def test_the_design_is_complete_and_balanced(made):
    _, rows = made
    assert (
        len({(row["melody"], row["condition"], row["synth_instrument"]) for row in rows}) == len(rows) == 24
    )
    assert set(Counter((r["condition"], r["synth_instrument"], r["synth_ear"]) for r in rows).values()) == {
        1,
        2,
    }
    assert set(Counter((row["condition"], row["synth_ear"]) for row in rows).values()) == {3}


def test_each_ear_holds_the_melody_and_instrument_that_the_manifest_says(made, hear):
    out, rows = made
    for row in rows[::3]:
        samples, rate = soundfile.read(out / row["file"])
        side = int(row["synth_ear"] == "right")
        for channel, role in ((side, "synth"), (1 - side, "original")):
            notes = pitches(out / row[f"midi_{role}"])
            np.testing.assert_allclose(hear(samples[:, channel], rate), notes, atol=0.05)
            alone = synth.render_melody(synth.Melody.isochronous(notes), instrument=row[f"{role}_instrument"])
            assert np.corrcoef(alone.samples[:, 0], samples[:, channel])[0, 1] > 0.99


def test_loudness_gives_nothing_away(made):
    out, rows = made
    levels = []
    for row in rows:
        samples, rate = soundfile.read(out / row["file"])
        assert abs(samples).max() < 0.99
        for half in np.split(samples, [round(float(row["onset_s"]) * rate)]):
            levels += [pyloudnorm.Meter(rate).integrated_loudness(ear) for ear in half.T]
    assert np.ptp(levels) < 0.3


def test_the_manifests_numbers_follow_from_the_midi_files(made):
    out, rows = made
    new_notes = {}
    for row in rows[::2]:
        old, new, onset = (
            pitches(out / row["midi_original"]),
            pitches(out / row["midi_synth"]),
            int(row["onset"]),
        )
        assert (old[:onset] == new[:onset]).all() and float(row["onset_s"]) == pytest.approx(onset / 7)
        for D in (2, 8):
            gain = (synth.surprisal(new, D=D) - synth.surprisal(old, D=D))[onset:].mean()
            assert float(row[f"gain_bits_D{D}"]) == pytest.approx(gain)
        assert row["gain_bits"] == row["gain_bits_D8" if row["condition"] == "long" else "gain_bits_D2"]
        assert float(row["mean_leap_synth"]) == pytest.approx(abs(np.diff(new[onset - 1 :])).mean())
        assert float(row["range_original"]) == np.ptp(old[onset:])
        new_notes[row["melody"], row["condition"]] = sorted(new[onset:])
    assert all(new_notes[melody, "matched"] == new_notes[melody, "short"] for melody, _ in new_notes)


def test_the_report_plays_every_file(made):
    out, rows = made
    page = (out / "report.html").read_text()
    assert all(f'src="{row["file"]}"' in page for row in rows) and "data:image/png" in page


def test_an_interrupted_run_resumes_with_its_seed(cli, monkeypatch):
    write, written = workflow.write_bytes, []

    def interrupting(path, data):
        if len(written) == 3:
            raise KeyboardInterrupt
        written.append(write(path, data))

    with monkeypatch.context() as patch:
        patch.setattr(workflow, "write_bytes", interrupting)
        assert cli(*SMALL).code == 130
    assert not Path("set/manifest.csv").exists()
    leftover = Path("set/audio/.0123456789abcdef.part")
    leftover.touch()
    stamps = [path.stat().st_mtime_ns for path in written]
    seed = cli(*SMALL, "--json").json[0]["seed"]
    assert stamps == [path.stat().st_mtime_ns for path in written] and not leftover.exists()
    assert cli(*SMALL[:-1], "whole", "--seed", seed, "--jobs", 1).code == 0
    assert contents("set") == contents("whole")


def test_other_settings_need_force_and_then_leave_nothing_stale(cli):
    cli(*SMALL, "--seed", 1)
    Path("set/audio/mine.wav").write_text("mine")
    before = contents("set")
    assert "other settings (seed" in cli(*SMALL, "--seed", 2).error
    assert contents("set") == before
    rows = cli(
        "dichotic", "--count", 1, "--conditions", "target:0.5", "--out", "set", "--force", "--json"
    ).json
    assert {f"audio/{path.name}" for path in Path("set/audio").iterdir()} == {
        "audio/mine.wav",
        *(r["file"] for r in rows),
    }
    assert rows[0]["gain_bits"] == pytest.approx(0.5, abs=0.05)


def test_a_folder_in_use_or_with_someone_elses_manifest_is_left_alone(cli):
    with occupied(Path("set")):
        assert "another run" in cli(*SMALL).error
    Path("set/manifest.csv").write_text("mine")
    assert "--force" in cli(*SMALL).error
    assert Path("set/manifest.csv").read_text() == "mine"


def test_one_melody_and_two_given_melodies(cli):
    rows = cli(
        "dichotic", "--melody", "chorales/2", "--D", "4", "--format", "flac", "--out", "one", "--json"
    ).json
    assert [(row["condition"], row["gain_D"]) for row in rows] == [("D:4", 4)] * 2
    assert soundfile.info(Path("one", rows[0]["file"])).format == "FLAC"
    Path("=<b>.txt").write_text("60 62 64 65 67 65 64 62 60 62")
    Path("b.txt").write_text("60 62 64 65 67 80 50 80 50 80")
    rows = cli("dichotic", "--melody", "=<b>.txt", "--against", "b.txt", "--out", "two", "--json").json
    assert rows[0]["onset"] == 5 and rows[0]["gain_bits"] > 1 and rows[0]["gain_bits_D8"] is None
    assert (
        "=<b>" not in Path("two/report.html").read_text() and "'=<b>" in Path("two/manifest.csv").read_text()
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--conditions", "loud"], "no condition 'loud'"),
        (["--conditions", "target:1,target:1.0"], "once"),
        (["--conditions", "control", "--D", "5"], "applies to none"),
        (["--conditions", "control", "--target", "1"], "target:1"),
        (["--format", "mp3"], "mix the ears"),
        (["--instruments", "violin,40"], "two different"),
        (["--length", 200], "alone"),
        (["--against", "chorales/1"], "name both"),
        (["--count", 40], "count"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(cli, arguments, cause):
    assert cause in cli("dichotic", "--out", "set", *arguments).error
    assert not list(Path().iterdir())


def test_a_run_that_made_nothing_can_be_corrected_without_force(cli):
    assert "--range 20-30" in cli(*SMALL, "--range", "20-30").err
    assert len(cli(*SMALL, "--range", "60-80", "--json").json) == 8


def test_the_ears_never_have_the_same_melody(cli):
    Path("a.txt").write_text("60 62 64 65 67 67 67 67")
    assert "original itself" in cli("dichotic", "--melody", "a.txt", "--range", "67-67", "--out", "set").error
    assert not Path("set/manifest.csv").exists()


def test_a_copy_of_a_melody_is_named_and_left_out(cli):
    Path("tunes").mkdir()
    first, second = np.random.default_rng(1).integers(58, 80, (2, 12))
    for name, pitches in {"a": first, "b": second, "c": first}.items():
        np.savetxt(f"tunes/{name}.txt", pitches, fmt="%d")
    run = cli("dichotic", "--corpus", "tunes", "--conditions", "short", "--out", "set", "--seed", 1)
    assert "c.txt: has the same notes as" in run.err
    assert sorted(path.name for path in Path("set/notes").iterdir()) == ["a.json", "b.json"]


@pytest.fixture
def earlier(cli):
    """The contents of a finished set, with two files of the user's own."""
    cli(*TINY, "--seed", 1)
    for name in ("set/read me.txt", "set/audio/mine.wav"):
        Path(name).write_text("mine")
    return contents("set")


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_forced_run_that_fails_or_is_interrupted_leaves_the_earlier_set(cli, earlier, monkeypatch):
    failed = cli(*TINY, "--force", "--range", "20-30")
    assert failed.code == 1 and "the earlier set stays" in failed.err and contents("set") == earlier
    monkeypatch.setattr(workflow, "write_bytes", interrupt)
    assert cli(*TINY, "--force").code == 130 and contents("set") == earlier


def test_a_forced_run_that_loses_one_melody_leaves_the_earlier_set(cli, earlier):
    Path("tunes").mkdir()
    Path("tunes/a.txt").write_text("60 62 64 65 67 67 67 67")
    Path("tunes/b.txt").write_text("60 62 64 65 60 62 64 65")
    run = cli(*TINY, "--force", "--corpus", "tunes", "--range", "67-67", "--K", 1)
    assert "lack 1 of its 2" in run.err and contents("set") == earlier


@pytest.mark.parametrize("moves", [0, 5])
def test_a_replacement_that_is_cut_short_is_finished_by_the_next_run(cli, earlier, monkeypatch, moves):
    steps = iter([shutil.move] * moves)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", lambda *paths: next(steps, interrupt)(*paths))
        assert cli(*TINY, "--force", "--seed", 2).code == 130
    assert not Path("set/manifest.csv").exists()
    assert cli(*TINY, "--json").json[0]["seed"] == 2
    cli(*TINY, "--out", "whole", "--seed", 2)
    mine = {path: data for path, data in earlier.items() if data == b"mine"}
    assert len(mine) == 2 and contents("set") == contents("whole") | mine


@pytest.mark.parametrize("name", ["settings.json", "manifest.csv", "report.html"])
def test_force_replaces_no_file_of_the_users(cli, name):
    Path("set").mkdir()
    Path("set", name).write_text("{}")
    assert f"{name}: belongs to no earlier set" in cli(*TINY, "--force").error
    assert contents("set") == {Path(name): b"{}"}


def test_every_condition_is_in_the_register_of_a_low_tune(cli):
    np.savetxt("low.txt", synth.load_melody("chorales/1").pitches - 24, fmt="%d")
    conditions = "short,long,control,control-long,matched,minimise,target:1"
    options = ("--melody", "low.txt", "--conditions", conditions, "--seed", 1, "--sample-rate", 8000)
    for row in cli("dichotic", "--out", "set", *options, "--json").json:
        assert abs(row["mean_pitch_synth"] - row["mean_pitch_original"]) < 7
    settings = json.loads(Path("set/settings.json").read_text())["settings"]
    assert settings["transpositions"] == [-24] and settings["conditions"]["long"]["search"] == "exhaustive"
