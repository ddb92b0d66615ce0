"""One-page HTML reports. Every value is escaped, so a user's text stays text."""

import base64
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from synth import __version__
from synth.plots.figure import figure_bytes

#: A phone shows a figure at this many CSS pixels to the inch, so that a label of 10 points is 10 pixels high.
_PHONE_PIXELS = 74
#: In inches: what then fits on a phone, and the least width that is worth giving a panel.
_PHONE_WIDTH, _PANEL_WIDTH = 4.5, 1.2


def data_uri(figure: Figure, *, trimmed: bool = False) -> str:
    """The figure as the ``src`` of an image that needs no other file."""
    return "data:image/png;base64," + base64.b64encode(figure_bytes(figure, trimmed=trimmed)).decode()


def phone_source(figure: Figure) -> str:
    """The ``srcset`` of a figure that has been drawn, drawn again narrower with labels of the same size.

    One with too many panels or too long labels stays wider than a phone, and is scrolled.
    """
    width, height = figure.get_size_inches()
    columns = {round(axes.get_position().x0, 2): axes.get_position().width for axes in figure.axes}
    spare = sum(max(share * width - _PANEL_WIDTH, 0) for share in columns.values())
    figure.set_size_inches(min(max(_PHONE_WIDTH, width - spare), width), height)
    try:
        return f"{data_uri(figure, trimmed=True)} {figure.dpi / _PHONE_PIXELS:.3f}x"
    finally:
        figure.set_size_inches(width, height)


def render_page(template: Path, **values: Any) -> str:
    """Fill a Jinja template, which may extend ``page.html`` and import ``parts.html``."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(data_uri=data_uri, phone_source=phone_source)
    return environment.get_template(template.name).render(version=__version__, **values)
