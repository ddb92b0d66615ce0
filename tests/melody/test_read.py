import io
import os
import zipfile

import music21
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from synth import Melody, SynthError
from synth.melody.corpus import load_melody
from synth.melody.inputs import SUFFIXES
from synth.melody.midi import midi_bytes
from synth.melody.text import holds_melody
from synth.pitches import note_name, parse_pitch


def xml_note(name, beats=1, extra=""):
    alter = name.count("#") - name.count("b")
    pitch = f"<pitch><step>{name[0]}</step><alter>{alter}</alter><octave>{name[-1]}</octave></pitch>"
    return f"<note>{'<rest/>' if name == 'r' else pitch}<duration>{int(beats * 2)}</duration>{extra}</note>"


def xml(**parts):
    """A score from the measures of each named part."""
    names = "".join(f'<score-part id="{name}"><part-name>{name}</part-name></score-part>' for name in parts)
    divisions = "<attributes><divisions>2</divisions></attributes>"
    body = "".join(
        f'<part id="{name}">'
        + "".join(f'<measure number="{n}">{divisions}{bar}</measure>' for n, bar in enumerate(bars, 1))
        + "</part>"
        for name, bars in parts.items()
    )
    return f"<score-partwise><part-list>{names}</part-list>{body}</score-partwise>"


def mxl(score):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        container = '<container><rootfiles><rootfile full-path="s.xml"/></rootfiles></container>'
        for name, text in {"META-INF/container.xml": container, "a.xml": "<a/>", "s.xml": score}.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def abc(body, key="C"):
    return f"X:1\nT:Tune\nM:4/4\nL:1/4\nK:{key}\n{body}\n"


def kern(body):
    return body.replace(" / ", "\n").replace(" | ", "\t") + "\n"


# One tune at 60 quarter notes a minute, with a grace note, a rest, a tie over a bar line and a repeat sign.
TUNE = Melody([0, 1, 1.5, 3, 6], [1, 0.5, 0.5, 3, 2], [60, 66, 66, 58, 78])
XML = xml(
    Flute=[
        '<direction><direction-type><words>Slow</words></direction-type><sound tempo="60"/></direction>'
        "<harmony><root><root-step>G</root-step></root><kind>major</kind></harmony>"
        "<note><grace/><pitch><step>A</step><octave>5</octave></pitch></note>"
        + "".join([xml_note("C4"), xml_note("F#4", 0.5), xml_note("F#4", 0.5), xml_note("r")])
        + xml_note("Bb3", 1, '<tie type="start"/>'),
        xml_note("Bb3", 2, '<tie type="stop"/>')
        + xml_note("F#5", 2)
        + '<barline><repeat direction="backward"/></barline>',
    ]
)
FILES = {
    "tune.mid": midi_bytes(TUNE),
    "tune.xml": XML.encode(),
    "tune.musicxml": XML.encode("utf-16"),
    "tune.MXL": mxl(XML),
    "tune.krn": kern(
        "**kern / *MM60 / 8qaa / 4c / 8f# / 8f# / 4r / [4B- / =2 / 2B-] / 2ff# / =:|! / *-"
    ).encode(),
    "tune.abc": abc('Q:1/4=60\n"G"{a}C ^F/F/ z _B,-|B,2 H^f2:|').encode(),
    "tune.csv": b"source,onset,duration,pitch\nx,0,1,60\nx,1,.5,F#4\nx,1.5,.5,66\nx,3,3,Bb3\nx,6,2,78\n",
    "tune.tsv": "Dur (ms)\tNote\n1000\tC4\n500\tf♯4\n500\tGb4\n1000\trest\n3000\tbb3\n2000\tf♯5\n".encode(),
    "units.csv": b"onset,dur,pitch\nms,s,MIDI\n0,1,60\n1000,.5,66\n1500,.5,66\n3000,3,58\n6000,2,78\n",
    "tune.txt": b"My tune\r\n\r\nStart;End;Pitch\r\n0;1;60\r\n1;1,5;66\r\n1,5;2;66,0\r\n3;6;58\r\n6;8;78\r\n",
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mélodies à lire")

    def save(name, contents):
        (folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return folder / name

    return save


def pitches(path, **options):
    return " ".join(map(note_name, load_melody(path, **options).pitches))


@pytest.mark.parametrize("name", FILES)
def test_the_same_tune_gives_the_same_notes(saved, name):
    melody = load_melody(saved(name, FILES[name]))
    assert melody.timed
    assert melody.pitches.tolist() == TUNE.pitches.tolist()
    assert_allclose([melody.onsets, melody.durations], [TUNE.onsets, TUNE.durations])


@pytest.mark.parametrize(
    ("name", "pitch"),
    [("C4", 60), ("c#4", 61), ("Bb3", 58), ("bb3", 58), ("f♯5", 78), ("Cb4", 59), ("C-1", 0)],
)
def test_note_names(name, pitch):
    assert parse_pitch(name) == parse_pitch(note_name(pitch)) == pitch


@pytest.mark.parametrize(
    "text",
    [
        "41 43 60 70",
        "41, 43, 60, 70,\n",
        "\ufeff41\r\n43\r\n\r\n60\r\n70\r\n",
        "F2\nG2\nC4\nBb4",
        "F2 G2\nC4 Bb4\n",
        "# my tune\n41 43 60\n70\n",
        "A tune, by me\nPITCH\n41\n43\n60\n70\n",
        "Pitch\n41,0\n43,0\n60,0\n70,0\n",
        "pitch,velocity\n41,9\n43,9\n60,9\n70,9\n",
    ],
)
def test_pitches_alone_are_isochronous(saved, text):
    melody = load_melody(saved("list.txt", text))
    assert melody.pitches.tolist() == [41, 43, 60, 70]
    assert not melody.timed
    assert_allclose(melody.onsets, np.arange(4) / 7)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C4 D4", True),
        ("pitch\n60\n62", True),
        ("onset,pitch,loudness\n0,60,1\n1,62,2", True),
        ("60\n62", False),
        ("f0\n100\n110", False),
        ("pitch\n220\n440", False),
        ("pitch\n60\nNaN", False),
        ("pitch,loudness\n60,1\n62,2", False),
    ],
)
def test_a_melody_is_told_from_a_table_of_numbers(saved, text, expected):
    assert holds_melody(saved("either.csv", text)) is expected


