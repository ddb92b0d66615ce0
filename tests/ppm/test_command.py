import json
from dataclasses import replace
from pathlib import Path

import mido
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import synth
from synth.melody import Melody
from synth.melody.key import Key
from tests.ppm.vectors import CASES, TOLERANCE, VECTORS

CHORALES = synth.load_corpus("chorales").melodies


def write_midi(path, melody):
    name = Key(melody["keysig"], "minor" if melody["mode"] else "major")
    track = [mido.MetaMessage("key_signature", key=str(name).split()[0] + "m" * name.minor)]
    track.append(mido.MetaMessage("set_tempo", tempo=1_300_000))
    now = 0
    for pitch, onset, dur in zip(melody["pitch"], melody["onset"], melody["dur"], strict=True):
        track.append(mido.Message("note_on", note=pitch, time=4 * (onset - now)))
        track.append(mido.Message("note_off", note=pitch, time=4 * dur))
        now = onset + dur
    mido.MidiFile(ticks_per_beat=96, tracks=[mido.MidiTrack(track)]).save(path)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("vectors")
    for part in ("train", "test"):
        (root / part).mkdir()
        for number, melody in enumerate(VECTORS[part]):
            write_midi(root / part / f"{number}.mid", melody)
    return root / "train", root / "test"


def bits(inputs, **options):
    return [each.surprisal[:, 0] for each in synth.surprisal_reports(inputs, model="ppm", **options)]


@pytest.mark.parametrize("name", CASES)
def test_it_matches_idyom_on_midi_files(cli, folders, name):
    case, (train, test) = CASES[name], folders
    Path("params.json").write_text(json.dumps({"options": case["options"]}))
    chosen = ["--feature", case["feature"], "--viewpoints", case["viewpoints"], "--store", case["store"]]
    given = ["--model", "ppm", "--prior", train, "--params", "params.json", "--entropy", "--json"]
    for report, *expected in zip(
        cli("surprisal", test, *chosen, *given).json, case["surprisal"], case["entropy"], strict=True
    ):
        assert_allclose(np.squeeze([report["surprisal"], report["entropy"]]), expected, atol=TOLERANCE)
        assert report["key_from"] == "file"


def test_flags_set_each_store_and_a_report_serves_as_params(cli, folders):
    common = ["surprisal", folders[1], "--model", "ppm", "--prior", folders[0], "--json"]
    flags = "--viewpoints cpitch --store both+ --escape d,a --order-bound 4,1 --update-exclusion both"
    reports = cli(*common, *flags.split()).json
    expected = CASES["order bound, update exclusion"]["surprisal"][2]
    assert_allclose(np.squeeze(reports[2]["surprisal"]), expected, atol=TOLERANCE)
    Path("again.json").write_text(json.dumps(reports[0]))
    assert cli(*common, "--params", "again.json").json == reports
    assert (
        cli(*common, "--params", "again.json", "--order-bound", "0").json[0]["options"]["stm"]["order"] == 0
    )


@pytest.mark.parametrize("store", ["both", "both+"])
def test_a_folder_is_cross_validated_whatever_its_order(tmp_path, store):
    tunes = [Melody.isochronous(each.pitches) for each in CHORALES[:5]]
    copy = Melody.isochronous(tunes[0].pitches + 2)
    for name, order in {"up": [*tunes, copy], "down": [copy, *tunes[::-1]]}.items():
        (tmp_path / name).mkdir()
        for number, tune in enumerate(order):
            np.savetxt(tmp_path / name / f"{number}.txt", tune.pitches, fmt="%d")
    options = {"store": store, "alphabet": "50-90"}
    up, down = bits(tmp_path / "up", **options), bits(tmp_path / "down", **options)
    assert_array_equal(np.concatenate(up), np.concatenate(down[::-1]))
    assert_allclose(up[0], bits(tunes[0], prior=tunes[1:], **options)[0])
    assert_allclose(up[1], bits(tunes[1], prior=[tunes[0], *tunes[2:], copy], **options)[0])


def test_neither_a_piece_nor_its_excerpts_train_each_other():
    piece = Melody.isochronous(np.concatenate([each.pitches for each in CHORALES[:2]]))
    others, options = list(CHORALES[5:9]), {"alphabet": "50-90"}
    excerpt = Melody.isochronous(piece.pitches[20:50] - 3)
    siblings = [replace(piece[:40], source="a.mid#1"), replace(piece[40:], source="a.mid#2")]
    for melody, kin in (excerpt, piece), (piece, excerpt), siblings:
        assert_allclose(bits(melody, prior=[kin, *others], **options), bits(melody, prior=others, **options))


