import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import synth
from synth.drex import Model, estimate_priors
from synth.errors import BatchError
from synth.melody.midi import midi_bytes

VECTORS = json.loads((Path(__file__).parents[1] / "drex" / "drex-vectors.json").read_text())
PITCHES = np.array([60, 62, 64, 65, 67, 65, 64, 62, 60, 64, 67, 72.0])
DURATIONS = np.array([0.5, 0.25, 0.25, 1] * 3)
ONSETS = 1 + np.append(0, DURATIONS.cumsum()[:-1])


@pytest.fixture
def tune(tmp_path):
    (tmp_path / "tune.mid").write_bytes(midi_bytes(synth.Melody(ONSETS, DURATIONS, PITCHES)))
    return "tune.mid"


@pytest.mark.parametrize("case", VECTORS, ids=lambda case: case["name"])
def test_the_reference_vectors_through_the_command(cli, case):
    np.savetxt("x.csv", np.array(case["x"], float), delimiter=",")
    Path("params.json").write_text(json.dumps({"options": case["options"], "priors": case["priors"]}))
    (result,) = cli("surprisal", "x.csv", "--params", "params.json", "--json").json
    for name, expected in case["expected"].items():
        np.testing.assert_allclose(
            np.array(result[name], float), np.array(expected, float), rtol=0, atol=1e-9
        )


def test_the_tidy_table_of_a_melody(cli, tune):
    assert (
        cli("surprisal", tune, "--feature", "pitch,interval,ioi,duration", "--entropy", "--out", "t.csv").code
        == 0
    )
    table = pd.read_csv("t.csv")
    np.testing.assert_allclose(
        table[["onset_s", "pitch", "duration"]].T, [ONSETS, PITCHES, DURATIONS], atol=1e-3
    )
    np.testing.assert_allclose(table["ioi"], [np.nan, *DURATIONS[:-1]], atol=1e-3)
    np.testing.assert_allclose(table["interval"], [np.nan, *np.diff(PITCHES)])
    assert table["in_prior"].tolist() == [1] * 6 + [0] * 6
    assert table["joint_surprisal"].notna().all() and table["entropy_ioi"].notna().all()
    frame = synth.surprisal_table(tune, features="pitch,interval,ioi,duration", entropy=True)
    pd.testing.assert_frame_equal(frame.astype(table.dtypes), table)


def test_timing_is_modelled_as_a_logarithm(cli, tune):
    (result,) = cli("surprisal", tune, "--feature", "duration", "--json").json
    np.testing.assert_allclose(
        result["joint_surprisal"], synth.surprisal(np.log(DURATIONS), noise=0.02), atol=1e-2
    )


def test_rounding_in_even_timing_is_not_surprising():
    onsets = np.round(np.arange(60) / 7, 3)
    table = synth.surprisal_table(synth.Melody(onsets, np.full(60, 0.1), np.full(60, 60)), features="ioi")
    assert abs(np.diff(table["joint_surprisal"][10:])).max() < 0.1


def test_a_folders_melodies_get_the_prior_of_the_others(cli):
    Path("tunes").mkdir()
    tunes = [PITCHES, PITCHES[::-1] + 5, PITCHES * 2 - 60]
    for i, pitches in enumerate(tunes):
        np.savetxt(f"tunes/{i}.txt", pitches)
    Path("tunes/3.mid").write_bytes(b"")
    run = cli("surprisal", "tunes", "--json")
    assert "3.mid" in run.error
    for i, result in enumerate(run.json):
        priors = estimate_priors(tunes[:i] + tunes[i + 1 :], Model())
        np.testing.assert_allclose(result["joint_surprisal"], synth.surprisal(tunes[i], priors=priors))
        assert not any(result["in_prior"])
    Path("tunes/3.mid").unlink()
    (named,) = cli("surprisal", "tunes/1.txt", "--prior", "tunes", "--json").json
    assert named["joint_surprisal"] == run.json[1]["joint_surprisal"]
    own = cli("surprisal", "tunes", "--prior", "self", "--json").json
    np.testing.assert_allclose(own[2]["joint_surprisal"], synth.surprisal(tunes[2]))


