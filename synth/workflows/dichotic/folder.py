"""The folder of a dichotic set, and the rules by which a run resumes or replaces it.

The settings are written first and the manifest last. In between, a file that exists is whole and belongs to
those settings, so a later run with the same settings keeps it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth import __version__
from synth.errors import SynthError
from synth.files import PARTIAL_SUFFIX, check_free, check_not_input
from synth.jsonio import plain, read_json, write_json

FORMAT, FORMAT_VERSION = "synth-dichotic", 1
SETTINGS, MANIFEST, REPORT = "settings.json", "manifest.csv", "report.html"
SUBFOLDERS = ("audio", "midi", "notes")


@contextmanager
def occupied(out: Path) -> Iterator[None]:
    """Keep other runs out of the folder, and clear away what a killed one left."""
    lock = FileLock(out / ".lock")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise SynthError(
            f"{out}: another run is writing there; wait for it, or choose another --out"
        ) from error
    except OSError as error:
        raise SynthError(f"{out}: cannot be written ({error.strerror}); choose another --out") from error
    try:
        for folder in (".", *SUBFOLDERS):
            for partial in (out / folder).glob(f".{'[0-9a-f]' * 16}{PARTIAL_SUFFIX}"):
                partial.unlink()
        yield
    finally:
        lock.release()


def stored_set(out: Path) -> dict[str, Any] | None:
    """What ``settings.json`` holds, if the folder has that of a set."""
    data = read_json(out / SETTINGS) if (out / SETTINGS).exists() else None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        return None
    if data.get("format_version") != FORMAT_VERSION or not {"settings", "files"} <= data.keys():
        raise SynthError(
            f"{out / SETTINGS}: is not of format version 1; upgrade synth, or choose another --out"
        )
    return data


def begin(out: Path, settings: dict[str, Any], files: Sequence[str], *, force: bool) -> None:
    """Make the folder ready for the set with these settings and ``files``, which are relative to it."""
    stored, settings = stored_set(out), plain(settings)
    if stored and not any((out / name).exists() for name in (MANIFEST, REPORT, *stored["files"])):
        (out / SETTINGS).unlink()  # A run that made nothing does not hold the folder to its settings.
    elif stored and not force:
        if changed := [name for name in settings if stored["settings"].get(name) != settings[name]]:
            raise SynthError(
                f"{out}: holds a set made with other settings ({', '.join(changed)}); "
                "choose another --out, or replace it with --force"
            )
        return
    earlier = [Path(name) for name in stored["files"]] if stored else []
    ours = [name for name in earlier if name.parent.name in SUBFOLDERS and len(name.parts) == 2]
    paths = [out / name for name in (MANIFEST, REPORT, *map(str, ours), *files, SETTINGS)]
    check_not_input(paths, (source.partition("#")[0] for source in settings["sources"]))
    check_free(*paths, force=force)
    for path in paths:
        path.unlink(missing_ok=True)
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "synth_version": __version__}
    write_json(out / SETTINGS, {**header, "settings": settings, "files": files})
