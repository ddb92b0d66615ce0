"""A generated melody: its record, and the files made from that."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from synth import __version__
from synth.audio.instruments import program_of
from synth.audio.render import render_melody
from synth.audio.sound import sound_bytes
from synth.errors import SynthError
from synth.expectation.listener import Listener, listener_for
from synth.files import PathLike, check_free, write_bytes, write_together
from synth.formats import migrated
from synth.jsonio import dumps, encode, read_json
from synth.melody import NOTES_PER_SECOND, Melody
from synth.melody.key import Key
from synth.melody.midi import midi_bytes
from synth.melody.musicxml_write import musicxml_bytes
from synth.parallel import attempt, map_jobs
from synth.results import Result, Results
from synth.search.continuation import Continuation
from synth.stimuli.originals import short_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, FORMAT_VERSION = "synth-generation", 2

_SUFFIXES = {"wav": ".wav", "midi": ".mid", "musicxml": ".musicxml", "figure": ".png", "record": ".json"}

#: The options that records and sets of version 1 do not name, with the values that repeat their searches.
IMPLIED_BY_VERSION_1 = {"transpose": False, "natural_minor": True, "estimate_key": True}
MODEL_OF_VERSION_1 = {"model": "drex"}


@dataclass(frozen=True, eq=False, repr=False)
class Generation(Result):
    """One new melody. Its fields are the keys of its JSON record (docs/generate.md).

    ``synth.generate(**generation.settings)`` repeats the search that found it.
    """

    SUFFIXES = (".wav", ".mid", ".musicxml", *Result.SUFFIXES)

    source: str
    model: str
    original: list[float]
    pitches: list[float]
    onset: int
    seed: int
    gain_bits: float
    gain_D: int | None
    original_bits: float
    new_bits: float
    curves: dict[str, list[list[float]]]
    steps: list[dict[str, int]]
    onsets_s: list[float]
    durations_s: list[float]
    settings: dict[str, Any]
    corpus_sha256: str
    signature: dict[str, Any] = field(default_factory=dict)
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
        """The new melody, with its timing. A kept rhythm brings the original's key, metre and tempo."""
        notes = np.array(self.onsets_s), np.array(self.durations_s), np.array(self.pitches)
        return Melody(*notes, self.source).with_signature(self.signature)

    @property
    def name(self) -> str:
        """The stem of its files, which differs between any two melodies, or ways to play one."""
        # A record keeps its name through migration. The settings left out act on nothing but the pitches.
        settings = {name: value for name, value in self.settings.items() if name not in IMPLIED_BY_VERSION_1}
        if settings.items() >= MODEL_OF_VERSION_1.items():
            del settings["model"]
        digest = hashlib.sha256(dumps([self.source, self.pitches, settings]).encode()).hexdigest()
        label = "" if (search := self.settings["search"]) == "nelder-mead" else f"-{search}"
        listener = "".join(str(self.settings.get("D", self.model)).split())
        return f"{short_name(self.source)}_{listener}{label}_seed{self.seed}_{digest[:6]}"

    @property
    def measured(self) -> str:
        """How the gain was measured, in words."""
        return f"under {self.model}" if self.gain_D is None else f"at D = {self.gain_D}"

    def summary(self) -> str:
        return f"{short_name(self.source)}: {self.gain_bits:+.2f} bits a note {self.measured}"

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each note of the new melody."""
        for index, note in enumerate(self.melody.rows()):
            yield note | {"is_new": index >= self.onset}

    def plot(self) -> "Figure":
        from synth.stimuli.figures import continuation_figure

        return continuation_figure((self.original, self.pitches), self.curves, self.onset, self.summary())

    def wav(self) -> bytes:
        sound = {name: self.settings[name] for name in ("instrument", "sample_rate", "soundfont")}
        return sound_bytes(render_melody(self.melody, **sound), ".wav")

    def midi(self) -> bytes:
        """The new melody as a MIDI file."""
        return midi_bytes(self.melody, program=program_of(self.settings["instrument"]))

    def musicxml(self) -> bytes:
        """The new melody as notation."""
        return musicxml_bytes(self.melody, program=program_of(self.settings["instrument"]))

    def write(self, path: Path, force: bool) -> None:
        if contents := {".wav": self.wav, ".mid": self.midi, ".musicxml": self.musicxml}.get(
            path.suffix.lower()
        ):
            write_bytes(path, contents(), force=force)
        else:
            super().write(path, force)


class Generations(Results[Generation]):
    """New melodies. Its table has a row for each."""

    COLUMNS = ("source", "model", "seed", "onset", "gain_bits", "original_bits", "new_bits")

    def rows(self) -> Iterator[dict[str, Any]]:
        for each in self:
            asked = {
                name: getattr(each, name) for name in ("key", "target_reached", "musicality", "similarity")
            }
            row = {name: getattr(each, name) for name in self.COLUMNS} | each.files
            yield row | {name: value for name, value in asked.items() if value is not None}


def curves_of(continuation: Continuation, listener: Listener) -> dict[str, list[list[float]]]:
    """What the figure shows. A record holds it, so that drawing it again needs no model and no corpus."""
    variants = {
        each.label: each for each in (*listener.yardsticks, listener.measure) if continuation.suits(each)
    }
    return {label: [bits.tolist() for bits in continuation.curves(each)] for label, each in variants.items()}


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Version 1 implied some settings, spelt keys with sharps, and could keep a rhythm that was not there."""
    settings = data["settings"] | IMPLIED_BY_VERSION_1 | MODEL_OF_VERSION_1
    even = np.array_equal(data["onsets_s"], np.arange(len(data["pitches"])) / NOTES_PER_SECOND)
    if even or isinstance(settings["melody"], list):
        settings["keep_rhythm"] = False
    key = Key.parse(data["key"]) if data["key"] else None
    respelt = str(Key.on(key.tonic, "minor" if key.minor else "major")) if key else None
    old, new = (Melody.isochronous(data[name]) for name in ("original", "pitches"))
    curves = curves_of(
        Continuation(old, new, data["onset"]), listener_for(settings["model"], D=settings["D"])
    )
    added = {**MODEL_OF_VERSION_1, "curves": curves, "transposition": 0, "signature": {}}
    return data | added | {"settings": settings, "key": respelt, "format_version": 2}