@pytest.mark.parametrize(
    ("body", "key", "expected"),
    [
        ("^c c C =c c|c", "C", "C#5 C#5 C#4 C5 C5 C5"),
        ("%%propagate-accidentals octave\n^c C c", "C", "C#5 C4 C#5"),
        ("F c B", "Edor", "F#4 C#5 B4"),
        ("F B E", "Gm", "F4 A#4 D#4"),
        ("F c G", "A Mixolydian", "F#4 C#5 G4"),
        ("F B c", "D exp _b", "F4 A#4 C5"),
        ("c [K:D] c f|\nK:F\nB", "C", "C5 C#5 F#5 A#4"),
        ("^c [Ac] [Ac]-|[Ac] c", "C", "C#5 C#5 C#5 C5"),
        ('!trill!C ">"D .E ~F uG % a\nw: a b', "C", "C4 D4 E4 F4 G4"),
        ("|:C|1 D:|[2 E|]", "C", "C4 D4 E4"),
        ("C c'", "C clef=treble-8 transpose=-2", "A#2 A#4"),
        ("[V:1] c d|\n[V:2] C D|\n[V:1] e|\n[V:2] E F|", "C", "C5 D5 E5 F4"),
        ("C D & e2|F", "C", "E5 F4"),
        ("C D|\n\nE|\n\nAs my grandad played it", "C", "C4 D4 E4"),
    ],
)
def test_abc_pitches(saved, body, key, expected):
    assert pitches(saved("t.abc", abc(body, key))) == expected


def test_abc_rhythms(saved):
    melody = load_melody(saved("t.abc", abc("C>D (3EFG A<B x c3/2 d//|Z2|[L:1/8][Q:1/2=30] [ce]2 f")))
    beats = [0, 1.5, 2, 8 / 3, 10 / 3, 4, 4.5, 7, 8.5, 16.75, 18.75]
    assert_allclose(melody.onsets * 2, beats)


