"""``synth dichotic``."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from synth.cli import _generation as shared
from synth.cli._options import Force, Jobs, Json, Part, Scheduler, Seed
from synth.cli._output import columns, present
from synth.parallel import cluster

_SHOWN = ("gain_bits_D2", "gain_bits_D8", "mean_leap_synth")


def _summary(out: Path, rows: list[dict[str, Any]]) -> Iterator[str]:
    from synth.stimuli.dichotic.manifest import column_mean

    def means(condition: str) -> list[float | None]:
        own = [row for row in rows if row["condition"] == condition]
        return [column_mean(own, column) for column in _SHOWN]

    conditions = dict.fromkeys(row["condition"] for row in rows)
    header = ["condition", "gain at D=2", "gain at D=8", "mean leap"]
    yield from columns(header, ([condition, *means(condition)] for condition in conditions))
    yield f"{len(rows)} stereo files (seed {rows[0]['seed']}) are listed in {out / 'manifest.csv'}"
    yield f"See and play them in {out / 'report.html'}"


def command(
    context: Context,
    out: Annotated[Path, Option(metavar="DIR", help="The set's folder. An unfinished set there is resumed.")],
    conditions: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Any of short, long, control, control-long, matched, minimise, target:BITS and D:A-B. "
            "Default: short,long,control,matched; with --melody, short.",
        ),
    ] = None,
    corpus: shared.Corpus = "chorales",
    melody: Annotated[
        str | None,
        Option("--melody", metavar="MELODY", help="Make the pair of this file or corpus id alone."),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="MELODY", help="Play this against --melody, as it is.")
    ] = None,
    part: Part = None,
    all: Annotated[bool, Option("--all", help="Use every excerpt of a long --melody.")] = False,
    count: Annotated[int | None, Option(metavar="N", help="Draw this many melodies. Default: all.")] = None,
    D: Annotated[
        str | None,
        Option(
            "--D",
            metavar="short|long|N|A-B",
            help="The one condition, or the orders for target and minimise.",
        ),
    ] = None,
    K: shared.Sizes = None,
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
    instruments: Annotated[str, Option(metavar="A,B", help="The two instruments.")] = "violin,clarinet",
    notes_per_second: shared.NotesPerSecond = None,
    keep_rhythm: shared.KeepRhythm = False,
    sample_rate: shared.SampleRate = 44100,
    soundfont: shared.SoundFont = None,
    format: Annotated[str, Option(metavar="wav|flac", help="The format of the sounds.")] = "wav",
    seed: Seed = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Build an experiment's stereo stimuli: the original in one ear, a new melody in the other."""
    from synth.stimuli.dichotic.build import dichotic

    options = {name: value for name, value in context.params.items() if name not in ("as_json", "scheduler")}
    with cluster(scheduler):
        present(lambda: dichotic(**options), partial(_summary, out), as_json=as_json)
