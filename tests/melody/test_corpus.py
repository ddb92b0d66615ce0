import numpy as np
import pytest

from synth import BatchError, Melody, SynthError
from synth.melody.corpus import excerpts, load_corpus, load_melody
from synth.melody.midi import midi_bytes


def scale(length):
    return Melody.isochronous(40 + np.arange(length) % 50)


def notes(melody):
    return melody.source, melody.timed, np.array([melody.onsets, melody.durations, melody.pitches]).tolist()


def assert_sources_load_again(corpus):
    assert len({melody.source for melody in corpus.melodies}) == len(corpus.melodies)
    for melody in corpus.melodies:
        assert notes(load_melody(melody.source)) == notes(melody)


def test_the_default_is_39_different_soprano_lines():
    corpus = load_corpus()
    assert len({tuple(np.diff(melody.pitches)) for melody in corpus.melodies}) == 39
    assert all(50 <= len(melody) <= 64 for melody in corpus.melodies)
    assert_sources_load_again(corpus)


@pytest.mark.parametrize(("length", "expected"), [(5, [5]), (113, [113]), (114, [57, 57]), (200, [57] * 3)])
def test_short_melodies_stay_whole_and_long_ones_are_cut(length, expected):
    cuts = excerpts(scale(length))
    assert [len(cut) for cut in cuts] == expected
    assert all(cut.onsets[0] == 0 for cut in cuts)
    assert np.concatenate([cut.pitches for cut in cuts]).tolist() == scale(sum(expected)).pitches.tolist()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "set #2"
    (folder / "more").mkdir(parents=True)
    (folder / "more" / "long.mid").write_bytes(midi_bytes(scale(120)))
    (folder / "10.txt").write_text("60 62 64")
    (folder / "2.txt").write_text("C4 E4")
    (folder / "book.abc").write_text("X:1\nK:C\nCDE|\n\nX:2\nK:G\nFGA|\n")
    (folder / "broken.mid").write_text("not MIDI")
    (folder / "README.txt").write_text("My melodies")
    (folder / "index.tsv").write_text("file\tnotes\n2.txt\t2\n")
    return folder


def test_a_folder_gives_its_melodies_and_names_its_bad_files(folder):
    corpus = load_corpus(folder)
    names = [melody.source[len(str(folder)) + 1 :].replace("\\", "/") for melody in corpus.melodies]
    assert names == [
        "2.txt",
        "10.txt",
        "book.abc#tune=1",
        "book.abc#tune=2",
        "more/long.mid#1",
        "more/long.mid#2",
    ]
    (failure,) = corpus.failures
    assert "broken.mid: is not a MIDI file" in str(failure)
    assert_sources_load_again(corpus)


def test_workers_read_the_same_as_one_process(folder):
    alone = load_corpus(folder, jobs=1)
    assert list(map(notes, load_corpus(folder, jobs=2).melodies)) == list(map(notes, alone.melodies))


def test_a_folder_has_one_notice_and_its_sources_keep_the_part(tmp_path, caplog):
    caplog.set_level("INFO")
    for name in "ab":
        (tmp_path / f"{name}.abc").write_text(f'X:1\nK:C\nV:1\nc|\nV:2 name="Viola #2"\n{"CD" * 60}|\n')
    load_corpus(tmp_path)
    assert len(caplog.records) == 1
    violas = load_corpus(tmp_path, part="viola #2")
    assert [melody.pitches[0] for melody in violas.melodies] == [60, 62, 60, 62]
    assert_sources_load_again(violas)


def test_one_tune_of_a_book_is_announced(folder, caplog):
    caplog.set_level("INFO")
    assert load_melody(folder / "book.abc").pitches.tolist() == [60, 62, 64]
    assert "has 2 tunes" in caplog.text


def test_a_folder_of_bad_files_names_them_all(tmp_path):
    for name in ("a.mid", "b.txt"):
        (tmp_path / name).touch()
    with pytest.raises(BatchError, match=r"a.mid: is empty.*\n.*b.txt: is empty"):
        load_corpus(tmp_path)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("chorales/40", "1 to 39"),
        ("chorales", "chorales/1"),
        ("nowhere.mid", "no such file"),
        ("x" * 5000, "no such file"),
        ("more/long.mid#3", "1 to 2"),
        ("book.abc#tune=0", "1 to 2"),
        ("2.txt#part=2", "no part"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_source_gets_the_cure(folder, monkeypatch, source, cause):
    monkeypatch.chdir(folder)
    with pytest.raises(SynthError, match=cause):
        load_melody(source)
