"""``synth compose``: tunes with surprise and uncertainty to order."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from synth.audio.instruments import program_of
from synth.audio.render import Instrument, SampleRate, SoundFont, check_playable
from synth.errors import SynthError, naming
from synth.expectation.listener import ModelLike, listener_for
from synth.files import PathLike, check_folder, check_free, check_not_input
from synth.jsonio import plain
from synth.melody import Melody
from synth.melody.corpus import load_melodies, load_melody
from synth.options import Force, Jobs, Option, Part, Seed, gathered, public
from synth.parallel import attempt, divide, map_jobs
from synth.search.recipe import MAX_NOTES
from synth.search.tunes.family import Plan
from synth.seeds import choose_seed
from synth.stimuli.compose import request as options
from synth.stimuli.compose.commission import Commission, conditions, name_of
from synth.stimuli.compose.folder import MANIFEST, REPORT, files_of, write_index, write_tunes
from synth.stimuli.compose.request import COMPASS, MAX_TUNES, Request
from synth.stimuli.compose.tune import FACTORS, Tune, read_tune
from synth.stimuli.compose.tunes import Tunes
from synth.stimuli.originals import is_name, written_out

log = logging.getLogger(__name__)

Audio = Annotated[bool, Option("Write WAV files.")]
Draw = Annotated[bool, Option("Draw figures.")]

_TAKES = 20

#: A plan, the source of the melody that was given for it, and that melody if it is kept whole.
_Start = tuple[Plan, str | None, Melody | None]


def _start(request: Request, rhythm: Melody | str | None, count: int, melody: Melody | None) -> _Start:
    if melody is None:
        return request.plan(None, rhythm), None, None
    with naming(melody.source):
        if len(melody) > MAX_NOTES:
            raise SynthError(f"has {len(melody):,} notes, over the limit of {MAX_NOTES:,}; use an excerpt")
        if not request.keeps_whole(melody):
            return request.plan(melody, rhythm), melody.source, None
        request.check_for_whole(rhythm)
        if count > 1:
            raise SynthError("is kept whole, so it has one version for each level; leave out `count`")
        key, whole = request.key_for(melody), melody.from_zero()
        # As it sounds and as MIDI holds it, a note ends where the next begins.
        durations = np.minimum(whole.durations, np.diff(whole.onsets, append=np.inf))
        whole = replace(whole, durations=durations, key=key, source="", timed=True)
        return Plan(request.orders(), 0, key, span=request.span(COMPASS)), melody.source, whole


def _as_setting(given: Any, melodies: Sequence[Melody]) -> Any:
    """Melodies as a record holds them: by their name if they have one, and otherwise by their notes."""
    if is_name(given):
        return os.fspath(given)
    return written_out(melodies[0]) if len(melodies) == 1 else list(map(written_out, melodies))


def _shape(tune: Tune) -> tuple[bytes, bytes]:
    """What a tune keeps in another key and tempo."""
    gaps = np.diff(tune.onsets_s)
    return np.diff(tune.pitches).tobytes(), np.round(gaps / gaps[0], 3).tobytes()


def _composed(commissions: Sequence[Commission], jobs: int | None) -> Iterator[list[Tune] | SynthError]:
    """The tunes of each commission. One that repeats an earlier melody's tune is begun again."""
    run, taken = partial(attempt, Commission.run), set[tuple[bytes, bytes]]()
    for commission, outcome in zip(
        commissions, map_jobs(run, commissions, jobs=jobs, label="Composing"), strict=True
    ):
        while isinstance(outcome, list) and commission.whole is None and taken & set(map(_shape, outcome)):
            commission = replace(commission, take=commission.take + 1)
            cure = "give a smaller `count`, more `bars` or a wider `range`"
            outcome = (
                run(commission)
                if commission.take < _TAKES
                else SynthError(f"no more different tunes were found; {cure}")
            )
        taken.update(map(_shape, outcome if isinstance(outcome, list) else []))
        yield outcome


def _report_misses(tunes: Tunes) -> None:
    """Say, for each condition with a tune that missed, what was reached."""
    for condition, cell in tunes.grouped("condition").items():
        if missed := Tunes(tune for tune in cell if not tune.reached):
            asked = {
                name: field
                for name, field in FACTORS.items()
                if getattr(cell[0], f"target_{name}") is not None
            }
            asked |= {"off the curve by": "curve_error"} if cell[0].curve else {}
            extremes = {
                name: (min(missed.values(field)), max(missed.values(field))) for name, field in asked.items()
            }
            found = [
                f"{name} " + " to ".join(dict.fromkeys(f"{bits:.2f}" for bits in pair))
                for name, pair in extremes.items()
            ]
            log.warning(
                f"{condition}: was not reached in {len(missed)} of {len(cell)} tune(s), "
                f"such as {missed[0].name}; the nearest found: {', '.join(found)} bits"
            )


