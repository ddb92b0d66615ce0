"""Tables as other programs write them: what their columns mean, or a message that says what is unclear."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from synth import SynthError
from synth.expectation.reader import Reader
from synth.inputs import gather
from synth.intonation.f0 import text_points
from synth.melody.corpus import load_melody
from synth.melody.inputs import MELODIES
from synth.parallel import divide
from synth.tables import read_table, write_numbers

nan = np.nan
BASIC_PITCH = "start_time_s,end_time_s,pitch_midi,velocity,pitch_bend\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meanings")

    def save(text, name="table.csv"):
        (folder / name).write_bytes(text.encode())
        return str(folder / name)

    return save


def series(path, *features):
    found, failures = divide(Reader(features, None, None, 1).read(gather(path, MELODIES)))
    if failures:
        raise failures[0]
    return found[0]


def lines(template, count=12):
    return "".join(
        template.format(n=n, t=n / 100, x=n * 7 % 5 + 0.5, f=100 + n * 1.3) + "\n" for n in range(count)
    )


NOTES = {
    "basic-pitch": BASIC_PITCH + "2,3,64,70,1,1,0,-1\n1,1.5,62,80\n0.5,1,60,80,1,1\n",
    "basic-pitch with a bass": BASIC_PITCH + "2,3,64,70,1\n1,1.5,62,80,0\n0.51,2,48,9,1\n0.5,1,60,80,1,1\n",
    "basic-pitch from a spreadsheet": BASIC_PITCH.replace("\n", ",,\n")
    + "2,3,64,7,1,1,0\n1,1.5,62,8,,,\n.5,1,60,8,1,,\n",
    "aubionotes": "0.500000\n60.000000\t0.500000\t1.000000\n62.000000\t1.000000\t1.500000\n"
    "64.000000\t2.000000\t3.000000\n3.200000\n",
    "aubio notes": "\ufeff0.500000\t\r\n60.000000\t0.500000\t1.000000\t\r\n"
    "62.000000\t1.000000\t1.500000\t\r\n"
    "2.000000\t\r\n64.000000\t2.000000\t3.000000\t\r\n3.200000\t",
    "Tony": "0.500000000,261.626,0.500000000,\n1.000000000,293.665,0.500000000,la\n"
    "2.000000000,329.628,1.000000000\n",
    "Sonic Visualiser": "TIME,VALUE,DURATION,LEVEL,LABEL\n"
    ".5,261.626,.5,.8,C4\n1,293.665,.5,.8,\n2,329.628,1,.8\n",
    "a MIDI layer": "0.500000000,60,0.500000000,0.8\n1.000000000,62,0.500000000,0.8\n"
    "2.000000000,64,1.000000000,0.8\n",
    "pretty_midi": ",start,end,pitch,velocity,is_drum\n"
    "0,.5,1,60,9,False\n1,1,1.5,62,9,False\n2,2,3,64,9,False\n3,1.6,1.7,81,9,True\n",
    "MAPS": "OnsetTime\tOffsetTime\tMidiPitch\n0.5\t1\t60\n1\t1.5\t62\n2\t3\t64\n",
    "hertz": "onset,duration,Pitch (Hz)\n.5,.5,261.626\n1,.5,293.665\n1.5,.5,0\n2,1,329.628\n",
    "note-offs": "time,note,velocity\n.5,60,9\n1,62,9\n1.5,62,0\n2,64,9\n3,64,0\n",
    **{
        f"a rest written {rest!r}": f"pitch,duration\n{rest},.5\n60,.5\n62,.5\n{rest},.5\n64,1\n"
        for rest in ("0", "0.0", "-1", "NaN", "NA", "", "rest")
    },
}


@pytest.mark.parametrize("text", NOTES.values(), ids=NOTES)
def test_notes_are_the_same_from_every_program(saved, text):
    melody = load_melody(saved(text))
    assert_allclose(melody.pitches, [60, 62, 64], atol=1e-4)
    assert_allclose([melody.onsets, melody.durations], [[0.5, 1, 2], [0.5, 0.5, 1]])
    assert_allclose(series(saved(text), "pitch").values[:, 0], [60, 62, 64], atol=1e-4)
    assert text_points(saved(text)) is None


@pytest.mark.parametrize(
    ("text", "pitches"),
    [
        ("60 0 62 -1 64", [60, 62, 64]),
        ("pitch\n0\n2\n4\n0\n", [0, 2, 4, 0]),
        ("midi\n113.6\n120.2\n", [113.6, 120.2]),
        ("60.5 62.25 64.1 59.9", [60.5, 62.25, 64.1, 59.9]),
        ("C8 D8", [108, 110]),
    ],
)
def test_clear_lists_are_read(saved, text, pitches):
    assert_array_equal(load_melody(saved(text)).pitches, pitches)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("113.6\n120.2\n118.3\n", "hertz or MIDI"),
        ("pitch\n104\n0\n110\n115\n", "hertz or MIDI"),
        ("65.41 73.42 82.41 87.31 65.41", "hertz or MIDI"),
        ("".join(f"{70 + n / 3:.2f}\n" for n in range(30)), "hertz or MIDI"),
        ("time,value,duration,label\n0,82.4,1,\n1,98.1,1,\n", "hertz or MIDI"),
        ("f0\n60\n62\n", "hertz but no durations"),
        ("time,midi\n0,60\n0.01,60\n0.02,61\n", "frames of a pitch track"),
        ("20.5\n60 20.5 21\n62 21 21.5\n22\n", "none is named pitch"),
        ("a,b,c\n20,21,60\n", "none is named pitch"),
        ("60 1 62 2 64 1", "'1' is too low"),
        ("0.26\n0.77\n", "'0.26' is too low"),
        ("onset\n20\n21\n", "only the column"),
        ("offset,duration,pitch\n0,1,60\n2,1,62\n", "start or end"),
        ("start,end,note\n0,9000,60\n9000,20000,62\n20000,30000,64\n", "put the unit"),
        ("start,end,pitch\n0,1,60\n1,2,62\n0,1.5,64\n", "line 4: starts no later"),
    ],
)
def test_unclear_notes_are_refused(saved, text, cause):
    with pytest.raises(SynthError, match=f"table.csv.*{cause}"):
        load_melody(saved(text))


TRACKS = {
    "CREPE": "time,frequency,confidence\n0,220,.9\n0.01,587,.1\n0.02,440,.5\n",
    "PESTO": "time,frequency,confidence\n0.000,220,.9\n10.000,587,.1\n20.000,440,.8\n",
    "SwiftF0": "timestamp,pitch_hz,confidence,voiced\n0,220,.4,true\n0.01,587,.7,false\n0.02,440,.9,true\n",
    "pYIN": ",times,f0,voiced_flag,voiced_prob\n0,0,220,True,.1\n1,0.01,,False,.01\n2,0.02,440,True,.9\n",
    "pYIN without its flag": "time,f0,voiced_prob\n0,220,.1\n0.01,,.01\n0.02,440,.9\n",
    "torchcrepe": "time,pitch,periodicity\n0,220,.9\n0.01,587,.1\n0.02,440,.9\n",
    "Praat": "Time_s   F0_Hz\n0   220\n0.01   --undefined--\n0.02   440\n",
    "no measure of confidence": "time,f0,confidence\n0,220,0\n0.01,0,0\n0.02,440,0\n",
}


@pytest.mark.parametrize("text", TRACKS.values(), ids=TRACKS)
def test_unvoiced_frames_have_no_pitch(saved, text):
    assert_allclose(text_points(saved(text)), [[0, 0.01, 0.02], [220, nan, 440]])
    found = series(saved(text))
    assert_allclose(np.c_[found.onsets, found.values], [[0, 220], [0.01, nan], [0.02, 440]])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.semitones.csv", "time,frequency,confidence\n0,57,.9\n10,70,.1\n20,69,.8\n"),
        ("a.csv", "time,midi\n0,57\n0.01,0\n0.02,69\n"),
        ("aubio.txt", "0.000000 220.000000\n0.010000 0.000000\n0.020000 440.000000\n"),
        ("tony.csv", "0.000000000,220,\n0.010000000,-230,\n0.020000000,440,\n"),
    ],
)
def test_tracks_in_other_units_or_without_names(saved, name, text):
    assert_allclose(text_points(saved(text, name)), [[0, 0.01, 0.02], [220, nan, 440]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 60\n0.5 62\n1 64\n", "hertz or MIDI"),
        ("time,frequency,confidence\n0,57,.9\n10,58,.9\n", "hertz or MIDI"),
        ("time,f0,confidence\n0,220,90\n0.01,220,10\n", "line 2: confidence is above 1"),
        ("time,f0,confidence\n0,220,.1\n0.01,220,.2\n", "no frame has a confidence"),
    ],
)
def test_unclear_tracks_are_refused(saved, text, cause):
    with pytest.raises(SynthError, match=cause):
        text_points(saved(text))


@pytest.mark.parametrize(
    ("header", "row", "timed"),
    [
        ("timestamp,x", "{t},{x}", True),
        ("x,T", "{x},{t}", True),
        ("Seconds,x", "{t},{x}", True),
        ("Unnamed: 0,TimeStamp (ms),x", "{n},{n}0,{x}", True),
        ("frame,start,end,x", "{n},{t},{t}1,{x}", True),
        ("index,x", "{n},{x}", False),
        ("x,Trial number", "{x},{n}", False),
        ("time (samples),x", "{n}00,{x}", False),
        ("timestamp,x", "2024-01-01 12:00:{n:02},{x}", False),
        ("timestamp,x", "17000000000{n:02},{x}", False),
        ("date,x", "2024-01-1{n},{x}", False),
    ],
)
def test_times_and_row_numbers_are_not_modelled(saved, header, row, timed):
    found = series(saved(f"{header}\n{lines(row)}"))
    assert found.features == ("x",)
    assert_array_equal(found.values[:, 0], np.arange(12) * 7 % 5 + 0.5)
    assert found.onsets == pytest.approx(np.arange(12) / 100) if timed else found.onsets is None


@pytest.mark.parametrize("name", ["t", "sample", "offset", "ms"])
def test_a_measure_that_is_named_like_a_time_is_modelled(saved, name):
    assert series(saved(f"{name},y\n{lines('{x},{f}')}")).features == (name, "y")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines("{t},{x}"), "rises in even steps"),
        ("Zeit,x\n" + lines("{t},{x}"), "'Zeit' rises in even steps"),
        ("level\n<0.1\n0.5\n0.7\n", "line 2: '<0.1'"),
        ("sound level\n< 0.1\n< 0.1\n0.5\n", "line 2: '<'"),
        ("<0.1\n0.5\n0.7\n", "line 1: '<0.1'"),
        ("a,b\n<0.1,>9\n0.5,1\n2,3\n", "line 2: '<0.1'"),
        ("a b\n~1 ~2\n0.5 1\n2 3\n", "line 2: '~1'"),
        ("level\nlow\n0.5\n0.7\n", "line 2: 'low' may be the header"),
        ("a,b\nerror,error\n0.5,1\n2,3\n", "line 2: 'error' may be the header"),
        ("sound level\nnot measured\n0.5\n0.7\n", "line 2: 'not measured' may be the header"),
        ("level\n1\n2\nstart\n3\n4\n", "line 4: 'start'"),
        ("x,event\n1,start\n2,\n3,\n", "line 2: 'start'"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: has 3 cells"),
        ("0\n500.6\n499.3\n", "line 1: '0' may be the header that pandas writes"),
        ("0\n60\n62\n", "pandas"),
        ("0,1\n0.5,0.2\n0.1,0.7\n", "pandas"),
    ],
)
def test_unclear_series_are_refused(saved, text, cause):
    with pytest.raises(SynthError, match=cause):
        series(saved(text))


@pytest.mark.parametrize("text", ["0\n1\n0\n1\n", "0\n0.5\n1\n", "0.0\n0.5\n0.7\n", "x\n0\n60\n62\n"])
def test_a_first_value_of_zero_is_kept(saved, text):
    assert series(saved(text)).values[0, 0] == 0


@given(seed=st.integers(0, 1000), width=st.integers(1, 4), index=st.booleans(), named=st.booleans())
def test_what_pandas_saves_gains_and_loses_no_value(saved, seed, width, index, named):
    values = np.random.default_rng(seed).normal(size=(10, width))
    path = saved(pd.DataFrame(values, columns=list("wxyz"[:width]) if named else None).to_csv(index=index))
    if named or index or width > 2:
        assert_array_equal(series(path).values, values)
    else:
        with pytest.raises(SynthError, match="pandas"):
            series(path)


def test_blocks_of_numbers_are_written_exactly(tmp_path):
    values = np.append(np.random.default_rng(0).normal(size=25_000) * 1e-7, nan)
    blocks = [("=a", [values, None]), ("b", [np.array([1.5]), np.array([2])])]
    table = read_table(write_numbers(tmp_path / "out.csv", ["source", "x", "y"], blocks))
    assert_array_equal(table.numbers("x"), [*values, 1.5])
    assert table.data.endswith(b"'=a,NaN,\r\nb,1.5,2\r\n")
