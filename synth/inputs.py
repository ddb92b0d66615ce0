"""From whatever a user passes to named inputs and failures, in the order given.

Every command takes its inputs this way. It names the kinds that it accepts, and each kind is defined beside
its readers: ``MELODIES`` in ``melody/inputs.py``, ``RECORDINGS`` in ``audio/inputs.py``, and so on.
"""

import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from synth.errors import SynthError
from synth.files import TEXT_SUFFIXES, files_in
from synth.parallel import attempt, map_jobs

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_PAPERWORK = re.compile(
    r"(read_?me.*|licen[cs]e|copying|changelog|citation|credits|index|manifest|metadata|sha\d*sums)(\..*)?",
    re.IGNORECASE,
)


def _no(_: Any) -> Any:
    return None


@dataclass(frozen=True)
class Kind:
    """One kind of input, such as a melody. ``noun`` names it in messages, and names an object without a name.

    ``claims`` says whether an object in memory, or text that names no file, is one of these. ``members``
    gives the name and source of each one that a name stands for, as a corpus's does, or None.
    ``recognises`` says whether a text file holds one.
    """

    noun: str
    suffixes: frozenset[str] = field(compare=False)
    claims: Callable[[Any], bool] = field(compare=False)
    members: Callable[[str], Sequence[tuple[str, Any]] | None] = field(default=_no, compare=False)
    recognises: Callable[[str], bool] = field(default=_no, compare=False)
    #: What else than a file may be passed, for a message.
    forms: str = field(default="", compare=False)
    #: Whether text files in a folder of these are as likely to be labels and transcripts as inputs.
    comes_with_notes: bool = field(default=False, compare=False)


@dataclass(frozen=True, eq=False)
class Input:
    """One thing to work on. ``source`` is a path or an id as text, or an object, for its kind's reader.

    ``collection`` is the folder or named corpus that it came from, if it was not named itself.
    """

    name: str
    source: Any
    kind: Kind
    collection: str | None = None


#: An input, or the failure that stands in its place.
Entry = Input | SynthError


def gather(inputs: Any, *kinds: Kind) -> list[Entry]:
    """The inputs that one thing or a list of things stands for: files, folders, corpora, ids and objects.

    Where several ``kinds`` fit, the first is taken. A file with an unknown extension goes to the first.
    """
    is_numbers = isinstance(inputs, np.ndarray) and inputs.ndim == 1 and inputs.dtype.kind in "fiu"
    is_one = is_numbers or isinstance(inputs, str | os.PathLike | bytes) or not isinstance(inputs, Iterable)
    given = [inputs] if is_one or any(kind.claims(inputs) for kind in kinds) else list(inputs)
    if not given:
        raise SynthError(f"there is no input: give a folder, or {_nouns(kinds)}")
    entries: list[Entry] = []
    for place, thing in enumerate(given, 1):
        found = attempt(partial(_expanded, kinds=kinds, place=place if given[1:] else None), thing)
        entries += [found] if isinstance(found, SynthError) else found
    return entries


def one_input(thing: Any, *kinds: Kind, place: int | None = None) -> Input:
    """A single file, id or object as an input. ``place`` numbers an object that has no name."""
    is_path = isinstance(thing, os.PathLike) or (isinstance(thing, str) and os.path.exists(thing))  # noqa: PTH110
    claimant = None if is_path else next((kind for kind in kinds if kind.claims(thing)), None)
    if isinstance(thing, str | os.PathLike):
        name = os.fspath(thing)
        if os.path.isdir(name):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            raise SynthError(f"{name}: is a folder; give one {kinds[0].noun}")
        return Input(name, name, claimant or _by_extension(name, kinds) or kinds[0])
    if claimant is None:
        where = f"input {place}" if place else "the input"
        raise SynthError(f"{where} ({type(thing).__name__}) cannot be read; give {_nouns(kinds)}")
    unnamed = f"{claimant.noun} {place}" if place else claimant.noun
    own_name = thing.get("source") if isinstance(thing, dict) else getattr(thing, "source", None)
    return Input(own_name if isinstance(own_name, str) and own_name else unnamed, thing, claimant)


