"""What ``generate`` and ``dichotic`` start from: a corpus, and the melodies to continue."""

import logging
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synth.arrays import Ints
from synth.errors import SynthError
from synth.files import PathLike
from synth.melody import Melody
from synth.melody.corpus import load_corpus, load_melody
from synth.melody.excerpts import excerpts
from synth.melody.named import definitions
from synth.search.codebook import Codebooks
from synth.search.recipe import Recipe
from synth.seeds import stream
from synth.stimuli.timing import Timing

log = logging.getLogger(__name__)

#: A file, a corpus id, a Melody, MIDI pitches, or a record's ``onsets``, ``durations`` and ``pitches``.
MelodySource = PathLike | Melody | Sequence[float] | Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class Originals:
    """The melodies that can be continued, the corpus's codebooks, and what was wrong with the rest."""

    melodies: list[Melody]
    codebooks: Codebooks
    failures: list[SynthError]


def as_melody(source: MelodySource, part: int | str | None) -> Melody:
    """The melody that ``source`` names or holds."""
    if isinstance(source, str | os.PathLike | Melody):
        return load_melody(source, part=part)
    if isinstance(source, Mapping):
        onsets, durations, pitches = (np.array(source[name]) for name in ("onsets", "durations", "pitches"))
        return Melody(onsets, durations, pitches, source="melody")
    return Melody.isochronous(source, source="melody")


def _within(path: PathLike, folder: PathLike) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def check_outside(out: PathLike, corpus: PathLike) -> None:
    """Refuse to write melodies into the folder that they are drawn from."""
    if corpus not in definitions() and _within(out, corpus):
        raise SynthError(
            f"{out}: is within the corpus {corpus}, so a later run would take the new melodies for "
            "originals; choose an --out outside it"
        )


def draw_order(count: int, seed: int) -> Ints:
    """The order in which a seed draws from that many melodies."""
    return stream(seed, "melodies").permutation(count)


def _check_length(melody: Melody, recipes: Sequence[Recipe]) -> None:
    try:
        for recipe in recipes:
            recipe.divide(len(melody))
    except SynthError as error:
        raise SynthError(f"{melody.source or 'melody'}: {error}") from error


def gather(
    corpus: PathLike,
    melody: MelodySource | None,
    recipes: Sequence[Recipe],
    timing: Timing,
    *,
    whole_piece: bool,
    every: bool,
    part: int | str | None,
    jobs: int | None,
) -> Originals:
    """The corpus's melodies, or ``melody``: of a long piece the first excerpt, or all if ``whole_piece``.

    A melody that is too short, or has no rhythm to keep, is a failure if ``every`` one is wanted, and
    otherwise is just not on offer.
    """
    of_corpus = melody is None or (isinstance(melody, str | os.PathLike) and _within(melody, corpus))
    loaded = load_corpus(corpus, part=part if of_corpus else None, jobs=jobs)
    candidates, failures = list(loaded.melodies), list(loaded.failures)
    if melody is not None:
        candidates = excerpts(as_melody(melody, part))
        if len(candidates) > 1 and not whole_piece:
            first = candidates[0]
            log.info(
                f"Continuing {first.source}, the first {len(first)} notes of a long piece. "
                f"End the name with #2 to #{len(candidates)} for another excerpt, or use --all."
            )
            candidates = [first]
    melodies, unfit = [], []
    for candidate in candidates:
        try:
            timing.check(candidate)
            _check_length(candidate, recipes)
            melodies.append(candidate)
        except SynthError as error:
            unfit.append(error)
    if not melodies:
        raise unfit[0]
    failures += unfit if every else []
    return Originals(melodies, Codebooks(melody.pitches for melody in loaded.melodies), failures)


def short_name(source: str) -> str:
    """A melody's name for use in a file's: ``chorales-7`` for ``chorales/7``, ``b-2`` for ``a/b.mid#2``."""
    path = Path(source)
    name = source if source.partition("/")[0] in definitions() and not path.suffix else path.stem
    rest = path.suffix.partition("#")[2]
    return re.sub(r"[\W_]+", "-", f"{name[:40]}-{rest[-20:]}").strip("-") or "melody"
