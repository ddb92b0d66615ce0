import contextlib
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
from synth.melody.corpus import load_melody
from synth.melody.key import Key
from synth.melody.metre import Metre
from synth.melody.midi import midi_bytes, read_parts


def notes(*spans, channel=0):
    """The events of notes given as (first tick, last tick, key)."""
    return [
        (tick, mido.Message("note_on", note=key, velocity=velocity, channel=channel))
        for start, end, key in spans
        for tick, velocity in [(start, 80), (end, 0)]
        if tick is not None
    ]


def controls(*pairs, channel=0, tick=0):
    return [(tick, mido.Message("control_change", control=c, value=v, channel=channel)) for c, v in pairs]


def rpn(number, value, **where):
    return controls((101, 0), (100, number), (6, value), **where)


def wheel(position, channel=0, tick=0):
    return [(tick, mido.Message("pitchwheel", pitch=position, channel=channel))]


def sound(bank, program=0, channel=0, tick=0):
    change = mido.Message("program_change", program=program, channel=channel)
    return [*controls((0, bank), channel=channel, tick=tick), (tick, change)]


def sysex(text, tick=0):
    return [(tick, mido.Message("sysex", data=bytes.fromhex(text)))]


def gs(text, tick=0):
    return sysex(f"41 10 42 12 {text} {-sum(bytes.fromhex(text)) % 128:02x}", tick)


def xg(text):
    return sysex(f"43 10 4c {text}")


def meta(kind, data, tick=0):
    return tick, mido.UnknownMetaMessage(kind, tuple(data))


def raw(text):
    """A file of one track, written out in hexadecimal."""
    body = bytes.fromhex(text)
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 100, b"MTrk", len(body)) + body


GM_ON, GM2_ON, GS_ON, XG_ON = sysex("7e 7f 09 01"), sysex("7e 7f 09 03"), gs("40 00 7f 00"), xg("00 00 7e 00")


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
        return load_melody(path, **options)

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


@pytest.mark.parametrize(
    "name",
    ["Flûte".encode(), "Flu\u0302te".encode(), b"Fl\xfbte", b"Fl\xfbte\0\0", b"\x81\x1b Fl\xfbte\r\n"],
)
def test_a_track_name_may_have_accents_and_odd_bytes(read, name):
    assert len(read(smf([meta(0x03, name), *TUNE], notes((0, 9, 40))), part="flûte")) == 3


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (smf(TUNE)[:-6], "ends too early"),
        (b"RIFF\0\0\0\0WAVEfmt ", "not a MIDI file"),
        (smf(notes((0, 9, 40), channel=9)), "no pitched notes"),
        (smf(TUNE, TUNE, kind=2), "type 2"),
        (smf(TUNE, ticks=0), "time division"),
        (smf(TUNE)[:14], "ends too early"),
        (raw("00 3c 50"), "no kind"),
        (raw("00 90 bc 50"), "numbered 188"),
        (raw("ff ff ff ff ff ff 00"), "no end"),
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


@pytest.mark.parametrize(
    "event",
    [
        pytest.param("ff 08 02 61 62", id="program name"),
        pytest.param("ff 4b 00", id="unknown meta event"),
        pytest.param("b0 07 ff", id="volume 255"),
        pytest.param("b0 00 ff 00 c0 ff", id="bank and program 255"),
        pytest.param("f0 03 41 ff f7", id="high byte in system exclusive"),
        pytest.param("f0 00", id="empty system exclusive"),
        pytest.param("f7 01 f8", id="escape"),
        pytest.param("ff 59 01 09", id="short key"),
        pytest.param("ff 58 02 00 ff", id="impossible metre"),
        pytest.param("ff 51 01 07", id="short tempo"),
        pytest.param("ff 54 05 ff ff ff ff ff", id="impossible SMPTE offset"),
        pytest.param("ff 20 00", id="empty channel prefix"),
        pytest.param("f2 01 02", id="song position"),
    ],
)
def test_an_odd_event_takes_its_time_and_blocks_nothing(read, event):
    melody = read(raw(f"00 90 3c 50 32 3c 00 19 {event} 19 90 3e 50 64 3e 00 00 ff 2f 00 00 00"))
    assert melody.pitches.tolist() == [60, 62]
    assert_allclose(melody.onsets, [0, 0.5])


