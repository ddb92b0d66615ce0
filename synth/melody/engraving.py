"""Engraved notation, by Verovio: alone, and above a value for each note."""

import io
import re
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import verovio
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from synth.melody.melody import Melody
from synth.melody.musicxml_write import musicxml_bytes
from synth.plots.figure import GREY, ORANGE, PALETTE, literal, new_figure, tidy

#: A figure shows the first so many staves.
MAX_STAVES = 8

_MOST_NOTES_DRAWN = 400
_WIDTH_INCHES, _CURVE_INCHES, _PIXELS = 9, 1.0, 1800
_LAYOUT = {
    "pageWidth": 2100,
    "adjustPageHeight": True,
    "header": "none",
    "footer": "none",
    "svgViewBox": True,
    "mnumInterval": 0,
    "minLastJustification": 0.3,
    "breaksNoWidow": True,
    "pageMarginTop": 10,
    "pageMarginBottom": 10,
    "staffLineWidth": 0.22,
    "xmlIdSeed": 1,
}


class _Staff(NamedTuple):
    """One line of music as a picture, with its notes' indices and their places from 0 to 1."""

    picture: np.ndarray
    notes: list[int]
    places: list[float]


def _engraver(musicxml: str, **layout: Any) -> verovio.toolkit:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit(False)
    toolkit.setResourcePath(str(files("verovio") / "data"))  # Its default holds only in the importing thread.
    toolkit.setOptions(_LAYOUT | layout)
    # A metronome mark would need a font of its own.
    toolkit.loadData(re.sub(r"<direction .*?</direction>", "", musicxml, flags=re.DOTALL))
    return toolkit


def engraved_svg(melody: Melody) -> str:
    """The melody as one SVG picture that scales to its place. Each note's element has the id ``note-N``."""
    return str(_engraver(musicxml_bytes(melody).decode(), pageHeight=60_000).renderToSVG(1))


def _staff(svg: str, marked: Collection[int]) -> _Staff:
    from matplotlib.image import imread
    from resvg_py import svg_to_bytes

    drawing = ElementTree.fromstring(svg).findall("{*}svg")[0]
    width, margin = float(drawing.attrib["viewBox"].split()[2]), _x_of(drawing.findall("{*}g")[0])
    heads = {
        int(note.attrib["id"].removeprefix("note-")): _x_of(note.findall("{*}g/{*}use")[0])
        for note in drawing.iterfind(".//{*}g[@class='note']")
        if note.attrib["id"].startswith("note-")
    }
    colours = "".join(f"#note-{index} {{fill: {ORANGE}; color: {ORANGE}}}" for index in marked)
    png = svg_to_bytes(svg, background="white", width=_PIXELS, skip_system_fonts=True, style_sheet=colours)
    half_a_head = 115
    return _Staff(
        imread(io.BytesIO(png)), list(heads), [(margin + x + half_a_head) / width for x in heads.values()]
    )


def _x_of(element: ElementTree.Element) -> float:
    return float(element.get("x") or re.findall(r"translate\(([-\d.]+)", element.attrib["transform"])[0])


def notation_figure(
    melody: Melody, curves: Mapping[str, ArrayLike], title: str = "", *, marked: Collection[int] = ()
) -> Figure:
    """Each staff above the ``curves``, which have bits for each note. The first is drawn as bars.

    The notes whose indices are ``marked`` are coloured.
    """
    engraver = _engraver(musicxml_bytes(melody[:_MOST_NOTES_DRAWN]).decode(), systemMaxPerPage=1)
    pages = range(1, min(engraver.getPageCount(), MAX_STAVES) + 1)
    staves = [_staff(engraver.renderToSVG(page), marked) for page in pages]
    heights = [
        inches for staff in staves for inches in (_WIDTH_INCHES * len(staff.picture) / _PIXELS, _CURVE_INCHES)
    ]
    figure = new_figure(_WIDTH_INCHES + 0.6, sum(heights) + 0.5 + 0.2 * len(staves))
    panels = figure.subplots(len(heights), height_ratios=heights, sharex=True)
    for below in panels[3::2]:  # Before anything is drawn, or the first staff alone would set the scale.
        below.sharey(panels[1])
    values = {label: np.asarray(bits, dtype=float) for label, bits in curves.items()}
    for staff, above, below in zip(staves, panels[::2], panels[1::2], strict=True):
        above.imshow(
            staff.picture,
            extent=(0, 1, 0, len(staff.picture) / _PIXELS),
            aspect="auto",
            interpolation="lanczos",
        )
        above.set_axis_off()
        for number, (label, bits) in enumerate(values.items()):
            if number:
                colour = (GREY, *PALETTE[2:])[number - 1]
                below.plot(staff.places, bits[staff.notes], ".-", color=colour, lw=1, label=label)
            else:
                colours = [ORANGE if note in marked else PALETTE[0] for note in staff.notes]
                below.bar(staff.places, bits[staff.notes], 0.008, color=colours, label=label)
        below.set(xlim=(0, 1), xticks=[], ylabel="Bits")
        tidy(below)
    shown = sum(len(staff.notes) for staff in staves)
    cut = f" (the first {shown} of {len(melody):,} notes)" if shown < len(melody) else ""
    figure.suptitle(literal(title + cut), x=0.02, ha="left", fontsize="medium")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return figure
