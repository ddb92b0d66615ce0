"""``synth generate``: new continuations of melodies."""

import os
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from synth.audio.instruments import program_of
from synth.audio.render import check_playable
from synth.errors import SynthError, check_range
from synth.files import PathLike, check_folder
from synth.melody import Melody
from synth.melody.corpus import DEFAULT_CORPUS
from synth.parallel import attempt, conclude, map_jobs, worker_count
from synth.search.codebook import Codebooks
from synth.search.constraints import Fragment
from synth.search.recipe import Recipe
from synth.search.target import reached
from synth.seeds import choose_seed, stream
from synth.stimuli.commission import Commission, report_miss, worth_processes
from synth.stimuli.originals import MelodySource, as_melody, check_outside, draw_order, gather
from synth.stimuli.record import Generation, pitch_list, read_record, write_files
from synth.stimuli.timing import Timing
from synth.stimuli.versions import IMPLIED_BY_VERSION_1, are_of_version_1

MAX_COUNT = 10_000


def _draw(melodies: list[Melody], seed: int, *, every: bool, count: int) -> list[tuple[Melody, int]]:
    """The originals to continue, each with its seed. A melody that comes again gets a new one."""
    order = melodies if every else [melodies[i] for i in draw_order(len(melodies), seed)]
    takes = [divmod(i, len(order)) for i in range(count * len(order) if every else count)]
    return [
        (order[i], int(stream(seed, "take", take).integers(2**31)) if take else seed) for take, i in takes
    ]


def _written_out(original: Melody, timing: Timing) -> MelodySource:
    """A melody that has no file or id, as the settings hold it."""
    pitches = pitch_list(original.pitches)
    if not timing.keep_rhythm:
        return pitches
    return {"onsets": original.onsets.tolist(), "durations": original.durations.tolist(), "pitches": pitches}


def _compose(
    codebooks: Codebooks, common: dict[str, Any], reports: set[str], cores: int, task: Commission
) -> Generation:
    continuation, recipe, source = task.run(codebooks, cores), task.recipe, task.original.source
    before, after = continuation.mean_surprisal(recipe.gain_D)
    old, new = task.melodies(continuation)
    key, extra = recipe.constraints(continuation.original).key, {}
    if "musicality" in reports or recipe.min_musicality is not None:
        from synth.scoring.score import musicality_of

        extra["musicality"] = musicality_of(new)
    if "similarity" in reports:
        from synth.intonation.similarity import melody_similarity

        extra["similarity"] = melody_similarity(old[continuation.onset :], new[continuation.onset :])
    settings = {"melody": source, **common, "seed": task.seed, **asdict(recipe), **asdict(task.timing)}
    if settings["melody"] is None:
        settings["melody"] = _written_out(task.original, task.timing)
    return Generation(
        source=source,
        original=pitch_list(continuation.original),
        pitches=pitch_list(continuation.pitches),
        onset=continuation.onset,
        seed=task.seed,
        gain_bits=after - before,
        gain_D=recipe.gain_D,
        original_bits=before,
        new_bits=after,
        steps=[asdict(step) for step in continuation.steps],
        onsets_s=new.onsets.tolist(),
        durations_s=new.durations.tolist(),
        settings=settings,
        corpus_sha256=codebooks.checksum,
        transposition=recipe.transposition(continuation.original, codebooks),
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
            "use a smaller --count, looser constraints or a larger corpus"
        )
    return outcome


def generate(
    melody: MelodySource | None = None,
    *,
    D: str | int = "short",
    corpus: PathLike = DEFAULT_CORPUS,
    all: bool = False,
    count: int = 1,
    seed: int | None = None,
    part: int | str | None = None,
    instrument: str | int = "violin",
    notes_per_second: float | None = None,
    keep_rhythm: bool = False,
    sample_rate: int = 44100,
    soundfont: PathLike | None = None,
    musicality: bool = False,
    similarity: bool = False,
    out: PathLike | None = None,
    audio: bool = True,
    plot: bool = True,
    force: bool = False,
    jobs: int | None = None,
    **options: Any,
) -> list[Generation]:
    """Keep the first half of a melody, and continue it with the corpus's most surprising fragments.

    ``melody`` is a file, a corpus id, a Melody or MIDI pitches. Without it, ``count`` melodies are drawn from
    the corpus; with ``all``, every one is continued ``count`` times. ``D`` and ``options`` (``search``,
    ``target``, ``max_leap`` and so on) are those of :class:`synth.search.recipe.Recipe`. ``musicality`` and
    ``similarity`` add those scores. Files are written only where ``out`` names a folder.

    >>> (new,) = generate("chorales/7", D="short", seed=1)
    >>> new.pitches[: new.onset] == new.original[: new.onset], new.gain_bits > 1
    (True, True)
    """
    of_version_1 = are_of_version_1(options)
    if of_version_1:
        options |= IMPLIED_BY_VERSION_1
    recipe, timing, seed = Recipe(D=D, **options), Timing(notes_per_second, keep_rhythm), choose_seed(seed)
    check_range("count", count, 1, MAX_COUNT)
    cores = worker_count(jobs)
    program_of(instrument)
    if out is not None:
        check_folder(out)
        check_outside(out, corpus)
        if audio:
            check_playable(instrument, soundfont, sample_rate)
    if of_version_1 and keep_rhythm and melody is not None and not as_melody(melody, part).timed:
        timing = Timing()  # Version 1 could ask for a rhythm where there was none, and meant the even rate.
    originals = gather(corpus, melody, [recipe], timing, whole_piece=all, every=all, part=part, jobs=jobs)
    tasks = [
        Commission(original, recipe, own_seed, timing)
        for original, own_seed in _draw(originals.melodies, seed, every=all, count=count)
    ]
    common: dict[str, Any] = {
        "corpus": os.fspath(corpus),
        "part": part,
        "instrument": instrument,
        "sample_rate": sample_rate,
        "soundfont": soundfont and os.fspath(soundfont),
    }
    if not isinstance(melody, str | os.PathLike | None):
        common["melody"] = None
    reports = {name for name, wanted in [("musicality", musicality), ("similarity", similarity)] if wanted}
    spread = worth_processes(tasks)
    compose = partial(
        attempt, partial(_compose, originals.codebooks, common, reports, 1 if spread else cores)
    )

    generations: list[Generation] = []
    failures = originals.failures
    earlier: dict[Fragment, set[Fragment]] = {}
    outcomes = map_jobs(compose, tasks, jobs=cores if spread else 1, label="Composing")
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
    return conclude(generations, list({str(failure): failure for failure in failures}.values()))


def remake(
    record: PathLike, out: PathLike, *, audio: bool = True, plot: bool = True, force: bool = False
) -> list[Generation]:
    """Make a generated melody's files again from its JSON record alone, without its corpus."""
    return conclude(*write_files([read_record(record)], out, audio=audio, plot=plot, force=force, jobs=1))
