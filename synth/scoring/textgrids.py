"""The phrases of recordings as Praat TextGrids: a file for each recording, and a tier for each value."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from synth.audio.inputs import RECORDINGS, recording_of
from synth.audio.sound import sound_info
from synth.errors import SynthError
from synth.files import PathLike, check_not_input, check_output, write_bytes
from synth.inputs import Entry, Input, only_inputs, without_repeats
from synth.options import Option
from synth.transcription.outputs import is_folder, output_names
from synth.transcription.textgrid import tiers_bytes

TextGrids = Annotated[
    PathLike | None,
    Option("Write the phrases as a .TextGrid file, or one for each recording in a folder.", "PATH"),
]


def plan_textgrids(entries: Sequence[Entry], out: PathLike | None, force: bool) -> dict[Input, Path]:
    """The file of each recording. What could not be written is refused before the work."""
    if out is None:
        return {}
    recordings = only_inputs(without_repeats(entries), RECORDINGS)
    if only_inputs(entries) and not recordings:
        raise SynthError("`textgrid` marks phrases in recordings, and no input is one; use `phrases`")
    if is_folder(out):
        names = output_names([given.name for given in recordings])
        plan = {given: Path(out, f"{names[given.name]}.TextGrid") for given in recordings}
    elif len(recordings) > 1:
        raise SynthError(f"{out}: can hold one recording, not {len(recordings)}; give `textgrid` a folder")
    else:
        plan = dict.fromkeys(recordings, Path(out))
    check_not_input(plan.values(), (given.source for given in recordings))
    for path in plan.values():
        check_output(path, (".textgrid",), force=force)
    return plan


def write_textgrids(
    plan: Mapping[Input, Path],
    phrases: Mapping[str, Mapping[str | None, Sequence[Any]]],
    values: Mapping[str, str],
    force: bool,
) -> None:
    """``phrases`` are by source and ear. ``values`` has the format of each attribute that gets a tier."""
    for given, path in plan.items():
        if given.name not in phrases:  # It could not be read.
            continue
        tiers = {
            f"{name} ({ear})" if ear else name: [
                (phrase.start, phrase.end, format(value, style))
                for phrase in heard
                if (value := getattr(phrase, name)) is not None
            ]
            for ear, heard in phrases[given.name].items()
            for name, style in values.items()
        }
        write_bytes(path, tiers_bytes(tiers, sound_info(recording_of(given)).duration), force=force)
