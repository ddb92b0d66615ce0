"""What users pass: objects give what files give, and each input has a result or a failure, in order."""

from pathlib import Path

import music21
import numpy as np
import pandas as pd
import parselmouth
import pretty_midi
import pytest
import scipy.io.wavfile
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import synth
from synth import BatchError, SynthError
from tests.release.material import RATE, syllables

PITCHES = [60, 62, 64, 65, 67, 65, 64, 62, 60, 64, 67, 72, 67, 64, 62, 60]
NAMES = "C4 D4 E4 F4 G4 F4 E4 D4 C4 E4 G4 C5 G4 E4 D4 C4"


def as_pretty_midi(seconds=1 / 3):
    midi, violin = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(40)
    violin.notes = [pretty_midi.Note(80, p, i * seconds, (i + 1) * seconds) for i, p in enumerate(PITCHES)]
    midi.instruments.append(violin)
    return midi


def as_stream():
    notes = [music21.note.Note(pitch) for pitch in PITCHES]
    return music21.stream.Stream([music21.key.Key("C"), music21.meter.TimeSignature("3/4"), *notes])


MELODIES = {
    "list": lambda: PITCHES,
    "tuple": lambda: tuple(PITCHES),
    "array": lambda: np.array(PITCHES),
    "column": lambda: pd.Series(PITCHES, index=range(5, 21)),
    "names": NAMES.split,
    "array of names": lambda: np.array(NAMES.split()),
    "text": lambda: NAMES,
    "Melody": lambda: synth.Melody.isochronous(PITCHES),
    "PrettyMIDI": as_pretty_midi,
    "music21": as_stream,
}
SOUNDS = {
    "soundfile": soundfile.read,
    "scipy": scipy.io.wavfile.read,
    "channels first": lambda path: (np.stack([soundfile.read(path)[0]] * 2), float(RATE)),
    "ours": synth.read_sound,
    "parselmouth": parselmouth.Sound,
    "path": Path,
}


@pytest.fixture
def voice(cli):
    soundfile.write("voice.wav", syllables(0.7, np.random.default_rng(0))[0], RATE)
    return "voice.wav"


@pytest.mark.parametrize("kind", MELODIES)
def test_every_function_takes_every_kind_of_melody(cli, kind):
    melody = MELODIES[kind]()
    assert synth.load_melody(melody).pitches.tolist() == PITCHES
    assert synth.show_corpus(melody)[0].pitches.tolist() == PITCHES
    assert synth.render(melody, "a.wav").notes == len(PITCHES)
    assert synth.render_melody(melody).duration > 2
    assert synth.similarity(melody, PITCHES).similarity == pytest.approx(1)
    assert synth.score([melody, melody])[1].source == (NAMES if kind == "text" else "melody 2")
    assert synth.surprisal_table(melody)["pitch"].tolist() == PITCHES


def test_other_libraries_scores_keep_their_times_key_and_metre():
    np.testing.assert_allclose(synth.load_melody(as_pretty_midi()).onsets, np.arange(16) / 3, atol=1e-4)
    melody = synth.load_melody(as_stream())
    assert (str(melody.key), str(melody.metre), melody.onsets[3]) == ("C major", "3/4", 1.5)


