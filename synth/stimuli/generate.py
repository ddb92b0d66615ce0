"""``synth generate``: new continuations of melodies."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Annotated, Any

from synth.audio.instruments import program_of
from synth.audio.render import Instrument, SampleRate, SoundFont, check_playable
from synth.errors import SynthError
from synth.expectation.listener import DEFAULT_MODEL, ModelChoice, Span, listener_for
from synth.expectation.ppm import options as ppm
from synth.files import PathLike, check_folder
from synth.melody import Melody
from synth.melody.corpus import DEFAULT_CORPUS, load_melody
from synth.melody.inputs import MelodyLike
from synth.melody.key import Key
from synth.melody.melody import KeepRhythm, NotesPerSecond
from synth.options import Force, Jobs, Option, Part, Seed, public
from synth.parallel import attempt, map_jobs
from synth.search import recipe as recipes
from synth.search.codebook import Codebooks
from synth.search.constraints import Fragment
from synth.search.recipe import RECIPE_OPTIONS, recipe_for
from synth.search.target import reached
from synth.seeds import choose_seed, stream
from synth.stimuli.commission import Commission, report_miss
from synth.stimuli.originals import (
    CorpusChoice,
    Musicality,
    check_outside,
    choose_originals,
    draw_order,
    is_name,
    pitch_list,
    written_out,
)
from synth.stimuli.record import (
    IMPLIED_BY_VERSION_1,
    Generation,
    Generations,
    curves_of,
    read_record,
    write_files,
)
from synth.stimuli.timing import Timing

MAX_COUNT = 10_000

Audio = Annotated[bool, Option("Write a WAV file.")]
Draw = Annotated[bool, Option("Draw a figure.")]


def _draw(melodies: list[Melody], seed: int, *, every: bool, count: int) -> list[tuple[Melody, int]]:
    """The originals to continue, each with its seed. A melody that comes again gets a new one."""
    order = melodies if every else [melodies[i] for i in draw_order(len(melodies), seed)]
    takes = [divmod(i, len(order)) for i in range(count * len(order) if every else count)]
    return [
        (order[i], int(stream(seed, "take", take).integers(2**31)) if take else seed) for take, i in takes
    ]


def _notated(new: Melody, original: Melody) -> Melody:
    """``new`` in the key of the whole original, which its own surprising notes would hide."""
    return replace(new, key=(original.key or Key.of(original.pitches)).with_mode_of(original.pitches))


def _compose(codebooks: Codebooks, common: dict[str, Any], reports: set[str], task: Commission) -> Generation:
    continuation, recipe, source = task.run(codebooks), task.recipe, task.original.source
    new, onset, measure = continuation.new, continuation.onset, recipe.listener.measure
    before, after = continuation.mean_surprisal(measure)
    key, extra = recipe.constraints(task.original).key, {}
    if "musicality" in reports or recipe.min_musicality is not None:
        from synth.scoring.score import musicality_of

        extra["musicality"] = musicality_of(new)
    if "similarity" in reports:
        from synth.intonation.similarity import melody_similarity

        extra["similarity"] = melody_similarity(continuation.original[onset : len(new)], new[onset:])
    settings = {"melody": source, **common, "seed": task.seed, **recipe.settings(), **asdict(task.timing)}
    if settings["melody"] is None:
        settings["melody"] = written_out(task.original)
    return Generation(
        source=source,
        model=measure.name,
        original=pitch_list(task.original.pitches),
        pitches=pitch_list(new.pitches),
        onset=onset,
        seed=task.seed,
        gain_bits=after - before,
        gain_D=measure.marks.get("D"),
        original_bits=before,
        new_bits=after,
        curves=curves_of(continuation, recipe.listener),
        steps=[{**step.listener.marks, "K": step.K, "notes": step.notes} for step in continuation.steps],
        onsets_s=new.onsets.tolist(),
        durations_s=new.durations.tolist(),
        settings=settings,
        corpus_sha256=codebooks.checksum,
        signature=_notated(new, task.original).signature() if task.timing.keep_rhythm else {},
        transposition=recipe.transposition(task.original, codebooks),
        key=str(key) if key else None,
        target_reached=reached(recipe.target, after - before),
        musicality=extra.get("musicality"),
        similarity=extra.get("similarity"),
    )


def _different(
    outcome: Generation | SynthError,
    task: Commission,
    taken: set[Fragment],
    compose: Callable[[Commission], Generation | SynthError],
) -> Generation | SynthError:
    """``outcome``, or another if its new notes are ``taken``.

    The record lists what was avoided, so the first try avoids only how the others begin.
    """

    def repeats() -> bool:
        return isinstance(outcome, Generation) and tuple(outcome.pitches[outcome.onset :]) in taken

    for depth in (task.recipe.sizes[1], None):
        if repeats():
            avoid = sorted({notes[:depth] for notes in taken})
            outcome = compose(replace(task, recipe=replace(task.recipe, avoid=avoid)))
    if repeats():
        return SynthError(
            f"{task.original.source}: only {len(taken)} different continuation(s) were found; "
            "use a smaller `count`, looser constraints or a larger corpus"
        )
    return outcome


@public
def generate(
    melody: Annotated[
        MelodyLike, Option("The melody to continue. Default: one of the corpus.", "MELODY")
    ] = None,
    *,
    model: ModelChoice = DEFAULT_MODEL,
    D: Annotated[
        Span | None, Option("D-REX's orders: short, the default, is 1-3, and long 8-10.", "short|long|N|A-B")
    ] = None,
    viewpoints: ppm.Viewpoints = None,
    store: ppm.Store = None,
    escape: ppm.Escape = None,
    order_bound: ppm.OrderBound = None,
    update_exclusion: ppm.UpdateExclusion = None,
    alphabet: ppm.Alphabet = None,
    corpus: CorpusChoice = DEFAULT_CORPUS,
    part: Part = None,
    all: Annotated[bool, Option("Continue every melody of the corpus, or excerpt of `melody`.")] = False,
    count: Annotated[int, Option("How many different melodies; with `all`, of each.", "N", 1, MAX_COUNT)] = 1,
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
    similarity: Annotated[bool, Option("Report how like the original it is.")] = False,
    avoid: Annotated[
        Sequence[Sequence[float]] | None, Option("The first new notes of earlier melodies, to part from.")
    ] = None,
    instrument: Instrument = "violin",
    notes_per_second: NotesPerSecond = None,
    keep_rhythm: KeepRhythm = False,
    sample_rate: SampleRate = 44100,
    soundfont: SoundFont = None,
    out: Annotated[PathLike | None, Option("The folder for the files.", "DIR")] = None,
    audio: Audio = True,
    plot: Draw = True,
    seed: Seed = None,
    force: Force = False,
    jobs: Jobs = None,
) -> Generations:
    """Keep the first half of a melody, and continue it with the corpus's most surprising fragments.

    Files are written only where ``out`` names a folder.

    >>> (new,) = generate("chorales/7", D="short", seed=1)
    >>> new.pitches[: new.onset] == new.original[: new.onset], new.gain_bits > 1
    (True, True)
    """
    of_model = {name: value for name, value in locals().items() if name in ppm.SEARCH_OPTIONS}
    options = {name: value for name, value in locals().items() if name in RECIPE_OPTIONS}
    # A record's settings come without a version number. They all name `avoid`, and later ones `transpose`.
    of_version_1 = avoid is not None and transpose is None
    if of_version_1:
        options |= IMPLIED_BY_VERSION_1
    recipe = recipe_for(listener_for(model, **of_model), D=D, **options)
    timing, seed = Timing(notes_per_second, keep_rhythm), choose_seed(seed)
    program_of(instrument)
    if out is not None:
        check_folder(out)
        check_outside(out, corpus)
        if audio:
            check_playable(instrument, soundfont, sample_rate)
    if of_version_1 and keep_rhythm and melody is not None and not load_melody(melody, part=part).timed:
        timing = Timing()  # Version 1 could ask for a rhythm where there was none, and meant the even rate.
    originals = choose_originals(
        corpus, melody, [recipe], timing, whole_piece=all, every=all, part=part, jobs=jobs
    )
    tasks = originals.commissions(recipe, timing, _draw(originals.melodies, seed, every=all, count=count))
    common: dict[str, Any] = {
        "corpus": os.fspath(corpus)
        if isinstance(corpus, str | os.PathLike)
        else list(map(written_out, originals.corpus)),
        "part": part,
        "instrument": instrument,
        "sample_rate": sample_rate,
        "soundfont": soundfont and os.fspath(soundfont),
    }
    if not is_name(corpus if melody is None else melody):
        common |= {"melody": None, "part": None}
    reports = {name for name, wanted in [("musicality", musicality), ("similarity", similarity)] if wanted}
    compose = partial(attempt, partial(_compose, originals.codebooks, common, reports))

    generations = Generations()
    failures = originals.failures
    earlier: dict[Fragment, set[Fragment]] = {}
    outcomes = map_jobs(compose, tasks, jobs=jobs, label="Composing")
    for task, outcome in zip(tasks, outcomes, strict=True):
        taken = earlier.setdefault(tuple(task.original.pitches), set()) if count > 1 else set()
        outcome = _different(outcome, task, taken, compose)
        if isinstance(outcome, SynthError):
            failures.append(outcome)
            continue
        taken.add(tuple(outcome.pitches[outcome.onset :]))
        generations.append(outcome)
        if recipe.target is not None and not outcome.target_reached:
            report_miss(outcome.source, recipe.target, outcome.gain_bits)
    if out is not None:
        generations, unwritten = write_files(generations, out, audio=audio, plot=plot, force=force, jobs=jobs)
        failures += unwritten
    return generations.or_raise({str(failure): failure for failure in failures}.values())


@public
def remake(
    record: Annotated[PathLike, Option("The JSON file beside a generated melody.")],
    out: Annotated[PathLike, Option("The folder for the files.")],
    *,
    audio: Audio = True,
    plot: Draw = True,
    force: Force = False,
) -> Generations:
    """Make a generated melody's files again from its JSON record alone, without its corpus.

    >>> (new,) = generate(seed=1, out="first", audio=False, plot=False)
    >>> remake(new.files["record"], "second", plot=False)[0].pitches == new.pitches
    True
    """
    made, failures = write_files([read_record(record)], out, audio=audio, plot=plot, force=force, jobs=1)
    return made.or_raise(failures)
