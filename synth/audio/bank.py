"""The shipped note banks: calibrated takes of violin, clarinet and piano, which play without FluidSynth.

Each is a ZIP file of ``index.json`` and one FLAC file a note, named ``PROGRAM/KEY.flac``. The end of a bowed
or blown take joins smoothly to an earlier point, and the index gives the length of that loop in frames.
A piano's take has no loop, and lasts until the string is silent.
"""

import io
import json
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from synth.arrays import Floats
from synth.audio.instruments import PIANO_BANK, SHIPPED
from synth.errors import SynthError
from synth.files import shipped

BANK_FILE = shipped("soundfonts", "violin_clarinet.bank")
VERSION = 1
KEYS = range(28, 109)
TAKE_S = 0.75

#: Beyond this, a note is played afresh where FluidSynth is installed, and the loop goes on where it is not.
LONGEST_S = 10.0

PIANO = SHIPPED["piano"]
#: Every third key is stored, and its neighbours are resampled from it, as in the font.
PIANO_KEYS = range(21, 109, 3)


@cache
def _archive(file: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(file.read_bytes()))


def _member(file: Path, name: str) -> bytes:
    try:
        return _archive(file).read(name)
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise SynthError(f"{file}: is missing or damaged; install synth again") from error


@cache
def index(file: Path) -> dict[str, Any]:
    """A bank's ``version``, the ``fluidsynth`` that made it, and its ``loops``."""
    contents: dict[str, Any] = json.loads(_member(file, "index.json"))
    if contents["version"] != VERSION:
        raise SynthError(f"{file}: belongs to another version of synth; install synth again")
    return contents


def keys_of(program: int) -> range:
    """The keys that have a take."""
    return PIANO_KEYS if program == PIANO else KEYS


def member_name(program: int, key: int) -> str:
    """The name of a take in the archive and in its index."""
    return f"{program}/{key}.flac"


def read_take(program: int, key: int, frames: int) -> Floats:
    """The first ``frames`` frames of a note."""
    file, name = PIANO_BANK if program == PIANO else BANK_FILE, member_name(program, key)
    loop = index(file)["loops"].get(name)
    take, _ = soundfile.read(io.BytesIO(_member(file, name)), frames)
    return np.concatenate([take, np.resize(take[-loop:] if loop else 0, frames - len(take))])
