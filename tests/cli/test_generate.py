import json
from pathlib import Path

import music21
import numpy as np
import pretty_midi
import pytest
import soundfile

import synth

QUICK = ("--no-plot", "--no-audio", "--json")
TUNE = [60, 62, 64, 65, 67, 65, 64, 62, 60, 64, 67, 72, 67, 64, 60, 62]


def test_the_main_job_twice(cli):
    first = cli("generate", "--D", "short")
    before = {path: path.read_bytes() for path in Path("synth-out").iterdir()}
    assert sorted(path.suffix for path in before) == [".json", ".mid", ".png", ".wav"]
    assert "bits" in first.out and all(str(path) in first.out for path in before)
    (second,) = cli("generate", "--D", "short", "--no-plot", "--json").json
    assert all(path.read_bytes() == data for path, data in before.items())
    assert (
        second["pitches"] != json.loads(next(d for p, d in before.items() if p.suffix == ".json"))["pitches"]
    )


@pytest.mark.parametrize(("instrument", "program"), [("violin", 40), ("clarinet", 71)])
def test_praat_hears_the_pitches_of_the_midi_file(cli, hear, instrument, program):
    (record,) = cli("generate", "--seed", 4, "--instrument", instrument, "--no-plot", "--json").json
    (track,) = pretty_midi.PrettyMIDI(record["files"]["midi"]).instruments
    assert track.program == program and [note.pitch for note in track.notes] == record["pitches"]
    np.testing.assert_allclose([n.start for n in track.notes], np.arange(len(track.notes)) / 7, atol=1e-3)
    np.testing.assert_allclose(hear(*soundfile.read(record["files"]["wav"])), record["pitches"], atol=0.05)


def test_the_record_makes_the_same_files_again_and_replaces_nothing_unasked(cli):
    arguments = ("generate", "--seed", 2, "--keep-rhythm", "--instrument", "clarinet", "--no-plot", "--json")
    (record,) = cli(*arguments).json
    (again,) = cli(
        "generate", "--again", record["files"]["record"], "--out", "é 2", "--no-plot", "--json"
    ).json
    for kind in ("wav", "midi"):
        assert Path(again["files"][kind]).read_bytes() == Path(record["files"][kind]).read_bytes()
    assert "--force" in cli(*arguments).error
    assert cli(*arguments, "--force").json == [record]
    assert "--seed" in cli("generate", "--again", record["files"]["record"], "--seed", 1).error
    Path("new.json").write_text(json.dumps(record | {"format_version": 3}))
    assert "upgrade" in cli("generate", "--again", "new.json").error


def test_a_stored_record_of_version_1_opens(tmp_path):
    (generation,) = synth.remake(Path(__file__).with_name("generation-v1.json"), tmp_path, plot=False)
    (track,) = pretty_midi.PrettyMIDI(str(generation.files["midi"])).instruments
    assert [note.pitch for note in track.notes] == generation.pitches and generation.original == TUNE


@pytest.mark.parametrize("options", [{}, {"D": 2, "search": "exhaustive"}, {"target": 1}], ids=str)
def test_count_gives_different_melodies_whose_settings_repeat_them(options):
    generations = synth.generate(TUNE, count=4, seed=1, **options)
    assert len({tuple(generation.pitches) for generation in generations}) == 4
    for generation in generations:
        assert synth.generate(**generation.settings)[0].pitches == generation.pitches


def test_a_melody_is_the_same_alone_in_a_batch_and_on_any_number_of_cores(cli):
    options = ("generate", "--seed", 5, "--search", "beam", "--beam-width", 2, "--D", "long", *QUICK)
    one, two = (cli(*options, "--count", 5, "--jobs", jobs, "--force").json for jobs in (1, 2))
    assert one == two and len({record["source"] for record in one}) == 5
    assert cli(*options, "--melody", one[3]["source"], "--force").json == [one[3]]


