"""``synth dichotic``: a whole experiment's stimuli (Kothinti et al. 2020, sections 3.3 and 3.4)."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from synth.audio.instruments import program_of
from synth.errors import BatchError, SynthError, check_range
from synth.files import PathLike, check_folder, write_bytes, write_text
from synth.melody import Melody
from synth.melody.corpus import DEFAULT_CORPUS
from synth.melody.midi import midi_bytes
from synth.parallel import conclude, worker_count
from synth.search.codebook import Codebooks
from synth.search.recipe import Recipe
from synth.seeds import choose_seed
from synth.stimuli.commission import report_miss
from synth.stimuli.dichotic import folder
from synth.stimuli.dichotic.conditions import DEFAULT_CONDITIONS, as_in_version_1, conditions_for
from synth.stimuli.dichotic.manifest import ManifestRow, Pair, audio_file, midi_file, stimuli_of
from synth.stimuli.dichotic.pairs import (
    GIVEN,
    composed_pairs,
    given_pair,
    notes_file,
    unique_names,
    without_copies,
)
from synth.stimuli.dichotic.sounds import Playback, write_sounds
from synth.stimuli.originals import MelodySource, as_melody, check_outside, draw_order, gather
from synth.stimuli.timing import Timing
from synth.tables import write_csv

log = logging.getLogger(__name__)


def _files(names: Sequence[str], conditions: Sequence[str], playback: Playback) -> list[str]:
    return [
        *(audio_file(*each, playback.suffix) for each in product(names, conditions, playback.instruments)),
        *(midi_file(*each) for each in product(names, ["original", *conditions])),
        *map(notes_file, names),
    ]


def _write_set(
    out: Path,
    pairs: list[Pair],
    failures: list[SynthError],
    playback: Playback,
    settings: ManifestRow,
    jobs: int | None,
) -> list[ManifestRow]:
    from synth.stimuli.dichotic.report import report_page

    stimuli = stimuli_of(
        pairs,
        playback.instruments,
        seed=settings["seed"],
        suffix=playback.suffix,
        musicality=settings["musicality"],
    )
    # The ears are balanced over all the melodies, so a set that lacks one of them gets no manifest.
    unplayable = write_sounds(out, stimuli, playback, jobs)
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
) -> list[ManifestRow]:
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
    playback = Playback(tuple(str(name).strip() for name in played), sample_rate, font, format.lower())
    check_folder(out)
    stored = None if force else folder.set_to_resume(out)
    seed = choose_seed(stored.settings["seed"] if stored and seed is None else seed)
    musicality = musicality or options.get("min_musicality") is not None
    settings = {"seed": seed, "part": part, "musicality": musicality, **asdict(playback), **asdict(timing)}

    if against is not None:
        composing = conditions or count or all or corpus != DEFAULT_CORPUS
        if melody is None or composing or Recipe(options.pop("D", None) or "short", **options) != Recipe():
            raise SynthError(
                "two given melodies are played as they are: name both, and no option for composing"
            )
        given = [as_melody(source, part) for source in (melody, against)]
        pair = given_pair(given[0], given[1], timing)
        settings |= {"conditions": GIVEN, "sources": [m.source for m in given], "melodies": _checksum(given)}
        with folder.building(out, settings, _files([pair.name], [GIVEN], playback), force=force) as place:
            return _write_set(place, [pair], [], playback, settings, jobs)

    check_outside(out, corpus)
    chosen = conditions_for(conditions, options, default=DEFAULT_CONDITIONS if melody is None else ["short"])
    if stored and stored.format_version == 1 and stored.begun:
        log.info(f"{out}: keeping the defaults of synth 0.1.0, which began this set; --force makes it anew")
        chosen = [as_in_version_1(condition, options) for condition in chosen]
    recipes = [condition.recipe for condition in chosen]
    found = gather(
        corpus, melody, recipes, timing, whole_piece=all, every=count is None, part=part, jobs=jobs
    )
    originals = without_copies(found.melodies, timing)
    if count is not None:
        check_range("count", count, 1, len(originals))
        originals = [originals[i] for i in sorted(draw_order(len(originals), seed)[:count])]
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
        "transpositions": [recipes[0].transposition(each.pitches, found.codebooks) for each in originals],
    }
    files = _files(list(named), list(settings["conditions"]), playback)
    with folder.building(out, settings, files, force=force) as place:
        pairs, failures = composed_pairs(
            place, named, found.codebooks, chosen, timing=timing, seed=seed, jobs=jobs
        )
        if failures and place != out:
            kept = SynthError(
                f"{out}: the earlier set stays, since the new one would lack {len(failures)} of its "
                f"{len(named)} melodies; correct that, or choose another --out"
            )
            raise BatchError([*found.failures, *failures, kept], [])
        return _write_set(place, pairs, found.failures + failures, playback, settings, jobs)
