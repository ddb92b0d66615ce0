"""What ``generate`` and ``dichotic`` start from: a corpus, and the melodies to continue."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from synth.arrays import Floats, Ints
from synth.errors import SynthError, naming
from synth.files import PathLike
from synth.jsonio import plain
from synth.melody import Melody
from synth.melody.corpus import Corpus, Melodies, load_corpus, load_melodies, load_melody
from synth.melody.excerpts import excerpts
from synth.melody.inputs import MELODIES, MelodyLike, is_pitch_list
from synth.melody.named import definitions
from synth.options import Option
from synth.search.codebook import Codebooks
from synth.search.recipe import Recipe
from synth.seeds import stream
from synth.stimuli.commission import Commission
from synth.stimuli.timing import Timing

log = logging.getLogger(__name__)

CorpusLike = PathLike | Corpus | Sequence[MelodyLike]
CorpusChoice = Annotated[CorpusLike, Option("Where the melodies and fragments come from.", "NAME|DIR")]
Musicality = Annotated[bool, Option("Report the musicality of each new melody.")]


@dataclass(frozen=True)
class Originals:
    """The melodies that can be continued, the corpus with its codebooks, and what was wrong with the rest."""

    melodies: list[Melody]
    corpus: Sequence[Melody]
    codebooks: Codebooks
    failures: list[SynthError]

    def commissions(
        self, recipe: Recipe, timing: Timing, takes: Sequence[tuple[Melody, int]]
    ) -> list[Commission]:
        """One for each original and seed, with a listener that has learnt the corpus less that original."""
        tasks = [Commission(original, recipe, seed, timing) for original, seed in takes]
        shifts = {recipe.transposition(task.original, self.codebooks) for task in tasks} - {0}
        moved = [replace(each, pitches=each.pitches + shift) for shift in shifts for each in self.corpus]
        played = [task.play(task.original.pitches) for task in tasks]
        trained = recipe.listener.trained_on(self.corpus, played + moved)
        return [
            replace(task, recipe=replace(recipe, listener=trained.without(task.original))) for task in tasks
        ]


def is_name(source: Any) -> bool:
    """Whether a melody or corpus is given by a path or id, which a record can hold in place of its notes."""
    return isinstance(source, str | os.PathLike) and not is_pitch_list(source)


def pitch_list(pitches: Floats) -> list[float]:
    """Pitches for a record, with whole numbers written as such."""
    return [int(pitch) if pitch.is_integer() else pitch for pitch in pitches.tolist()]


def written_out(melody: Melody) -> MelodyLike:
    """A melody that has no file or id, as settings hold it. Its source is how a listener leaves it out."""
    if not (melody.timed or melody.key) and melody.source == MELODIES.noun:
        return pitch_list(melody.pitches)
    return plain(melody)


def _as_corpus(corpus: CorpusLike, part: int | str | None, jobs: int | None) -> Corpus:
    if isinstance(corpus, str | os.PathLike):
        return load_corpus(corpus, part=part, jobs=jobs)
    if isinstance(corpus, Corpus):
        pieces, failures = corpus.melodies, corpus.failures
    else:
        pieces, failures = load_melodies(list(corpus), part=part, jobs=jobs)
    if not pieces:
        raise failures[0] if failures else SynthError("`corpus` holds no melody; give one that does")
    return Corpus("", Melodies(excerpt for piece in pieces for excerpt in excerpts(piece)), failures)


def _within(path: PathLike, folder: PathLike) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def check_outside(out: PathLike, corpus: CorpusLike) -> None:
    """Refuse to write melodies into the folder that they are drawn from."""
    if isinstance(corpus, str | os.PathLike) and corpus not in definitions() and _within(out, corpus):
        raise SynthError(
            f"{out}: is within the corpus {corpus}, so a later run would take the new melodies for "
            "originals; choose an `out` outside it"
        )


def draw_order(count: int, seed: int) -> Ints:
    """The order in which a seed draws from that many melodies."""
    return stream(seed, "melodies").permutation(count)


def choose_originals(
    corpus: CorpusLike,
    melody: MelodyLike,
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
    of_corpus = melody is None or (
        is_name(melody) and isinstance(corpus, str | os.PathLike) and _within(melody, corpus)
    )
    loaded = _as_corpus(corpus, part if of_corpus else None, jobs)
    candidates, failures = list(loaded.melodies), list(loaded.failures)
    if melody is not None:
        candidates = excerpts(load_melody(melody, part=part))
        if len(candidates) > 1 and not whole_piece:
            first = candidates[0]
            log.info(
                f"Continuing {first.source}, the first {len(first)} notes of a long piece. "
                f"End the name with #2 to #{len(candidates)} for another excerpt, or use `all=True`."
            )
            candidates = [first]
    melodies, unfit = [], []
    for candidate in candidates:
        try:
            timing.check(candidate)
            with naming(candidate.source):
                for recipe in recipes:
                    recipe.divide(len(candidate))
            melodies.append(candidate)
        except SynthError as error:
            unfit.append(error)
    if not melodies:
        raise unfit[0]
    failures += unfit if every else []
    return Originals(
        melodies, loaded.melodies, Codebooks(melody.pitches for melody in loaded.melodies), failures
    )


def short_name(source: str) -> str:
    """A melody's name for use in a file's: ``chorales-7`` for ``chorales/7``, ``b-2`` for ``a/b.mid#2``."""
    path = Path(source)
    name = source if source.partition("/")[0] in definitions() and not path.suffix else path.stem
    rest = path.suffix.partition("#")[2]
    return re.sub(r"[\W_]+", "-", f"{name[:40]}-{rest[-20:]}").strip("-") or "melody"
