import csv

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from synth.audio.inputs import write_sound
from synth.audio.sound import Sound
from synth.intonation import inputs
from synth.intonation.stimuli import TIMES, Cubic, f0_of, speak

PEAK, DIP = Cubic(5, 1, -3, 0), Cubic(-2, -1, 3, 0)


def table(path, contour=PEAK, header="time,f0\n", row="{t},{f}\n"):
    path.write_text(
        header
        + "".join(row.format(t=t, ms=1000 * t, f=f) for t, f in zip(TIMES, f0_of(contour), strict=True))
    )


@pytest.fixture(autouse=True)
def files(tmp_path):
    table(tmp_path / "peak.csv")
    table(tmp_path / "dip.csv", DIP)
    (tmp_path / "tune.txt").write_text("C4 E4 D4")


def test_a_recording_matches_its_own_track_in_any_voice(cli, tmp_path):
    sound = speak(PEAK)
    write_sound(tmp_path / "man.wav", sound)
    woman = call(parselmouth.Sound(sound.samples.T, sound.rate), "Change gender", 60, 300, 1.15, 210, 1, 1)
    write_sound(tmp_path / "woman.flac", Sound(woman.values.T[:, [0, 0]] / 2, sound.rate))
    found = {
        (row["a"], row["b"]): row
        for row in cli("similarity", "woman.flac", "man.wav", "peak.csv", "dip.csv", "--json").json
    }
    assert found["woman.flac", "man.wav"]["similarity"] > 0.85
    assert found["man.wav", "peak.csv"]["similarity"] > 0.95
    assert found["man.wav", "dip.csv"]["similarity"] < 0.6
    assert "melodies" in found["man.wav", "dip.csv"]["model"]


def test_one_pair_with_every_output(cli, tmp_path):
    run = cli("similarity", "peak.csv", "tune.txt", "--plot", "p.svg", "--out", "p.csv")
    assert "untested on speech" in run.out
    assert "<svg" in (tmp_path / "p.svg").read_text()
    (row,) = csv.DictReader((tmp_path / "p.csv").read_text().splitlines())
    (record,) = cli("similarity", "peak.csv", "tune.txt", "--json").json
    assert float(row["similarity"]) == record["similarity"]
    assert record["distances"]["tempo"] is None
    assert "--force" in cli("similarity", "peak.csv", "dip.csv", "--out", "p.csv").error


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.PitchTier", "text file"),
        ("a.PitchTier", "short text file"),
        ("a.PitchTier", "binary file"),
        ("a.PitchTier", "PitchTier spreadsheet file"),
        ("a.PitchTier", "headerless spreadsheet file"),
        ("a.txt", "text file"),
        ("a.txt", "headerless spreadsheet file"),
    ],
)
def test_every_way_that_praat_saves_a_tier(cli, tmp_path, name, how):
    tier = call("Create PitchTier", "a", 0, 1)
    for point in zip(TIMES, f0_of(PEAK), strict=True):
        call(tier, "Add point", *point)
    call(tier, f"Save as {how}", str(tmp_path / name))
    assert cli("similarity", name, "peak.csv", "--register", "--json").json[0]["similarity"] == 1


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{t} {f}\n"),
        ("F0 (Hz);Time (s)\n", "{f};{t}\n"),
        ("time_ms\tfrequency\tconfidence\n", "{ms}\t{f}\t1\n"),
        ("time,pitch\n-0.01,0\n", "{t},{f}\n"),
        ("Time_s   F0_Hz\n-0.02   --undefined--\n-0.01   --undefined--\n", "{t}   {f}\n"),
        ("-0.02   --undefined--\n-0.01   --undefined--\n", "{t}   {f}\n"),
    ],
)
def test_tables_as_trackers_write_them(cli, tmp_path, header, row):
    table(tmp_path / "a.txt", header=header, row=row)
    assert cli("similarity", "a.txt", "peak.csv", "--register", "--json").json[0]["similarity"] == 1


