"""A generated melody: its record, and the files made from that."""

import hashlib
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from synth import __version__
from synth.arrays import Floats
from synth.audio.instruments import program_of
from synth.audio.render import render_melody
from synth.audio.sound import sound_bytes
from synth.errors import SynthError
from synth.files import PathLike, check_free, write_together
from synth.jsonio import dumps, encode, read_json
from synth.melody import NOTES_PER_SECOND, Melody
from synth.melody.key import Key
from synth.melody.midi import midi_bytes
from synth.parallel import attempt, map_jobs
from synth.search.continuation import surprisal_curve
from synth.stimuli.originals import short_name
from synth.stimuli.versions import IMPLIED_BY_VERSION_1

FORMAT, FORMAT_VERSION = "synth-generation", 2

_SUFFIXES = {"wav": ".wav", "midi": ".mid", "figure": ".png", "record": ".json"}
_FIGURES_WORTH_PROCESSES = 16


@dataclass(frozen=True, eq=False)
class Generation:
    """One new melody. Its fields are the keys of its JSON record (docs/generate.md).

    ``synth.generate(**generation.settings)`` repeats the search that found it.
    """

    source: str
    original: list[float]
    pitches: list[float]
    onset: int
    seed: int
    gain_bits: float
    gain_D: int
    original_bits: float
    new_bits: float
    steps: list[dict[str, int]]
    onsets_s: list[float]
    durations_s: list[float]
    settings: dict[str, Any]
    corpus_sha256: str
    transposition: int = 0
    key: str | None = None
    target_reached: bool | None = None
    musicality: float | None = None
    similarity: float | None = None
    files: dict[str, Path] = field(default_factory=dict)
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    synth_version: str = __version__

    @property
    def melody(self) -> Melody:
        """The new melody, with its timing."""
        return Melody(
            np.array(self.onsets_s), np.array(self.durations_s), np.array(self.pitches), self.source
        )

    @property
    def name(self) -> str:
        """The stem of its files, which differs between any two melodies, or ways to play one."""
        # A record keeps its name through migration. The settings left out act on nothing but the pitches.
        settings = {name: value for name, value in self.settings.items() if name not in IMPLIED_BY_VERSION_1}
        digest = hashlib.sha256(dumps([self.source, self.pitches, settings]).encode()).hexdigest()
        label = "" if (search := self.settings["search"]) == "nelder-mead" else f"-{search}"
        D = "".join(str(self.settings["D"]).split())
        return f"{short_name(self.source)}_{D}{label}_seed{self.seed}_{digest[:6]}"


def pitch_list(pitches: Floats) -> list[float]:
    """Pitches for a record, with whole numbers written as such."""
    return [int(pitch) if pitch.is_integer() else pitch for pitch in pitches.tolist()]


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 implied two settings, spelt keys with sharps, and could keep a rhythm that was not there."""
    settings = data["settings"] | IMPLIED_BY_VERSION_1
    even = np.array_equal(data["onsets_s"], np.arange(len(data["pitches"])) / NOTES_PER_SECOND)
    if even or isinstance(settings["melody"], list):
        settings["keep_rhythm"] = False
    key = Key.parse(data["key"]) if data["key"] else None
    respelt = str(Key.on(key.tonic, "minor" if key.minor else "major")) if key else None
    return data | {"settings": settings, "key": respelt, "transposition": 0, "format_version": 2}


def read_record(path: PathLike) -> Generation:
    """The generation that a JSON record holds, in the current version."""
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SynthError(
            f"{path}: is not a record of synth generate; give the .json beside a generated melody"
        )
    if data.get("format_version") not in (1, FORMAT_VERSION):
        raise SynthError(f"{path}: has format version {data.get('format_version')}; upgrade synth to open it")
    try:
        if data["format_version"] == 1:
            data = _from_version_1(data)
        generation = Generation(**{item.name: data[item.name] for item in fields(Generation)})
        needed = {"D", "search", "instrument", "sample_rate", "soundfont"}
        if not (0 < generation.onset < len(generation.melody) and needed <= generation.settings.keys()):
            raise ValueError("its onset or settings are wrong")
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SynthError(
            f"{path}: the record is incomplete or was edited ({error}); use the original"
        ) from error
    return generation


def _figure(generation: Generation) -> bytes:
    from synth.plots.figure import figure_bytes
    from synth.stimuli.figures import continuation_figure

    onset, old, new = (
        generation.onset,
        np.array(generation.original, float),
        np.array(generation.pitches, float),
    )
    orders = [D for D in sorted({2, 8, generation.gain_D}) if onset >= D]
    curves = {D: (surprisal_curve(old, onset, D), surprisal_curve(new, onset, D)) for D in orders}
    title = (
        f"{short_name(generation.source)}: {generation.gain_bits:+.2f} bits a note at D = {generation.gain_D}"
    )
    return figure_bytes(continuation_figure((old, new), curves, onset, title))


def _contents(generation: Generation) -> dict[str, bytes]:
    sound = {name: generation.settings[name] for name in ("instrument", "sample_rate", "soundfont")}
    contents = {"midi": midi_bytes(generation.melody, program=program_of(sound["instrument"]))}
    if "wav" in generation.files:
        contents["wav"] = sound_bytes(render_melody(generation.melody, **sound), ".wav")
    if "figure" in generation.files:
        contents["figure"] = _figure(generation)
    return contents | {"record": encode(generation)}


def write_files(
    generations: list[Generation], out: PathLike, *, audio: bool, plot: bool, force: bool, jobs: int | None
) -> tuple[list[Generation], list[SynthError]]:
    """Write each generation's files, all or none. Returns them with their ``files``, and the failures."""
    kinds = [kind for kind in _SUFFIXES if {"wav": audio, "figure": plot}.get(kind, True)]
    named = [
        replace(generation, files={kind: Path(out, generation.name + _SUFFIXES[kind]) for kind in kinds})
        for generation in generations
    ]
    check_free(*(path for generation in named for path in generation.files.values()), force=force)
    jobs = jobs if plot and len(named) >= _FIGURES_WORTH_PROCESSES else 1
    written, failures = [], []
    outcomes = map_jobs(partial(attempt, _contents), named, jobs=jobs, label="Writing")
    for generation, contents in zip(named, outcomes, strict=True):
        if isinstance(contents, SynthError):
            failures.append(contents)
            continue
        write_together({generation.files[kind]: data for kind, data in contents.items()}, force=force)
        written.append(generation)
    return written, failures
