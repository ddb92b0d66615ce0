"""A score gives the notes that a player would sound, with its key, metre and tempo."""

import random

import music21
import pytest
from numpy.testing import assert_allclose

from synth import SynthError
from synth.melody.corpus import load_melody
from synth.melody.key import Key
from synth.melody.metre import Metre


@pytest.fixture
def read(tmp_path):
    def read(score, **options):
        suffix, text = score
        path = tmp_path / f"score.{suffix}"
        path.write_text(text, encoding="utf-8")
        return load_melody(path, **options)

    return read


def abc(text, before=""):
    """``text`` starts in the header, and `` / `` ends a line."""
    return "abc", f"{before}X:1 / M:4/4 / L:1/4 / {text}\n".replace(" / ", "\n")


def kern(text):
    rows = [row.split(" | ") for row in text.split(" / ")]
    return "krn", "\n".join(map("\t".join, [*rows, ["*-"] * len(rows[-1])]))


def notes(steps, extra="", octave=4):
    pitch = "<pitch><step>{}</step><octave>{}</octave></pitch>"
    return "".join(
        f"<note>{pitch.format(step, octave)}<duration>1</duration>{extra}</note>" for step in steps
    )


def attributes(text):
    return f"<attributes>{text}</attributes>"


def xml(*parts, listing=""):
    """Each part is its measures, joined by ``|``. ``listing`` describes the first."""
    names = "".join(f'<score-part id="{n}">{listing * (n == 0)}</score-part>' for n in range(len(parts)))
    body = "".join(
        f'<part id="{n}"><measure>{part.replace("|", "</measure><measure>")}</measure></part>'
        for n, part in enumerate(parts)
    )
    return "xml", f"<score-partwise><part-list>{names}</part-list>{body}</score-partwise>"


def metronome(beat, rate):
    mark = f"<metronome>{beat}<per-minute>{rate}</per-minute></metronome>"
    return f"<direction><direction-type>{mark}</direction-type></direction>"


