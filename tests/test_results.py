"""Results as a notebook user meets them."""

import base64
import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import soundfile

import synth
from synth import SynthError
from tests.release.material import RATE, syllables

VOICE = syllables(0.7, np.random.default_rng(0))[0], RATE

#: How each is made, the rows of its table, and whether it can be heard.
RESULTS = {
    "melody": (lambda: synth.load_melody("C4 E4 G4"), 3, True),
    "melodies": (lambda: synth.show_corpus("chorales")[:2], 107, True),
    "rendering": (lambda: synth.render("C4 E4 G4"), 1, True),
    "scores": (lambda: synth.score([VOICE, "chorales/1"]), 2, False),
    "score": (lambda: synth.score(VOICE)[0], 1, False),
    "found": (lambda: synth.find(VOICE), 1, True),
    "transcriptions": (lambda: synth.transcribe(VOICE), 5, True),
    "transcription": (lambda: synth.transcribe(VOICE)[0], 5, True),
    "autotuned": (lambda: synth.autotune(VOICE, "a.wav"), 5, True),
    "comparison": (lambda: synth.similarity("chorales/1", VOICE), 1, False),
    "pairs": (lambda: synth.similarity_pairs([("chorales/1", "chorales/2")] * 2), 2, False),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_shown_drawn_tabled_and_saved(cli, tmp_path, name):
    make, rows, audible = RESULTS[name]
    result = make()
    assert len(repr(result)) < 300 and "\n" not in repr(result)
    assert len(result.table()) == len(pd.read_csv(result.save("a.csv"))) == rows
    assert json.loads(result.save("a.json").read_text())
    with pytest.raises(SynthError, match="force=True"):
        result.save("a.csv")

    page = result._repr_html_()
    media = {
        kind: base64.b64decode(data) for kind, data in re.findall(r'"data:(\w+)/\w+;base64,([^"]+)', page)
    }
    assert "<table" in page and media["image"].startswith(b"\x89PNG")
    assert ("audio" in media) == audible
    assert not audible or soundfile.read(io.BytesIO(media["audio"]))[0].std() > 0.01


@pytest.mark.parametrize("suffix", ["csv", "mid"])
def test_a_saved_melody_reads_back(tmp_path, suffix):
    melody = synth.load_melody("chorales/7")
    again = synth.load_melody(melody.save(tmp_path / f"a.{suffix}"))
    np.testing.assert_allclose([again.onsets, again.pitches], [melody.onsets, melody.pitches], atol=1e-4)


def test_a_name_stays_text_in_a_notebook():
    melody = synth.Melody.isochronous([60, 62], source="<script>$x$")
    assert "<script>" not in synth.show_corpus(melody)._repr_html_()
