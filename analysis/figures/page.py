"""An empty figure that is saved whole or not at all."""

import tempfile
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...storage.files import PathLike
from ...storage.marks import MARK, PNG_KEYWORD
from ...storage.outputs import check_output, write_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_STYLE: dict[Any, Any] = {
    # A label with $ or \ in it is text, not a formula.
    "text.parse_math": False,
    "text.usetex": False,
    # A user's matplotlibrc must not crop a true-size page or turn a picture over.
    "savefig.bbox": "standard",
    "image.origin": "upper",
    # Journals ask for text that can still be edited.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.titlesize": 9,
}
_FALLBACK_FONTS = ("Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS", "Noto Sans CJK JP")
_CHARACTERS_PER_INCH = 15
_LINE_INCHES = 0.14
_MOST_LINES = 12
# matplotlib's settings are global, and the window draws figures on several threads.
_drawing = threading.Lock()


def check_figure_path(path: PathLike, force: bool = False) -> None:
    if Path(path).suffix.lower() not in FIGURE_SUFFIXES:
        raise ValueError(f"Cannot tell how to save {path}; end its name in .png, .svg or .pdf.")
    check_output(path, force)


@contextmanager
def drawing() -> Iterator[None]:
    """Make and save figures inside this block."""
    from matplotlib import font_manager, rc_context

    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(font for font in _FALLBACK_FONTS if font in installed)]
    style: dict[Any, Any] = _STYLE | {"font.family": fonts}
    with _drawing, rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def page(
    path: PathLike, width: float, height: float, caption: str, force: bool, dpi: int = 300
) -> Iterator["Figure"]:
    """A figure of this size in inches, above its caption. It is saved when the block ends."""
    check_figure_path(path, force)
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    lines = wrap(caption, width, _MOST_LINES).splitlines()
    below = _LINE_INCHES * len(lines) + 0.1 * bool(lines)
    with drawing():
        share = below / (height + below)
        layout = ConstrainedLayoutEngine(rect=(0, share, 1, 1 - share))
        figure = Figure((width, height + below), layout=layout)
        figure.text(0.08 / width, 0.06 / (height + below), "\n".join(lines), size=7.5, va="bottom")
        yield figure
        key = PNG_KEYWORD if Path(path).suffix.lower() == ".png" else "Creator"
        with write_output(path, force) as temporary:
            figure.savefig(temporary, dpi=dpi, facecolor="white", metadata={key: MARK})


def png_of(save: Callable[[Path], object]) -> bytes:
    """The PNG file that `save(path)` writes, for a notebook or the window to show."""
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder, "figure.png"))
        return path.read_bytes()


def wrap(text: str, inches: float, most_lines: int) -> str:
    """Lines that fit the width. Control characters go, since an SVG file cannot hold them."""
    lines = [
        line
        for paragraph in text.splitlines()
        for line in textwrap.wrap(
            "".join(c if c.isprintable() else " " for c in paragraph[:2000]),
            int(inches * _CHARACTERS_PER_INCH),
        )
    ]
    return "\n".join(lines[:most_lines]) + "…" * (len(lines) > most_lines)
