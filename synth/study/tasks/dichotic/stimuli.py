"""What a dichotic study needs of its stimuli, and building a set for one."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from synth.errors import BatchError, SynthError
from synth.study.copying import Gathered
from synth.study.manifest import MANIFEST, Stimulus, read_manifest, write_manifest
from synth.study.task import Draft, Task
from synth.tables import name_key

EARS = ("left", "right")

#: The analysis windows, in seconds from the onset (Kothinti et al. 2020, section 4).
PRE_S, POST_S = (-2.0, 0.0), (0.5, 2.5)


def check_windows(row: Stimulus, what: str) -> None:
    """Refuse a dichotic stimulus that does not fill both analysis windows. The error calls it ``what``."""
    before, after = row["onset_s"], row["duration_s"] - row["onset_s"]
    if round(before, 6) < -PRE_S[0] or round(after, 6) < POST_S[1]:
        raise SynthError(
            f"{what} is too short for the analysis, with {before:.2f} s before its onset and {after:.2f} s "
            f"after, where {-PRE_S[0]:g} s and {POST_S[1]:g} s are needed; use longer or slower melodies"
        )


def check_pairs(rows: list[Stimulus], path: Path) -> None:
    """Refuse a dichotic set in which some melody lacks one of the two assignments of instruments."""
    instruments = defaultdict(set)
    for row in rows:
        instruments[row["melody"], row["condition"]].add(row["synth_instrument"])
    for (melody, condition), found in instruments.items():
        if len(found) != 2:
            raise SynthError(
                f"{path}: {melody} in {condition} has synth_instrument {', '.join(sorted(found))}; give each "
                "melody both of two instruments in each condition"
            )


def as_in_manifest(conditions: Iterable[str], rows: Iterable[Stimulus]) -> list[str]:
    """``conditions`` as the manifest's ``rows`` spell them. One that they lack stays as it is."""
    known = {row["condition"] for row in rows}
    spellings = {name_key(name): name for name in sorted(known)}
    return [name if name in known else spellings.get(name_key(name), name) for name in conditions]


def melody_count(condition: str, rows: Iterable[Stimulus]) -> int:
    return len({row["melody"] for row in rows if row["condition"] == condition})


def build_set(draft: Draft, task: Task) -> Gathered:
    """A set as ``synth dichotic`` makes it, less the melodies that are too short for the analysis."""
    from synth import dichotic

    scratch = draft.scratch
    try:
        built, failures = dichotic(scratch, seed=draft.seed, **draft.given), []
    except BatchError as error:
        built, failures = error.results, error.failures
    short: dict[str, SynthError] = {}
    for row in built:
        try:
            check_windows(row, f"{row['melody']}:")
        except SynthError as error:
            short[row["melody"]] = error
    failures, rows = [*failures, *short.values()], [row for row in built if row["melody"] not in short]
    if len({row["melody"] for row in rows}) < 2:
        raise BatchError([*failures, SynthError("a study needs two usable melodies or more; add some")], [])
    for row in built:
        if row["melody"] in short:
            (scratch / row["file"]).unlink()
    write_manifest(scratch / MANIFEST, rows)
    return read_manifest(scratch / MANIFEST, task), failures
