"""The conditions of a dichotic set, from their names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from synth.errors import SynthError
from synth.expectation.listener import NAMED_SPANS, Listener, as_text
from synth.search.recipe import Recipe, recipe_for
from synth.stimuli.record import IMPLIED_BY_VERSION_1

DEFAULT_CONDITIONS = ("short", "long", "control", "matched")

_CONTROLS = {"control": "short", "control-long": "long"}
_KNOWN = "short, long, control, control-long, matched, minimise, target:BITS or D:A-B"


@dataclass(frozen=True)
class Condition:
    """A way to continue each melody. ``matched`` reorders what the recipe gives."""

    name: str
    recipe: Recipe
    matched: bool = False


def _condition(name: str, listener: Listener, options: dict[str, Any]) -> Condition:
    def recipe(**fixed: Any) -> Recipe:
        return recipe_for(listener, **options | fixed)

    def spanning(span: str) -> dict[str, Any]:
        is_given = listener.span_option == "K" and options["K"] is not None
        return {} if is_given else {listener.span_option: span}

    kind, _, value = name.partition(":")
    if name in _CONTROLS:
        return Condition(
            name, recipe(**spanning(_CONTROLS[name]), search="random", beam_width=None, min_musicality=None)
        )
    if name in NAMED_SPANS:
        return Condition(name, recipe(**spanning(name)))
    if name == "matched":
        if options["min_musicality"] is not None:
            raise SynthError(
                "reordering cannot keep `min_musicality`: leave it out, or the matched condition"
            )
        return Condition(name, recipe(**spanning("short")), matched=True)
    if name == "minimise":
        return Condition(name, recipe(minimise=True))
    if kind == "d":
        return Condition(f"D:{value}", recipe(D=value))
    if kind == "target":
        with suppress(ValueError):
            return Condition(f"target:{float(value):g}", recipe(target=float(value)))
    raise SynthError(f"there is no condition {name!r}: use {_KNOWN}")


def as_in_version_1(condition: Condition, options: dict[str, Any]) -> Condition:
    """The condition that the same ``options`` gave in a set of version 1, whose defaults were others."""
    recipe = condition.recipe
    implied: dict[str, Any] = {**IMPLIED_BY_VERSION_1}
    if recipe.search == "exhaustive" and options.get("search") is None:
        implied["search"] = "nelder-mead"
    return replace(condition, recipe=replace(recipe, **implied))


def conditions_for(
    names: str | Sequence[str] | None, listener: Listener, options: dict[str, Any], *, default: Sequence[str]
) -> list[Condition]:
    """The named conditions under generation's ``options``.

    Without names, any of ``D``, ``target`` and ``minimise`` makes one condition. With names, ``D`` is the
    order for those that steer the gain.
    """
    D, target, minimise = (options[name] for name in ("D", "target", "minimise"))
    D = None if D is None else str(as_text(D)).strip().lower()
    options = options | {"D": D, "target": None, "minimise": False}
    steering = [f"target:{target}"] * (target is not None) + ["minimise"] * bool(minimise)
    if names is None:
        names = steering or (default if D is None else [D if D in NAMED_SPANS else f"D:{D}"])
    elif steering:
        raise SynthError(f"with `conditions`, name the level there: `conditions='{steering[0]},control'`")
    names = [name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)]
    conditions = [_condition(name, listener, options) for name in names]
    if not conditions or len({condition.name for condition in conditions}) < len(conditions):
        raise SynthError(f"name each condition once, and at least one, from {_KNOWN}")
    if D is not None and all(condition.recipe.settings().get("D") != D for condition in conditions):
        raise SynthError(f"`D={D}` applies to none of these conditions: leave it out, or add D:{D} to them")
    spans = [condition for condition in conditions if condition.name in NAMED_SPANS]
    if listener.span_option == "K" and options["K"] is not None and len(spans) > 1:
        raise SynthError(f"under {listener.name}, short and long differ in `K` alone: leave that out")
    return conditions
