"""``synth doctor``."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import synth
from synth.cli._command import Command
from synth.cli._output import columns, present
from synth.errors import SynthError

if TYPE_CHECKING:
    from synth.installation import Check


def _summary(checks: "list[Check]") -> Iterator[str]:
    return columns(["part", "status", "detail"], [(item.name, item.status, item.detail) for item in checks])


def _run(options: dict[str, Any], as_json: bool) -> None:
    checks = synth.doctor()
    present(lambda: checks, _summary, as_json=as_json)
    if problems := [check.name for check in checks if check.status == "problem"]:
        raise SynthError(f"found a problem with: {', '.join(problems)}; the report gives each cure")


COMMAND = Command("doctor", "Check the installation: versions, FluidSynth, fonts and caches.", run=_run)
