"""Every word that a participant sees: ``words/LANGUAGE.toml`` here and in the task's folder.

A file's plain keys are the words that ``[words]`` in study.toml can replace. Its ``[new]`` table has the
texts that a new study.toml starts with, and its ``[trials]`` table the defaults of that section's texts.
"""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

Word = str | list[str]

LANGUAGES = {"en": "English", "de": "German", "fr": "French", "es": "Spanish", "zh": "Chinese"}
#: A language tag, as in de, pt-BR or zh-Hant.
LANGUAGE_TAG = r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$"
#: A place in a word or a link that is filled in for each participant.
FIELD = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Wording:
    """A task's texts in one language. ``own`` names those ``words`` that come from the task's folder."""

    words: dict[str, Word]
    new: dict[str, Any]
    trials: dict[str, Any]
    own: frozenset[str]


def shipped_language(language: str) -> str | None:
    """The shipped language for a tag, such as de for de-CH."""
    primary = language.partition("-")[0]
    return primary if primary in LANGUAGES else None


def _read(folder: Path, language: str) -> dict[str, Any]:
    path = folder / "words" / f"{shipped_language(language) or 'en'}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.parent.is_dir() else {}


def read_wording(task_folder: Path, language: str) -> Wording:
    """The shared texts with the task's laid over them. A language that is not shipped starts as English."""
    shared, own = _read(Path(__file__).parent, language), _read(task_folder, language)
    new, trials = (shared.pop(table, {}) | own.pop(table, {}) for table in ("new", "trials"))
    return Wording(shared | own, new, trials, frozenset(own))


def check_replacements(replacements: Mapping[str, Word], words: Mapping[str, Word]) -> None:
    """Raise ``ValueError`` for a replacement that the page could not show in its word's place."""
    for name, new in replacements.items():
        if name not in words:
            close = get_close_matches(name, words, n=1)
            cure = f"did you mean {close[0]}?" if close else "check its spelling and the [section] above it"
            raise ValueError(f"words.{name} is not a word of this task; {cure}")
        old = words[name]
        if isinstance(old, list) and not (isinstance(new, list) and len(new) == len(old)):
            raise ValueError(f"words.{name} must be a list of {len(old)} texts, as in {old}")
        if isinstance(old, str) and not isinstance(new, str):
            raise ValueError(f"words.{name} must be one text; remove the brackets")
        fields = FIELD.findall(str(old))
        if unknown := [field for field in FIELD.findall(str(new)) if field not in fields]:
            cure = f"use only {', '.join(fields)}" if fields else "remove it"
            raise ValueError(f"words.{name} cannot fill in {{{unknown[0]}}}; {cure}")