def test_changed_bytes_give_notes_or_a_message(read):
    setup = [*GS_ON, *xg("08 00 07 00"), *rpn(6, 3), *wheel(9), meta(0x58, [3, 2, 24, 8]), meta(0x59, [1, 1])]
    data, random, melodies = smf(setup + TUNE), np.random.default_rng(0), 0
    for _ in range(300):
        changed = bytearray(data)
        changed[random.integers(len(data))] = random.integers(256)
        with contextlib.suppress(SynthError):
            melodies += len(read(changed)) > 0
    assert melodies > 100


@pytest.mark.parametrize(
    ("setup", "channel", "drums"),
    [
        pytest.param(GM2_ON + sound(120, channel=10), 10, True, id="GM2 kit"),
        pytest.param(GM2_ON + sound(121, channel=9), 9, False, id="GM2 melody on 10"),
        pytest.param(sound(120, channel=3) + sound(0, channel=3), 3, False, id="kit, then piano"),
        pytest.param(sound(0, channel=9), 9, True, id="bank 0 on 10"),
        pytest.param(controls((0, 120), channel=3), 3, False, id="bank without a program"),
        pytest.param(GS_ON + gs("40 1a 15 02") + sound(0, channel=10), 10, True, id="GS part 11"),
        pytest.param(GS_ON + gs("40 12 15 01"), 1, True, id="GS part 2"),
        pytest.param(GS_ON + gs("40 10 15 00"), 9, False, id="GS melody on 10"),
        pytest.param(GS_ON + sound(127, channel=3), 3, False, id="GS pitched bank 127"),
        pytest.param(XG_ON + sound(127, channel=3), 3, True, id="XG kit"),
        pytest.param(XG_ON + sound(126, channel=3), 3, True, id="XG effects kit"),
        pytest.param(XG_ON + sound(0, channel=9), 9, False, id="XG melody on 10"),
        pytest.param(XG_ON + xg("08 03 07 01"), 3, True, id="XG part mode"),
        pytest.param(XG_ON + xg("08 09 07 00"), 9, False, id="XG normal mode on 10"),
        pytest.param(XG_ON + xg("08 03 01 7f 00 00"), 3, True, id="XG bank by address"),
        pytest.param(sound(127, 25, channel=3), 3, True, id="XG kit, undeclared"),
        pytest.param(sound(127, 73, channel=3), 3, False, id="no XG kit, undeclared"),
        pytest.param(gs("40 12 15 01") + GM_ON, 1, False, id="reset ends a kit"),
        pytest.param(gs("40 10 15 00") + GS_ON, 9, True, id="reset restores 10"),
        pytest.param(rpn(6, 15), 9, False, id="MPE member 10"),
    ],
)
def test_drums_are_left_out_on_any_channel(read, setup, channel, drums):
    melody = read(smf(setup, TUNE, notes((0, 100, 81), channel=channel)))
    assert melody.pitches.tolist() == [67 if drums else 81, 64, 60]


def test_a_channel_may_turn_to_drums_and_back(read):
    assert read(smf(sound(120, tick=100) + sound(121, tick=200) + TUNE)).pitches.tolist() == [67, 60]


