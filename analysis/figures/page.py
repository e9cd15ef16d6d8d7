"""An empty figure that is saved whole or not at all."""

import logging
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...storage.files import PathLike
from ...storage.marks import MARK, PNG_KEYWORD
from ...storage.outputs import check_output, write_output
from .fonts import fonts_for, is_truetype, printable, wrap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_STYLE: dict[Any, Any] = {
    # A label with $ or \ in it is text, not a formula.
    "text.parse_math": False,
    # Journals ask for text that can still be edited.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.titlesize": "medium",
}
_CAPTION_POINTS = 7.5
_LINE_INCHES = 0.14
_MOST_LINES = 12
# matplotlib's settings are global, and the window draws figures on several threads.
_drawing = threading.Lock()


def check_figure_path(path: PathLike, force: bool = False) -> None:
    if Path(path).suffix.lower() not in FIGURE_SUFFIXES:
        raise ValueError(f"Cannot tell how to save {path}; end its name in .png, .svg or .pdf.")
    check_output(path, force)


@contextmanager
def drawing(text: str = "") -> Iterator[str]:
    """Make and save figures inside this block, with fonts for all of the user's `text`.

    It gives the characters that no font on this computer has.
    """
    from matplotlib import style

    # Both log a line for each fallback font that lacks a bold face or has an unusual table.
    for name in ("matplotlib.font_manager", "fontTools"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        fonts, missing = fonts_for(text)
        # matplotlib would embed any other font as if it were TrueType, which is not valid PDF.
        embedding = 42 if all(map(is_truetype, fonts)) else 3
        chosen = {"font.family": [*fonts, "sans-serif"], "pdf.fonttype": embedding}
        # The user's own settings must not crop a true-size page or turn a picture over.
        with style.context(["default", _STYLE | chosen]):
            yield missing


def write_figure(
    figure: Figure, path: PathLike, force: bool, dpi: float, description: str = ""
) -> None:
    """Save it, inside `drawing`. The `description` goes into the file's properties."""
    suffix = Path(path).suffix.lower()
    notes = {PNG_KEYWORD if suffix == ".png" else "Creator": MARK}
    if description:
        notes["Subject" if suffix == ".pdf" else "Description"] = printable(description)
    with write_output(path, force) as temporary:
        figure.savefig(temporary, dpi=dpi, facecolor="white", metadata=notes)


@contextmanager
def page(
    path: PathLike,
    width: float,
    height: float,
    caption: str,
    force: bool,
    dpi: int = 300,
    labels: str = "",
) -> Iterator[Figure]:
    """A figure of this size in inches, above its caption. It is saved when the block ends.

    `labels` is any further text of the user's that the block will draw.
    """
    check_figure_path(path, force)
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    with drawing(caption + labels):
        text = wrap(caption, width - 0.2, _MOST_LINES, _CAPTION_POINTS)
        below = _LINE_INCHES * len(text.splitlines()) + 0.1 * bool(text)
        share = below / (height + below)
        layout = ConstrainedLayoutEngine(rect=(0, share, 1, 1 - share))
        figure = Figure((width, height + below), layout=layout)
        figure.text(0.08 / width, 0.06 / (height + below), text, size=_CAPTION_POINTS, va="bottom")
        yield figure
        write_figure(figure, path, force, dpi)


def png_of(save: Callable[[Path], object]) -> bytes:
    """The PNG file that `save(path)` writes, for a notebook or the window to show."""
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder, "figure.png"))
        return path.read_bytes()