@pytest.mark.parametrize(
    ("body", "expected", "beats"),
    [
        ("*>[A,A,B] / *>A / 4c / =:|! / *>B / 4d / == / 4e / *-", "C4 D4 E4", [0, 1, 2]),
        ("4.c / *- / !!!OTL: Trio / **kern / 12d / 0e / 4f / *-", "C4 D4 E4 F4", [0, 1.5, 11 / 6, 59 / 6]),
        ("*^ / *^ | * / 2e | 4c | 2C / . | 4d | . / *v | *v | * / *v | *v / 4g / *-", "E4 G4", [0, 2]),
        ("4c [4g / 4d 4g_ / 4e 4g] / 4f / *-", "G4 F4", [0, 3]),
    ],
)
def test_kern_sections_splits_and_chords(saved, body, expected, beats):
    path = saved("t.krn", kern("**kern / " + body))
    assert pitches(path) == expected
    assert_allclose(load_melody(path).onsets * 2, beats)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("duet.xml", xml(Flute=[xml_note("E5", 2)], Cello=[xml_note("C3") + xml_note("D3")])),
        ("duet.abc", "X:1\nL:1/4\nV:a name=Flute\nV:b name=Cello\nK:C\nV:a\ne2|\nV:b\nC,D,|"),
        (
            "duet.krn",
            kern(
                "**kern | **kern | **text / *Icello | *Iflt | * / 4C | 2ee | la / 4D | . | . / *- | *- | *-"
            ),
        ),
    ],
)
def test_the_top_line_is_announced_and_a_part_can_be_chosen(saved, caplog, name, text):
    caplog.set_level("INFO")
    path = saved(name, text)
    assert pitches(path) == pitches(path, part=1) == "E5"
    assert pitches(path, part="CELLO") == pitches(path, part="2") == "C3 D3"
    assert caplog.text.count("top line") == 1


def test_both_staves_of_a_keyboard_part_are_read(saved):
    bar = "<attributes><staves>2</staves></attributes>" + xml_note("E5", 2, "<staff>1</staff>")
    bar += "<backup><duration>4</duration></backup>" + xml_note("C3", 2, "<staff>2</staff>")
    path = saved("piano.xml", xml(Voice=[xml_note("G4", 2)], Piano=[bar]))
    assert [pitches(path, part=part) for part in (None, 1, 2, 3)] == ["E5", "G4", "E5", "C3"]


def test_parts_stay_together_after_a_bar_that_one_does_not_fill(saved):
    tied = xml_note("G5", 1, '<tie type="start"/>')
    flute = [xml_note("E5"), tied, xml_note("G5", 2), xml_note("r", 2) * 2, xml_note("F5", 2)]
    path = saved("duet.xml", xml(Flute=flute, Cello=[xml_note("C3", 2)] * 5))
    melody = load_melody(path, part="flute")
    assert melody.pitches.tolist() == [76, 79, 77]
    assert_allclose([melody.onsets, melody.offsets], [[0, 1, 4], [0.5, 3, 5]])


def test_musicxml_follows_a_dotted_metronome_mark_through_chords_and_voices(saved):
    mark = "<beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 40</per-minute>"
    bar = f"<direction><direction-type><metronome>{mark}</metronome></direction-type></direction>"
    bar += xml_note("C4") + xml_note("G4", 1, "<chord/>") + xml_note("D4", 2)
    bar += "<backup><duration>6</duration></backup><forward><duration>4</duration></forward>" + xml_note("A4")
    melody = load_melody(saved("voices.xml", xml(Piano=[bar, xml_note("B4")])))
    assert melody.pitches.tolist() == [67, 62, 69, 71]
    assert_allclose(melody.onsets, [0, 1, 2, 3])


def test_musicxml_is_read_at_sounding_pitch_without_cues(saved):
    def transpose(steps, semitones):
        interval = f"<diatonic>{steps}</diatonic><chromatic>{semitones}</chromatic>"
        return f"<attributes><transpose>{interval}</transpose></attributes>"

    ottava = '<direction><direction-type><octave-shift type="{}" size="8"/></direction-type></direction>'
    bars = [
        transpose(-1, -2) + xml_note("D5", 2) + xml_note("G5", 2, "<cue/>"),
        transpose(-2, -3)
        + xml_note("D5", 2)
        + ottava.format("down")
        + xml_note("C6", 2)
        + ottava.format("stop"),
    ]
    path = saved("clarinet.xml", xml(Clarinet=bars))
    assert pitches(path) == "C5 B4 A5"
    assert_allclose(load_melody(path).onsets, [0, 2, 3])


