"""Where the pictures go, and how they are kept small."""

import re
from pathlib import Path

from PIL import Image

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "images"


def picture_name(dialog: type) -> str:
    """`export-dialog` for `ExportDialog`."""
    return re.sub(r"(?<=.)(?=[A-Z])", "-", dialog.__name__).lower()


def with_palette(picture: Image.Image, colours: int = 256) -> Image.Image:
    # The other methods spend their colours on large areas, and turn small coloured text grey.
    return picture.convert("RGB").quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1)


def save(name: str, picture: Image.Image) -> None:
    path = FOLDER / f"{name}.png"
    with_palette(picture).save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size / 1e3:.0f} kB", flush=True)
