"""``synth dichotic``: a whole experiment's stimuli (Kothinti et al. 2020, sections 3.3 and 3.4)."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from synth.audio.dichotic import dichotic_pair
from synth.audio.instruments import program_of
from synth.audio.render import check_playable
from synth.audio.sound import sound_bytes
from synth.compose.codebook import Codebooks
from synth.compose.recipe import Recipe
from synth.compose.rhythm import Timing
from synth.errors import BatchError, SynthError, check_choice, check_range
from synth.files import PathLike, check_folder, write_bytes, write_text
from synth.melody import Melody
from synth.melody.corpus import DEFAULT_CORPUS
from synth.melody.midi import midi_bytes
from synth.parallel import attempt, conclude, map_jobs, report_progress, worker_count
from synth.seeds import choose_seed, stream
from synth.tables import write_csv
from synth.workflows.dichotic import folder
from synth.workflows.dichotic.conditions import DEFAULT_CONDITIONS, conditions_for
from synth.workflows.dichotic.manifest import Pair, Row, Stimulus, audio_file, midi_file, stimuli_of
from synth.workflows.dichotic.pairs import GIVEN, composed_pairs, given_pair, notes_file, unique_names
from synth.workflows.generation.composing import report_miss
from synth.workflows.generation.originals import MelodySource, as_melody, gather

# Sounds are made this many at a time, so that those waiting to be written take little memory.
_SOUNDS_AT_ONCE = 24


@dataclass(frozen=True)
class _Playback:
    instruments: tuple[str, str]
    sample_rate: int
    soundfont: str | None
    format: str

    def __post_init__(self) -> None:
        check_choice("format (lossy ones mix the ears)", self.format, ("wav", "flac"))
        if len(self.instruments) != 2 or len(set(map(program_of, self.instruments))) != 2:
            raise SynthError("--instruments needs two different ones, such as violin,clarinet")
        for instrument in self.instruments:
            check_playable(instrument, self.soundfont, self.sample_rate)

    def files(self, names: Sequence[str], conditions: Sequence[str]) -> list[str]:
        return [
            *(audio_file(*each, f".{self.format}") for each in product(names, conditions, self.instruments)),
            *(midi_file(*each) for each in product(names, ["original", *conditions])),
            *map(notes_file, names),
        ]

    def sound(self, stimulus: Stimulus) -> bytes:
        pair, (for_synth, for_original) = stimulus.pair, stimulus.instruments
        ears = [(pair.synth, for_synth), (pair.original, for_original)]
        (left, for_left), (right, for_right) = ears if stimulus.synth_ear == "left" else ears[::-1]
        sound = dichotic_pair(
            left,
            right,
            (for_left, for_right),
            onset_s=pair.onset_s,
            sample_rate=self.sample_rate,
            soundfont=self.soundfont,
        )
        return sound_bytes(sound, f".{self.format}")


def _write_sounds(
    out: Path, stimuli: list[Stimulus], playback: _Playback, jobs: int | None
) -> dict[str, SynthError]:
    """Write the sounds that are not there yet. Returns the error of each melody that cannot be played."""
    missing, failures = [s for s in stimuli if not (out / s.row["file"]).exists()], {}
    for start in range(0, len(missing), _SOUNDS_AT_ONCE):
        some = missing[start : start + _SOUNDS_AT_ONCE]
        sounds = map_jobs(partial(attempt, playback.sound), some, jobs=jobs, threads=True)
        for stimulus, sound in zip(some, sounds, strict=True):
            if isinstance(sound, SynthError):
                failures[stimulus.pair.name] = sound
            else:
                write_bytes(out / stimulus.row["file"], sound)
        report_progress("Rendering", start + len(some), len(missing))
    return failures


def _write_set(
    out: Path,
    pairs: list[Pair],
    failures: list[SynthError],
    playback: _Playback,
    settings: Row,
    jobs: int | None,
) -> list[Row]:
    from synth.workflows.dichotic.report import report_page

    stimuli = stimuli_of(
        pairs,
        playback.instruments,
        seed=settings["seed"],
        suffix=f".{playback.format}",
        musicality=settings["musicality"],
    )
    # The ears are balanced over all the melodies, so a set that lacks one of them gets no manifest.
    unplayable = _write_sounds(out, stimuli, playback, jobs)
    if unplayable or not stimuli:
        raise BatchError([*failures, *unplayable.values()], [])
    for stimulus in stimuli[::2]:
        pair, row = stimulus.pair, stimulus.row
        for column, melody in (("midi_original", pair.original), ("midi_synth", pair.synth)):
            if not (out / row[column]).exists():
                write_bytes(
                    out / row[column], midi_bytes(melody, program=program_of(playback.instruments[0]))
                )
        if row["target_reached"] is False:
            report_miss(row["melody"], row["target_bits"], row["gain_bits"])
    rows = [stimulus.row for stimulus in stimuli]
    if not (out / folder.REPORT).exists():
        write_text(out / folder.REPORT, report_page(stimuli, settings))
    if not (out / folder.MANIFEST).exists():
        write_csv(out / folder.MANIFEST, list(rows[0]), [list(row.values()) for row in rows])
    return conclude(rows, failures)


def _checksum(melodies: Sequence[Melody]) -> str:
    return Codebooks(notes for m in melodies for notes in (m.pitches, m.onsets, m.durations)).checksum


def dichotic(
    out: PathLike,
    *,
    corpus: PathLike = DEFAULT_CORPUS,
    conditions: str | Sequence[str] | None = None,
    melody: MelodySource | None = None,
    against: MelodySource | None = None,
    all: bool = False,
    count: int | None = None,
    seed: int | None = None,
    part: int | str | None = None,
    instruments: str | Sequence[str] = ("violin", "clarinet"),
    notes_per_second: float | None = None,
    keep_rhythm: bool = False,
    sample_rate: int = 44100,
    soundfont: PathLike | None = None,
    format: str = "wav",
    musicality: bool = False,
    force: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> list[Row]:
    """Write a stereo file for each melody, condition and instrument assignment. Returns the manifest's rows.

    ``conditions`` are short, long, control and matched unless given, or short alone for one ``melody``.
    ``against`` plays a given melody against ``melody``, and composes nothing. ``count`` draws that many of
    the corpus's melodies. ``options`` are those of :func:`synth.generate`. Called again on a folder that it
    did not finish, it goes on from where it stopped, with the same seed.

    >>> rows = dichotic("stimuli", conditions="target:0.5,target:1,control", count=4, seed=1)
    >>> len(rows)
    24
    """
    out, timing, jobs = Path(out), Timing(notes_per_second, keep_rhythm), worker_count(jobs)
    played = instruments.split(",") if isinstance(instruments, str) else instruments
    font = None if soundfont is None else os.fspath(soundfont)
    playback = _Playback(tuple(str(name).strip() for name in played), sample_rate, font, format.lower())  # type: ignore[arg-type]
    check_folder(out)
    stored = None if force else folder.stored_set(out)
    seed = choose_seed(stored["settings"]["seed"] if stored and seed is None else seed)
    musicality = musicality or options.get("min_musicality") is not None
    settings = {"seed": seed, "musicality": musicality, **asdict(playback), **asdict(timing)}

    if against is not None:
        composing = conditions or count or all or corpus != DEFAULT_CORPUS
        if melody is None or composing or Recipe(options.pop("D", None) or "short", **options) != Recipe():
            raise SynthError(
                "two given melodies are played as they are: name both, and no option for composing"
            )
        given = [as_melody(source, part) for source in (melody, against)]
        pair = given_pair(given[0], given[1], timing)
        settings |= {"conditions": GIVEN, "sources": [m.source for m in given], "melodies": _checksum(given)}
        with folder.occupied(out):
            folder.begin(out, settings, playback.files([pair.name], [GIVEN]), force=force)
            return _write_set(out, [pair], [], playback, settings, jobs)

    chosen = conditions_for(conditions, options, default=DEFAULT_CONDITIONS if melody is None else ["short"])
    recipes = [condition.recipe for condition in chosen]
    found = gather(corpus, melody, recipes, whole_piece=all, every=count is None, part=part, jobs=jobs)
    originals = found.melodies
    if count is not None:
        check_range("count", count, 1, len(originals))
        originals = [
            originals[i] for i in sorted(stream(seed, "melodies").permutation(len(originals))[:count])
        ]
    for original in originals:
        onset, length = recipes[0].divide(len(original))
        if onset + length > len(original):
            raise SynthError(
                f"{original.source}: has {len(original) - onset} notes from the onset on, so with --length "
                f"{length} one ear would play alone; use a shorter one"
            )
    named = dict(zip(unique_names(originals), originals, strict=True))
    settings |= {
        "conditions": {condition.name: condition.recipe for condition in chosen},
        "corpus": os.fspath(corpus),
        "corpus_sha256": found.codebooks.checksum,
        "sources": [original.source for original in originals],
        "melodies": _checksum(originals),
    }
    with folder.occupied(out):
        folder.begin(out, settings, playback.files(list(named), list(settings["conditions"])), force=force)
        pairs, failures = composed_pairs(
            out, named, found.codebooks, chosen, timing=timing, seed=seed, jobs=jobs
        )
        return _write_set(out, pairs, found.failures + failures, playback, settings, jobs)
