"""``synth dichotic``: a whole experiment's stimuli (Kothinti et al. 2020, sections 3.3 and 3.4)."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Annotated

from synth.audio.instruments import program_of
from synth.audio.render import SampleRate, SoundFont
from synth.errors import BatchError, SynthError, check_range
from synth.expectation.listener import DEFAULT_MODEL, ModelChoice, Span, listener_for
from synth.expectation.ppm import options as ppm
from synth.files import PathLike, check_folder, write_bytes, write_text
from synth.melody import Melody
from synth.melody.corpus import DEFAULT_CORPUS, load_melody
from synth.melody.inputs import MelodyLike
from synth.melody.melody import KeepRhythm, NotesPerSecond
from synth.melody.midi import midi_bytes
from synth.options import Force, Jobs, Option, Part, Seed, public
from synth.search import recipe as recipes
from synth.search.codebook import Codebooks
from synth.search.recipe import RECIPE_OPTIONS, Recipe, recipe_for
from synth.seeds import choose_seed
from synth.stimuli.commission import report_miss
from synth.stimuli.dichotic import folder
from synth.stimuli.dichotic.conditions import DEFAULT_CONDITIONS, as_in_version_1, conditions_for
from synth.stimuli.dichotic.manifest import Manifest, ManifestRow, Pair, audio_file, midi_file, stimuli_of
from synth.stimuli.dichotic.pairs import (
    GIVEN,
    composed_pairs,
    given_pair,
    notes_file,
    unique_names,
    without_copies,
)
from synth.stimuli.dichotic.sounds import Playback, write_sounds
from synth.stimuli.originals import (
    CorpusChoice,
    Musicality,
    check_outside,
    choose_originals,
    draw_order,
)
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
        raise BatchError([*failures, *unplayable.values()], Manifest())
    for stimulus in stimuli[::2]:
        pair, row = stimulus.pair, stimulus.row
        for column, melody in (("midi_original", pair.original), ("midi_synth", pair.synth)):
            if not (out / row[column]).exists():
                write_bytes(
                    out / row[column],
                    midi_bytes(
                        melody if melody.timed else replace(melody, key=None),
                        program=program_of(playback.instruments[0]),
                    ),
                )
        if row["target_reached"] is False:
            report_miss(row["melody"], row["target_bits"], row["gain_bits"])
    rows = [stimulus.row for stimulus in stimuli]
    if not (out / folder.REPORT).exists():
        write_text(out / folder.REPORT, report_page(stimuli, settings))
    if not (out / folder.MANIFEST).exists():
        write_csv(out / folder.MANIFEST, list(rows[0]), [list(row.values()) for row in rows])
    return rows


def _checksum(melodies: Sequence[Melody]) -> str:
    return Codebooks(notes for m in melodies for notes in (m.pitches, m.onsets, m.durations)).checksum


@public
def dichotic(
    out: Annotated[PathLike, Option("The set's folder. An unfinished set there is resumed.", "DIR")],
    *,
    conditions: Annotated[
        str | Sequence[str] | None,
        Option(
            "Any of short, long, control, control-long, matched, minimise, target:BITS and D:A-B. "
            "Default: short,long,control,matched; with `melody`, short.",
            "LIST",
        ),
    ] = None,
    model: ModelChoice = DEFAULT_MODEL,
    viewpoints: ppm.Viewpoints = None,
    store: ppm.Store = None,
    escape: ppm.Escape = None,
    order_bound: ppm.OrderBound = None,
    update_exclusion: ppm.UpdateExclusion = None,
    alphabet: ppm.Alphabet = None,
    corpus: CorpusChoice = DEFAULT_CORPUS,
    melody: Annotated[MelodyLike, Option("Make the pair of this melody alone.", "MELODY")] = None,
    against: Annotated[MelodyLike, Option("Play this against `melody`, as it is.", "MELODY")] = None,
    part: Part = None,
    all: Annotated[bool, Option("Use every excerpt of a long `melody`.")] = False,
    count: Annotated[int | None, Option("Draw this many melodies. Default: all.", "N", 1)] = None,
    D: Annotated[
        Span | None,
        Option("The one condition, or D-REX's orders for target and minimise.", "short|long|N|A-B"),
    ] = None,
    K: recipes.Sizes = None,
    search: recipes.SearchName = None,
    beam_width: recipes.BeamWidth = None,
    target: recipes.Target = None,
    minimise: recipes.Minimise = False,
    range: recipes.PitchRange = "corpus",
    max_leap: recipes.MaxLeap = None,
    free_leaps: recipes.FreeLeaps = False,
    in_key: recipes.InKey = False,
    key: recipes.KeyName = None,
    estimate_key: recipes.EstimateKey = False,
    natural_minor: recipes.NaturalMinor = False,
    transpose: recipes.Transpose = None,
    no_reuse: recipes.NoReuse = False,
    onset: recipes.Onset = None,
    length: recipes.Length = None,
    min_musicality: recipes.MinMusicality = None,
    musicality: Musicality = False,
    instruments: Annotated[str | Sequence[str], Option("The two instruments.", "A,B")] = "violin,clarinet",
    notes_per_second: NotesPerSecond = None,
    keep_rhythm: KeepRhythm = False,
    sample_rate: SampleRate = 44100,
    soundfont: SoundFont = None,
    format: Annotated[str, Option("The format of the sounds.", "wav|flac")] = "wav",
    seed: Seed = None,
    force: Force = False,
    jobs: Jobs = None,
) -> Manifest:
    """Write a stereo file for each melody, condition and instrument assignment. Returns the manifest's rows.

    Called again on a folder that it did not finish, it goes on from where it stopped, with the same seed.

    >>> rows = dichotic("stimuli", conditions="target:0.5,target:1,control", count=4, seed=1)
    >>> len(rows)
    24
    """
    of_model = {name: value for name, value in locals().items() if name in ppm.SEARCH_OPTIONS}
    options = {name: value for name, value in locals().items() if name in ("D", *RECIPE_OPTIONS)}
    out, timing, listener = Path(out), Timing(notes_per_second, keep_rhythm), listener_for(model, **of_model)
    played = instruments.split(",") if isinstance(instruments, str) else instruments
    font = None if soundfont is None else os.fspath(soundfont)
    playback = Playback(tuple(str(name).strip() for name in played), sample_rate, font, format.lower())
    check_folder(out)
    stored = None if force else folder.set_to_resume(out)
    seed = choose_seed(stored.settings["seed"] if stored and seed is None else seed)
    musicality = musicality or min_musicality is not None
    settings = {"seed": seed, "part": part, "musicality": musicality, **asdict(playback), **asdict(timing)}
    settings["model"] = listener.settings()["model"]

    if against is not None:
        composing = conditions or count or all or corpus != DEFAULT_CORPUS
        if (
            melody is None
            or composing
            or recipe_for(listener, **options).settings() != Recipe(listener).settings()
        ):
            raise SynthError(
                "two given melodies are played as they are: name both, and no option for composing"
            )
        given = [load_melody(source, part=part) for source in (melody, against)]
        pair = given_pair(given[0], given[1], timing, listener)
        settings |= {"conditions": GIVEN, "sources": [m.source for m in given], "melodies": _checksum(given)}
        with folder.building(out, settings, _files([pair.name], [GIVEN], playback), force=force) as place:
            return Manifest(_write_set(place, [pair], [], playback, settings, jobs), out)

    check_outside(out, corpus)
    chosen = conditions_for(
        conditions, listener, options, default=DEFAULT_CONDITIONS if melody is None else ["short"]
    )
    if stored and stored.format_version == 1 and stored.begun:
        log.info(
            f"{out}: keeping the defaults of synth 0.1.0, which began this set; `force=True` makes it anew"
        )
        chosen = [as_in_version_1(condition, options) for condition in chosen]
    plans = [condition.recipe for condition in chosen]
    found = choose_originals(
        corpus, melody, plans, timing, whole_piece=all, every=count is None, part=part, jobs=jobs
    )
    originals = without_copies(found.melodies, timing)
    if count is not None:
        check_range("`count`", count, 1, len(originals))
        originals = [originals[i] for i in sorted(draw_order(len(originals), seed)[:count])]
    for original in originals:
        onset, length = plans[0].divide(len(original))
        if onset + length > len(original):
            raise SynthError(
                f"{original.source}: has {len(original) - onset} notes from the onset on, so with "
                f"`length={length}` one ear would play alone; use a shorter one"
            )
    named = dict(zip(unique_names(originals), originals, strict=True))
    settings |= {
        "conditions": {condition.name: condition.recipe.settings() for condition in chosen},
        "corpus": os.fspath(corpus) if isinstance(corpus, str | os.PathLike) else None,
        "corpus_sha256": found.codebooks.checksum,
        "sources": [original.source for original in originals],
        "melodies": _checksum(originals),
        "transpositions": [plans[0].transposition(each, found.codebooks) for each in originals],
    }
    files = _files(list(named), list(settings["conditions"]), playback)
    with folder.building(out, settings, files, force=force) as place:
        pairs, failures = composed_pairs(place, named, found, chosen, timing=timing, seed=seed, jobs=jobs)
        if failures and place != out:
            kept = SynthError(
                f"{out}: the earlier set stays, since the new one would lack {len(failures)} of its "
                f"{len(named)} melodies; correct that, or choose another `out`"
            )
            raise BatchError([*found.failures, *failures, kept], Manifest())
        failures = found.failures + failures
        return Manifest(_write_set(place, pairs, failures, playback, settings, jobs), out).or_raise(failures)
