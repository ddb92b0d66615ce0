"""The versions of what users store. Every release opens what any earlier one wrote."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from synth.errors import SynthError
from synth.files import PathLike

Stored = TypeVar("Stored")


def migrated(
    path: PathLike, stored: Stored, version: object, migrations: Sequence[Callable[[Stored], Stored]] = ()
) -> Stored:
    """What ``path`` holds, brought from its ``version`` to the current one.

    The first of ``migrations`` leads from version 1 to 2, and so on. Any other version is refused.
    """
    current = len(migrations) + 1
    if type(version) is not int or version < 1:
        raise SynthError(f"{path}: states no valid format version ({version!r:.20}); use the original file")
    if version > current:
        raise SynthError(
            f"{path}: has format version {version}, and this release reads up to {current}; "
            "upgrade synth-stimuli to open it"
        )
    for migration in migrations[version - 1 :]:
        stored = migration(stored)
    return stored
