"""When two names that people typed are the same name."""

import re
import unicodedata
from collections.abc import Iterable


def name_key(name: str) -> str:
    """What all spellings of a name share: letter case, Unicode form and spacing do not count. Accents do.

    >>> name_key("Zoë  Smith") == name_key("ZOE\\u0308 SMITH ")
    True
    """
    folded = unicodedata.normalize("NFKC", name).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())


def first_spellings(names: Iterable[str]) -> list[str]:
    """``names``, each spelt as it was the first time.

    >>> first_spellings(["Ann", "Bob", "ANN"])
    ['Ann', 'Bob', 'Ann']
    """
    spellings: dict[str, str] = {}
    return [spellings.setdefault(name_key(name), name) for name in names]


def column_key(name: str) -> str:
    """What all spellings of a column's name share. Spaces, hyphens and underscores count as one."""
    return re.sub(r"[ _-]+", "_", name_key(name))
