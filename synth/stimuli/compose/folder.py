"""The folder of a set: each tune's files, the manifest, and the page to see and play them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from synth.errors import SynthError
from synth.files import PathLike, check_free, write_text, write_together
from synth.jsonio import encode
from synth.parallel import attempt, map_jobs
from synth.stimuli.compose.tune import Tune
from synth.stimuli.compose.tunes import Tunes

MANIFEST, REPORT = "manifest.csv", "report.html"

_SUFFIXES = {"wav": ".wav", "midi": ".mid", "musicxml": ".musicxml", "figure": ".png", "record": ".json"}


def files_of(name: str, out: PathLike, *, audio: bool, plot: bool) -> dict[str, Path]:
    """Where each kind of file goes for the tune of this name."""
    wanted = {"wav": audio, "figure": plot}
    return {kind: Path(out, name + suffix) for kind, suffix in _SUFFIXES.items() if wanted.get(kind, True)}


def _contents(tune: Tune) -> dict[str, bytes]:
    contents = {"midi": tune.midi(), "musicxml": tune.musicxml()}
    if "wav" in tune.files:
        contents["wav"] = tune.wav()
    if "figure" in tune.files:
        from synth.plots.figure import figure_bytes

        contents["figure"] = figure_bytes(tune.plot())
    return contents | {"record": encode(tune)}


def write_tunes(
    tunes: Sequence[Tune], out: PathLike, *, audio: bool, plot: bool, force: bool, jobs: int | None
) -> tuple[Tunes, list[SynthError]]:
    """Write each tune's files, all or none. Returns the tunes with their ``files``, and the failures."""
    placed = [replace(tune, files=files_of(tune.name, out, audio=audio, plot=plot)) for tune in tunes]
    check_free(*(path for tune in placed for path in tune.files.values()), force=force)
    written, failures = Tunes(), []
    outcomes = map_jobs(partial(attempt, _contents), placed, jobs=jobs, label="Writing")
    for tune, contents in zip(placed, outcomes, strict=True):
        if isinstance(contents, SynthError):
            failures.append(contents)
            continue
        write_together({tune.files[kind]: data for kind, data in contents.items()}, force=force)
        written.append(tune)
    return written, failures


def _roll(tune: Tune) -> dict[str, str]:
    """The notes as an SVG path, with seconds across and pitch upwards."""
    notes = zip(tune.onsets_s, tune.pitches, tune.durations_s, strict=True)
    path = "".join(f"M{onset:.2f} {-pitch:g}h{duration * 0.85:.2f}" for onset, pitch, duration in notes)
    seconds = tune.onsets_s[-1] + tune.durations_s[-1]
    return {"path": path, "view": f"0 {-max(tune.pitches) - 1:g} {seconds:.2f} {tune.range + 2:g}"}


def write_index(tunes: Tunes, out: PathLike, *, force: bool) -> None:
    """Write the page and then the manifest, whose presence says that the set is whole."""
    from synth.plots.page import render_page

    page = render_page(Path(__file__).with_name(REPORT), tunes=tunes, roll=_roll)
    write_text(Path(out, REPORT), page, force=force)
    tunes.save(Path(out, MANIFEST), force=force)
