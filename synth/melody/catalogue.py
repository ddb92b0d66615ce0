"""Listing and downloading the named corpora."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from synth.errors import SynthError, check_choice
from synth.melody.named import DEFAULT_CORPUS, definitions, named_melodies
from synth.options import Option, public
from synth.results import Results


@dataclass(frozen=True)
class CorpusEntry:
    """A named corpus. ``ready`` is False until it has been fetched."""

    name: str
    melodies: int
    ready: bool
    default: bool
    description: str


@dataclass(frozen=True)
class Fetched:
    """A corpus that is ready, the folder of its files, and those that had to be downloaded."""

    name: str
    melodies: int
    folder: Path | None
    downloaded: list[Path]


@public
def list_corpora() -> Results[CorpusEntry]:
    """The corpora that can be asked for by name.

    >>> [corpus.name for corpus in list_corpora() if corpus.default]
    ['chorales']
    """
    return Results(
        CorpusEntry(name, corpus.size, not corpus.missing(), name == DEFAULT_CORPUS, corpus.description)
        for name, corpus in definitions().items()
    )


@public
def fetch_corpus(
    name: Annotated[str, Option("One of the named corpora.", "NAME")],
    *,
    url: Annotated[str | None, Option("A web folder with copies of its files.", "URL")] = None,
) -> Fetched:
    """Download a named corpus into the cache, unless it is there. Every file's checksum is verified.

    >>> fetch_corpus("chorales").downloaded
    []
    """
    check_choice("corpus", name, definitions())
    corpus = definitions()[name]
    if not corpus.url:
        if url:
            raise SynthError(f"{name}: comes with synth and is never downloaded; leave out `url`")
        return Fetched(name, corpus.size, None, [])
    from synth.melody.download import download

    downloaded = download(corpus, url or corpus.url)
    return Fetched(name, len(named_melodies(name)), corpus.folder, downloaded)