def test_a_users_folder_is_done_apart_from_its_bad_files(cli, tmp_path):
    (tmp_path / "tunes").mkdir()
    for name, text in {"a.txt": TUNE, "b.txt": TUNE[::-1], "tiny.txt": [60, 62]}.items():
        (tmp_path / "tunes" / name).write_text(" ".join(map(str, text)))
    (tmp_path / "tunes" / "broken.mid").write_bytes(b"MThd")
    run = cli("generate", "--corpus", "tunes", "--all", *QUICK)
    assert run.code == 1 and "broken.mid" in run.err and "tiny.txt: too short" in run.err
    assert [record["original"] for record in run.json] == [TUNE, TUNE[::-1]]
    assert all(set(record["pitches"]) <= set(TUNE) for record in run.json)


def test_a_long_piece_is_cut(cli):
    Path("long.txt").write_text(" ".join(map(str, TUNE * 20)))
    run = cli("generate", "--melody", "long.txt", *QUICK)
    assert "#2" in run.err and run.json[0]["original"] == (TUNE * 4)[:57]
    assert len(cli("generate", "--melody", "long.txt", "--all", *QUICK).json) == 5


def test_onset_length_and_rhythm(cli):
    rows = "".join(f"{i + i % 2 / 4},0.5,{pitch}\n" for i, pitch in enumerate(TUNE))
    Path("tune.csv").write_text("onset,duration,pitch\n" + rows)
    (record,) = cli(
        "generate", "--melody", "tune.csv", "--onset", 5, "--length", 4, "--keep-rhythm", *QUICK
    ).json
    assert (record["onset"], record["pitches"][:5]) == (5, TUNE[:5])
    assert record["onsets_s"] == [0, 1.25, 2, 3.25, 4, 5.25, 6, 7.25, 8]


def test_an_unreachable_target_is_reported_with_what_was_reached(cli):
    run = cli("generate", "--target", 30, "--seed", 1, *QUICK)
    (record,) = run.json
    assert (
        record["target_reached"] is False
        and f"{record['gain_bits']:.2f}" in run.err
        and record["gain_bits"] > 2
    )


def test_scores_are_those_of_their_own_commands(cli):
    (record,) = cli("generate", "--seed", 1, "--musicality", "--similarity", *QUICK).json
    assert record["musicality"] == pytest.approx(
        cli("score", record["files"]["midi"], "--json").json[0]["musicality"], abs=1e-3
    )
    assert 0 <= record["similarity"] < 1