def test_a_table_of_notes_is_a_melody(cli, tmp_path):
    (tmp_path / "notes.csv").write_text("time,pitch\n0,60\n0.5,64\n1.5,62\n")
    assert cli("similarity", "notes.csv", "tune.txt", "--json").json[0]["similarity"] == 1


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "time,f0\n0,0\n0.01,NaN\n", "no pitch at all"),
        ("a.csv", "time,pitch\n0,100\n0.01,101\n", "hertz or MIDI"),
        ("a.csv", "f0\n100\n110\n", "no times"),
        ("a.csv", "time,level\n0,100\n1,110\n", "name it f0"),
        ("a.csv", "time,f0\n" + "".join(f"{10 * n},100\n" for n in range(20)), "milliseconds"),
        (
            "a.PitchTier",
            'File type = "ooTextFile"\nObject class = "PitchTier"\n\n0\n1\n0\n',
            "no pitch at all",
        ),
        (
            "a.PitchTier",
            'File type = "ooTextFile"\nObject class = "PitchTier"\n\n0\n1\n3\n0 100\n',
            "damaged",
        ),
        ("a.docx", "words", "unknown extension"),
        ("a.wav", "words", "damaged"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    error = cli("similarity", name, "peak.csv").error
    assert name in error
    assert cause in error


def test_silence_and_misuse(cli, tmp_path):
    write_sound(tmp_path / "quiet.wav", Sound(np.zeros(8000), 8000))
    assert "quiet.wav: has no pitch at all" in cli("similarity", "quiet.wav", "peak.csv").error
    assert "two contours" in cli("similarity", "peak.csv").error
    assert "two contours" in cli("similarity", "peak.csv", "dip.csv", "--pairs", "p.csv").error
    assert "--part" in cli("similarity", "peak.csv", "dip.csv", "--part", "2").error


def test_a_table_of_pairs_reads_each_file_once_and_outlives_a_bad_one(cli, tmp_path, monkeypatch):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/pairs.csv").write_text(
        "a,b\n../peak.csv,../dip.csv\nlost.wav,../dip.csv\n../dip.csv,../lists/../peak.csv\nchorales/1,chorales/1\n"
    )
    read, reader = [], inputs.text_points
    monkeypatch.setattr(inputs, "text_points", lambda path: read.append(path) or reader(path))
    run = cli("similarity", "--pairs", "lists/pairs.csv", "--json")
    assert read == ["peak.csv", "dip.csv"]
    assert "lost.wav" in run.error
    assert [row["a"] for row in run.json] == ["../peak.csv", "../dip.csv", "chorales/1"]
    assert run.json[0]["similarity"] == run.json[1]["similarity"] < run.json[2]["similarity"]


def test_a_contour_in_the_folder_is_never_replaced_by_the_matrix(cli, tmp_path):
    before = (tmp_path / "dip.csv").read_bytes()
    assert "one of the inputs" in cli("similarity", ".", "--out", "dip.csv", "--force").error
    assert (tmp_path / "dip.csv").read_bytes() == before


def test_a_folder_gives_a_matrix_whatever_the_jobs(cli, tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/README.txt").write_text("Contours.")
    for number, row in enumerate(np.random.default_rng(0).uniform(-2, 2, (50, 4))):
        table(tmp_path / f"set/{number}.csv", Cubic(*row))
    assert "1,225 pairs" in cli("similarity", "set", "--out", "set/m.csv", "--plot", "m.png", "--jobs", 2).out
    matrix = np.loadtxt(tmp_path / "set/m.csv", delimiter=",", skiprows=1, usecols=range(1, 51))
    records = cli("similarity", "set", "--out", "set/m.csv", "--force", "--json", "--jobs", 1).json
    assert matrix[np.triu_indices(50, 1)].tolist() == [record["similarity"] for record in records]
    assert (matrix == matrix.T).all()
    assert (matrix.diagonal() == 1).all()
