"""The conditions of a dichotic set, from their names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from synth.errors import SynthError
from synth.search.recipe import NAMED_RANGES, Recipe
from synth.stimuli.versions import IMPLIED_BY_VERSION_1

DEFAULT_CONDITIONS = ("short", "long", "control", "matched")

_CONTROLS = {"control": "short", "control-long": "long"}
_KNOWN = "short, long, control, control-long, matched, minimise, target:BITS or D:A-B"


@dataclass(frozen=True)
class Condition:
    """A way to continue each melody. ``matched`` reorders what the recipe gives."""

    name: str
    recipe: Recipe
    matched: bool = False


def _condition(name: str, D: str | int, options: dict[str, Any]) -> Condition:
    kind, _, value = name.partition(":")
    if name in _CONTROLS:
        fixed: dict[str, Any] = {"search": "random", "beam_width": None, "min_musicality": None}
        return Condition(name, Recipe(D=_CONTROLS[name], **options | fixed))
    if name in NAMED_RANGES:
        return Condition(name, Recipe(D=name, **options))
    if name == "matched":
        if options.get("min_musicality") is not None:
            raise SynthError(
                "reordering cannot keep --min-musicality: leave it out, or the matched condition"
            )
        return Condition(name, Recipe(D="short", **options), matched=True)
    if name == "minimise":
        return Condition(name, Recipe(D=D, minimise=True, **options))
    if kind == "d":
        return Condition(f"D:{value}", Recipe(D=value, **options))
    if kind == "target":
        try:
            return Condition(f"target:{float(value):g}", Recipe(D=D, target=float(value), **options))
        except ValueError:
            pass
    raise SynthError(f"there is no condition {name!r}: use {_KNOWN}")


def as_in_version_1(condition: Condition, options: dict[str, Any]) -> Condition:
    """The condition that the same ``options`` gave in a set of version 1, whose defaults were others."""
    recipe = condition.recipe
    implied: dict[str, Any] = {**IMPLIED_BY_VERSION_1}
    if recipe.search == "exhaustive" and options.get("search") is None:
        implied["search"] = "nelder-mead"
    return replace(condition, recipe=replace(recipe, **implied))


def conditions_for(
    names: str | Sequence[str] | None, options: dict[str, Any], *, default: Sequence[str]
) -> list[Condition]:
    """The named conditions under generation's ``options``.

    Without names, any of ``D``, ``target`` and ``minimise`` makes one condition. With names, ``D`` is the
    order for those that steer the gain.
    """
    options = dict(options)
    D, target, minimise = (options.pop(name, None) for name in ("D", "target", "minimise"))
    D = None if D is None else str(D).strip().lower()
    steering = [f"target:{target}"] * (target is not None) + ["minimise"] * bool(minimise)
    if names is None:
        names = steering or (default if D is None else [D if D in NAMED_RANGES else f"D:{D}"])
    elif steering:
        raise SynthError(f"with --conditions, name the level there: --conditions {steering[0]},control")
    names = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    conditions = [_condition(name, "short" if D is None else D, options) for name in names]
    if not conditions or len({condition.name for condition in conditions}) < len(conditions):
        raise SynthError(f"name each condition once, and at least one, from {_KNOWN}")
    if D is not None and all(condition.recipe.D != D for condition in conditions):
        raise SynthError(f"--D {D} applies to none of these conditions: leave it out, or add D:{D} to them")
    return conditions