@pytest.mark.parametrize(
    ("setup", "shift"),
    [
        pytest.param(rpn(2, 52), -12, id="coarse"),
        pytest.param(rpn(1, 96), 0.5, id="fine"),
        pytest.param(rpn(1, 64) + controls((38, 64)), 1 / 128, id="fine, low byte"),
        pytest.param(rpn(2, 66) + rpn(1, 32) + wheel(4096), 2.5, id="coarse, fine and wheel"),
        pytest.param(rpn(2, 66) + controls((96, 0), (96, 0), (97, 0)), 3, id="increments"),
        pytest.param(rpn(2, 66, channel=1), 0, id="another channel"),
        pytest.param(rpn(2, 66) + controls((99, 0), (98, 2), (6, 9)), 2, id="NRPN"),
        pytest.param(controls((99, 1), (98, 8), (6, 9)) + rpn(2, 66), 2, id="RPN after NRPN"),
        pytest.param(rpn(2, 66) + controls((101, 127), (100, 127), (6, 9)), 2, id="null RPN"),
        pytest.param(rpn(2, 66) + wheel(99) + controls((121, 0), (6, 9)), 2, id="reset controllers"),
        pytest.param(wheel(4096) + rpn(0, 12), 6, id="range after wheel"),
        pytest.param(rpn(2, 66) + wheel(99) + sysex("7f 7f 04 04 00 43") + GM_ON, 0, id="reset"),
        pytest.param(sysex("7f 7f 04 04 00 43") + sysex("7f 7f 04 03 00 20"), 2.5, id="master tuning"),
        pytest.param(gs("40 00 00 00 04 0c 08") + gs("40 00 05 42"), 2.2, id="GS master"),
        pytest.param(gs("40 11 16 34"), -12, id="GS key shift"),
        pytest.param(gs("40 21 10 4c") + wheel(4096), 6, id="GS bend range"),
        pytest.param(xg("00 00 00 00 03 03 08") + xg("00 00 06 42"), 1.8, id="XG master"),
        pytest.param(xg("08 00 08 45"), 5, id="XG note shift"),
        pytest.param(sysex("43 00 4c 00 01 08 00 08 45 2a"), 5, id="XG bulk dump"),
        pytest.param(gs("40 11 40 40 40 40 40 0e"), [0, -0.5, 0], id="GS scale"),
        pytest.param(xg("08 00 45 0e"), [0, -0.5, 0], id="XG scale"),
        pytest.param(sysex("7e 7f 08 08 00 00 01" + " 40" * 4 + " 0e" + " 40" * 7), [0, -0.5, 0], id="scale"),
        pytest.param(sysex("7e 7f 08 09 00 00 01 60 00" + " 40 00" * 11), [0, 0, 0.5], id="fine scale"),
        pytest.param(sysex("7f 7f 08 02 05 01 40 3f 40 00") + rpn(3, 5), [0, -0.5, 0], id="one key"),
        pytest.param(sysex("7f 7f 08 02 05 01 40 3f 40 00"), 0, id="table not selected"),
        pytest.param(
            sysex("7e 7f 08 01 00" + " 20" * 16 + " 7f" * 180 + " 3d 20 00" + " 7f" * 201 + " 00"),
            [0, 0, 1.25],
            id="whole table",
        ),
    ],
)
def test_tuning_moves_the_pitch(read, setup, shift):
    assert_allclose(read(smf(setup, TUNE)).pitches, np.add([67, 64, 60], shift))


@pytest.mark.parametrize(
    "message",
    ["f0 03 7f 7f 04 00 f7 04 04 00 42 f7", "f7 08 f0 7f 7f 04 04 00 42 f7", "f0 06 7f 7f 04 04 00 42"],
    ids=["in packets", "escaped", "unterminated"],
)
def test_system_exclusive_in_every_framing(read, message):
    assert read(raw(f"00 {message} 00 90 3c 50 64 3c 00")).pitches.tolist() == [62]


@pytest.mark.parametrize("kind", [0x21, 0x09], ids=["port", "device name"])
def test_each_port_has_its_own_channels(read, kind):
    other = [*wheel(-4096), *GS_ON, *gs("40 11 16 34"), *wheel(4096), meta(kind, [1]), *notes((0, 300, 40))]
    data = smf([meta(kind, [0]), *TUNE], other)
    assert read(data).pitches.tolist() == [67, 64, 60]
    assert read(data, part=2).pitches.tolist() == [29]


