"""A process that times the function pickled in a file, and writes the outcome over that file."""

import pickle
import sys
import timeit
from pathlib import Path

if __name__ == "__main__":
    path = Path(sys.argv[1])
    job, repeats = pickle.loads(path.read_bytes())
    remarks: list[str] = []

    def call() -> None:
        if isinstance(result := job(), str):
            remarks.append(result)

    seconds = min(timeit.repeat(call, "import gc; gc.enable()", repeat=repeats, number=1))
    path.write_bytes(pickle.dumps((seconds, remarks[-1:])))