@pytest.mark.parametrize("work", ["bach/bwv281.krn", "bach/bwv66.6.mxl", "ryansMammoth/AcaciaReel.abc"])
def test_real_scores_agree_with_music21(work):
    path = music21.corpus.getWork(work)
    top = music21.converter.parse(path, forceSource=True).parts[0].stripTies()
    notes = [note for note in top.flatten().getElementsByClass("Note") if note.quarterLength]
    melody = load_melody(path, part=1)
    assert melody.pitches.tolist() == [note.pitch.ps for note in notes]
    lengths = np.array([float(note.quarterLength) for note in notes])
    assert_allclose(melody.durations / melody.durations[0], lengths / lengths[0])


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.txt", "60 62\n6x 64 65", "line 2: '6x' is not a pitch"),
        ("a.txt", "H4\nC4\nD4", "line 1: 'H4'"),
        ("a.txt", "pitch\noops\n60", "line 2: 'oops'"),
        ("a.txt", "220 440", "0 to 127"),
        ("a.txt", "60,,62", "a pitch is missing"),
        ("a.txt", "0 60\n1 62\n2 64", "none is named pitch"),
        ("a.csv", "onset,pitch\n0,60\n0,64", "line 3: starts no later"),
        ("a.csv", "duration,pitch\n1,60\n0,64", "line 3: the note has no length"),
        ("a.csv", "source,pitch\na,60\nb,64", "several sources"),
        ("a.txt", "60\n" * 1_000_001, "limit of 1,000,000 notes"),
        ("a.xml", XML[:-40], "damaged"),
        ("a.xml", XML.replace("<step>C", "<step>H"), "measure '1': .*'H' is not a step"),
        ("a.csv", "onset (ticks),dur,pitch\n0,1,60\n960,1,62", "unit of 'onset .ticks.'"),
        ("a.csv", "onset,pitch\nsamples,MIDI\n0,60\n960,62", "unit of 'onset .samples.'"),
        ("a.abc", abc("L:1e308\nC"), "not a length"),
        ("a.xml", "<html/>", "<html>"),
        ("a.mxl", mxl(XML)[:-40], "damaged"),
        ("a.mxl", mxl(" " * 30_000_001), "unpacks to more than the limit"),
        ("a.krn", "**kern\n4c\n4d\n", "cut short"),
        ("a.krn", "**kern\n4c\n4z\n*-", "line 3: .*'4z' is not a note"),
        ("a.abc", abc("C [EG"), "line 6: .*out of place"),
        ("a.abc", "Dear all, a bad cabbage", "no K: line"),
        ("a.abc", abc("z4|"), "no pitched notes"),
        ("a.pdf", "%PDF", "not a melody file"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_file_gets_its_cause(saved, name, contents, cause):
    with pytest.raises(SynthError, match=f"{name}.*{cause}"):
        load_melody(saved(name, contents))


@pytest.mark.parametrize("suffix", sorted(SUFFIXES))
def test_empty_huge_and_mislabelled_files_are_refused(saved, suffix):
    path = saved("a" + suffix, b"")
    with pytest.raises(SynthError, match="empty"):
        load_melody(path)
    os.truncate(path, 300_000_000)
    with pytest.raises(SynthError, match="limit"):
        load_melody(path)
    other = "tune.xml" if suffix in (".mid", ".midi", ".rmi", ".kar") else "tune.mid"
    with pytest.raises(SynthError, match=path.name):
        load_melody(saved(path.name, FILES[other]))


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=80)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=2)), min_size=1, max_size=3))
def test_a_damaged_file_is_a_melody_or_one_line_of_refusal(saved, name, edits):
    data = bytearray(FILES[name])
    for where, length, replacement in edits:
        start = int(where * len(data))
        data[start : start + length] = replacement
    try:
        melody = load_melody(saved(name, bytes(data)))
    except SynthError as error:
        assert name in str(error)
        assert "\n" not in str(error)
    else:
        assert len(melody)
