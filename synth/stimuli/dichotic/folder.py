"""The folder of a dichotic set, and the rules by which a run resumes or replaces it.

The settings are written first and the manifest last. In between, a file that exists is whole and belongs to
those settings, so a later run with the same settings keeps it. A set that replaces another is made in a
hidden folder, and moves in only when it is whole.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth import __version__
from synth.errors import SynthError
from synth.files import PARTIAL_SUFFIX, check_free, check_not_input
from synth.formats import migrated
from synth.jsonio import plain, read_json, write_json
from synth.stimuli.record import IMPLIED_BY_VERSION_1, MODEL_OF_VERSION_1

FORMAT, FORMAT_VERSION = "synth-dichotic", 2
SETTINGS, MANIFEST, REPORT = "settings.json", "manifest.csv", "report.html"
SUBFOLDERS = ("audio", "midi", "notes")
REPLACEMENT = ".synth-replacement"


@dataclass(frozen=True)
class StoredSet:
    """A set's settings in the current version, the paths of what it makes, and the version that it is in.

    It is ``begun`` once any of those files exists. Until then it does not hold the folder to its settings.
    """

    settings: dict[str, Any]
    files: list[str]
    format_version: int
    begun: bool


@contextmanager
def occupied(out: Path) -> Iterator[None]:
    """Keep other runs out of the folder, and finish or clear away what a killed one left."""
    lock = FileLock(out / ".lock")
    try:
        out.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise SynthError(
            f"{out}: another run is writing there; wait for it, or choose another `out`"
        ) from error
    except OSError as error:
        raise SynthError(f"{out}: cannot be written ({error.strerror}); choose another `out`") from error
    try:
        for folder in (".", *SUBFOLDERS):
            for partial in (out / folder).glob(f".{'[0-9a-f]' * 16}{PARTIAL_SUFFIX}"):
                partial.unlink()
        _settle_replacement(out)
        yield
    finally:
        lock.release()


def _from_version_1(settings: dict[str, Any]) -> dict[str, Any]:
    settings = settings | MODEL_OF_VERSION_1
    if "corpus" not in settings:  # Two given melodies have no recipes.
        return settings
    implied = IMPLIED_BY_VERSION_1 | MODEL_OF_VERSION_1
    conditions = {name: recipe | implied for name, recipe in settings["conditions"].items()}
    return settings | {"conditions": conditions, "transpositions": [0] * len(settings["sources"])}


def stored_set(out: Path) -> StoredSet | None:
    """What ``settings.json`` holds, if the folder has that of a set."""
    path = out / SETTINGS
    data = read_json(path) if path.exists() else None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        return None
    try:
        settings = migrated(path, data["settings"], data.get("format_version"), [_from_version_1])
        # The list decides what force removes, so it must not lead out of the set's own folders.
        files = [name for name in data["files"] if Path(name).parent.as_posix() in SUBFOLDERS]
    except (KeyError, TypeError, AttributeError) as error:
        raise SynthError(f"{path}: is incomplete or was edited ({error}); choose another `out`") from error
    files = [MANIFEST, REPORT, *files]
    return StoredSet(
        settings, files, data["format_version"], begun=any((out / name).exists() for name in files)
    )


def set_to_resume(out: Path) -> StoredSet | None:
    """The set that a run without ``force`` would go on with."""
    if (out / REPLACEMENT / MANIFEST).exists():
        with occupied(out):
            return stored_set(out)
    return stored_set(out)


@contextmanager
def building(out: Path, settings: dict[str, Any], files: Sequence[str], *, force: bool) -> Iterator[Path]:
    """The folder in which to make the set with these settings and ``files``, which are relative to it.

    That is ``out``, unless a set there is to be replaced. It is replaced once the new manifest exists.
    """
    settings = plain(settings)
    with occupied(out):
        stored = stored_set(out)
        earlier = stored if stored and stored.begun else None
        if earlier and not force:
            _check_same(out, earlier.settings, settings)
            yield out
            return
        removed = [*stored.files, SETTINGS] if stored else []
        _check_room(out, removed, [MANIFEST, REPORT, *files, SETTINGS], settings["sources"])
        header = {"format": FORMAT, "format_version": FORMAT_VERSION, "synth_version": __version__}
        place = out / REPLACEMENT if earlier else out
        try:
            write_json(place / SETTINGS, {**header, "settings": settings, "files": files}, force=True)
            yield place
            _settle_replacement(out)
        finally:
            _settle_replacement(out)  # After a failure, or after Ctrl-C in the midst of the line above.


def _check_same(out: Path, stored: dict[str, Any], settings: dict[str, Any]) -> None:
    if changed := [name for name in settings if stored.get(name) != settings[name]]:
        raise SynthError(
            f"{out}: holds a set made with other settings ({', '.join(changed)}); "
            "choose another `out`, or replace it with `force=True`"
        )


def _check_room(out: Path, removed: Sequence[str], made: Sequence[str], sources: Sequence[str]) -> None:
    """Refuse a set that would cost any file but those of the earlier set."""
    paths = [out / name for name in (*removed, *made)]
    check_not_input(paths, (source.partition("#")[0] for source in sources))
    check_free(*paths, force=True)
    for name in sorted(set(made) - set(removed)):
        if (out / name).exists():
            raise SynthError(
                f"{out / name}: belongs to no earlier set, so even `force=True` does not replace it; "
                "move it, or choose another `out`"
            )


def _settle_replacement(out: Path) -> None:
    """Put a whole replacement in the earlier set's place, or else discard it.

    If this is cut short, doing it again finishes it: the new manifest is the last file to move.
    """
    replacement = out / REPLACEMENT
    try:
        if (replacement / MANIFEST).exists():
            if (replacement / SETTINGS).exists():
                earlier = stored_set(out)
                for name in earlier.files if earlier else []:
                    (out / name).unlink(missing_ok=True)
                (replacement / SETTINGS).replace(out / SETTINGS)
            for path in sorted(replacement.rglob("*.*"), key=lambda path: path.name == MANIFEST):
                destination = out / path.relative_to(replacement)
                destination.parent.mkdir(exist_ok=True)
                shutil.move(path, destination)
    except OSError as error:
        raise SynthError(
            f"{error.filename}: cannot be replaced ({error.strerror}), so the new set waits in "
            f"{replacement}; close any program that uses the file, and run again without `force=True`"
        ) from error
    shutil.rmtree(replacement, ignore_errors=True)
