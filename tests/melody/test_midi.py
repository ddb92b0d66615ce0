import io
import struct

import mido
import numpy as np
import pretty_midi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from synth import Melody, SynthError
from synth.melody.midi import midi_bytes
from synth.melody.read import read_melody


def notes(*spans, channel=0):
    """The events of notes given as (first tick, last tick, key)."""
    return [
        (tick, mido.Message("note_on", note=key, velocity=velocity, channel=channel))
        for start, end, key in spans
        for tick, velocity in [(start, 80), (end, 0)]
        if tick is not None
    ]


def smf(*tracks, ticks=100, kind=1):
    midi, file = mido.MidiFile(type=kind, ticks_per_beat=ticks), io.BytesIO()
    for events in tracks:
        events = sorted(events, key=lambda event: event[0])
        gaps = np.diff([0] + [tick for tick, _ in events]).tolist()
        midi.add_track().extend(event.copy(time=gap) for gap, (_, event) in zip(gaps, events, strict=True))
    midi.save(file=file)
    return file.getvalue()


TUNE = notes((0, 100, 67), (100, 200, 64), (200, 300, 60))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("midi") / "TUNE.MID"

    def read(data, **options):
        path.write_bytes(data)
        return read_melody(path, **options)

    return read


def riff(data):
    body = b"RMIDdata" + struct.pack("<I", len(data)) + data + b"LIST\4\0\0\0INFO"
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(smf(TUNE, kind=0), id="type 0"),
        pytest.param(smf([], TUNE), id="type 1"),
        pytest.param(smf(TUNE).replace(b"MTrk", b"XFIH\0\0\0\2abMTrk"), id="unknown chunk"),
        pytest.param(smf([(0, mido.UnknownMetaMessage(0x59, (9, 255))), *TUNE]), id="impossible key"),
        pytest.param(smf([(0, mido.Message("sysex", data=[1] * 200)), *TUNE]), id="system exclusive"),
        pytest.param(smf([(100, mido.Message("aftertouch", value=9)), *TUNE]), id="pressure"),
        pytest.param(riff(smf(TUNE)), id="RIFF"),
        pytest.param(smf(TUNE, ticks=-25 * 256 + 8), id="SMPTE"),
        pytest.param(smf(TUNE, notes((0, 50, 81), (150, 160, 81), channel=9)), id="drums"),
        pytest.param(smf(TUNE + notes((50, 50, 90), (100, 100, 91))), id="zero length"),
        pytest.param(smf(notes((0, 150, 67), (100, 230, 64), (200, 300, 60))), id="legato"),
        pytest.param(smf(notes((0, None, 67), (100, 200, 64), (200, 300, 60))), id="never released"),
        pytest.param(smf(notes((None, 0, 67), (None, 100, 64)) + TUNE), id="spare releases"),
    ],
)
def test_the_same_tune_from_every_kind_of_file(read, data, caplog):
    caplog.set_level("INFO")
    melody = read(data)
    assert melody.pitches.tolist() == [67, 64, 60]
    assert_allclose(melody.onsets, [0, 0.5, 1])
    assert_allclose(melody.durations, 0.5)
    assert not caplog.text


def test_tempo_changes_count_on_any_track(read):
    slower = [(100, mido.MetaMessage("set_tempo", tempo=1_000_000))]
    assert_allclose(read(smf([], TUNE, slower)).offsets, [0.5, 1.5, 2.5])


def test_a_long_file_of_the_highest_resolution(read):
    beats = [(n * 32767, (n + 1) * 32767, 60 + n % 12) for n in range(1000)]
    assert_allclose(read(smf(notes(*beats), ticks=32767)).onsets, np.arange(1000) / 2)


def test_a_repeated_note_may_overlap_itself_or_lack_a_release(read):
    assert_allclose(read(smf(notes((0, 110, 60), (100, 200, 60)))).offsets, [0.5, 1])
    unpaired = notes((0, None, 72), (100, 200, 72), (200, 300, 60), (300, 400, 72))
    assert read(smf(unpaired)).pitches.tolist() == [72, 72, 60, 72]


