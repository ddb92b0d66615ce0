"""``synth study``"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from synth.cli._options import Force, Jobs, Json, Scheduler, Seed
from synth.cli._output import columns, present
from synth.cli._study_analysis import analyse, simulate

if TYPE_CHECKING:
    from synth.study.manage import NewStudy
    from synth.study.status import Status

app = Typer(help="Run a listening study in a browser, and analyse it.", rich_markup_mode=None)

Folder = Annotated[Path, Argument(metavar="DIR", help="The study's folder.")]


def _made(study: "NewStudy") -> Iterator[str]:
    stimuli = f"{study.stimuli} stimuli" if study.stimuli else "fresh stimuli for each listener"
    yield f"Made the {study.task} study {study.folder} with {stimuli}, seed {study.seed}."
    yield f"Trials for each listener: {study.trials}"
    if study.conditions:
        yield f"Conditions: {', '.join(study.conditions)}"
    yield f"Put your consent text and completion link in {study.settings}, then run synth study serve."


@app.command()
def new(
    task: Annotated[str, Argument(metavar="dichotic|illusion|intonation", help="The task.")],
    folder: Folder,
    stimuli: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Copy these: a set from synth dichotic, or illusion clips."),
    ] = None,
    demo: Annotated[
        Path | None, Option(metavar="AUDIO", help="The clip that demonstrates the illusion.")
    ] = None,
    corpus: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Build dichotic stimuli from this. Default: chorales.")
    ] = None,
    conditions: Annotated[
        str | None, Option(metavar="LIST", help="Dichotic conditions. Default: short,long,control,matched.")
    ] = None,
    count: Annotated[int | None, Option(metavar="N", help="Melodies to build from. Default: all.")] = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Build or copy a study's stimuli, and write its study.toml."""
    from synth.errors import SynthError
    from synth.parallel import cluster
    from synth.study.manage import new_study

    if scheduler and (task != "dichotic" or stimuli):
        raise SynthError("--scheduler applies only to building dichotic stimuli; leave it out")
    with cluster(scheduler):
        present(
            lambda: new_study(
                task,
                folder,
                stimuli=stimuli,
                demo=demo,
                corpus=corpus,
                conditions=conditions,
                count=count,
                seed=seed,
                jobs=jobs,
                force=force,
            ),
            _made,
            as_json=json,
        )


@app.command()
def serve(
    folder: Folder,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port; 0 takes any free one.")] = 8000,
    json: Json = False,
) -> None:
    """Serve the study to participants until Ctrl-C."""
    from synth.study.manage import serve_study

    def ready(link: str) -> None:
        present(
            lambda: {"url": link}, lambda _: [f"Serving {folder} at {link} (Ctrl-C stops it)"], as_json=json
        )

    with suppress(KeyboardInterrupt):
        serve_study(folder, host=host, port=port, ready=ready)


def _counts(status: "Status") -> Iterator[str]:
    yield f"{status.task}: {status.complete} of {status.participants} participants have finished"
    header = ["condition", "participants", "complete", "active", "idle", "failed checks", "trials"]
    yield from columns(
        header, [(group.condition or "all", *astuple(group)[1:]) for group in status.conditions]
    )


@app.command()
def status(folder: Folder, json: Json = False) -> None:
    """Count the participants in each condition."""
    from synth.study.manage import study_status

    present(lambda: study_status(folder), _counts, as_json=json)


@app.command()
def export(
    folder: Folder,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Where to write. Default: DIR/export.")] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Write the data as tidy CSV files."""
    from synth.study.manage import export_study

    present(
        lambda: export_study(folder, out=out, force=force),
        lambda paths: [f"Wrote {path}" for path in paths.values()],
        as_json=json,
    )


app.command()(analyse)
app.command()(simulate)