def test_a_copy_of_a_melody_is_not_in_its_prior(tmp_path):
    for name, pitches in zip("abc", np.random.default_rng(3).integers(55, 80, (3, 20)), strict=True):
        np.savetxt(tmp_path / f"{name}.txt", pitches, fmt="%d")
    before = synth.surprisal_table(tmp_path)
    (tmp_path / "d.txt").write_text((tmp_path / "a.txt").read_text())
    after = synth.surprisal_table(tmp_path)["joint_surprisal"]
    assert after.tolist() == [*before["joint_surprisal"], *before["joint_surprisal"][:20]]


def test_numbers_and_note_names_in_one_folder_share_their_priors(cli):
    Path("tunes").mkdir()
    Path("tunes/a.txt").write_text("60 62 64 65 67 65")
    Path("tunes/b.txt").write_text("C4 E4 G4 E4 C5 G4")
    assert [r["priors"][0]["mean"][0] for r in cli("surprisal", "tunes", "--json").json] == pytest.approx(
        [394 / 6, 383 / 6]
    )


def test_a_table_keeps_all_its_features_and_its_times(cli):
    rows = "".join(
        f"{t};{p};{d}\r\n".replace(".", ",") for t, p, d in zip(ONSETS, PITCHES, DURATIONS, strict=True)
    )
    Path("a.csv").write_text("My data\r\nTime;Height;Level\r\n" + rows, encoding="utf-8-sig")
    Path("b.csv").write_text(
        "pitch,level\n" + "".join(f"{p},{d}\n" for p, d in zip(PITCHES, DURATIONS, strict=True))
    )
    a, b = cli("surprisal", "a.csv", "b.csv", "--json").json
    assert (a["features"], a["onset_s"]) == (["Height", "Level"], ONSETS.tolist())
    assert (
        a["joint_surprisal"]
        == b["joint_surprisal"]
        == pytest.approx(synth.surprisal(np.c_[PITCHES, DURATIONS]))
    )
    assert (
        cli("surprisal", "a.csv", "--feature", "level", "--json").json[0]["values"]
        == DURATIONS[:, None].tolist()
    )


def test_an_empty_column_is_left_out_and_a_column_of_words_is_named(cli):
    Path("a.csv").write_text(
        "x,,y\n" + "".join(f"{p},,{d}\n" for p, d in zip(PITCHES, DURATIONS, strict=True))
    )
    run = cli("surprisal", "a.csv", "--json")
    assert run.json[0]["features"] == ["x", "y"] and "empty columns" in run.err
    Path("b.csv").write_text("x,remark\n" + "".join(f"{p},checked\n" for p in PITCHES))
    assert "--feature" in cli("surprisal", "b.csv").error
    assert (
        cli("surprisal", "b.csv", "--feature", "x", "--json").json[0]["values"] == PITCHES[:, None].tolist()
    )


def test_json_serves_as_params_and_matlab_gets_the_same_numbers(cli, tune):
    options = ("--D", 3, "--hazard", 0.1, "--memory", 5, "--prior-length", 4, "--beliefs")
    (first,) = cli("surprisal", tune, *options, "--json", "--out", "r.mat", "--plot", "r.png").json
    Path("params.json").write_text(json.dumps(first))
    (second,) = cli("surprisal", tune, "--params", "params.json", "--json").json
    np.testing.assert_allclose(second["surprisal"], first["surprisal"])
    stored = loadmat("r.mat", simplify_cells=True)["results"]
    for name in ("joint_surprisal", "beliefs", "onset_s"):
        np.testing.assert_allclose(stored[name], first[name])
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--D", 8], "tune.mid: too short for D = 8"),
        (["--D", "x"], "D cannot be"),
        (["--feature", "timbre"], "no feature 'timbre'"),
        (["--distribution", "poisson"], "0 or 1"),
        (["--out", "tune.mid"], ".csv"),
        (["--out", "a.csv", "--beliefs"], "belief matrix"),
        (["--plot", "a.doc"], ".png"),
        (["--params", "tune.mid"], "not valid JSON"),
        (["--prior", "tune.mid"], "own prior"),
        (["--beta", 0.1], "--distribution gmm"),
        (["--prior", "chorales", "--prior-length", 4], "twice"),
    ],
)
def test_bad_options_get_one_line(cli, tune, arguments, cause):
    assert cause in cli("surprisal", tune, *arguments).error


