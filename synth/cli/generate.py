"""``synth generate``."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from synth.cli import _generation as shared
from synth.cli._options import Force, Jobs, Json, Part, Scheduler, Seed
from synth.cli._output import columns, present
from synth.errors import SynthError
from synth.parallel import cluster

if TYPE_CHECKING:
    from synth.stimuli.record import Generation

_OWN = {"again", "no_audio", "no_plot", "as_json", "scheduler"}


def _summary(generations: list["Generation"]) -> Iterator[str]:
    scores = [name for name in ("musicality", "similarity") if getattr(generations[0], name) is not None]
    yield from _results(generations, scores)
    for name in scores:
        from synth.learn.models import shipped_model

        model = shipped_model(name)
        yield f"The {name} model was fitted on {model.fitted_on}. {model.caveat}"


def _results(generations: list["Generation"], scores: list[str]) -> Iterator[str]:
    first = generations[0]
    if len(generations) == 1:
        added = len(first.pitches) - first.onset
        yield f"{first.source}: kept {first.onset} notes and added {added} (seed {first.seed})"
        yield (
            f"Surprisal gained: {first.gain_bits:+.2f} bits a note at D = {first.gain_D} "
            f"(from {first.original_bits:.2f} to {first.new_bits:.2f})"
        )
        if first.transposition:
            yield f"The fragments were moved by {first.transposition:+d} semitones, to the melody's register"
        yield from [f"Key: {first.key}"] if first.key else []
        yield from (f"{name.capitalize()}: {getattr(first, name):.2f}" for name in scores)
        yield from (f"  {kind:<7}{path}" for kind, path in first.files.items())
        return
    names = ["source", "seed", "gain_bits", *scores]
    yield from columns(names, ([getattr(generation, name) for name in names] for generation in generations))
    mean = fmean(generation.gain_bits for generation in generations)
    yield f"Mean surprisal gained: {mean:+.2f} bits a note at D = {first.gain_D}"
    yield f"The files of {len(generations)} melodies are in {first.files['record'].parent}"


def command(
    context: Context,
    D: Annotated[
        str, Option("--D", metavar="short|long|N|A-B", help="The model's orders: short is 1-3 and long 8-10.")
    ] = "short",
    K: shared.Sizes = None,
    melody: Annotated[
        str | None,
        Option("--melody", metavar="MELODY", help="A file or corpus id. Default: one of the corpus."),
    ] = None,
    corpus: shared.Corpus = "chorales",
    part: Part = None,
    all: Annotated[
        bool, Option("--all", help="Continue every melody of the corpus, or excerpt of --melody.")
    ] = False,
    count: Annotated[int, Option(metavar="N", help="How many different melodies; with --all, of each.")] = 1,
    search: shared.Search = None,
    beam_width: shared.BeamWidth = None,
    target: shared.Target = None,
    minimise: shared.Minimise = False,
    range: shared.Range = "corpus",
    max_leap: shared.MaxLeap = None,
    in_key: shared.InKey = False,
    key: shared.Key = None,
    natural_minor: shared.NaturalMinor = False,
    transpose: shared.Transpose = True,
    no_reuse: shared.NoReuse = False,
    onset: shared.Onset = None,
    length: shared.Length = None,
    min_musicality: shared.MinMusicality = None,
    musicality: shared.Musicality = False,
    similarity: Annotated[bool, Option("--similarity", help="Report how like the original it is.")] = False,
    instrument: Annotated[
        str, Option(metavar="NAME", help="A General MIDI name or program number.")
    ] = "violin",
    notes_per_second: shared.NotesPerSecond = None,
    keep_rhythm: shared.KeepRhythm = False,
    sample_rate: shared.SampleRate = 44100,
    soundfont: shared.SoundFont = None,
    again: Annotated[
        Path | None, Option(metavar="RECORD", help="Make a melody's files again from its JSON.")
    ] = None,
    no_audio: Annotated[bool, Option("--no-audio", help="Write no WAV file.")] = False,
    no_plot: Annotated[bool, Option("--no-plot", help="Draw no figure.")] = False,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the files.")] = Path("synth-out"),
    seed: Seed = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Continue a melody as surprisingly as possible, and play it."""
    from synth.stimuli.generate import generate, remake

    options = {name: value for name, value in context.params.items() if name not in _OWN}
    if again:
        defaults = {parameter.name: parameter.default for parameter in context.command.params}
        for name in options.keys() - {"out", "force"}:
            if options[name] != defaults[name]:
                raise SynthError(
                    f"--again takes its settings from the record: leave out --{name.replace('_', '-')}"
                )
        present(
            lambda: remake(again, out, audio=not no_audio, plot=not no_plot, force=force),
            _summary,
            as_json=as_json,
        )
        return
    with cluster(scheduler):
        present(lambda: generate(audio=not no_audio, plot=not no_plot, **options), _summary, as_json=as_json)