@public
def compose(
    *,
    key: options.KeyName = None,
    metre: options.MetreName = None,
    pickup: options.Pickup = None,
    bars: options.Bars = None,
    tempo: options.Pace = None,
    range: options.Compass = None,
    rhythm: options.RhythmChoice = None,
    melody: options.Opening = None,
    part: Part = None,
    count: Annotated[int, Option("How many tunes in each cell of the design.", "N", 1, MAX_TUNES)] = 1,
    surprisal: options.Surprisal = None,
    entropy: options.Entropy = None,
    rhythm_surprisal: options.RhythmSurprisal = None,
    curve: options.Curve = None,
    match: options.Match = True,
    probe: options.ProbeChoice = None,
    probe_key: options.ProbeKey = "in",
    match_leap: options.MatchLeap = False,
    model: Annotated[ModelLike, Option("The model of the listener: tonal or ppm.", "NAME")] = "tonal",
    instrument: Instrument = "piano",
    sample_rate: SampleRate = 44100,
    soundfont: SoundFont = None,
    out: Annotated[
        PathLike | None, Option("The folder for the set. The command's default: synth-out/tunes-SEED.", "DIR")
    ] = None,
    audio: Audio = True,
    plot: Draw = True,
    seed: Seed = None,
    force: Force = False,
    jobs: Jobs = None,
) -> Tunes:
    """Compose tunes with phrases and cadences, at a given surprisal and entropy in bits.

    Files are written only where ``out`` names a folder. A tune that misses a target is kept, with ``reached``
    false.

    >>> calm, lively = compose(key="G minor", metre="3/4", surprisal=[2, 3], seed=1)
    >>> round(calm.mean_surprisal), round(lively.mean_surprisal), calm.onsets_s == lively.onsets_s
    (2, 3, True)
    """
    request, listener, seed = gathered(Request, locals()), listener_for(model), choose_seed(seed)
    if listener.continuous:
        raise SynthError(
            f"the model {listener.name} knows no keys or notes: use `model='tonal'` or `model='ppm'`"
        )
    program_of(instrument)
    if out is not None:
        check_folder(out)
        check_free(Path(out, MANIFEST), Path(out, REPORT), force=force)
        if audio:
            check_playable(instrument, soundfont, sample_rate)
    if part is not None and melody is None and rhythm is None:
        raise SynthError(
            "`part` chooses a part of a score: give one as `melody` or `rhythm`, or leave it out"
        )
    request.plan(None, None)  # Faults of the options come once, and not for each melody.

    settings = asdict(request) | listener.settings() | {"count": count, "part": part, "seed": seed}
    settings |= {"instrument": instrument, "sample_rate": sample_rate, "soundfont": soundfont}
    if isinstance(rhythm, str) and rhythm.strip().lower() == "even":
        settings["rhythm"] = rhythm = "even"
    elif rhythm is not None:
        given, rhythm = rhythm, load_melody(rhythm, part=part)
        settings["rhythm"] = _as_setting(given, [rhythm])
    openings: Sequence[Melody | None] = [None]
    failures: list[SynthError] = []
    if melody is not None:
        melodies, failures = load_melodies(melody, part=part, jobs=jobs)
        openings, settings["melody"] = melodies, _as_setting(melody, melodies)

    versions = [targets for order in request.orders() for targets in conditions(order)]
    if (total := len(openings) * count * len(versions)) > MAX_TUNES:
        raise SynthError(f"that is {total:,} tunes, over the limit of {MAX_TUNES:,}; give a smaller `count`")
    starts, unfit = divide(attempt(partial(_start, request, rhythm, count), each) for each in openings)
    digits, settings = max(len(str(len(starts) * count)), 2), plain(settings)
    commissions = [
        Commission(f"tune{number:0{digits}}", number, plan, listener, settings, source, whole)
        for number, (plan, source, whole) in enumerate((start for start in starts for _ in [0] * count), 1)
    ]
    if out is not None:
        names = [name_of(each.family, targets) for each in commissions for targets in versions]
        paths = [path for name in names for path in files_of(name, out, audio=audio, plot=plot).values()]
        check_not_input(paths, [each.source for each in (*openings, rhythm) if isinstance(each, Melody)])
        check_free(*paths, force=force)

    families, unmade = divide(_composed(commissions, jobs))
    tunes, failures = Tunes(tune for family in families for tune in family), failures + unfit + unmade
    _report_misses(tunes)
    if out is not None:
        tunes, unwritten = write_tunes(tunes, out, audio=audio, plot=plot, force=force, jobs=jobs)
        failures += unwritten
        if tunes:
            write_index(tunes, out, force=force)
    return tunes.or_raise({str(failure): failure for failure in failures}.values())


@public
def recompose(
    record: Annotated[PathLike, Option("The JSON file beside a composed tune.")],
    out: Annotated[PathLike, Option("The folder for the files.")],
    *,
    audio: Audio = True,
    plot: Draw = True,
    force: Force = False,
) -> Tunes:
    """Make a composed tune's files again from its JSON record alone, without the model.

    >>> (tune,) = compose(seed=1, out="composed", audio=False, plot=False)
    >>> recompose(tune.files["record"], "again", plot=False)[0].pitches == tune.pitches
    True
    """
    tunes, failures = write_tunes([read_tune(record)], out, audio=audio, plot=plot, force=force, jobs=1)
    return tunes.or_raise(failures)
