"""``synth study new`` and ``export``, and what they make of bad input."""

import csv

import numpy as np
import pytest
import soundfile

from experiments.study_rig import tone_set
from synth.intonation.ratings import read_ratings
from synth.intonation.stimuli import pair_list
from synth.study.checks import Attempt
from synth.study.definition import load_study
from synth.study.responses import Response, sample_count
from synth.study.store import Store

ODD = tuple(f"{digit}.wav" for digit in "13579")
QUICK = ["--no-compare", "--max-features", 1, "--ambiguous", 0, "--jobs", 1, "--seed", 1]


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def collect(folder, people):
    """Each person rates every trial: clips with odd numbers high, and all else low."""
    study, rng = load_study(folder), np.random.default_rng(0)
    with Store(study) as store:
        for person in people:
            listener = store.enrol({"id": person}).number
            store.save_check(listener, Attempt("volume", 1), [])
            for number, trial in enumerate(store.trials(listener), 1):
                values = [0] * sample_count(study.settings, trial)
                rating = 0.3 * rng.random() + 0.7 * trial.get("file", "").endswith(ODD)
                store.save_trial(listener, number, Response(values=values, rating=rating))


def test_new_builds_a_dichotic_set(cli, tmp_path):
    options = ["--count", 2, "--conditions", "control", "--seed", 5, "--jobs", 1, "--json"]
    made = cli("study", "new", "dichotic", "s", *options).json
    assert (made["stimuli"], made["trials"], made["conditions"], made["seed"]) == (4, 4, ["control"], 5)
    assert {row["seed"] for row in load_study(tmp_path / "s").stimuli} == {5}
    assert sorted(path.name for path in (tmp_path / "s").iterdir()) == ["stimuli", "study.toml"]
    assert cli("study", "status", "s", "--json").json["participants"] == 0
    assert "no data yet" in cli("study", "export", "s").error


def test_new_names_damaged_and_short_melodies_and_uses_the_rest(cli, tmp_path):
    (tmp_path / "tunes").mkdir()
    for name, notes in (("a", 36), ("b", 40), ("jingle", 20)):
        pitches = np.random.default_rng(notes).integers(60, 72, notes)
        (tmp_path / f"tunes/{name}.txt").write_text(" ".join(map(str, pitches)))
    (tmp_path / "tunes/broken.mid").write_bytes(b"MThd")
    options = ["--corpus", "tunes", "--conditions", "control", "--jobs", 1]
    run = cli("study", "new", "dichotic", "s", *options)
    assert run.code == 1 and "Trials for each listener: 4" in run.out
    assert "broken.mid" in run.err and "jingle.txt: is too short" in run.err and ".new-" not in run.err
    study = load_study(tmp_path / "s")
    assert {study.path_of(row["file"]) for row in study.stimuli} == set(tmp_path.glob("s/stimuli/audio/*"))
    assert {row["melody"] for row in study.stimuli} == {"tunes/a.txt", "tunes/b.txt"}
    (tmp_path / "tunes/b.txt").unlink()
    assert "two usable melodies" in cli("study", "new", "dichotic", "t", *options).err
    assert not (tmp_path / "t").exists()


def test_new_names_every_bad_clip_and_uses_the_rest(cli, tmp_path):
    (tmp_path / "clips").mkdir()
    for name, level, seconds in (("good", 0.1, 1), ("silent", 0, 1), ("long", 0.1, 31), (" b", 0.1, 1)):
        soundfile.write(tmp_path / f"clips/{name}.wav", np.full(8000 * seconds, level, float), 8000)
    run = cli("study", "new", "illusion", "s", "--stimuli", "clips")
    assert run.code == 1 and "silent.wav: is silent" in run.err and "long.wav: lasts 31.0 s" in run.err
    assert [row["file"] for row in load_study(tmp_path / "s").stimuli] == ["good.wav"]


def test_a_rounded_duration_does_not_get_a_true_answer_refused(cli, tmp_path):
    (tmp_path / "clips").mkdir()
    soundfile.write(tmp_path / "clips/a.wav", np.full(11272, 0.1), 8000)
    (tmp_path / "clips/manifest.csv").write_text("file,duration_s\na.wav,1.39\n")
    cli("study", "new", "illusion", "s", "--stimuli", "clips")
    study = load_study(tmp_path / "s")
    # Eight times 1.409 s and seven pauses are 18.272 s, which a browser samples at 0, 0.1 ... 18.2 s.
    assert sample_count(study.settings, study.stimuli[0]) == 183


