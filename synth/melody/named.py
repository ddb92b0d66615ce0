"""The named corpora that ``corpora/corpora.toml`` defines: shipped as a table, or downloaded once."""

import hashlib
import tomllib
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from synth.errors import SynthError
from synth.files import cache_dir, shipped
from synth.jsonio import read_json
from synth.melody.excerpts import excerpts
from synth.melody.melody import Melody
from synth.melody.read import read_line
from synth.tables import read_table

DEFAULT_CORPUS = "chorales"


@dataclass(frozen=True)
class Definition:
    """A corpus of ``size`` melodies: a shipped ``table``, or the first excerpts of the files at ``url``."""

    name: str
    description: str
    size: int
    table: str = ""
    url: str = ""
    sha256: dict[str, str] = field(default_factory=dict)
    excerpts_per_file: int = 0

    @property
    def folder(self) -> Path:
        """Where its downloads are kept."""
        return cache_dir() / "corpora" / self.name

    def missing(self) -> list[str]:
        """The files that are yet to be downloaded, or are damaged."""
        return [name for name, digest in self.sha256.items() if _digest(self.folder / name) != digest]


def _digest(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


@cache
def definitions() -> dict[str, Definition]:
    """Every named corpus."""
    entries = tomllib.loads(shipped("corpora", "corpora.toml").read_text(encoding="utf-8"))
    return {name: Definition(name, **entry) for name, entry in entries.items()}


def named_melodies(name: str) -> list[Melody]:
    """The melodies of a named corpus, with the sources ``name/1``, ``name/2`` and so on."""
    corpus = definitions()[name]
    if corpus.missing():
        raise SynthError(
            f"{name}: is not downloaded, or its files are damaged; run: synth corpus fetch {name}"
        )
    if corpus.table:
        notes = read_table(shipped("corpora", corpus.table)).matrix(["melody", "onset", "duration", "pitch"])
        signatures = read_json(shipped("corpora", corpus.table).with_suffix(".json"))
        melodies = [
            Melody(*notes[notes[:, 0] == number, 1:].T).with_signature(signature)
            for number, signature in enumerate(signatures, 1)
        ]
    else:
        pieces = (read_line(corpus.folder / file).melody for file in corpus.sha256)
        melodies = [cut for piece in pieces for cut in excerpts(piece)[: corpus.excerpts_per_file]]
    return [replace(melody, source=f"{name}/{n}") for n, melody in enumerate(melodies[: corpus.size], 1)]
