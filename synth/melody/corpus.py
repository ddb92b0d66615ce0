"""Melodies by name: corpora, folders, files, and the excerpts of long pieces.

A source is a corpus id such as ``chorales/7``, or a file. After a file's name, in this order, ``#tune=3``
is one tune of an ABC file, ``#part=alto`` one part, and ``#2`` the second excerpt.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote

from synth import tables
from synth.errors import BatchError, SynthError
from synth.files import PathLike, files_in
from synth.melody.abc import Tune, split_tunes
from synth.melody.excerpts import excerpts
from synth.melody.melody import Melody
from synth.melody.named import definitions, named_melodies
from synth.melody.read import ABC_SUFFIX, SUFFIXES, Reading, announce, check_single_line, read_line, read_tune
from synth.parallel import attempt, run_batch, worker_count, workers_worth

DEFAULT_CORPUS = "chorales"

_SOURCE = re.compile(
    r"(?P<file>.*?)(#tune=(?P<tune>[0-9]{1,9}))?(#part=(?P<part>.+?))?(#(?P<excerpt>[0-9]{1,9}))?", re.DOTALL
)
_PAPERWORK = re.compile(
    r"(read_?me.*|licen[cs]e|copying|changelog|citation|credits|index|manifest|metadata|sha\d*sums)(\..*)?",
    re.IGNORECASE,
)

#: The seconds that a megabyte takes to read. Other formats take about two.
_SECONDS_A_MEGABYTE = {".mxl": 4, ".abc": 5} | dict.fromkeys([".xml", ".musicxml", *tables.SUFFIXES], 0.2)


@dataclass(frozen=True)
class Corpus:
    """Melodies with unique sources. ``failures`` has one error for each file that could not be read."""

    name: str
    melodies: list[Melody]
    failures: Sequence[SynthError] = ()


def melody_files(folder: PathLike) -> list[Path]:
    """The melody files below ``folder``, without its README, licence, index and the like."""
    files = [
        path
        for path in files_in(folder, SUFFIXES)
        if not (path.suffix.lower() in tables.SUFFIXES and _PAPERWORK.fullmatch(path.name))
    ]
    if not files:
        raise SynthError(f"{folder}: holds no melody files; expected {', '.join(sorted(SUFFIXES))}")
    return files


def _numbered(melodies: Sequence[Melody], number: str, source: str, kind: str) -> Melody:
    if not (re.fullmatch("[0-9]{1,9}", number) and 1 <= int(number) <= len(melodies)):
        raise SynthError(f"{source}: there is no such {kind}; use a number from 1 to {len(melodies)}")
    return melodies[int(number) - 1]


def _named(name: str, part: int | str | None) -> list[Melody]:
    check_single_line(name, part)
    return named_melodies(name)


def _load(source: PathLike | Melody | Tune, part: int | str | None) -> Reading:
    if isinstance(source, Tune):
        return read_tune(source, part)
    if isinstance(source, Melody):
        check_single_line(source.source or "melody", part)
        return Reading(source)
    source = os.fspath(source)
    if os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return read_line(source, part)
    name, _, number = source.replace(os.sep, "/").partition("/")
    if name in definitions() and not Path(number).suffix:
        return Reading(_numbered(_named(name, part), number, source, f"melody (try {name}/1)"))
    address = _SOURCE.fullmatch(source)
    assert address
    if not os.path.isfile(address["file"]):  # noqa: PTH113
        raise SynthError(f"{source}: there is no such file; give a melody file, or an id such as chorales/7")
    if address["part"] and part is not None and str(part) != unquote(address["part"]):
        raise SynthError(f"{source}: names its part already; leave out --part")
    reading = read_line(
        address["file"],
        unquote(address["part"]) if address["part"] else part,
        int(address["tune"]) if address["tune"] else None,
    )
    melody = reading.melody
    if address["excerpt"]:
        melody = _numbered(excerpts(melody), address["excerpt"], source, "excerpt")
    return Reading(replace(melody, source=source), reading.notice)


def load_melody(source: PathLike | Melody, *, part: int | str | None = None) -> Melody:
    """The melody in a file, whole, or the one that a corpus id or the source of an excerpt names.

    >>> load_melody("chorales/7").pitches
    """
    return announce([_load(source, part)])[0]


def _reading_seconds(source: PathLike | Melody) -> float:
    if isinstance(source, Melody) or not os.path.isfile(source):  # noqa: PTH113
        return 0
    return Path(source).stat().st_size / 1e6 * _SECONDS_A_MEGABYTE.get(Path(source).suffix.lower(), 2)


def _tunes(source: PathLike | Melody) -> Sequence[PathLike | Melody | Tune]:
    """``source``, or each of its tunes if it is an ABC file of several."""
    if not isinstance(source, Melody) and Path(source).suffix.lower() == ABC_SUFFIX:
        tunes = attempt(split_tunes, source)
        if isinstance(tunes, list) and len(tunes) > 1:
            return tunes
    return [source]


def load_melodies(
    sources: Sequence[PathLike | Melody], *, part: int | str | None = None, jobs: int | None = None
) -> tuple[list[Melody], list[SynthError]]:
    """:func:`load_melody` for a batch, with one notice for all. Returns the melodies and the failures.

    An ABC file gives all of its tunes.
    """
    jobs = min(worker_count(jobs), workers_worth(sum(map(_reading_seconds, sources)), None))
    tunes = [tune for source in sources for tune in _tunes(source)]
    readings, failures = run_batch(partial(_load, part=part), tunes, jobs=jobs, label="Reading melodies")
    return announce(readings), failures


def load_corpus(
    name_or_dir: PathLike = DEFAULT_CORPUS, *, part: int | str | None = None, jobs: int | None = None
) -> Corpus:
    """A named corpus, or the melodies below a folder, with long pieces cut into :func:`excerpts`.

    A name wins over a folder of that name; write ``./chorales``, or pass a Path, for the folder.

    >>> corpus = load_corpus("chorales")
    >>> [melody.source for melody in corpus.melodies]
    """
    name = os.fspath(name_or_dir)
    if name_or_dir in definitions():
        return Corpus(name, _named(name, part))
    if not os.path.isdir(name):  # noqa: PTH112
        raise SynthError(f"{name}: is neither a folder nor a corpus; use one of {', '.join(definitions())}")
    pieces, failures = load_melodies(melody_files(name), part=part, jobs=jobs)
    if not pieces:
        raise BatchError(failures, [])
    if part is not None:
        pieces = [replace(piece, source=f"{piece.source}#part={quote(str(part))}") for piece in pieces]
    return Corpus(name, [excerpt for piece in pieces for excerpt in excerpts(piece)], failures)
