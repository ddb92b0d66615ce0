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

#: For each command, a pattern for the places in its JSON that have moved.
MOVED = {}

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
    places = differences(RELEASED[name], cli(*shlex.split(COMMANDS[name]), "--json").json)
    moved = [place for place in places if not re.fullmatch(INCIDENTAL, place)]
    assert [place for place in moved if not re.fullmatch(MOVED.get(name, ""), place)] == []
    assert bool(moved) == (name in MOVED)