def test_one_pitch_in_other_rhythms_is_no_copy():
    taps = [Melody(np.cumsum(np.resize(gaps, 20)), [0.1] * 20, [60] * 20) for gaps in ([0.5], [0.5, 0.25])]
    (report,) = synth.surprisal_reports(taps[0], model="ppm", features="ioi", prior=taps)
    assert report.prior_from.startswith("the 1 others")


def test_a_lone_melody_learns_from_the_chorales_and_says_so(cli):
    Path("alone").mkdir()
    Path("alone/a.txt").write_text("60 62 64 65 67 64 62 60")
    expected = bits("alone/a.txt", prior="chorales")[0]
    for given in ("alone", "alone/a.txt"):
        (report,) = cli("surprisal", given, "--model", "ppm", "--json").json
        assert (report["prior_from"], report["key"], report["key_from"]) == (
            "chorales",
            "C major",
            "estimated",
        )
        assert_allclose(np.squeeze(report["surprisal"]), expected)
    assert synth.surprisal_reports("chorales/3", model="ppm")[0].prior_from == "the 38 others in chorales"


def test_a_flat_key_gives_the_scale_degrees_by_hand(tmp_path):
    """The store has only the tonic, once: 1/2, and 1/6 to each of three degrees. So B flat gets 2/3."""
    write_midi(tmp_path / "c.mid", {"pitch": [60], "onset": [0], "dur": [24], "keysig": 0, "mode": 0})
    flat = {"pitch": [70, 62], "onset": [0, 24], "dur": [24, 24], "keysig": -2, "mode": 0}
    write_midi(tmp_path / "flat.mid", flat)
    options = {"prior": tmp_path / "c.mid", "viewpoints": "cpintfref", "store": "ltm"}
    assert_allclose(bits(tmp_path / "flat.mid", **options)[0], np.log2([3 / 2, 6]))
    assert_allclose(bits(tmp_path / "flat.mid", key="D minor", **options)[0], np.log2([6, 3 / 2]))


def test_a_fixed_alphabet_frees_a_melody_from_its_batch_and_fails_only_the_notes_outside():
    tune, options = CHORALES[0], {"prior": CHORALES[1:4], "alphabet": "55-90"}
    with pytest.raises(synth.BatchError, match="note 2 has the pitch 91") as failed:
        bits([tune, Melody.isochronous([60, 91]), Melody.isochronous([56, 90])], **options)
    assert_array_equal(failed.value.results[0].surprisal[:, 0], bits(tune, **options)[0])


def test_predictions_of_times_are_in_seconds(folders):
    options = {"prior": folders[0], "features": "ioi,duration", "predictions": True}
    (report,) = synth.surprisal_reports(folders[1] / "0.mid", model="ppm", **options)
    for column, prediction in enumerate(report.predictions):
        actual = np.nan_to_num(report.series.values[:, column])
        assert_allclose(prediction.surprisal(actual), report.surprisal[:, column])
    assert report.events[:, 1].tolist() == VECTORS["test"][0]["dur"]


@pytest.mark.parametrize("viewpoints", [None, "cpint+cpintfref,cpitch+dur"])
def test_a_search_hears_as_surprisal_does(viewpoints):
    options = {"model": "ppm", "viewpoints": viewpoints, "store": "both+"}
    (new,) = synth.generate("chorales/7", keep_rhythm=True, seed=1, **options)
    (report,) = synth.surprisal_reports("chorales/7", prior="chorales", **options)
    assert new.original_bits == pytest.approx(report.surprisal[new.onset :].mean()) and new.gain_bits > 2
    assert synth.generate(**json.loads(json.dumps(new.settings)))[0].pitches == new.pitches


def test_a_dichotic_set_takes_the_options(tmp_path):
    options = {"corpus": CHORALES[:3], "melody": CHORALES[6][:16], "sample_rate": 8000, "seed": 1}
    rows = synth.dichotic(tmp_path, model="ppm", viewpoints="cpint", conditions="short,control", **options)
    assert rows[0]["model"] == "ppm" and rows[0]["gain_bits"] > rows[-1]["gain_bits"]
    assert json.loads((tmp_path / "settings.json").read_text())["settings"]["model"]["viewpoints"] == "cpint"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--viewpoints cpnt", "did you mean 'cpint'"),
        ("--viewpoints cpitch,bioi", "predicts ioi"),
        ("--escape q", "escape method"),
        ("--order-bound -1", "order bound"),
        ("--alphabet 80-60", "--alphabet cannot be"),
        ("--key H", "name it like"),
        ("--prior self", "--store stm"),
        ("--prior chorales/1", "name other melodies"),
        ("--params bad.json", "did you mean 'order'"),
    ],
)
def test_a_bad_option_is_named(cli, options, cause):
    Path("bad.json").write_text('{"options": {"ltm": {"ordr": 2}}}')
    assert cause in cli("surprisal", "chorales/1", "--model", "ppm", *options.split()).error
