"""Finding files, and writing them whole or not at all, never over another by accident."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from synth.errors import SynthError, check_choice

PathLike = str | os.PathLike[str]

PARTIAL_SUFFIX = ".part"
TEXT_SUFFIXES = frozenset({".txt", ".csv", ".tsv"})
FIGURE_SUFFIXES = (".png", ".pdf", ".svg")

_unfinished: set[Path] = set()


def shipped(*parts: str) -> Path:
    """A file under ``corpora/`` or ``soundfonts/``: in the package of a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    root = package / "_data"
    return (root if root.is_dir() else package.parent).joinpath(*parts)


def cache_dir() -> Path:
    """The folder for downloads and compiled code: ``$SYNTH_CACHE``, or the platform's usual place."""
    import platformdirs

    return Path(os.environ.get("SYNTH_CACHE") or platformdirs.user_cache_dir("synth"))


def natural_order(path: PathLike) -> list[tuple[str, int]]:
    """A sort key that puts ``take2`` before ``take10``."""
    runs = re.findall(r"(\D*)(\d*)", os.fspath(path))
    return [(text.casefold(), int(number or -1)) for text, number in runs]


def files_in(folder: PathLike, suffixes: Collection[str]) -> list[Path]:
    """The visible files below ``folder`` with one of ``suffixes`` in any letter case, in natural order."""
    folder = Path(folder)
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise SynthError(f"{folder}: holds no usable file; expected {', '.join(sorted(suffixes))}")
    return sorted(sorted(found), key=natural_order)


def unreadable(path: PathLike, error: OSError) -> SynthError:
    """The refusal of a user's file that the system cannot open."""
    return SynthError(f"{path}: cannot be read ({error.strerror}); check the path")


def read_bytes(path: PathLike, *, limit: int) -> bytes:
    """The contents of a user's file, which must be neither empty nor larger than ``limit`` bytes."""
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # That of a pipe is 0.
            data = file.read(size or limit + 1) if size <= limit else None
    except OSError as error:
        raise unreadable(path, error) from error
    if data is None or len(data) > limit:
        raise SynthError(f"{path}: is larger than the limit of {limit / 1e6:g} MB; split it")
    if not data:
        raise SynthError(f"{path}: is empty; save or copy it again")
    return data


def check_free(*paths: PathLike | None, force: bool) -> None:
    """Refuse outputs that exist or cannot be made, so that a job fails before its work and not after it."""
    for path in (Path(path) for path in paths if path is not None):
        try:
            exists = path.exists()
        except OSError as error:
            raise SynthError(f"{path}: cannot be written ({error.strerror}); choose another name") from error
        if exists and not path.is_file():
            kind = "folder" if path.is_dir() else "device"
            raise SynthError(f"{path}: is a {kind}; give the name of a file")
        if exists and not force:
            raise SynthError(f"{path}: exists already; choose another name, or replace it with `force=True`")
        check_folder(path.parent)


def check_output(path: PathLike | None, suffixes: Collection[str], *, force: bool) -> None:
    """As :func:`check_free`, for an output that may be left out, and must have one of ``suffixes``."""
    if path is not None:
        check_choice(f"{path}: the extension", Path(path).suffix.lower(), suffixes)
        check_free(path, force=force)


def check_folder(folder: PathLike) -> None:
    """Refuse a folder in which no file could be made. It need not exist yet."""
    nearest = next(path for path in (Path(folder), *Path(folder).parents) if os.path.exists(path))  # noqa: PTH110
    if not nearest.is_dir():
        raise SynthError(f"{nearest}: is a file, so nothing can be written in it; choose another folder")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise SynthError(f"{nearest.absolute()}: is read-only and cannot be written; choose another folder")


def check_not_input(outputs: Iterable[PathLike | None], inputs: Iterable[object]) -> None:
    """Refuse to write over a file that is being read, under any of its names, even with ``force``.

    Inputs that are not files, such as corpus ids, are passed over.
    """

    def identity(path: object) -> tuple[int, int] | None:
        if isinstance(path, str | os.PathLike):
            with suppress(OSError, ValueError):
                status = Path(path).stat()
                return status.st_dev, status.st_ino
        return None

    existing = {key: path for path in outputs if (key := identity(path))}
    for key in map(identity, inputs if existing else ()):
        if key in existing:
            raise SynthError(f"{existing[key]}: is one of the inputs, and would be lost; choose another name")


@contextmanager
def atomic(path: PathLike, *, force: bool = False) -> Iterator[BinaryIO]:
    """Open a hidden file for writing that takes the name ``path`` once the block has ended well."""
    path = Path(path)
    partial = path.parent / f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}"
    check_free(path, force=force)
    try:
        _unfinished.add(partial)
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            yield file
        _publish(partial, path, force)
    except OSError as error:
        raise SynthError(
            f"{path}: cannot be written ({error.strerror or error}); free some space or choose another folder"
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
        _unfinished.discard(partial)


def discard_unfinished() -> None:
    """Remove the hidden files that are being written, for a program about to end without unwinding."""
    for partial in list(_unfinished):
        with suppress(OSError):
            partial.unlink()


def _publish(partial: Path, path: Path, force: bool) -> None:
    if not force:
        # A link fails where the name is taken, even if another run took it a moment ago. Some drives (FAT,
        # network shares) have no links, and there the check has to do.
        with suppress(OSError):
            os.link(partial, path)
            return
        check_free(path, force=False)
    partial.replace(path)


def write_bytes(path: PathLike, data: bytes | memoryview, *, force: bool = False) -> Path:
    """Write ``data`` atomically."""
    with atomic(path, force=force) as file:
        file.write(data)
    return Path(path)


def write_together(contents: Mapping[Path, bytes], *, force: bool = False) -> None:
    """Write files that belong together. They take their names, in order, only once all are whole."""
    with ExitStack() as unfinished:
        for path, data in reversed(list(contents.items())):
            file = unfinished.enter_context(atomic(path, force=force))
            file.write(data)
            file.close()  # A full disk may not show until then.


def write_text(path: PathLike, text: str, *, force: bool = False) -> Path:
    """Write ``text`` atomically, as UTF-8."""
    return write_bytes(path, text.encode(errors="replace"), force=force)