def test_chords_give_their_top_note_even_when_played_loosely(read, caplog):
    caplog.set_level("INFO")
    chords = notes((0, 100, 60), (3, 100, 72), (5, 100, 64), (100, 300, 74), (200, 300, 62))
    assert read(smf(chords)).pitches.tolist() == [72, 74]
    assert caplog.text.count("top line") == 1


def test_a_fast_run_is_not_a_chord(read):
    assert len(read(smf(notes(*[(4 * n, 4 * n + 5, 80 - n) for n in range(8)])))) == 8


def test_parts_are_chosen_by_number_or_name(read):
    cello = [(0, mido.MetaMessage("track_name", name="Cello solo")), *notes((0, 150, 48), (150, 400, 43))]
    data = smf([], TUNE, cello)
    assert read(data).pitches.tolist() == [67, 64, 60]
    assert read(data, part=2).pitches.tolist() == read(data, part="cello").pitches.tolist() == [48, 43]
    with pytest.raises(SynthError, match=r"no part '3'.* 1, 2 Cello solo"):
        read(data, part="3")


def test_bends_follow_their_range_and_a_scoop_does_not_count(read):
    octave = [
        (0, mido.Message("control_change", control=c, value=v)) for c, v in [(101, 0), (100, 0), (6, 12)]
    ]
    bends = [
        (tick, mido.Message("pitchwheel", pitch=bend)) for tick, bend in [(0, -4096), (20, 0), (200, 1024)]
    ]
    assert read(smf(octave + bends + TUNE)).pitches.tolist() == [67, 64, 61.5]


def test_resetting_the_controllers_ends_a_bend(read):
    events = [(0, mido.Message("pitchwheel", pitch=4096)), (100, mido.Message("control_change", control=121))]
    assert read(smf(events + TUNE)).pitches.tolist() == [68, 64, 60]


def test_a_track_name_may_have_accents(read):
    name = mido.MetaMessage("track_name", name="Flûte".encode().decode("latin-1"))
    assert len(read(smf([(0, name), *TUNE], notes((0, 9, 40))), part="flûte")) == 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (smf(TUNE)[:-6], "ends too early"),
        (b"RIFF\0\0\0\0WAVEfmt ", "not a MIDI file"),
        (smf(notes((0, 9, 40), channel=9)), "no pitched notes"),
        (smf(TUNE, TUNE, kind=2), "type 2"),
        (smf(TUNE, ticks=0), "time division"),
    ],
)
def test_a_bad_file_gets_its_cause(read, data, cause):
    with pytest.raises(SynthError, match=f"TUNE.MID: .*{cause}"):
        read(data)


@given(
    st.lists(st.tuples(st.floats(0.01, 3), st.floats(0.01, 3), st.floats(0, 127)), min_size=1, max_size=12)
)
def test_written_times_and_fractional_pitches_read_back(read, rows):
    gaps, lengths, pitches = np.array(rows).T
    melody = Melody(np.cumsum(gaps), lengths, pitches)
    again = read(midi_bytes(melody))
    assert_allclose(again.onsets, melody.onsets, atol=8e-5, rtol=0)
    ends = np.minimum(melody.offsets, [*melody.onsets[1:], np.inf])
    assert_allclose(again.offsets, ends, atol=8e-5, rtol=0)
    assert_allclose(again.pitches, pitches, atol=2e-4, rtol=0)


def test_pretty_midi_reads_what_we_write():
    data = midi_bytes(Melody.isochronous([60, 60, 64.25]), program=71)
    (clarinet,) = pretty_midi.PrettyMIDI(io.BytesIO(data)).instruments
    assert clarinet.program == 71
    assert [note.pitch for note in clarinet.notes] == [60, 60, 64]
    assert_allclose([note.start for note in clarinet.notes], np.arange(3) / 7, atol=1e-12)
    assert [pretty_midi.pitch_bend_to_semitones(bend.pitch) for bend in clarinet.pitch_bends] == [0.25]


@pytest.mark.parametrize("melody", [Melody([0], [1], [128]), Melody([-1], [1], [60])])
def test_what_midi_cannot_hold_is_refused(melody):
    with pytest.raises(SynthError, match="MIDI"):
        midi_bytes(melody)
