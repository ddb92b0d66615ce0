"""Single notes from FluidSynth: mono, floating point, dry, and each from a fresh synthesiser."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from ctypes import byref, c_char_p, c_int, c_void_p
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError

#: The rate at which notes are made and stored, in Hz.
NOTE_RATE = 44100

VELOCITY = 100

HOW_TO_INSTALL = (
    "install it with `sudo apt install libfluidsynth3` or `sudo dnf install fluidsynth-libs` (Linux), "
    "`brew install fluid-synth` (macOS), or `choco install fluidsynth` (Windows)"
)

_HOMEBREW = ("/opt/homebrew", "/usr/local")
_LOG_LEVELS = range(5)
_ALL_CHANNELS, _SEVENTH_ORDER = -1, 7
_SETTINGS = {"synth.reverb.active": 0, "synth.chorus.active": 0, "synth.lock-memory": 0}

# FluidSynth's start-up and its store of samples are shared by the whole process.
_lock = RLock()


@cache
def _library() -> Any:
    # pyfluidsynth looks in Homebrew's folder only if this variable names it.
    for prefix in _HOMEBREW:
        if Path(prefix, "lib", "libfluidsynth.dylib").exists():
            os.environ.setdefault("HOMEBREW_PREFIX", prefix)
    try:
        with redirect_stdout(io.StringIO()):  # It prints on import where CI is set.
            library = import_module("fluidsynth")
    except ModuleNotFoundError as error:
        raise SynthError(
            f"pyfluidsynth is missing; install it with `{sys.executable} -m pip install pyfluidsynth`"
        ) from error
    except (ImportError, OSError) as error:
        raise SynthError(f"the FluidSynth library cannot be loaded ({error}); {HOW_TO_INSTALL}") from error
    for level in _LOG_LEVELS:
        _call(library, "fluid_set_log_function", c_int(level), c_void_p(), c_void_p())
    return library


def _call(library: Any, name: str, *arguments: Any) -> int:
    """Call a function of FluidSynth that pyfluidsynth does not wrap. The arguments are ctypes values."""
    signature = [(f"argument{index}", type(value), 1) for index, value in enumerate(arguments)]
    return int(library.cfunc(name, c_int, *signature)(*arguments))


def version() -> str:
    """FluidSynth's version. Where it is missing, the error says how to install it."""
    parts = [c_int() for _ in range(3)]
    with _lock:
        _library().fluid_version(*map(byref, parts))
    return ".".join(str(part.value) for part in parts)


@contextmanager
def _synthesiser(font: Path, program: int) -> Iterator[Any]:
    with _lock:
        library, name = _library(), os.fsencode(font)
        if not _call(library, "fluid_is_soundfont", c_char_p(name)):
            raise SynthError(f"{font}: is not a SoundFont, or is cut short; give a whole .sf2 or .sf3 file")
        settings = {**_SETTINGS, "synth.dynamic-sample-loading": 1}
        synth = library.Synth(samplerate=NOTE_RATE, channels=16, **settings)
        try:
            handle = library.fluid_synth_sfload(synth.synth, name, 0)
            if handle < 0:
                raise SynthError(f"{font}: is a damaged SoundFont; copy or download it again")
            if synth.program_select(0, handle, 0, program) < 0:
                raise SynthError(
                    f"{font}: has no General MIDI program {program} (counting from 0); "
                    "choose another instrument or SoundFont"
                )
            interpolation = c_int(_ALL_CHANNELS), c_int(_SEVENTH_ORDER)
            _call(library, "fluid_synth_set_interp_method", c_void_p(synth.synth), *interpolation)
            yield synth
        finally:
            synth.delete()


def check_program(font: Path, program: int) -> None:
    """Refuse a font that cannot be loaded, or that lacks ``program``."""
    with _synthesiser(font, program):
        pass


def play(font: Path, program: int, key: int, seconds: float) -> Floats:
    """One key held for ``seconds``, as the font has it. A key that the font lacks gives zeros."""
    frames = round(seconds * NOTE_RATE)
    sides = np.zeros((2, frames), dtype=np.float32)
    buffers = [value for side in sides for value in (c_void_p(side.ctypes.data), c_int(0), c_int(1))]
    with _synthesiser(font, program) as synth:
        synth.noteon(0, key, VELOCITY)
        _call(_library(), "fluid_synth_write_float", c_void_p(synth.synth), c_int(frames), *buffers)
    mono: Floats = sides.mean(axis=0, dtype=np.float64)
    return mono
