"""Loading melodies: one, a batch, or a corpus with its long pieces cut into excerpts.

A source is a corpus id such as ``chorales/7``, or a file. After a file's name, in this order, ``#tune=3``
is one tune of an ABC file, ``#part=alto`` one part, and ``#2`` the second excerpt.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, unquote

from synth.errors import BatchError, SynthError
from synth.files import PathLike
from synth.inputs import Entry, Input, gather, map_inputs, one_input, only_inputs
from synth.melody.abc import Tune
from synth.melody.excerpts import excerpts
from synth.melody.inputs import ADDRESS, MELODIES, OneMelody, is_pitch_list
from synth.melody.melody import Melody
from synth.melody.named import DEFAULT_CORPUS, definitions, named_melodies
from synth.melody.objects import read_object
from synth.melody.read import Reading, announce, check_single_line, read_line, read_tune
from synth.options import Jobs, Option, Part, public
from synth.parallel import divide
from synth.results import Result, Results


class Melodies(Results[Melody]):
    """A list of melodies. Its table has a row for each note."""

    def rows(self) -> Iterator[dict[str, Any]]:
        return ({"source": melody.source, **note} for melody in self for note in melody.rows())


@dataclass(frozen=True, repr=False)
class Corpus(Result):
    """Melodies with unique sources. ``failures`` has one error for each file that could not be read."""

    name: str
    melodies: Melodies
    failures: Sequence[SynthError] = ()

    def summary(self) -> str:
        unread = f"; {len(self.failures)} could not be read" if self.failures else ""
        return f"{self.name}, {len(self.melodies):,} melodies{unread}"

    def rows(self) -> Iterator[dict[str, Any]]:
        return self.melodies.rows()

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "melodies": self.melodies, "failures": list(map(str, self.failures))}


def _numbered(melodies: Sequence[Melody], number: str, source: str, kind: str) -> Melody:
    if not (re.fullmatch("[0-9]{1,9}", number) and 1 <= int(number) <= len(melodies)):
        raise SynthError(f"{source}: there is no such {kind}; use a number from 1 to {len(melodies)}")
    return melodies[int(number) - 1]


def _read(given: Input, part: int | str | None) -> Reading:
    source = given.source
    if isinstance(source, Tune):
        return read_tune(source, part)
    if isinstance(source, str) and os.path.isfile(source):  # noqa: PTH113 (Path raises on a very long name)
        return read_line(source, part)
    if not isinstance(source, str) or is_pitch_list(source):
        return read_object(source, given.name, part)
    corpus, _, number = source.replace(os.sep, "/").partition("/")
    if corpus in definitions() and not Path(number).suffix:
        check_single_line(corpus, part)
        return Reading(_numbered(named_melodies(corpus), number, source, f"melody (try {corpus}/1)"))
    return _read_address(source, part)


def _read_address(source: str, part: int | str | None) -> Reading:
    address = ADDRESS.fullmatch(source)
    assert address
    if not os.path.isfile(address["file"]):  # noqa: PTH113
        raise SynthError(f"{source}: there is no such file; check the path, or give an id such as chorales/7")
    if address["part"] and part is not None and str(part) != unquote(address["part"]):
        raise SynthError(f"{source}: names its part already; leave out `part`")
    reading = read_line(
        address["file"],
        unquote(address["part"]) if address["part"] else part,
        int(address["tune"]) if address["tune"] else None,
    )
    melody = reading.melody
    if address["excerpt"]:
        melody = _numbered(excerpts(melody), address["excerpt"], source, "excerpt")
    return Reading(replace(melody, source=source), reading.notice)


@public
def load_melody(source: OneMelody, *, part: Part = None) -> Melody:
    """One melody, whole. Of chords and several parts it is the top line.

    >>> load_melody("chorales/7").pitches[:3]
    array([69., 71., 71.])
    >>> load_melody(["C4", "E4", "G4"]).pitches
    array([60., 64., 67.])
    """
    reading = _read(one_input(source, MELODIES), part)
    announce([reading])
    return reading.melody


def read_melodies(
    entries: Sequence[Entry], *, part: int | str | None = None, jobs: int | None = None
) -> list[Entry]:
    """``entries``, with a ``Melody`` as each melody's source, or else its failure. One notice serves all."""
    wanted = only_inputs(entries, MELODIES)
    if part is not None and not wanted and only_inputs(entries):
        raise SynthError("`part` chooses a part of a score, and no input is one; leave it out")
    in_memory = all(isinstance(given.source, Melody) for given in wanted)
    outcomes = map_inputs(
        partial(_read, part=part), wanted, jobs=1 if in_memory else jobs, label="Reading melodies"
    )
    announce(divide(outcomes)[0])
    read: dict[Entry, Entry] = {
        given: replace(given, source=outcome.melody) if isinstance(outcome, Reading) else outcome
        for given, outcome in zip(wanted, outcomes, strict=True)
    }
    return [read.get(entry, entry) for entry in entries]


def load_melodies(
    inputs: Any, *, part: int | str | None = None, jobs: int | None = None
) -> tuple[Melodies, list[SynthError]]:
    """Every melody that ``inputs`` stands for, whole and in order, and the failures."""
    found, failures = divide(read_melodies(gather(inputs, MELODIES), part=part, jobs=jobs))
    return Melodies(given.source for given in found), failures


@public
def load_corpus(
    name_or_dir: Annotated[PathLike, Option("A corpus's name, or a folder.")] = DEFAULT_CORPUS,
    *,
    part: Part = None,
    jobs: Jobs = None,
) -> Corpus:
    """A named corpus, or the melodies below a folder, with long pieces cut into excerpts of 57 notes.

    A name wins over a folder of that name; write ``./chorales``, or pass a Path, for the folder.

    >>> load_corpus("chorales")
    <Corpus: chorales, 39 melodies>
    """
    name = os.fspath(name_or_dir)
    if name_or_dir in definitions():
        check_single_line(name, part)
        return Corpus(name, Melodies(named_melodies(name)))
    if not os.path.isdir(name):  # noqa: PTH112
        raise SynthError(f"{name}: is neither a folder nor a corpus; use one of {', '.join(definitions())}")
    pieces, failures = load_melodies(name_or_dir, part=part, jobs=jobs)
    if not pieces:
        raise BatchError(failures, [])
    if part is not None:
        pieces = Melodies(
            replace(piece, source=f"{piece.source}#part={quote(str(part))}") for piece in pieces
        )
    return Corpus(name, Melodies(excerpt for piece in pieces for excerpt in excerpts(piece)), failures)


@public
def show_corpus(
    source: Annotated[Any, Option("A corpus, a folder or a melody.", "NAME|DIR|MELODY")] = DEFAULT_CORPUS,
    *,
    part: Part = None,
    jobs: Jobs = None,
) -> Melodies:
    """The melodies of a named corpus, a folder, a file or a corpus id, as the other commands read them.

    If some files are bad, this raises a :class:`~synth.BatchError` that holds the good melodies.

    >>> len(show_corpus("chorales"))
    39
    """
    is_name = isinstance(source, str | os.PathLike) and not is_pitch_list(source)
    names_one_melody = is_name and (Path(source).suffix or Path(source).name.isdigit())
    if is_name and (os.path.isdir(source) or not names_one_melody):  # noqa: PTH112
        corpus = load_corpus(source, part=part, jobs=jobs)
        return corpus.melodies.or_raise(corpus.failures)
    melodies, failures = load_melodies(source, part=part, jobs=jobs)
    return melodies.or_raise(failures)
