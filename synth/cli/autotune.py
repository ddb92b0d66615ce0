"""``synth autotune``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synth.cli._options import Force, Json
from synth.cli._output import present

if TYPE_CHECKING:
    from synth.workflows.transcription.autotune import Autotuning


def _summary(results: list["Autotuning"]) -> Iterator[str]:
    for result in results:
        voices = "; ".join(
            f"{len(voice.targets)} syllables to {voice.scale}"
            + (f" ({voice.channel})" if voice.channel else "")
            for voice in result.voices
        )
        yield f"{result.file}: {100 * result.amount:g}% of the way, {voices}"


def command(
    audio: Annotated[Path, Argument(metavar="AUDIO", help="A recording of speech, up to 5 minutes.")],
    amount: Annotated[
        list[str] | None,
        Option(
            metavar="X",
            help="How far to go: 0.6, 60 or 60%. Repeat it for several files. "
            "Default: 90% with --out, and otherwise 30, 60 and 90%.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="WAV or FLAC. Default: synth-out/NAME-autotune-PERCENT.wav.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Make speech more like song: draw its syllables to a diatonic scale, and flatten their pitch."""
    from synth.workflows.transcription.autotune import autotune

    present(lambda: autotune(audio, out, amount=amount or None, force=force), _summary, as_json=as_json)
