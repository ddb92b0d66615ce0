"""``synth corpus``: list, show and fetch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from synth.cli._command import Command, Group
from synth.cli._output import columns

if TYPE_CHECKING:
    from synth.melody import Melody
    from synth.melody.catalogue import CorpusEntry, Fetched


def _entries(corpora: "list[CorpusEntry]") -> Iterator[str]:
    def status(corpus: "CorpusEntry") -> str:
        return "default" if corpus.default else "ready" if corpus.ready else "not fetched"

    rows = [(corpus.name, corpus.melodies, status(corpus), corpus.description) for corpus in corpora]
    return columns(["name", "melodies", "status", "contents"], rows)


def _melodies(melodies: "list[Melody]") -> Iterator[str]:
    from synth.pitches import note_name

    def row(melody: "Melody") -> tuple[object, ...]:
        span = f"{note_name(melody.pitches.min())}-{note_name(melody.pitches.max())}"
        opening = " ".join(map(note_name, melody.pitches[:8]))
        return melody.source, len(melody), span, melody.offsets[-1] if melody.timed else None, opening

    yield from columns(["source", "notes", "range", "seconds", "opening"], map(row, melodies))
    if len(melodies) > 1:
        yield f"\n{len(melodies):,} melodies, with {sum(map(len, melodies)):,} notes in all."


def _fetched(corpus: "Fetched") -> Iterator[str]:
    if corpus.downloaded:
        yield f"Downloaded {len(corpus.downloaded)} files to {corpus.folder}"
    yield f"{corpus.name} is ready, with {corpus.melodies} melodies. Use it with --corpus {corpus.name}"


COMMAND = Group(
    "List, inspect and download collections of melodies.",
    {
        "list": Command("list_corpora", "List the named corpora.", _entries),
        "show": Command(
            "show_corpus",
            "Show melodies as the other commands read them. --json has every note.",
            _melodies,
            flags={"source": "NAME|DIR|MELODY"},
        ),
        "fetch": Command("fetch_corpus", "Download a corpus, and verify its checksums.", _fetched),
    },
)