def test_only_timing_gets_the_default_noise(cli, tune):
    (result,) = cli("surprisal", tune, "--distribution", "lognormal", "--json").json
    np.testing.assert_allclose(result["joint_surprisal"], synth.surprisal(np.log(PITCHES)))


def test_an_excerpt_gets_no_prior_from_its_own_piece(cli):
    Path("pieces").mkdir()
    for name, notes in {"a": np.tile(PITCHES, 10), "b": PITCHES + 12}.items():
        Path(f"pieces/{name}.mid").write_bytes(midi_bytes(synth.Melody.isochronous(notes)))
    (result,) = cli("surprisal", "./pieces/a.mid#2", "--prior", Path("pieces").absolute(), "--json").json
    assert result["priors"][0]["mean"] == pytest.approx([PITCHES.mean() + 12] * 2)


def test_the_pandas_table_is_the_csv_file(tmp_path, tune):
    (tmp_path / "x.csv").write_text("level\n" + "\n".join(map(str, DURATIONS)))
    table = synth.surprisal_table([tmp_path / tune, tmp_path / "x.csv"], out=tmp_path / "out.csv")
    flags = dict.fromkeys(["change_detected", "in_prior"], bool)
    pd.testing.assert_frame_equal(table, pd.read_csv(tmp_path / "out.csv", dtype=flags))


def test_noise_has_no_change_unless_a_threshold_is_given(cli):
    noise = np.random.default_rng(0).normal(size=300)
    np.savetxt("noise.txt", noise)
    np.savetxt("shift.txt", noise + np.repeat([0, 5], [200, 100]))
    steady, shifted = cli("surprisal", "noise.txt", "shift.txt", "--json").json
    assert (steady["first_change"], shifted["first_change"]) == (None, 200)
    assert (sum(steady["change_detected"]), sum(shifted["change_detected"])) == (0, 100)
    (authors,) = cli("surprisal", "noise.txt", "--threshold", "0.5", "--json").json
    assert authors["change_probability"] == steady["change_probability"]
    assert authors["first_change"] == np.flatnonzero(np.array(steady["change_probability"]) > 0.5)[0]


def test_the_summary_names_the_features(cli, tune):
    header, row, _ = cli("surprisal", tune, "--feature", "pitch,ioi").out.splitlines()
    assert row[header.index("features") :].startswith("pitch, ioi ")


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set").mkdir()
    for path in ("book.abc", "set/book.abc"):
        Path(path).write_text("X:1\nK:C\nCDEFGABc\n\nX:2\nK:C\ncBAGEFDC\n")
    np.savetxt("z.txt", PITCHES)
    np.savetxt("set/z.txt", PITCHES)


def test_results_come_in_the_order_given(book, tune):
    melody = synth.Melody.isochronous(PITCHES, source="mine")
    inputs = ["book.abc", "z.txt", melody, tune, "z.txt", tune, "book.abc#tune=1", "set", "chorales/7"]
    expected = ["book.abc#tune=1", "book.abc#tune=2", "z.txt", "mine", tune, "z.txt", tune, "book.abc#tune=1"]
    expected += [str(Path("set", name)) for name in ("book.abc#tune=1", "book.abc#tune=2", "z.txt")]
    expected += ["chorales/7"]
    assert [report.source for report in synth.surprisal_reports(inputs)] == expected
    assert synth.surprisal_table(inputs).query("note == 1")["source"].tolist() == expected


def test_every_input_has_a_result_or_a_failure_in_the_order_given(book):
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("loudness\n1\n3\n2\n5\n")
    with pytest.raises(BatchError) as raised:
        synth.surprisal_reports(["a.csv", "book.abc", "gone.mid", "b.csv", "z.txt"], prior="chorales")
    assert [str(failure).split(":")[0] for failure in raised.value.failures] == ["a.csv", "gone.mid", "b.csv"]
    assert [report.source for report in raised.value.results] == [
        "book.abc#tune=1",
        "book.abc#tune=2",
        "z.txt",
    ]