@pytest.mark.parametrize(
    ("setup", "channels", "pitches"),
    [
        (rpn(6, 15) + wheel(341, channel=2), [1, 2, 3], [60, 62, 60]),
        (rpn(6, 3, channel=15) + wheel(1024, channel=13), [14, 13, 12], [60, 66, 60]),
        (rpn(6, 15) + rpn(0, 24, channel=1) + wheel(1024, channel=2), [1, 2, 3], [60, 63, 60]),
        (rpn(6, 15) + wheel(4096) + wheel(1024, channel=2), [1, 2, 0], [61, 67, 61]),
    ],
    ids=["lower zone", "upper zone", "one range for all", "manager's wheel"],
)
@pytest.mark.parametrize("one_track", [True, False])
def test_an_mpe_zone_is_one_part(read, setup, channels, pitches, one_track):
    tracks = [setup] + [notes((100 * n, 100 * n + 100, 60), channel=c) for n, c in enumerate(channels)]
    data = smf([event for track in tracks for event in track]) if one_track else smf(*tracks)
    assert read(data, part=1).pitches.tolist() == pitches


def test_channels_outside_a_zone_keep_their_range(read):
    for setup in rpn(6, 2), rpn(6, 15) + rpn(6, 0):
        assert read(smf(setup + wheel(4096, 3) + notes((0, 9, 60), channel=3))).pitches.tolist() == [61]


@pytest.mark.parametrize(
    "stop", [*(controls((c, 0), tick=50) for c in (120, 123, 127)), gs("40 00 7f 00", 50)]
)
@pytest.mark.parametrize("release", [None, 300])
def test_silencing_a_channel_ends_its_notes(read, stop, release):
    melody = read(smf(notes((0, release, 72), (25, 40, 50), (100, 200, 60)), stop))
    assert melody.pitches.tolist() == [72, 60]
    assert_allclose(melody.offsets, [0.25, 1])


def test_silencing_spares_other_channels_and_the_note_that_starts_with_it(read):
    stops = controls((123, 0), channel=1, tick=50) + controls((123, 0), tick=100)
    assert_allclose(read(smf(TUNE, stops)).durations, 0.5)


def test_a_stuck_note_does_not_last_until_the_closing_silence(read):
    events = notes((0, None, 67), (100, 200, 64), (200, None, 60)) + controls((123, 0), tick=300)
    assert_allclose(read(smf([*events, meta(0x01, b"end", 900)])).offsets, [0.5, 1, 1.5])


def test_a_repeated_note_survives_a_late_release_and_a_missing_one(read):
    events = notes((100, 200, 60), (0, 100, 60), (200, None, 60)) + controls((123, 0), tick=300)
    assert_allclose(read(smf(events)).offsets, [0.5, 1, 1.5])


def test_in_mono_mode_each_note_ends_the_last(read):
    assert read(smf(controls((126, 1)) + notes((0, 200, 72), (100, 200, 60)))).pitches.tolist() == [72, 60]


def test_one_track_may_release_the_note_of_another(read):
    assert_allclose(read(smf(notes((0, None, 72), (100, 200, 60)), notes((None, 50, 72)))).offsets, [0.25, 1])


@pytest.mark.parametrize("lag", [-14, -10, -8, 8, 10, 14])
@pytest.mark.parametrize("length", [40, 95, 190])
@pytest.mark.parametrize("two_tracks", [False, True])
def test_a_bass_that_leads_or_lags_stays_out_of_the_line(read, lag, length, two_tracks):
    tune = notes(*[(20 + 100 * n, 110 + 100 * n, key) for n, key in enumerate([72, 74, 76, 77])])
    bass = notes(*[(20 + lag + 100 * n, 20 + lag + 100 * n + length, 48 + n) for n in range(4)])
    melody = read(smf(tune, bass) if two_tracks else smf(tune + bass))
    assert melody.pitches.tolist() == [72, 74, 76, 77]
    assert_allclose(melody.onsets, [0.1, 0.6, 1.1, 1.6])


