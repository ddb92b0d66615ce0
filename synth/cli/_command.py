"""A command as a thin layer over a public function, whose declared parameters become its flags."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from types import NoneType
from typing import Annotated, Any, get_origin

import typer

import synth
from synth.cli._output import present, wording
from synth.options import declaration
from synth.parallel import cluster

_PARAMETER = re.compile(r"`(\w+)(?:=([^`]+))?`")

_JSON = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
_SCHEDULER = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the batch on this Dask cluster.")
]


@dataclass(frozen=True)
class Command:
    """``function`` is a name in ``synth``, and is imported only for the command that runs.

    A parameter without a default is an argument, and ``max_leap`` becomes ``--max-leap``. ``flags`` has the
    exceptions: another flag, an argument's name in capitals, or None to leave a parameter out. A flag for a
    parameter that is true by default turns it off. Parameters in ``repeated`` take several values.

    ``summary`` gives the lines to print for the result. Or ``run(options, as_json, ...)`` calls and
    prints itself; its further parameters are flags of the command alone, declared as Typer takes them.
    """

    function: str
    help: str
    summary: Callable[[Any], Iterable[str]] | None = None
    run: Callable[..., None] | None = None
    flags: Mapping[str, str | None] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    repeated: Collection[str] = ()

    def parameters(self) -> list[inspect.Parameter]:
        """The function's parameters that the command offers, with the command's defaults."""
        declared = inspect.signature(getattr(synth, self.function).__wrapped__).parameters.values()
        return [
            parameter.replace(default=self.defaults.get(parameter.name, parameter.default))
            for parameter in declared
            if self.flags.get(parameter.name, "") is not None
        ]

    def flag_of(self, parameter: inspect.Parameter) -> str:
        """The parameter's flag, or its name as an argument."""
        if parameter.default is parameter.empty:
            usual = declaration(parameter.annotation)[1].shape or parameter.name.upper()
        else:
            usual = "--" + parameter.name.replace("_", "-")
        return self.flags.get(parameter.name) or usual

    def _turns_off(self, parameter: inspect.Parameter) -> bool:
        return parameter.default is True and parameter.name in self.flags

    def in_flags(self, message: str) -> str:
        """``message`` with the parameters that it names shown as this command takes them."""
        parameters = {parameter.name: parameter for parameter in self.parameters()}

        def shown(named: re.Match[str]) -> str:
            name, value = named.groups()
            if name not in parameters:
                return named[0]
            flag = self.flag_of(parameters[name])
            if value == "False" and not self._turns_off(parameters[name]):
                return flag.replace("--", "--no-", 1)
            return flag if value in (None, "True", "False") else f"{flag} {value.strip(chr(34) + chr(39))}"

        return _PARAMETER.sub(shown, message)

    def _for_typer(self, parameter: inspect.Parameter) -> inspect.Parameter:
        kinds, option = declaration(parameter.annotation)
        flag, default, kind = self.flag_of(parameter), parameter.default, _typed_as(kinds)
        text = self.in_flags(option.description).replace("`", "")
        if self._turns_off(parameter):
            default, text = False, f"Do not {text[0].lower()}{text[1:]}"
        elif kind is bool and default is not False:
            flag = f"{flag}/--no-{flag[2:]}"
        if parameter.name in self.repeated:
            kind = list[kind]  # type: ignore[valid-type]
        if flag.startswith("--"):
            typed = typer.Option(flag, metavar=option.shape or None, help=text)
        else:
            typed = typer.Argument(metavar=flag, help=text)
        return _keyword(parameter.name, Annotated[kind | None, typed], default)

    def callback(self) -> Callable[..., None]:
        """The function that Typer parses the command line for, and calls."""
        parameters = self.parameters()

        def call(as_json: bool, scheduler: str | None = None, **given: Any) -> None:
            options = {parameter.name: given.pop(parameter.name) for parameter in parameters}
            options |= {each.name: not options[each.name] for each in parameters if self._turns_off(each)}
            wording.set(self.in_flags)
            with cluster(scheduler):
                (self.run or self._call_and_print)(options, as_json, **given)

        own = list(inspect.signature(self.run).parameters.values())[2:] if self.run else []
        flags = [*map(self._for_typer, parameters), *(each.replace(kind=each.KEYWORD_ONLY) for each in own)]
        if any(parameter.name == "jobs" for parameter in parameters):
            flags.append(_keyword("scheduler", _SCHEDULER, None))
        flags.append(_keyword("as_json", _JSON, False))
        call.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
        call.__annotations__ = {flag.name: flag.annotation for flag in flags}
        return call

    def _call_and_print(self, options: dict[str, Any], as_json: bool) -> None:
        assert self.summary
        present(partial(getattr(synth, self.function), **options), self.summary, as_json=as_json)


@dataclass(frozen=True)
class Group:
    """A command with subcommands."""

    help: str
    commands: Mapping[str, Command]


def _typed_as(kinds: Collection[Any]) -> Any:
    """What Typer converts a value to. A parameter that also takes text reads that text itself."""
    first, *others = (kind for kind in kinds if kind is not NoneType)
    return first if not others and (first in (bool, int, float) or get_origin(first) is tuple) else str


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
