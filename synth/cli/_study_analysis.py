"""``synth study analyse`` and ``synth study simulate``."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synth.cli._options import Force, Jobs, Json, Scheduler, Seed
from synth.cli._output import present
from synth.errors import SynthError
from synth.parallel import cluster

if TYPE_CHECKING:
    from synth.study.analysis.output import Analysis

Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]


def _summary(analysis: "Analysis") -> Iterator[str]:
    for finding in analysis.findings:
        yield textwrap.fill(finding, 110, subsequent_indent="    ")
    label = "SIMULATED report" if analysis.simulated else "Report"
    yield f"{label}: {analysis.report} (tables and figures are beside it)"


def analyse(
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: DIR/analysis.")] = None,
    model: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A model from `synth train` to validate; repeat for more. Default: the shipped one.",
        ),
    ] = None,
    min_done: Annotated[
        float, Option(metavar="SHARE", help="The share of their trials that a listener needs.")
    ] = 0.5,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="LISTENER", help="Leave out this listener or recruiter's id; repeat for more."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="LISTENER", help="Keep this listener despite the rules; repeat for more."),
    ] = None,
    groups: Annotated[
        Path | None,
        Option(metavar="FILE", help="Intonation: a table of listener and, say, musician, to compare groups."),
    ] = None,
    jobs: Jobs = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Analyse the answers: an HTML report with exclusions and their reasons, tidy CSVs and figures."""
    from synth.study.analyse import analyse_study

    present(
        lambda: analyse_study(
            folder,
            out=out,
            model=model,
            min_done=min_done,
            exclude=exclude or (),
            keep=keep or (),
            groups=groups,
            jobs=jobs,
            force=force,
        ),
        _summary,
        as_json=json,
    )


def _effect(texts: list[str]) -> float | dict[str, float]:
    entries = [entry.rpartition("=") for text in texts for entry in text.split(",")]
    try:
        effects = {name.strip(): float(size) for name, _, size in entries}
    except ValueError:
        effects = {}
    if len(effects) < len(entries) or ("" in effects and len(effects) > 1):
        raise SynthError(
            f"--effect cannot be {','.join(texts)!r}: give one number, or one for each condition, as in "
            "short=0.1,long=0.05"
        )
    return effects.get("", effects)


def simulate(
    folder: Folder,
    listeners: Annotated[
        int | None,
        Option(metavar="N", help="Listeners in all conditions together. Default: as in the paper."),
    ] = None,
    effect: Annotated[
        list[str],
        Option(
            metavar="SIZE|NAME=SIZE,...",
            help="The planted effect, on a scale of 0 to 1. In a dichotic study one number goes to "
            "every condition but the controls.",
        ),
    ] = ["0.1"],  # noqa: B006
    listener_sd: Annotated[float, Option(metavar="SD", help="The spread among listeners.")] = 0.05,
    melody_sd: Annotated[
        float, Option(metavar="SD", help="The spread among melodies, clips or pairs.")
    ] = 0.05,
    leap_effect: Annotated[
        float, Option(metavar="SIZE", help="Dichotic: a further shift for each semitone of mean leap.")
    ] = 0.0,
    runs: Annotated[
        int, Option(metavar="N", help="Studies to simulate for the power estimate; 0 for none.")
    ] = 200,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `synth train`, in place of the shipped one.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: DIR/simulated.")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Pilot the design on artificial listeners and estimate its power. Real data is never touched."""
    planted = _effect(effect)
    from synth.study.analyse import simulate_study

    with cluster(scheduler):
        present(
            lambda: simulate_study(
                folder,
                listeners=listeners,
                effect=planted,
                listener_sd=listener_sd,
                melody_sd=melody_sd,
                leap_effect=leap_effect,
                runs=runs,
                model=model,
                out=out,
                seed=seed,
                jobs=jobs,
                force=force,
            ),
            _summary,
            as_json=json,
        )
