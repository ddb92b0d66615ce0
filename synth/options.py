"""Options, each declared once: its type, its limits and its help.

    MaxLeap = Annotated[float | None, Option("The largest leap, in semitones.", "N", low=0, high=127)]

    @public
    def generate(*, max_leap: MaxLeap = None): ...

From that come the checks of a call, the docstring's list of parameters, and the command line's flag.
"""

import inspect
import math
import os
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import partial, wraps
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin

from synth.errors import SynthError, check_choice, check_range, suggestion
from synth.files import PathLike

Function = TypeVar("Function", bound=Callable[..., Any])
Group = TypeVar("Group")

_WORDS = {bool: "True or False", int: "a whole number", float: "a number", str: "text", os.PathLike: "a path"}


@dataclass(frozen=True, eq=False)
class Option:
    """``shape`` shows how a value is typed, such as ``LO-HI``. A number lies from ``low`` to ``high``.

    ``choices`` may be a table that grows later. ``help`` names other parameters in single backticks.
    """

    help: str
    shape: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: Collection[str] = ()

    @property
    def description(self) -> str:
        """The help, with the choices if it does not name them all."""
        unnamed = any(choice not in self.help for choice in self.choices)
        return self.help + (f" One of {', '.join(self.choices)}." if unnamed else "")


class UnknownOptionError(SynthError, TypeError):
    """A function was given a keyword that it does not have."""


Force = Annotated[bool, Option("Replace files that exist.")]
Seed = Annotated[int | None, Option("Random seed. Default: draw one and record it.", "N", 0, 2**63 - 1)]
Jobs = Annotated[int | None, Option("Cores to use. Default: all. Results are the same.", "N", 1, 1024)]
Part = Annotated[int | str | None, Option("The part to read from a score. Default: the top line.", "N|NAME")]
Plot = Annotated[PathLike | None, Option("Draw a figure in this PNG, PDF or SVG file.", "FILE")]


def declaration(annotation: Any) -> tuple[tuple[Any, ...], Option]:
    """The types that an annotated parameter takes, and its :class:`Option`."""
    kind, option = get_args(annotation)[:2]
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,), option


def _checker(name: str, annotation: Any) -> Callable[[Any], Any]:
    """A function that refuses a bad value of the parameter, and returns a good one as plain Python."""
    kinds, option = declaration(annotation)
    classes = [get_origin(kind) or kind for kind in kinds if kind is not NoneType]
    words = [_WORDS.get(each) for each in classes]

    def check(value: Any) -> Any:
        if getattr(value, "shape", None) == ():  # One of NumPy's numbers.
            value = value.item()
        if kinds[0] is int and isinstance(value, float) and value.is_integer():  # Such as a rate of 44.1e3.
            value = int(value)
        if value is None and NoneType in kinds:
            return value
        if all(words) and not any(map(partial(_is_a, value), classes)):
            raise SynthError(f"`{name}` cannot be {value!r:.60}: use {' or '.join(map(str, words))}")
        if isinstance(value, int | float) and option.low > -math.inf:
            check_range(f"`{name}`", value, option.low, option.high)
        if option.choices and isinstance(value, str):
            check_choice(f"`{name}`", value, option.choices)
        return value

    return check


def _is_a(value: Any, kind: type) -> bool:
    if type(value) is kind or kind not in (int, float):
        return isinstance(value, kind)
    return isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)


def check_options(group: Any) -> None:
    """Check the fields of a dataclass that are declared as options."""
    for field in fields(group):
        if get_origin(field.type) is Annotated:
            _checker(field.name, field.type)(getattr(group, field.name))


def gathered(group: type[Group], arguments: Mapping[str, Any]) -> Group:
    """A dataclass of options, filled from those of a function's ``arguments`` that have its fields' names."""
    names = [field.name for field in fields(cast(Any, group))]
    return group(**{name: arguments[name] for name in names if name in arguments})


def _documented(function: Callable[..., Any], parameters: Collection[inspect.Parameter]) -> str:
    """The function's docstring, with its parameters described before its example."""
    prose, prompt, example = (inspect.getdoc(function) or "").partition(">>> ")
    entries = []
    for parameter in parameters:
        unsaid = parameter.default is parameter.empty or parameter.default is None
        description = declaration(parameter.annotation)[1].description
        entries += [parameter.name + ("" if unsaid else f" : default {parameter.default!r}")]
        entries += textwrap.wrap(description, 100, initial_indent="    ", subsequent_indent="    ")
    sections = ["Parameters\n----------\n" + "\n".join(entries)] if entries else []
    return "\n\n".join([prose.rstrip(), *sections, f"Examples\n--------\n{prompt}{example}"])


def public(function: Function) -> Function:
    """Check each call of ``function`` against its declared parameters, and describe them in its docstring."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    checks = {parameter.name: _checker(parameter.name, parameter.annotation) for parameter in parameters}
    by_position = [checks[each.name] for each in parameters if each.kind is not each.KEYWORD_ONLY]

    @wraps(function)
    def checked(*data: Any, **options: Any) -> Any:
        for name, value in options.items():
            if name not in checks:
                cure = suggestion(name, checks) or f"see help(synth.{function.__name__})"
                raise UnknownOptionError(f"{function.__name__} has no option {name!r}; {cure}")
            options[name] = checks[name](value)
        given = [check(value) for check, value in zip(by_position, data, strict=False)]
        return function(*given, *data[len(given) :], **options)

    plain = [each.replace(annotation=get_args(each.annotation)[0]) for each in parameters]
    cast(Any, checked).__signature__ = signature.replace(parameters=plain)
    checked.__doc__ = _documented(function, parameters)
    return cast(Function, checked)
