"""The PPM model's options as users give them, and what they mean to the engine."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Annotated, Any

import numpy as np

from synth.arrays import Ints
from synth.errors import SynthError, check_choice, naming
from synth.files import PathLike
from synth.jsonio import read_json
from synth.options import Option
from synth.ppm.events import FEATURES
from synth.ppm.settings import STORES, PpmSettings, Smoothing

#: For each feature, those that ``experiments/ppm_viewpoints.py`` chose. None needs a key or another feature.
DEFAULT_VIEWPOINTS = {
    "pitch": "cpint+cpintfip,cpitch+cpint,contour+cpintfip,cpint",
    "ioi": "bioi+bioi-ratio,bioi",
    "duration": "dur",
}
#: For each choice, whether the long-term and the short-term store use update exclusion.
EXCLUSIONS = {"none": (False, False), "ltm": (True, False), "stm": (False, True), "both": (True, True)}

#: The options that a search takes too.
SEARCH_OPTIONS = ("viewpoints", "store", "escape", "order_bound", "update_exclusion", "alphabet")

_EACH_STORE = ("ltm", "stm")
_PLAIN_OPTIONS = ("viewpoints", "store", "alphabet", "key")
_LARGEST_ALPHABET = 1000

Viewpoints = Annotated[
    str | Sequence[str] | None, Option("PPM's viewpoints, such as cpitch,cpint+dur.", "LIST")
]
Store = Annotated[str | None, Option("PPM's stores. Default: both.", "NAME", choices=STORES)]
Escape = Annotated[
    str | Sequence[str] | None,
    Option("PPM's escape method, a, b, c, d or x, or one for each store. Default: c,x.", "LTM[,STM]"),
]
OrderBound = Annotated[
    int | str | Sequence[int | None] | None,
    Option("PPM's longest context, or one for each store. Default: none.", "LTM[,STM]"),
]
UpdateExclusion = Annotated[
    str | None, Option("PPM's stores with update exclusion. Default: stm.", "NAME", choices=EXCLUSIONS)
]
Alphabet = Annotated[
    str | Sequence[int] | None,
    Option("The values that PPM allows, as 48-84 or 'pitch=48-84 ioi=0,12,24'. Default: all given.", "LIST"),
]
Tonality = Annotated[
    str | None, Option("PPM's key, such as 'G minor', or estimate. Default: the file's, if any.", "KEY")
]


def joined(value: Any) -> str:
    """A list as it is typed, with commas. Text stays as it is."""
    items = value if isinstance(value, list | tuple | range | np.ndarray) else [value]
    return ",".join(map(str, items))


def _for_each_store(name: str, value: Any) -> list[str]:
    words = [word.strip() for word in joined(value).lower().split(",")]
    if len(words) > len(_EACH_STORE):
        raise SynthError(f"`{name}` cannot be {value!r}: give one, or the long-term and short-term store's")
    return [words[0], words[-1]]


def _bound(word: str) -> Any:
    return None if word in ("none", "nil") else int(word) if word.isdecimal() else word


def smoothings(escape: Any, order_bound: Any, update_exclusion: str | None) -> dict[str, Smoothing]:
    """The settings of ``ltm`` and ``stm``, with IDyOM's default for an option that is None."""
    usual = PpmSettings.ltm, PpmSettings.stm
    escapes = [each.escape for each in usual] if escape is None else _for_each_store("escape", escape)
    excluding = EXCLUSIONS[update_exclusion] if update_exclusion else [s.update_exclusion for s in usual]
    bounds = map(_bound, _for_each_store("order_bound", order_bound))
    return dict(zip(_EACH_STORE, map(Smoothing, escapes, excluding, bounds), strict=True))


def read_params(path: PathLike) -> dict[str, Any]:
    """The options in a JSON file, which has each store's under "options", as a report does."""
    data = read_json(path)
    with naming(str(path)):
        if not (isinstance(data, dict) and isinstance(options := data.get("options"), dict)):
            raise SynthError(
                'must be a JSON object with "options", such as {"options": {"ltm": {"order": 3}}}'
            )
        for name in options:
            check_choice("an option's name", name, [*_EACH_STORE, *_PLAIN_OPTIONS])
        ltm, stm = (_smoothing(store, options.get(store, {})) for store in _EACH_STORE)
    excluding = ltm.update_exclusion, stm.update_exclusion
    return {
        **{name: data[name] for name in ("viewpoints", "store") if name in data},
        **{name: options[name] for name in _PLAIN_OPTIONS if name in options},
        "escape": f"{ltm.escape},{stm.escape}",
        "order_bound": f"{ltm.order},{stm.order}".lower(),
        "update_exclusion": next(name for name, stores in EXCLUSIONS.items() if stores == excluding),
    }


def _smoothing(store: str, given: Any) -> Smoothing:
    names = [field.name for field in fields(Smoothing)]
    if not isinstance(given, dict):
        raise SynthError(f'"{store}" must be an object with any of {", ".join(names)}')
    for name in given:
        check_choice(f'an option of "{store}"', name, names)
    return Smoothing(**asdict(getattr(PpmSettings, store)) | given)


def parse_alphabets(text: str) -> dict[int, Ints]:
    """The values of each attribute that ``text`` fixes. A list without a feature's name is of pitches."""
    alphabets = {}
    for entry in re.sub(r"\s*([,=-])\s*", r"\1", text.lower()).replace(";", " ").split():
        feature, _, values = entry.rpartition("=")
        check_choice("a feature in `alphabet`", feature or "pitch", FEATURES)
        spans = [re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", span) for span in values.split(",")]
        runs = [range(int(span[1]), int(span[2] or span[1]) + 1) if span else range(0) for span in spans]
        attribute, alphabet = FEATURES[feature or "pitch"], np.unique(np.concatenate(runs))
        if not all(map(len, runs)) or attribute in alphabets or len(alphabet) > _LARGEST_ALPHABET:
            raise SynthError(
                f"`alphabet` cannot be {text!r}: give each feature once, with up to {_LARGEST_ALPHABET:,} "
                "whole numbers, as in 48-84 or 'pitch=60,62,64-72 ioi=0,12,24'"
            )
        alphabets[attribute] = alphabet
    return alphabets


def alphabets_text(alphabets: Mapping[int, Ints]) -> str:
    """The inverse of :func:`parse_alphabets`."""

    def spans(values: Ints) -> str:
        runs = np.split(values, np.flatnonzero(np.diff(values) > 1) + 1)
        return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

    return " ".join(f"{name}={spans(alphabets[i])}" for name, i in FEATURES.items() if i in alphabets)