def test_a_staccato_bass_stays_out_of_a_fast_run(read):
    run = [(22 * n, 22 * n + 16, 72 + n) for n in range(8)]
    assert read(smf(notes(*run, (34, 46, 55), (98, 106, 57)))).pitches.tolist() == list(range(72, 80))


@pytest.mark.parametrize(
    "keys", [[60, 62, 64, 65, 64, 62], [60, 64, 67, 72, 67, 64], [48, 72] * 4, [72, 74, 76, 55, 76, 74, 72]]
)
@pytest.mark.parametrize(("pulse", "overlap"), [(10, 0), (10, 4), (12, 6), (15, 10), (25, 10)])
def test_fast_legato_and_leaps_keep_every_note(read, keys, pulse, overlap):
    spans = [(pulse * n, pulse * (n + 1) + overlap, key) for n, key in enumerate(keys)]
    assert read(smf(notes(*spans))).pitches.tolist() == keys


@pytest.mark.parametrize("grace", [(90, 103, 60), (90, 130, 71)], ids=["leap", "held step"])
def test_a_grace_note_is_kept(read, grace):
    spans = (0, 40, 72), (45, 85, 74), grace, (100, 200, 72), (200, 300, 74)
    assert len(read(smf(notes(*spans)))) == 5


def signature(beats, unit, tick=0):
    return [(tick, mido.MetaMessage("time_signature", numerator=beats, denominator=unit))]


def key(name, tick=0):
    return [(tick, mido.MetaMessage("key_signature", key=name))]


@pytest.mark.parametrize(
    ("signatures", "metre"),
    [
        ([], None),
        (signature(6, 8), Metre(6, 8)),
        (signature(1, 4) + signature(3, 4, 100), Metre(3, 4, pickup=1)),
        (signature(3, 8) + signature(4, 4, 150), Metre(4, 4, pickup=1.5)),
        (signature(4, 4) + signature(4, 4, 100), Metre(4, 4, pickup=1)),
        (signature(4, 4) + signature(3, 4, 400), Metre(4, 4)),
        (signature(2, 4) + signature(3, 4, 400), Metre(2, 4)),
        (signature(3, 4, 200), None),
    ],
)
def test_the_metre_and_its_pickup(read, signatures, metre):
    assert read(smf(signatures, TUNE)).metre == metre


def test_key_and_metre_are_those_at_the_first_note(read):
    before, at, after = signature(4, 4) + key("C"), signature(3, 4, 400) + key("Gm", 400), key("A", 500)
    melody = read(smf(before + at + after, notes((400, 600, 67))))
    assert (str(melody.key), melody.metre) == ("G minor", Metre(3, 4, pickup=1))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([], None),
        ([meta(0x59, [9, 255])], None),
        (key("Bb"), Key(-2)),
        (key("F#m"), Key(3, "minor")),
        (key("Am") + rpn(2, 62), Key(-2, "minor")),
    ],
)
def test_the_key_is_at_sounding_pitch_and_major_leaves_the_mode_open(read, events, expected):
    assert read(smf(events, TUNE)).key == expected


def test_a_track_keeps_its_own_key(tmp_path):
    (tmp_path / "keys.mid").write_bytes(smf(key("Am"), key("Bm") + TUNE, TUNE))
    assert [str(part.key) for part in read_parts(tmp_path / "keys.mid")] == ["B minor", "A minor"]


def test_the_tempo_turns_seconds_back_into_quarter_notes(read):
    melody = read(smf([(100, mido.MetaMessage("set_tempo", tempo=1_000_000))], TUNE))
    assert melody.tempo.rates == (120, 60)
    assert_allclose(melody.tempo.quarters(melody.offsets), [1, 2, 3])
    smpte = read(smf(signature(3, 4) + TUNE, ticks=-25 * 256 + 8))
    assert (smpte.tempo, smpte.metre) == (None, None)