def time(beats, unit):
    return attributes(f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>")


def staff_type(kind, number=1):
    return attributes(f'<staff-details number="{number}"><staff-type>{kind}</staff-type></staff-details>')


def slashes(kind, inner=""):
    return attributes(f'<measure-style><slash type="{kind}">{inner}</slash></measure-style>')


def midi_instrument(text):
    return f'<midi-instrument id="i">{text}</midi-instrument>'


def instrument_sound(name):
    return f'<score-instrument id="i"><instrument-sound>{name}</instrument-sound></score-instrument>'


QUARTER, EIGHTH = "<beat-unit>quarter</beat-unit>", "<beat-unit>eighth</beat-unit>"
SLOW = metronome(QUARTER, 60)
HIGH, TUNE = notes("GG", octave=5), notes("CD")
BACK = "<backup><duration>2</duration></backup>"
CHANNEL_10 = "<midi-channel>10</midi-channel>"
IN_B_FLAT = attributes("<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>")


@pytest.mark.parametrize(
    "score",
    [
        abc("K:C / V:1 / CD| / V:2 clef=perc / gg|"),
        abc("V:1 perc / V:2 name=perc / K:C / V:1 / gg| / V:2 / CD|"),
        abc("K:C clef=perc / gg| [K:clef=treble] CD|"),
        abc("K:perc / gg| / K:C treble / CD|"),
        abc("K:C / V:1 / CD| / V:2 / %%MIDI channel 10 / gg|"),
        abc("V:1 / V:2 / %%MIDI channel 10 / K:C / V:1 / CD| / V:2 / gg|"),
        abc("%%MIDI channel 10 / K:C / V:1 / gg| / V:2 / CD|"),
        abc("K:C / C [I:MIDI=channel 10] g [I:MIDI=channel 1] D|"),
        abc("%%MIDI voice Cue instrument=1 mute / K:C / V:Cue / gg| / V:2 / CD|"),
        abc("K:C / C !style=rhythm!B [K:style=rhythm] B [K:style=normal] D|"),
        abc("K:C / CD| /  / Variation in the second bar: |GABc|"),
        abc("K:C / CD| /  / Or else / |GABc|"),
        abc("K:C / CD|] /  / |GABc|"),
        abc("K:C / C|] /  / P:B / D|]"),
        abc("K:C /  / C|] / D / The end"),
        abc("K:C / CD| /  / a bad cabbage"),
        abc("K:C / CD| /  / T:Another / K:G / GABc|"),
        abc("K:C /  / V:1 /  / C2 z2|] /  / V:2 /  / z2 D2|]"),
        abc("K:C / C| / %%begintext / Play a|b /  / X:2 / %%endtext / D|"),
        kern("**kern | **kern / 4ccR | 4c / 4R | 4d"),
        kern("**kern | **kern / *clefX | * / 4cc | 4c / 4ccRR | 4d"),
        kern("**kern | **kern / *Isdrum | *Itimpa / 4cc | 4c / 4cc | 4d"),
        kern("**kern / *clefX / 4cc / *clefG2 / 4cTR / *head:slash / 4b / *head:regular / 4d"),
        kern("**kern / *^ / *S/ossia | *S/sic / 4cc | 4c / *v | *v / 4d"),
        kern("**kern / *^ / *cue | * / 4cc | 4r / *v | *v / 4c / *cue / 4d"),
        *(xml(staff_type(kind) + HIGH, TUNE) for kind in ("ossia", "cue", "editorial", "alternate")),
        xml(staff_type("ossia", 2) + TUNE + BACK + notes("GG", "<staff>2</staff>")),
        xml(staff_type("cue") + HIGH + "|" + staff_type("regular") + TUNE),
        xml(attributes("<clef><sign>percussion</sign></clef>") + HIGH, TUNE),
        xml(HIGH, TUNE, listing=midi_instrument(CHANNEL_10)),
        xml(HIGH, TUNE, listing=midi_instrument("<midi-unpitched>39</midi-unpitched>")),
        xml(HIGH, TUNE, listing=instrument_sound("drum.snare-drum")),
        xml(TUNE, listing=instrument_sound("drum.timpani")),
        xml(TUNE, listing=midi_instrument(CHANNEL_10 + "<midi-program>41</midi-program>")),
        xml(notes("BB", "<notehead>slash</notehead>") + TUNE),
        xml(slashes("start") + HIGH + "|" + slashes("stop") + TUNE),
        xml(
            slashes("start", "<except-voice>2</except-voice>") + HIGH + BACK + notes("CD", "<voice>2</voice>")
        ),
    ],
)
def test_what_is_not_played_stays_out_of_the_melody(read, score):
    assert read(score).pitches.tolist() == [60, 62]


def test_a_drum_voice_keeps_its_number_and_its_time(read):
    score = abc("K:C / V:1 perc / gg| / V:2 perc / g [K:treble] D|")
    assert read(score, part=2).onsets.tolist() == [0.5]
    with pytest.raises(SynthError, match="no pitched notes"):
        read(score, part=1)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%%MIDI transpose -2 / K:C / C / %%MIDI rtranspose 5 / C / %%MIDI transpose 1 / C", [58, 63, 61]),
        ("I:MIDI transpose 2 / K:C / C [I:MIDI = program 1 MIDI=transpose 3] C", [62, 63]),
        ("%%MIDI transpose -2 / K:C transpose=-2 / C", [58]),
        ("K:C transpose=5 / C / %%MIDI transpose -2 / C", [65, 58]),
        ("%%MIDI transpose -2 / K:C / V:1 transpose=5 / C z / V:2 / z C", [63, 58]),
        ("K:C / %%MIDI transpose 5 / V:1 / C z / V:2 / z C", [65, 65]),
        ("K:C / V:1 / C z / V:2 / %%MIDI transpose -12 / z C / V:1 / C", [60, 48, 60]),
        ("V:1 / %%MIDI transpose 5 / V:2 / %%MIDI transpose 2 / K:C / V:1 / C z / V:2 / z C", [65, 62]),
        ("%%transpose 3b / K:C / C [I:transpose -1] C", [63, 59]),
        ("%% transpose 3 bars if you like / K:C / C", [60]),
        ("I:octave=1 / K:C / C [I:octave=-1] C", [72, 48]),
        ("I:sound c_B / K:C / C [I:shift CG] C", [58, 65]),
        ("K:C sound=c_B / C [K:G] C [K:sound=cc] C", [58, 58, 60]),
        ("K:C shift = DF, score=CG / B", [62]),
        ("K:C instrument=_B / C [K:instrument=_B/c] C [K:instrument=F] C", [58, 60, 53]),
        ("K:C instrument=accordion / C", [60]),
        ("K:C treble+15 / C", [84]),
        ("K:D / _/E E ^/F ^3/2G _3/4B ^^/4c|E F", [63.5, 63.5, 65.5, 68.5, 70.25, 73.25, 64, 66]),
        ("K:C ^/f _/b / F B-|B [C^/G]", [65.5, 70.5, 67.5]),
        ("K:Dmix=f / F", [65]),
        ("%%MIDI nobarlines / K:C / ^C C", [61, 60]),
    ],
)
def test_abc_sounding_pitch(read, text, expected):
    assert read(abc(text)).pitches.tolist() == expected


