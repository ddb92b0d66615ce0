"""The shared look of the figures, and saving them. Nothing here touches Matplotlib's global state."""

import io
import warnings
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text

from synth.files import FIGURE_SUFFIXES, PathLike, check_output, write_bytes

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, SKY, YELLOW = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00"
GREY = "#555555"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, YELLOW)

# Matplotlib's own font has no Chinese, Japanese or Korean. These come with Linux, macOS and Windows.
_CJK_FONTS = {
    "Noto Sans CJK JP",
    "WenQuanYi Micro Hei",
    "Arial Unicode MS",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
}


class _NotebookFigure(Figure):
    """A notebook shows this as a picture, though pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, with its size in inches."""
    return _NotebookFigure(figsize=(width, height), dpi=130, layout="constrained")


def tidy(*axes: Axes) -> None:
    """Leave only the left and bottom lines of each frame."""
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)


def literal(text: str) -> str:
    """A user's text, safe from being read as a formula, with ? for a byte that is no letter."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def mark_simulated(figure: Figure) -> None:
    """Say so above the figure and across it, so that no crop loses the label."""
    figure.suptitle("SIMULATED listeners: not real data", color="#B00020", fontweight="bold")
    figure.text(0.5, 0.5, "SIMULATED", ha="center", va="center", fontsize=48, color="#B00020", alpha=0.1)


def figure_bytes(figure: Figure, suffix: str = ".png", *, trimmed: bool = False) -> bytes:
    """The figure as the contents of a file. A letter that no installed font has is drawn as a box."""
    buffer, fonts = io.BytesIO(), sorted(_CJK_FONTS.intersection(get_font_names()))
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily([*text.get_fontfamily(), *fonts])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(buffer, format=suffix.lstrip("."), bbox_inches="tight" if trimmed else None)
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike, *, force: bool = False) -> Path:
    """Write the figure atomically, in the format of the file's extension."""
    check_output(path, FIGURE_SUFFIXES, force=force)
    return write_bytes(path, figure_bytes(figure, Path(path).suffix.lower()), force=force)
