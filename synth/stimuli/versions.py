"""Settings stored in format version 1, by a generation record or a dichotic set."""

from collections.abc import Mapping
from typing import Any

#: The options that version 1 does not name, with the values that repeat its searches.
IMPLIED_BY_VERSION_1 = {"transpose": False, "natural_minor": True}

_NAMED_BY_VERSION_1 = {
    *("K", "search", "beam_width", "target", "minimise", "range", "max_leap", "in_key", "key", "no_reuse"),
    *("onset", "length", "min_musicality", "avoid"),
}


def are_of_version_1(options: Mapping[str, Any]) -> bool:
    """Whether a search's options come from a record of version 1.

    ``generate(**record["settings"])`` passes no version number. But a record names every option of its
    version, even ``avoid``, which has no flag, and so the names tell.
    """
    return options.keys() == _NAMED_BY_VERSION_1