def test_abc_directives_in_the_file_header_hold_for_its_tunes(read):
    assert read(abc("K:C / C", before="%%MIDI transpose 3 /  / ")).pitches.tolist() == [63]


@pytest.mark.parametrize(
    ("score", "pitches", "quarters"),
    [
        (abc("K:C / (10:4CCCCCCCCCC|D"), [60] * 10 + [62], [0.4 * n for n in range(11)]),
        (abc("K:C / (3:2:12 CCCCCCCCCCCC|D"), [60] * 12 + [62], [n * 2 / 3 for n in range(13)]),
        (abc("K:C / C D E F & e|G4"), [76, 62, 64, 65, 67], [0, 1, 2, 3, 4]),
        (abc("K:C / C & z4 & z d|G4"), [60, 74, 67], [0, 1, 4]),
        (abc("K:C / C2 ^F2- & F|F2 G2"), [65, 66, 67], [0, 2, 6]),
        (abc("K:C / C4|D4|E4| && d|e4|F4"), [60, 74, 76, 65], [0, 4, 8, 12]),
        (abc("K:C / C2 (&D2|E2 & d2|e &) F2|G"), [60, 74, 76, 65, 67], [0, 2, 4, 6, 8]),
        (kern("**recip | **kern / 4 | c / 8. | d / 16 | . / 4 | r / 4 | e"), [60, 62, 64], [0, 1, 3]),
        (kern("**kern | **recip / 4c | 4 / . | 2 / 4d | 4"), [60, 62], [0, 3]),
        (kern("**recip | **kern / 1 | 4.c 4.e / . | 8d / . | 2e"), [64, 62, 64], [0, 1.5, 2]),
    ],
)
def test_tuplets_overlays_and_recip_keep_time(read, score, pitches, quarters):
    melody = read(score)
    assert melody.pitches.tolist() == pitches
    assert_allclose(melody.onsets * 2, quarters)


def test_a_kern_note_without_a_duration_lasts_until_the_next(read):
    melody = read(kern("**recip | **kern / 4 | c / 4 | . / 4 | r / 4 | [d / 2 | d]"))
    assert melody.durations.tolist() == [1, 1.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("K:C / (10CCCCCCCCCC", r"as in \(10:8"),
        ("K:C / ^4C", "depends on a temperament"),
        ("K:C sound=B / C", "needs two notes"),
    ],
)
def test_ambiguous_abc_is_named(read, text, cause):
    with pytest.raises(SynthError, match=f"score.abc, line .*{cause}"):
        read(abc(text))


@pytest.mark.parametrize(
    ("score", "onsets"),
    [
        (abc("K:C / G|[Q:1/4=60] CD"), [0, 1, 2]),
        (abc("K:C / z3 G|[Q:1/4=60] CD"), [3, 4, 5]),
        (abc("K:C / G4|[Q:1/4=60] CD"), [0, 2, 3]),
        (abc("Q:1/4=240 / K:C / G|[Q:1/4=60] CD"), [0, 0.25, 1.25]),
        (kern("**kern / *M3/4 / 4g / =1 / *MM60 / 4c / 4d"), [0, 1, 2]),
        (kern("**kern / *M3/4 / 2.g / =2 / *MM60 / 4c / 4d"), [0, 1.5, 2.5]),
        (xml(time(4, 4) + notes("G") + "|" + SLOW + TUNE), [0, 1, 2]),
        (xml(metronome(f"{QUARTER}<beat-unit-tied>{EIGHTH}</beat-unit-tied>", 40) + TUNE), [0, 1]),
        (
            xml(metronome(f"{QUARTER}<beat-unit-tied>{EIGHTH}<beat-unit-dot/></beat-unit-tied>", 60) + TUNE),
            [0, 4 / 7],
        ),
    ],
)
def test_tempo_marks(read, score, onsets):
    assert_allclose(read(score).onsets, onsets)


