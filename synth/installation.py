"""``synth doctor``: what is installed, and what to do about anything missing."""

import os
import platform
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Literal

from synth import __version__
from synth.errors import SynthError
from synth.files import PathLike, cache_dir
from synth.options import public
from synth.results import Results

_FONT_FOLDERS = (
    "/usr/share/sounds/sf2",
    "/usr/share/sounds/sf3",
    "/usr/share/soundfonts",
    "~/Library/Audio/Sounds/Banks",
)


@dataclass(frozen=True)
class Check:
    """One finding. ``optional`` marks something missing that the default jobs do without."""

    name: str
    status: Literal["ok", "optional", "problem"]
    detail: str


def _check(name: str, probe: Callable[[], str], *, optional: bool = False) -> Check:
    try:
        detail = probe()
    except SynthError as error:
        return Check(name, "optional" if optional else "problem", str(error))
    except (ImportError, OSError) as error:
        return Check(name, "problem", f"{error}; install synth again")
    return Check(name, "ok", detail)


def _package(name: str, cure: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError as error:
        raise SynthError(f"not installed; {cure}") from error


def _packages() -> Iterator[Check]:
    try:
        requirements = metadata.requires("synth-stimuli") or []
    except metadata.PackageNotFoundError:
        yield Check("packages", "problem", "synth is not installed; in its source folder, run pip install .")
        return
    for requirement in requirements:
        if ";" not in requirement:
            name = re.split(r"[^\w.-]", requirement)[0]
            yield _check(name, partial(_package, name, f'run pip install "{requirement}"'))


def _libsndfile() -> str:
    import soundfile

    version = soundfile.__libsndfile_version__
    if missing := {"WAV", "FLAC", "OGG"} - set(soundfile.available_formats()):
        raise SynthError(f"{version} lacks {', '.join(sorted(missing))}; run pip install --upgrade soundfile")
    return f"{version}; reads WAV, FLAC and OGG"


def _pyav() -> str:
    import av

    version = "libavcodec " + ".".join(map(str, av.library_versions["libavcodec"]))
    if missing := {"aac", "alac", "mp3", "opus"} - av.codecs_available:
        raise SynthError(f"{version} lacks {', '.join(sorted(missing))}; run pip install --upgrade av")
    return f"{version}; reads MP3, M4A, AAC, WebM and the sound of videos"


def _bank() -> str:
    from synth.audio import bank
    from synth.audio.instruments import SHIPPED

    for program in SHIPPED.values():
        for key in bank.keys_of(program):
            bank.read_take(program, key, 1)
    return f"violin and clarinet, MIDI {bank.KEYS[0]} to {bank.KEYS[-1]}, and piano"


def _fluidsynth() -> str:
    from synth.audio import fluid

    try:
        return fluid.version()
    except SynthError as error:
        raise SynthError(f"needed only beyond the note bank: {error}") from error


def _font(path: Path, *, load: bool) -> str:
    from synth.audio import fluid
    from synth.audio.instruments import voice_of

    voice = voice_of("violin", path)
    if load:
        fluid.check_program(voice.font, voice.program)
    return str(path)


def _shipped_font(*, load: bool) -> str:
    from synth.audio.instruments import SHIPPED_FONT

    return _font(SHIPPED_FONT, load=load)


def _general_font(*, load: bool) -> str:
    from synth.audio.instruments import general_font

    return _font(general_font(), load=load)


def _other_fonts() -> str:
    folders = [Path(folder).expanduser() for folder in _FONT_FOLDERS]
    fonts = {str(path.resolve()) for folder in folders for path in folder.glob("*.sf[23]") if path.is_file()}
    return ", ".join(sorted(fonts)) or "none in the usual folders; any .sf2 or .sf3 file will do"


def _contents(folder: PathLike) -> str:
    sizes = [path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()]
    return f"{len(sizes)} files, {sum(sizes) / 1e6:.1f} MB" if sizes else "empty"


def _cache() -> str:
    folder = cache_dir().absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()):
        cause = "cannot be written"
    elif shutil.disk_usage(nearest).free < 50e6:
        cause = "is on a full disk"
    else:
        return f"{folder}: {_contents(folder)}; safe to delete"
    raise SynthError(f"{folder} {cause}, so every run compiles again; set SYNTH_CACHE to another folder")


@public
def doctor() -> Results[Check]:
    """Check the versions, FluidSynth, the fonts and the cache. Nothing is changed.

    >>> [check.name for check in doctor() if check.status == "problem"]
    []
    """
    fluidsynth = _check("FluidSynth", _fluidsynth, optional=True)
    load = fluidsynth.status == "ok"
    cluster_cure = 'for a cluster, run pip install ".[cluster]" in the source folder'
    checks = [
        Check("synth", "ok", __version__),
        Check("Python", "ok", f"{platform.python_version()} on {platform.platform()}"),
        *_packages(),
        _check("libsndfile", _libsndfile),
        _check("PyAV", _pyav),
        _check("note bank", _bank),
        fluidsynth,
        _check("shipped font", partial(_shipped_font, load=load)),
        _check("General MIDI font", partial(_general_font, load=load)),
        _check("other fonts", _other_fonts),
        _check("cache", _cache),
        _check("compiled code", partial(_contents, cache_dir() / "compiled")),
        _check("Dask", partial(_package, "distributed", cluster_cure), optional=True),
    ]
    return Results(checks)
