"""Catching what libmpg123 prints about a damaged MP3. libsndfile has no way to ask it to be quiet."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock

_STDERR = 2
_REMARK = re.compile(rb"(?:Note: |Warning: |\[[^\]\n]*libmpg123)[^\n]*\n")

# Standard error is shared by the whole process.
_lock = Lock()


@contextmanager
def collecting(remarks: list[bytes]) -> Iterator[None]:
    """Add the decoder's lines to ``remarks``. Anything else on standard error is passed on afterwards."""
    with _lock, tempfile.TemporaryFile() as caught:
        usual = os.dup(_STDERR)
        try:
            os.dup2(caught.fileno(), _STDERR)
            yield
        finally:
            os.dup2(usual, _STDERR)
            os.close(usual)
            caught.seek(0)
            text = caught.read()
            remarks += _REMARK.findall(text)
            with suppress(OSError):
                os.write(_STDERR, _REMARK.sub(b"", text))
