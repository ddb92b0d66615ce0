"""The ``synth`` program.

Each public module here has one ``COMMAND``, named after the module. It imports the library only inside
functions, so that the list of commands comes at once.
"""

import gc
import os
from collections.abc import Sequence

from synth.cli._signals import stoppable


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the program and return its exit code."""

    def program() -> int:
        from synth.cli._app import run  # Not before Ctrl-C is looked after.

        return run(arguments)

    if arguments is not None:
        return stoppable(program)
    # The process is ours. Searching the libraries' many objects for garbage, above all at exit, is slow.
    gc.set_threshold(100_000)
    # Work is spread by --jobs. The threads of linear algebra would only compete with it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # It would search every installed package.
    try:
        return stoppable(program)
    finally:
        gc.freeze()
