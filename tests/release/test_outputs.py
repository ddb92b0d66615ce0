"""Seeded commands print what version 0.1.0 printed, apart from what the changelog says has moved."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.release.material import COMMANDS, differences, write_inputs

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "outputs.json").read_text())

NEW_NOTES = r"/0/(pitches/\d+|gain_bits|new_bits)"
CHANGE = r"/0/(first_change|change_detected/\d+)"
DIFFERING_PAIRS = (
    r"/findings/[45]|/results/(distances/\d+/[rp]|components.*"
    r"|validation/0/(answers|r|mean_error|p_against_human))"
)

#: For each command, a pattern for the places in its JSON that have moved.
MOVED = {
    # The search for long fragments, the leading note in minor, and fragments in the tune's register.
    "generate long": NEW_NOTES + r"|/0/settings/search",
    "generate minor": NEW_NOTES + r"|/0/key",
    "generate low": NEW_NOTES,
    "dichotic long": r"/\d/(gain_bits|surprisal_synth|mean_pitch_synth|range_synth|mean_leap_synth)(_D.)?",
    # A piece is played in its own rhythm.
    "render": r"/(duration_s|notes_per_second)",
    # No change is reported in a stationary series.
    "surprisal": CHANGE,
    "surprisal prior": CHANGE,
    # Frames start at a clip's first sound and end at its last, and steady notes are found as singing.
    "transcribe": r"/\d/(notes|bayes)/.*",
    "autotune": r"/0/voices/0/pitches/\d",
    **dict.fromkeys(["score", "find", "similarity", "train illusion", "train musicality"], ".*"),
    # Both scores were refitted, and simulated listeners follow the illusion score.
    "generate target": r"/0/musicality",
    "study analyse illusion": r"/findings/2|/results/(slopes/.*|features)",
    "study simulate illusion": r"/findings/3|/results/((clips|slopes)/.*|features)",
    # Identical pairs are left out of correlations.
    "study analyse intonation": DIFFERING_PAIRS,
    "study simulate intonation": DIFFERING_PAIRS,
}

#: Versions, and the checksum of the settings in a file's name.
INCIDENTAL = r".*/(format_version|synth_version|files/record|files/midi)"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return shutil.copytree(HERE / "stored" / "studies", folder / "studies").parent


@pytest.mark.parametrize("name", COMMANDS)
def test_a_seeded_command(cli, inputs, monkeypatch, name):
    monkeypatch.chdir(inputs)
    monkeypatch.setattr("synth.study.status.IDLE_S", 1e10)  # The listeners had only just been seen.
    places = differences(RELEASED[name], cli(*shlex.split(COMMANDS[name]), "--json").json)
    moved = [place for place in places if not re.fullmatch(INCIDENTAL, place)]
    assert [place for place in moved if not re.fullmatch(MOVED.get(name, ""), place)] == []
    assert bool(moved) == (name in MOVED)