def test_the_tempo_map_gives_back_written_time(read):
    rng = random.Random(1)
    lengths = [rng.randint(1, 4) for _ in range(40)]
    melody = read(abc("K:C / " + " ".join(f"[Q:1/4={rng.choice([50, 90, 140])}]C{n}" for n in lengths)))
    assert_allclose(melody.tempo.quarters(melody.offsets) - melody.tempo.quarters(melody.onsets), lengths)


@pytest.mark.parametrize(
    ("score", "key"),
    [
        (abc("K:Bb / C"), "Bb major"),
        (abc("K:F#m / C [K:G] C"), "F# minor"),
        (abc("K:C / z [K:E Dorian] C"), "E dorian"),
        (abc("K:D =c / C"), "D mixolydian"),
        (abc("K:D exp _b / C"), "D minor"),
        (abc("K:D Phr ^f / C"), "D phrygian"),
        (abc("K:Hp / C"), "A mixolydian"),
        (abc("K:Am transpose=-2 / C"), "G minor"),
        (abc("K:Cb treble-8 / C"), "Cb major"),
        (abc("K:none / C"), None),
        (abc("K:D exp _e ^f / C"), None),
        (kern("**kern / *k[b-] / *g: / 4c / *D: / 4c"), "G minor"),
        (kern("**kern / *B-: / *k[b-e-] / 4c"), "Bb major"),
        (kern("**kern / *D:dor / 4c"), "D dorian"),
        (kern("**kern / *k[f#c#] / 4c"), Key(2)),
        (kern("**kern / *k[e-] / 4c"), None),
        (kern("**kern / 4c"), None),
        (xml(attributes("<key><fifths>-3</fifths><mode>minor</mode></key>") + TUNE), "C minor"),
        (xml(attributes("<key><fifths>1</fifths></key>") + TUNE), Key(1)),
        (xml(attributes("<key><fifths>1</fifths></key>") + IN_B_FLAT + TUNE), Key(-1)),
        (xml(attributes("<key><fifths>0</fifths><mode>none</mode></key>") + TUNE), None),
        (xml(TUNE), None),
    ],
)
def test_the_key_is_the_one_that_sounds_at_the_first_note(read, score, key):
    assert read(score).key == (Key.parse(key) if isinstance(key, str) else key)


@pytest.mark.parametrize(
    ("score", "metre"),
    [
        (abc("K:C / |:CDEF|[M:3/4]G3"), Metre(4, 4)),
        (abc("M:6/8 / K:C / |:C/|D3|"), Metre(6, 8, 0.5)),
        (abc("M:C| / K:C / z3 C|D4|"), Metre(2, 2)),
        (abc("M:(2+3)/8 / K:C / C|]"), Metre(5, 8)),
        (abc("K:C / z4|[M:3/4]CDE|F3|"), Metre(3, 4, 1)),
        (abc("M:none / K:C / C|D"), None),
        (kern("**kern / *M3/4 / *MM90 / 4c / =1 / 2.d / =="), Metre(3, 4, 1)),
        (kern("**kern / *M3/4 / =1- / 2.c / =2 / 4d"), Metre(3, 4)),
        (kern("**kern / *MX / 4c"), None),
        (xml(time(3, 4) + TUNE + "|" + notes("EFG")), Metre(3, 4, 2)),
        (xml(time("2</beats><beat-type>4</beat-type><beats>3", 8) + TUNE), Metre(7, 8)),
        (xml(attributes("<time><senza-misura/></time>") + TUNE), None),
    ],
)
def test_the_metre_is_the_one_at_the_first_note_with_its_pickup(read, score, metre):
    assert read(score).metre == metre


@pytest.mark.parametrize("work", ["bach/bwv281.krn", "bach/bwv66.6.mxl", "ryansMammoth/AcaciaReel.abc"])
def test_real_signatures_and_pickups_agree_with_music21(work):
    path = music21.corpus.getWork(work)
    top = music21.converter.parse(path, forceSource=True).parts[0]
    written, first_bar = top["TimeSignature"].first(), top["Measure"].first()
    pickup = first_bar.quarterLength % written.barDuration.quarterLength
    melody = load_melody(path, part=1)
    assert melody.key.sharps == top["KeySignature"].first().sharps
    assert melody.metre == Metre(written.numerator, written.denominator, pickup)
