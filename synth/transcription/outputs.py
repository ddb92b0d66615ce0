"""Where transcriptions go, and writing them in each format."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from synth.errors import SynthError, check_choice
from synth.files import PathLike, check_free, check_not_input
from synth.transcription.result import Transcription

SOUNDS, FIGURES, TABLES = ("wav", "flac"), ("png", "pdf", "svg"), ("json", "csv")
_PRAATS_SPELLING = {"textgrid": "TextGrid", "pitchtier": "PitchTier"}
FORMATS = (*TABLES, "mid", "midi", *_PRAATS_SPELLING, *SOUNDS, *FIGURES)
FOLDER_FORMATS = ("json", "csv", "mid", "textgrid")


def kind_of(path: Path) -> str:
    """The format that a file's name asks for."""
    return path.suffix.lower().lstrip(".")


def is_folder(out: PathLike) -> bool:
    """Whether an output is a folder: one that exists, ends in a slash, or has no extension."""
    return os.fspath(out).endswith(("/", os.sep)) or Path(out).is_dir() or not Path(out).suffix


@dataclass(frozen=True)
class Plan:
    """The files that hold every transcription (``shared``), and those of each source (``own``)."""

    shared: list[Path]
    own: dict[str, list[Path]]

    @property
    def paths(self) -> list[Path]:
        """All of them."""
        return [*self.shared, *(path for paths in self.own.values() for path in paths)]


def plan_outputs(sources: Sequence[str], out: Sequence[PathLike], formats: Sequence[str] | None) -> Plan:
    """A name with an extension is one file in that format. Any other is a folder for ``formats``."""
    paths = dict.fromkeys(map(Path, out))
    folders = [Path(name) for name in out if is_folder(name)]
    if formats is not None and not folders:
        raise SynthError("`formats` chooses what goes into a folder; name one as `out`, or leave it out")
    kinds = dict.fromkeys(kind.strip(" .").lower() for kind in formats or FOLDER_FORMATS)
    for kind in kinds:
        check_choice("`formats`", kind, FORMATS)
    plan = Plan([], {source: [] for source in sources})
    for path in paths:
        if path in folders:
            for source, name in output_names(sources).items():
                plan.own[source] += [path / f"{name}{_ending(kind)}" for kind in kinds]
            continue
        check_choice(f"{path}: the extension", kind_of(path), FORMATS)
        if kind_of(path) in TABLES + FIGURES:
            plan.shared.append(path)
        elif len(sources) > 1:
            raise SynthError(
                f"{path}: can hold one recording's notes, not {len(sources)}; give `out` a folder"
            )
        elif sources:
            plan.own[sources[0]].append(path)
    return plan


def _ending(kind: str) -> str:
    return f"-melody.{kind}" if kind in SOUNDS else f".{_PRAATS_SPELLING.get(kind, kind)}"


def output_names(sources: Sequence[str]) -> dict[str, Path]:
    """Paths below the sources' common folder, which keep their extension only where that tells two apart."""
    paths = [Path(os.path.abspath(source)) for source in sources]  # noqa: PTH100
    root = os.path.commonpath([path.parent for path in paths] or [Path()])
    stems = Counter(path.parent / path.stem.casefold() for path in paths)
    return {
        source: path.parent.relative_to(root)
        / (path.name if stems[path.parent / path.stem.casefold()] > 1 else path.stem)
        for source, path in zip(sources, paths, strict=True)
    }


def write_own(result: Transcription, paths: Sequence[Path], *, instrument: str | int, force: bool) -> None:
    """Write one transcription's files. The ear of a dichotic file is added to their names."""
    if result.channel:
        paths = [path.with_stem(f"{path.stem}-{result.channel.replace(' ', '-')}") for path in paths]
        check_not_input(paths, [result.source])
        check_free(*paths, force=force)
    # JSON comes last, since it lists the others.
    for path in sorted(paths, key=lambda path: kind_of(path) == "json"):
        replace(result, files=[*result.files, path]).write(path, force, instrument)
        result.files.append(path)