def _nouns(kinds: Sequence[Kind]) -> str:
    return " or ".join(f"a {kind.noun}" + f" ({kind.forms})" * bool(kind.forms) for kind in kinds)


def _by_extension(name: str, kinds: Sequence[Kind]) -> Kind | None:
    return next((kind for kind in kinds if Path(name).suffix.lower() in kind.suffixes), None)


def _members(name: str, kinds: Sequence[Kind]) -> list[Input] | None:
    for kind in kinds:
        if members := kind.members(name):
            return [Input(*member, kind) for member in members]
    return None


def _expanded(thing: Any, kinds: Sequence[Kind], place: int | None) -> list[Input]:
    """A corpus's name wins over a folder of that name, unless it is given as a Path."""
    if not isinstance(thing, str | os.PathLike):
        return [one_input(thing, *kinds, place=place)]
    name = os.fspath(thing)
    is_folder = os.path.isdir(name)  # noqa: PTH112
    if (isinstance(thing, str) or not is_folder) and (members := _members(name, kinds)):
        is_file = os.path.isfile(name)  # noqa: PTH113
        return members if is_file else [replace(member, collection=name) for member in members]
    if not is_folder:
        return [one_input(thing, *kinds)]
    files = _files_below(name, kinds)
    found = (member for file in files for member in _members(file.name, [file.kind]) or [file])
    return [replace(member, collection=name) for member in found]


def _files_below(folder: str, kinds: Sequence[Kind]) -> list[Input]:
    """The files of these kinds, without a README, licence or index, and without notes about recordings."""
    suffixes = frozenset().union(*(kind.suffixes for kind in kinds))
    files = [one_input(path, *kinds) for path in files_in(folder, suffixes)]
    texts = [file for file in files if Path(file.name).suffix.lower() in TEXT_SUFFIXES]
    left_out = {text for text in texts if _PAPERWORK.fullmatch(Path(text.name).name)}
    if any(file.kind.comes_with_notes for file in files):
        notes = [t for t in texts if t not in left_out and not any(k.recognises(t.name) for k in kinds)]
        if notes:
            example = Path(notes[0].name).name
            log.info(f"{folder}: passed over {len(notes)} text file(s) with no melody, such as {example}")
        left_out.update(notes)
    if len(left_out) == len(files):
        raise SynthError(f"{folder}: holds no usable file; expected {', '.join(sorted(suffixes))}")
    return [file for file in files if file not in left_out]


def only_inputs(entries: Iterable[Entry], kind: Kind | None = None) -> list[Input]:
    """The entries that are not failures, and are of ``kind`` if that is given."""
    return [entry for entry in entries if isinstance(entry, Input) and kind in (None, entry.kind)]


def without_repeats(entries: Iterable[Entry]) -> list[Entry]:
    """``entries`` with each file once, however its path was spelt."""
    firsts: dict[object, Entry] = {}
    for entry in entries:
        source = entry.source if isinstance(entry, Input) else None
        firsts.setdefault(os.path.abspath(source) if isinstance(source, str) else entry, entry)  # noqa: PTH100
    return list(firsts.values())


def map_inputs(
    function: Callable[[Input], Result],
    entries: Sequence[Entry],
    *,
    jobs: int | None = None,
    threads: bool = False,
    label: str | None = None,
) -> list[Result | SynthError]:
    """For each entry in turn, the result of ``function`` or the failure. See :func:`map_jobs`."""
    work = partial(attempt, function)
    outcomes = list(map_jobs(work, only_inputs(entries), jobs=jobs, threads=threads, label=label))[::-1]
    return [outcomes.pop() if isinstance(entry, Input) else entry for entry in entries]
