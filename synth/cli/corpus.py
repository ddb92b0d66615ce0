"""``synth corpus``: list, show and fetch."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from synth.cli._options import Jobs, Json, Part, Scheduler
from synth.cli._output import columns, present
from synth.parallel import cluster

if TYPE_CHECKING:
    from synth.melody import Melody
    from synth.workflows.corpus import CorpusEntry, Fetched

app = Typer(help="List, inspect and download collections of melodies.", rich_markup_mode=None)


def _entries(corpora: "list[CorpusEntry]") -> Iterator[str]:
    def status(corpus: "CorpusEntry") -> str:
        return "default" if corpus.default else "ready" if corpus.ready else "not fetched"

    rows = [(corpus.name, corpus.melodies, status(corpus), corpus.description) for corpus in corpora]
    return columns(["name", "melodies", "status", "contents"], rows)


def _melodies(melodies: "list[Melody]") -> Iterator[str]:
    from synth.melody.names import note_name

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


@app.command("list")
def list_command(as_json: Json = False) -> None:
    """List the named corpora."""
    from synth.workflows.corpus import list_corpora

    present(list_corpora, _entries, as_json=as_json)


@app.command()
def show(
    source: Annotated[
        str, Argument(metavar="NAME|DIR|MELODY", help="A corpus, a folder, a melody file or a corpus id.")
    ] = "chorales",
    part: Part = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Show melodies as the other commands read them. --json has every note."""
    from synth.workflows.corpus import show_corpus

    with cluster(scheduler):
        present(lambda: show_corpus(source, part=part, jobs=jobs), _melodies, as_json=as_json)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="A corpus from `synth corpus list`.")],
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="A web folder with copies of its files.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Download a corpus, and verify its checksums."""
    from synth.workflows.corpus import fetch_corpus

    present(lambda: fetch_corpus(name, url=url), _fetched, as_json=as_json)
