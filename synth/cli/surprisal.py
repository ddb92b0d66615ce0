"""``synth surprisal``."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from synth.cli._options import Force, Jobs, Json, Part, Scheduler
from synth.cli._output import columns, present
from synth.errors import SynthError
from synth.parallel import cluster

if TYPE_CHECKING:
    from synth.expectation.report import SurprisalReport


def _listed(name: str, text: str | None, convert: Callable[[str], Any]) -> list[Any] | None:
    try:
        return None if text is None else [convert(item.strip()) for item in text.split(",")]
    except ValueError as error:
        raise SynthError(f"{name} cannot be {text!r}: give a number, or one for each feature") from error


def _hazard(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _summary(out: Path | None, reports: list["SurprisalReport"]) -> Iterator[str]:
    def row(report: "SurprisalReport") -> list[object]:
        bits, change = report.result.joint_surprisal, report.result.first_change(report.threshold)
        present = bits[bits == bits]
        statistics = [present.mean(), present.max()] if len(present) else [None, None]
        return [
            report.source,
            ", ".join(report.series.features),
            len(bits),
            *statistics,
            None if change is None else change + 1,
            report.prior_from,
        ]

    yield from columns(
        ["source", "features", "values", "mean bits", "peak bits", "change at", "prior"], map(row, reports)
    )
    yield f"Wrote {out}" if out else "For every note's values, add --out FILE.csv or --json."


def command(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Melodies, tables, folders or a corpus.")],
    feature: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Of pitch, interval, ioi, duration, or a table's columns. Default: pitch, or all.",
        ),
    ] = None,
    D: Annotated[
        str | None,
        Option("--D", metavar="N", help="The order, or one for each feature. Default: 2; for gmm, 1."),
    ] = None,
    distribution: Annotated[
        str | None,
        Option(metavar="NAME", help="gaussian, lognormal, gmm or poisson, or one for each feature."),
    ] = None,
    hazard: Annotated[
        str | None,
        Option(metavar="P|FILE", help="Probability of a change, or one for each step. Default: 0.01."),
    ] = None,
    noise: Annotated[
        str | None, Option(metavar="SD", help="Observation noise, or one for each feature.")
    ] = None,
    memory: Annotated[int | None, Option(metavar="N", help="Hypotheses kept. Makes time linear.")] = None,
    max_hypotheses: Annotated[
        int | None, Option(metavar="N", help="Prune the weakest beyond this many.")
    ] = None,
    fill: Annotated[
        float | None, Option(metavar="X", help="Missing context. Default: the prior's mean.")
    ] = None,
    max_components: Annotated[int | None, Option(metavar="N", help="Of a mixture. Default: 10.")] = None,
    beta: Annotated[float | None, Option(metavar="X", help="Density below which a mixture grows.")] = None,
    prior: Annotated[
        str | None,
        Option(metavar="self|SOURCE", help="Default: a folder's other melodies, or else the own first half."),
    ] = None,
    prior_length: Annotated[
        int | None, Option(metavar="N", help="Take the prior from the first N values.")
    ] = None,
    params: Annotated[Path | None, Option(metavar="FILE", help="JSON with options and priors.")] = None,
    entropy: Annotated[bool, Option("--entropy", help="Add the entropy of each prediction.")] = False,
    beliefs: Annotated[bool, Option("--beliefs", help="Add the full belief matrix (JSON and .mat).")] = False,
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="Change probability that counts as a change. Default: test the values."),
    ] = None,
    part: Part = None,
    notes_per_second: Annotated[
        float | None, Option(metavar="N", help="Time the notes at this even rate.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write .csv, .json or .mat.")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw a figure, numbered if there are several.")
    ] = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """The D-REX surprisal of each note of melodies, or each row of tables."""
    from synth.expectation.surprisal import surprisal_reports

    job = partial(
        surprisal_reports,
        inputs,
        features=() if feature is None else feature,
        D=_listed("D", D, int),
        distribution=_listed("distribution", distribution, str.lower),
        hazard=_hazard(hazard),
        noise=_listed("noise", noise, float),
        memory=memory,
        max_hypotheses=max_hypotheses,
        fill=fill,
        max_components=max_components,
        beta=beta,
        prior=prior,
        prior_length=prior_length,
        params=params,
        entropy=entropy,
        beliefs=beliefs,
        threshold=threshold,
        part=part,
        notes_per_second=notes_per_second,
        out=out,
        plot=plot,
        force=force,
        jobs=jobs,
    )
    with cluster(scheduler):
        present(job, partial(_summary, out), as_json=as_json)