@pytest.mark.parametrize("kind", SOUNDS)
def test_every_function_takes_every_kind_of_sound(voice, kind):
    sound = SOUNDS[kind](voice)
    assert synth.transcribe(sound)[0].notes == synth.transcribe(voice)[0].notes
    assert synth.score(sound)[0].illusion == pytest.approx(synth.score(voice)[0].illusion)
    assert synth.similarity(sound, voice).similarity == pytest.approx(1)
    assert synth.find(sound)[0].sound().duration == synth.find(voice)[0].sound().duration
    assert synth.autotune(sound, "a.wav")[0].voices == synth.autotune(voice, "b.wav")[0].voices
    copy = soundfile.read(synth.write_sound("copy.wav", sound), always_2d=True)[0]
    np.testing.assert_array_equal(copy[:, 0], soundfile.read(voice)[0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: synth.load_melody([60, "H4"]), "'H4' is not a pitch"),
        (lambda: synth.load_melody([440, 494]), "not a MIDI pitch"),
        (lambda: synth.load_melody([60, np.nan]), "not a MIDI pitch"),
        (lambda: synth.load_melody(None), "NoneType.* give a melody"),
        (lambda: synth.load_melody(pretty_midi.PrettyMIDI()), "melody: holds no pitched notes"),
        (lambda: synth.load_melody(music21.pitch.Pitch("C4")), "^melody: "),
        (lambda: synth.score([]), "no input"),
        (lambda: synth.score(np.random.default_rng(0).normal(size=RATE)), r"\(samples, rate\)"),
        (lambda: synth.transcribe(np.zeros(RATE)), r"\(samples, rate\)"),
        (lambda: synth.transcribe((np.full(9, np.nan), RATE)), "NaN"),
        (lambda: synth.transcribe((np.arange(9), RATE)), "unknown full scale"),
        (lambda: synth.transcribe((np.zeros(9), 0.5)), "whole rate"),
        (lambda: synth.transcribe("chorales/7"), "not a recording"),
    ],
)
def test_a_bad_object_gets_one_line(call, cause):
    with pytest.raises(SynthError, match=cause) as caught:
        call()
    assert "\n" not in str(caught.value)


#: What each input stands for. The names with "bad" fail.
STANDS_FOR = {
    "book.abc": ["book.abc#tune=1", "bad book.abc", "book.abc#tune=3"],
    "tune.txt": ["tune.txt"],
    "book.abc#tune=3": ["book.abc#tune=3"],
    "chorales/2": ["chorales/2"],
    "folder": ["folder/2.txt", "bad folder/9.mid", "folder/10.txt"],
    "missing.mid": ["bad missing.mid"],
    "empty": ["bad empty"],
}


@pytest.mark.parametrize("function", ["score", "surprisal_reports"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(st.lists(st.sampled_from(list(STANDS_FOR)), min_size=1, max_size=5))
def test_every_input_has_a_result_or_a_failure_in_order(cli, function, inputs):
    Path("book.abc").write_text("X:1\nK:C\nCDEF GABc|\n\nX:2\nK:C\nz4|\n\nX:3\nK:G\nGABc dBAG|\n")
    for folder in ("folder", "empty"):
        Path(folder).mkdir(exist_ok=True)
    for shift, name in enumerate(["tune.txt", "folder/2.txt", "folder/10.txt"]):
        Path(name).write_text("pitch\n" + "\n".join(str(pitch + shift) for pitch in PITCHES))
    Path("folder/9.mid").write_text("not MIDI")
    try:
        results, failures = getattr(synth, function)(inputs), []
    except BatchError as error:
        results, failures = error.results, error.failures
    expected = [name for given in inputs for name in STANDS_FOR[given]]
    assert [result.source for result in results] == [name for name in expected if "bad" not in name]
    bad = [name.removeprefix("bad ") for name in expected if "bad" in name]
    assert all(str(failure).startswith(name) for failure, name in zip(failures, bad, strict=True))


def test_a_matrix_and_a_transcription_take_their_inputs_the_same_way(cli, voice):
    Path("book.abc").write_text("X:1\nK:C\nCDEF GABc|\n\nX:2\nK:G\nGABc dBAG|\n")
    Path("empty").mkdir()
    with pytest.raises(BatchError, match=r"^empty: holds no usable file") as caught:
        synth.similarity_matrix(["book.abc", "empty", voice])
    assert caught.value.results.names == ["book.abc#tune=1", "book.abc#tune=2", voice]
    run = cli("transcribe", "empty", voice, "--json")
    assert [each["source"] for each in run.json] == [voice] and "empty" in run.error
