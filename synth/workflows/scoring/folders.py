"""Which files of a folder are to be scored."""

import logging
from pathlib import Path

from synth import tables
from synth.audio import sound
from synth.errors import SynthError
from synth.files import PathLike, files_in
from synth.melody import read
from synth.melody.corpus import melody_files
from synth.parallel import attempt

log = logging.getLogger(__name__)


def scorable_files(folder: PathLike) -> list[Path]:
    """The recordings and melodies below ``folder``."""
    files = files_in(folder, sound.SUFFIXES | read.SUFFIXES)
    if not any(file.suffix.lower() in sound.SUFFIXES for file in files):
        return melody_files(folder)
    # Beside recordings, a text file is as likely to hold labels or a transcript as a melody.
    texts = [file for file in files if file.suffix.lower() in tables.SUFFIXES]
    others = {file for file in texts if isinstance(attempt(read.read_line, file), SynthError)}
    if others:
        log.info(
            f"{folder}: passed over {len(others)} text file(s) with no melody, such as {min(others).name}"
        )
    return [file for file in files if file not in others]