def test_a_floor_on_musicality_costs_surprisal():
    (free,) = synth.generate("chorales/3", seed=1, musicality=True)
    (bound,) = synth.generate("chorales/3", seed=1, min_musicality=0.6)
    assert free.musicality < 0.6 <= bound.musicality and 0.5 < bound.gain_bits < free.gain_bits


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--D", "70"], "D cannot be"),
        (["--melody", "absent.mid"], "absent.mid"),
        (["--instrument", "kazoo"], "kazoo"),
        (["--count", 0], "count"),
        (["--seed", -1], "seed"),
        (["--onset", 500], "--onset 500"),
        (["--keep-rhythm", "--notes-per-second", 3], "only one"),
        (["--wrong"], "--wrong"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(cli, arguments, cause):
    assert cause in cli("generate", *arguments).error
    assert not list(Path().iterdir())


def test_count_goes_on_when_every_first_note_is_taken():
    options = {"D": 1, "search": "exhaustive", "range": "62-64", "length": 4, "seed": 1}
    generations = synth.generate(TUNE, count=30, **options)
    assert len({tuple(generation.pitches) for generation in generations}) == 30
    assert synth.generate(**generations[-1].settings)[0].pitches == generations[-1].pitches
    with pytest.raises(synth.BatchError, match="only 3 different") as caught:
        synth.generate(TUNE, count=5, **options | {"length": 1})
    assert sorted(generation.pitches[-1] for generation in caught.value.results) == [62, 63, 64]


@pytest.mark.parametrize("arguments", [["generate"], ["dichotic", "--out", "set"]])
def test_new_melodies_are_not_written_into_their_corpus(cli, arguments):
    Path("a.txt").write_text(" ".join(map(str, TUNE)))
    assert "within the corpus" in cli(*arguments, "--corpus", ".").error
    assert list(Path().iterdir()) == [Path("a.txt")]


def test_a_name_with_a_sharp_and_japanese_letters(cli, recwarn):
    Path("C#").mkdir()
    Path("C#/春の海.txt").write_text(" ".join(map(str, TUNE)))
    run = cli("generate", "--melody", "C#/春の海.txt", "--no-audio", "--json")
    assert Path(run.json[0]["files"]["figure"]).name.startswith("春の海_short")
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_a_low_tune_is_continued_in_its_register_and_key(cli):
    tune = np.subtract(TUNE, 14)
    np.savetxt("low.txt", tune, fmt="%d")
    (record,) = cli("generate", "--melody", "low.txt", "--in-key", "--D", "2", "--seed", 1, *QUICK).json
    new = np.array(record["pitches"][record["onset"] :])
    assert (record["transposition"], record["key"]) == (-24, "Bb major")
    assert new.min() < tune.mean() < new.max() and set(new % 12) <= {10, 0, 2, 3, 5, 7, 9}
    assert synth.generate(**record["settings"])[0].pitches == record["pitches"]
    (far,) = cli("generate", "--melody", "low.txt", "--no-transpose", *QUICK).json
    assert far["transposition"] == 0 and min(far["pitches"][far["onset"] :]) >= 60


@pytest.mark.parametrize(
    "arguments",
    [
        ["generate", "--melody", "tunes/a.txt"],
        ["generate", "--corpus", "tunes"],
        ["dichotic", "--out", "set", "--corpus", "tunes", "--conditions", "short"],
        ["dichotic", "--out", "set", "--melody", "tunes/a.txt"],
        ["dichotic", "--out", "set", "--melody", "chorales/1", "--against", "tunes/a.txt"],
        ["render", "tunes/a.txt"],
    ],
    ids=" ".join,
)
def test_a_rhythm_that_is_not_there_cannot_be_kept(cli, arguments):
    Path("tunes").mkdir()
    np.savetxt("tunes/a.txt", TUNE, fmt="%d")
    assert "a.txt: holds pitches but no rhythm" in cli(*arguments, "--keep-rhythm").error
    assert list(Path().iterdir()) == [Path("tunes")]


def test_the_settings_hold_the_rhythm_of_a_melody_object():
    tune = synth.Melody(np.arange(16.0) ** 1.5, np.ones(16), np.array(TUNE))
    (first,) = synth.generate(tune, keep_rhythm=True, seed=1)
    (again,) = synth.generate(**json.loads(json.dumps(first.settings)))
    assert again.pitches == first.pitches and again.onsets_s == tune.onsets.tolist()


def test_a_kept_waltz_is_written_as_a_waltz_in_its_key(cli):
    bars = "D|G2A|B2c|d2^f|g3|d2c|B2A|G2^F|G2|"
    Path("waltz.abc").write_text(f"X:1\nM:3/4\nL:1/4\nQ:1/4=150\nK:Gm\n{bars}\n")
    (record,) = cli(
        "generate", "--melody", "waltz.abc", "--keep-rhythm", "--no-plot", "--seed", 1, "--json"
    ).json
    (again,) = cli(
        "generate", "--again", record["files"]["record"], "--out", "again", "--no-plot", "--json"
    ).json
    cli("render", "waltz.abc", "--out", "rendered.musicxml")
    for path in (record["files"]["musicxml"], again["files"]["musicxml"], "rendered.musicxml"):
        score = music21.converter.parse(path).flatten()
        assert (score.timeSignature.ratioString, score.keySignature.sharps) == ("3/4", -2)
        assert [note.quarterLength for note in score.notesAndRests] == [1, *[2, 1] * 3, 3, *[2, 1] * 3, 2]
    midi = synth.load_melody(record["files"]["midi"])
    assert (str(midi.key), str(midi.metre), midi.metre.pickup, midi.tempo.rates) == (
        "G minor",
        "3/4",
        1,
        (150,),
    )