def test_new_copies_the_chosen_conditions_with_their_numbers(cli, tmp_path):
    tone_set(tmp_path / "set")
    assert cli("study", "new", "dichotic", "s", "--stimuli", "set", "--conditions", "short").code == 0
    assert [row["gain_bits"] for row in load_study(tmp_path / "s").stimuli] == [-0.5, -0.5, 0.5, 0.5]
    assert "--force" in cli("study", "new", "dichotic", "s", "--stimuli", "set").error
    assert cli("study", "new", "dichotic", "s", "--stimuli", "s/stimuli", "--force").code == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (",2.0,", ",1.9,", "line 2: tune0-short-violin-left.flac is too short"),
        (",2.0,", ",2.1,", "2.40 s after"),
        (",2.0,", ",soon,", "not a finite number"),
        (",left,", ",both,", "write left or right"),
        (",clarinet,", ",violin,", "both of two instruments"),
        ("tune0-short-violin-left.flac", "../elsewhere.flac", "is outside"),
        ("tune0-short-violin-left.flac", "absent.flac", "cannot be read"),
        ("tune0-short-violin-left.flac", "tune1-short-violin-left.flac", "listed twice"),
        ("tune0-short-violin-left.flac", "mono.wav", "same in both ears"),
        ("onset_s", "start", "no column 'onset_s'"),
    ],
)
def test_a_bad_set_is_refused_and_leaves_nothing(cli, tmp_path, old, new, message):
    manifest = tone_set(tmp_path / "set") / "manifest.csv"
    soundfile.write(tmp_path / "set/mono.wav", np.full(36000, 0.1), 8000)
    manifest.write_text(manifest.read_text().replace(old, new, 1))
    assert message in cli("study", "new", "dichotic", "s", "--stimuli", "set").error
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("attention s", "one of dichotic"),
        ("illusion s", "--stimuli"),
        ("intonation s --corpus chorales", "--corpus does not apply"),
        ("dichotic s --stimuli set --count 3", "--count does not apply"),
        ("dichotic s --demo a.wav", "--demo does not apply"),
        ("dichotic s --count 1", "count cannot be 1"),
    ],
)
def test_options_are_never_ignored(cli, arguments, message):
    assert message in cli("study", "new", *arguments.split()).error


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = 3", "upgrade synth"),
        ("block = 30", "blocks = 30", "trials.blocks is not a setting"),
        ("block = 30", "block = 0", "trials.block cannot be 0"),
        ("gap_s = 0.5", "gap_s = 0,5", "not valid TOML"),
        ("gap_s = 0.5", "gap_s = nan", "trials.gap_s cannot be nan"),
        ('url = ""', 'url = "javascript:alert(1)"', "https://"),
        ('url = ""', 'url = "https://a.example/{PROLIFIC_ID}"', "cannot fill in {PROLIFIC_ID}"),
        ('url = ""', 'url = "https://a.example/{"', "completion.url"),
        ('url = ""', 'url = "https://a.example/?survey_code=XXXX"', "{survey_code}"),
    ],
)
def test_bad_settings_get_one_line(cli, tmp_path, old, new, message):
    cli("study", "new", "intonation", "s")
    path = tmp_path / "s/study.toml"
    path.write_text(path.read_text().replace(old, new, 1))
    assert message in cli("study", "status", "s").error


def test_illusion_export_goes_into_train(cli, tmp_path):
    (tmp_path / "clips").mkdir()
    time, lines = np.arange(16000) / 8000, ["File;Speaker"]
    for clip in range(13):
        syllables = 120 * 2 ** (np.sin(np.floor(4 * time) * (clip + 1)) / 4)
        voice = np.sin(2 * np.pi * np.cumsum(syllables) / 8000) * np.sin(4 * np.pi * time) ** 2
        soundfile.write(tmp_path / f"clips/é {clip}.wav", 0.3 * voice, 8000)
        lines.append(f"é {clip}.wav;0{clip // 2}")
    (tmp_path / "clips/manifest.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    cli("study", "new", "illusion", "s", "--stimuli", "clips", "--demo", "clips/é 12.wav", "--seed", 1)
    collect(tmp_path / "s", ["=1+1", "b", "c", "b"])
    paths = cli("study", "export", "s", "--out", "far/away", "--json").json
    ratings = rows_of(tmp_path / paths["ratings"])
    assert list(ratings[0]) == ["file", "listener", "rating", "speaker"] and len(ratings) == 3 * 12
    assert {row["speaker"] for row in ratings} == {f"0{n}" for n in range(6)}
    assert rows_of(tmp_path / paths["participants"])[0]["person"] == "'=1+1"
    run = cli("train", "illusion", "s/stimuli", paths["ratings"], *QUICK)
    assert run.code == 0, run.err
    assert "--force" in cli("study", "export", "s", "--out", "far/away").error
    assert "holds participants' data" in cli("study", "new", "intonation", "s", "--force").error


def test_intonation_export_holds_each_listeners_own_pairs_and_goes_into_train(cli, tmp_path):
    cli("study", "new", "intonation", "s", "--seed", 2)
    collect(tmp_path / "s", ["a", "b"])
    ratings = rows_of(tmp_path / cli("study", "export", "s", "--json").json["ratings"])
    expected = [pair for listener in (1, 2) for pair in pair_list(2, listener)[10:]]
    assert [(r["a"], r["b"], r["subset"]) for r in ratings] == [
        (str(p.a), str(p.b), p.subset) for p in expected
    ]
    assert read_ratings("s/export/ratings.csv").rating.tolist() == [float(r["rating"]) for r in ratings]


def test_a_folder_from_find_gives_its_phrases_and_not_their_loops(cli, tmp_path):
    for name in ("phrases", "loops"):
        (tmp_path / "found" / name).mkdir(parents=True)
        soundfile.write(tmp_path / "found" / name / "1.wav", np.full(800, 0.1), 8000)
    (tmp_path / "found/found.csv").write_text("file,loop,illusion\nphrases/1.wav,loops/1.wav,0.8\n")
    cli("study", "new", "illusion", "s", "--stimuli", "found")
    (clip,) = load_study(tmp_path / "s").stimuli
    assert (clip["file"], clip["illusion"], clip["duration_s"]) == ("phrases/1.wav", 0.8, 0.1)