def read_record(path: PathLike) -> Generation:
    """The generation that a JSON record holds, in the current version."""
    data = read_json(path)
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SynthError(
            f"{path}: is not a record of synth generate; give the .json beside a generated melody"
        )
    try:
        data = migrated(path, data, data.get("format_version"), [_from_version_1])
        generation = Generation(**{item.name: data[item.name] for item in fields(Generation)})
        needed = {"search", "instrument", "sample_rate", "soundfont"}
        if not (0 < generation.onset < len(generation.melody) and needed <= generation.settings.keys()):
            raise ValueError("its onset or settings are wrong")
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SynthError(
            f"{path}: the record is incomplete or was edited ({error}); use the original"
        ) from error
    return generation


def _contents(generation: Generation) -> dict[str, bytes]:
    contents = {"midi": generation.midi()}
    if "musicxml" in generation.files:
        contents["musicxml"] = generation.musicxml()
    if "wav" in generation.files:
        contents["wav"] = generation.wav()
    if "figure" in generation.files:
        from synth.plots.figure import figure_bytes

        contents["figure"] = figure_bytes(generation.plot())
    return contents | {"record": encode(generation)}


def write_files(
    generations: list[Generation], out: PathLike, *, audio: bool, plot: bool, force: bool, jobs: int | None
) -> tuple[Generations, list[SynthError]]:
    """Write each generation's files, all or none. Returns them with their ``files``, and the failures."""

    def with_files(generation: Generation) -> Generation:
        wanted = {"wav": audio, "figure": plot, "musicxml": bool(generation.signature)}
        kinds = [kind for kind in _SUFFIXES if wanted.get(kind, True)]
        return replace(
            generation, files={kind: Path(out, generation.name + _SUFFIXES[kind]) for kind in kinds}
        )

    named = list(map(with_files, generations))
    check_free(*(path for generation in named for path in generation.files.values()), force=force)
    written, failures = Generations(), []
    outcomes = map_jobs(partial(attempt, _contents), named, jobs=jobs, label="Writing")
    for generation, contents in zip(named, outcomes, strict=True):
        if isinstance(contents, SynthError):
            failures.append(contents)
            continue
        write_together({generation.files[kind]: data for kind, data in contents.items()}, force=force)
        written.append(generation)
    return written, failures
