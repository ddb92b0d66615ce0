"""Tables of listeners' similarity ratings."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.files import PathLike
from synth.intonation.inputs import located
from synth.learn.ratings import flags, is_simulated, listeners_in
from synth.melody.melody import Melody
from synth.pitches import parse_pitch
from synth.tables import Table, name_key, read_table


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry for each answer. ``a`` and ``b`` are keys of ``sources``.

    Answers with the same ``group`` stay in one fold of a cross-validation.
    """

    path: str
    listener: np.ndarray
    a: np.ndarray
    b: np.ndarray
    rating: Floats
    trial: Floats | None
    group: np.ndarray | None
    sources: dict[str, str | Melody]
    simulated: bool

    def groups(self, pair: Ints) -> np.ndarray:
        """Each answer's unit of cross-validation: its ``pair``, or the first group that the pair is in."""
        return pair if self.group is None else self.group[np.unique(pair, return_index=True)[1]][pair]


def _written_melodies(table: Table, side: str) -> list[Melody]:
    """Melodies from a column of pitches and one of seconds, each a list in one cell."""
    melodies = []
    columns = [table.text(f"{side}_{name}", required=True) for name in ("pitches", "durations")]
    for row, cells in enumerate(zip(*columns, strict=True)):
        pitches, lengths = (re.split(r"[,;\s]+", cell) for cell in cells)
        try:
            seconds = np.array(lengths, dtype=np.float64)
            notes = np.array([parse_pitch(pitch) for pitch in pitches])
            name = str([notes.tolist(), seconds.tolist()])
            melodies.append(Melody(np.append(0, np.cumsum(seconds[:-1])), seconds, notes, name))
        except (ValueError, SynthError) as error:
            raise table.error(
                row, f"the {side} is not a melody; list its pitches, and as many durations above 0 seconds"
            ) from error
    return melodies


def read_ratings(path: PathLike, *, audio: PathLike | None = None) -> Ratings:
    """Read ``listener, a, b, rating``, with optional ``trial``, ``subset``, ``group`` and ``simulated``.

    ``a`` and ``b`` are stimuli as text, corpus ids, or files relative to ``audio`` or else the table. They
    may give way to ``target_pitches, target_durations, query_pitches, query_durations``; then targets with
    the same intervals form a group. Rows of the subset "practice" are left out.
    """
    table = read_table(path, columns=["listener"])
    listeners = listeners_in(table)
    group = table.names("group", required=True) if "group" in table else None
    sources: dict[str, str | Melody]
    if "target_pitches" in table:
        targets, queries = (_written_melodies(table, side) for side in ("target", "query"))
        a, b = ([melody.source for melody in side] for side in (targets, queries))
        sources = {melody.source: melody for melody in targets + queries}
        group = group or [str(np.diff(melody.pitches).round(3).tolist()) for melody in targets]
    else:
        folder = Path(path).parent if audio is None else audio
        a, b = ([located(name, folder) for name in table.text(side, required=True)] for side in "ab")
        sources = {name: name for name in a + b}
    subsets = table.text("subset") if "subset" in table else [""] * len(a)
    real = np.array([name_key(subset) != "practice" for subset in subsets]) & ~flags(table, "practice")
    used = {name for side in (a, b) for name in np.array(side)[real]}
    rating_column = "similarity_rating" if "similarity_rating" in table else "rating"
    return Ratings(
        str(path),
        listener=np.array(listeners)[real],
        a=np.array(a, dtype=object)[real],
        b=np.array(b, dtype=object)[real],
        rating=table.numbers(rating_column, required=True)[real],
        trial=table.numbers("trial", required=True)[real] if "trial" in table else None,
        group=None if group is None else np.array(group)[real],
        sources={name: source for name, source in sources.items() if name in used},
        simulated=is_simulated(table),
    )
