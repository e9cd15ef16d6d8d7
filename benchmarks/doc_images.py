"""Figures for the manual, kept small."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).parent.parent / "docs" / "images"


@contextmanager
def doc_image(name: str, colours: int = 16) -> Iterator[Path]:
    """Yields the path to draw a PNG at, then halves it and links to it as docs/papers.md does."""
    path = FOLDER / f"{name}.png"
    # The halved picture of last time has lost its mark, so it would not be replaced.
    path.unlink(missing_ok=True)
    yield path
    with Image.open(path) as drawn:
        small = drawn.convert("RGB").reduce(2)
    small.quantize(colours, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(f"\n![{name.replace('-', ' ').capitalize()}](images/{path.name})")
