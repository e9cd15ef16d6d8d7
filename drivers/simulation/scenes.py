"""Generated objects: shapes, strokes, text, gratings, blobs and photograph-like dead leaves."""

import string
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from . import specimens
from .specimens import Shape, cloud, log_uniform

Maker = Callable[[Shape, Generator], np.ndarray]
OVERSAMPLING = 2
_CHARACTERS = list(string.ascii_uppercase * 2 + string.ascii_lowercase + string.digits * 2)
_FONTS = ("DejaVuSans*", "DejaVuSerif*", "STIXGeneral*", "cmss10*", "cmtt10*", "cmb10*")


def generate_scene(shape: Shape, rng: Generator) -> np.ndarray:
    """One random object as float32, from 0 at its darkest to 1 at its brightest."""
    return _stretched(shape, rng, {_mask: 0.47, _flat: 0.15, _photograph: 0.38})


def generate_shapes(shape: Shape, rng: Generator) -> np.ndarray:
    """As `generate_scene`, without the photograph-like objects, which take longest to draw."""
    return _stretched(shape, rng, {_mask: 0.76, _flat: 0.24})


def generate_training_scene(shape: Shape, rng: Generator) -> np.ndarray:
    """As `generate_scene`, with lettering, faint defects and the other things that labs image."""
    odds = {
        _mask: 0.19,
        _lettering: 0.22,
        _flat: 0.08,
        _photograph: 0.14,
        _flawed: 0.16,
        specimens.points: 0.045,
        specimens.fringes: 0.04,
        specimens.veins: 0.05,
        specimens.beam: 0.03,
        specimens.speckle: 0.025,
        specimens.texture: 0.02,
    }
    return _stretched(shape, rng, odds)


def _stretched(shape: Shape, rng: Generator, odds: dict[Maker, float]) -> np.ndarray:
    while True:
        scene = list(odds)[rng.choice(len(odds), p=list(odds.values()))](shape, rng)
        if (span := np.ptp(scene)) > 0.05:
            return ((scene - scene.min()) / span).astype(np.float32)


def generate_glyph(shape: Shape, rng: Generator) -> np.ndarray:
    """One printed digit or letter, bright on black, centred and sized as MNIST's digits are."""
    character = rng.choice(list(string.digits * 6 + string.ascii_uppercase))
    glyph = _text_image(character, _random_font(rng, 48), int(rng.integers(0, 4)))
    rows, columns = (OVERSAMPLING * 2 * side for side in shape)
    height = rng.uniform(0.62, 0.8)
    width = min(0.75, height * glyph.width / glyph.height * rng.uniform(0.7, 1.2))
    glyph = glyph.resize((max(1, round(width * columns)), max(1, round(height * rows))))
    canvas = Image.new("L", (columns, rows))
    canvas.paste(glyph, ((columns - glyph.width) // 2, (rows - glyph.height) // 2))
    return np.asarray(canvas.reduce(2 * OVERSAMPLING), np.float32) / 255


GENERATORS = {"shapes": generate_shapes, "scenes": generate_scene, "glyphs": generate_glyph}
"""The kinds of generated object that a campaign can show."""


def _mask(shape: Shape, rng: Generator) -> np.ndarray:
    """Two levels, as a cut or printed mask has."""
    if rng.random() < 0.08:
        scene = (cloud(shape, rng, rng.uniform(2, 3.5)) > rng.uniform(-0.3, 1)).astype(np.float32)
    else:
        hard = rng.random() < 0.65
        scene = _drawing(shape, rng, 1 if hard else OVERSAMPLING, grey=False)
        scene = (scene > 0.5).astype(np.float32) if hard else scene
    return 1 - scene if rng.random() < 0.22 else scene


def _flawed(shape: Shape, rng: Generator) -> np.ndarray:
    """A part under inspection: a plate, a mask, a beam or an even field, with faint defects."""
    odds = {_plate: 0.45, _mask: 0.25, _lettering: 0.05, _flat: 0.15, specimens.beam: 0.1}
    part = np.ones(shape) if rng.random() < 0.1 else _stretched(shape, rng, odds)
    return specimens.with_defects(part.astype(float), rng)


def _plate(shape: Shape, rng: Generator) -> np.ndarray:
    """A large rectangle or disc, sometimes with a hole or a mark."""
    canvas = Image.new("L", (shape[1], shape[0]))
    draw = ImageDraw.Draw(canvas)
    corners = np.r_[rng.uniform(0.03, 0.3, 2), rng.uniform(0.7, 0.97, 2)] * (2 * canvas.size)
    (draw.rectangle if rng.random() < 0.6 else draw.ellipse)(corners.tolist(), fill=255)
    if rng.random() < 0.3:
        (_figure, _rectangle, _text)[rng.integers(3)](canvas, rng, 0)
    return np.asarray(canvas, np.float32) / 255


def _lettering(shape: Shape, rng: Generator) -> np.ndarray:
    canvas = Image.new("L", (shape[1], shape[0]))
    _text(canvas, rng, 255)
    scene = np.asarray(canvas, np.float32) / 255
    scene = scene.round() if rng.random() < 0.65 else scene
    return 1 - scene if rng.random() < 0.15 else scene


def _flat(shape: Shape, rng: Generator) -> np.ndarray:
    scene = _drawing(shape, rng, int(rng.choice([1, OVERSAMPLING, 3])), grey=True)
    return 1 - scene if rng.random() < 0.25 else scene


def _photograph(shape: Shape, rng: Generator) -> np.ndarray:
    """Dead leaves: shaded, textured shapes of all sizes hide one another, as in natural scenes."""
    rows, columns = (OVERSAMPLING * side for side in shape)
    count = int(log_uniform(rng, 6, 250))
    canvas = Image.new("L", (columns, rows))
    draw = ImageDraw.Draw(canvas)
    radii = np.sort(0.5 * (1 + rng.uniform(0, count, count)) ** -rng.uniform(0.45, 0.8))[::-1]
    # Small things gather round a few places, which leaves skies and walls between them.
    places = rng.random((int(rng.integers(1, 6)), 2))
    centres = rng.choice(places, count) + rng.normal(0, rng.uniform(0.1, 0.4), (count, 2))
    centres[:3] = rng.random((3, 2))
    for leaf, (radius, centre) in enumerate(zip(radii, centres, strict=True), 1):
        outline = _outline(rng, centre * (columns, rows), 1.3 * radius * min(rows, columns))
        draw.polygon(outline, fill=leaf)
    leaves = np.asarray(canvas)
    y, x = np.ogrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j]
    centres = np.vstack([(0.5, 0.5), centres])
    slopes = rng.normal(0, rng.uniform(0, 0.25), (count + 1, 2)) / np.r_[1, radii][:, None] ** 0.7
    tones = rng.beta(0.9, 1.1, count + 1) - (slopes * centres).sum(1)
    scene = tones[leaves] + slopes[leaves, 0] * x + slopes[leaves, 1] * y
    roughness = rng.uniform(0, 0.16) * rng.random(count + 1) ** 2
    scene += roughness[leaves] * cloud((rows, columns), rng, rng.uniform(0.5, 1.6))
    canvas = Image.fromarray((255 * scene.clip(0, 1)).astype(np.uint8))
    if rng.random() < 0.3:
        painter = (_text, _stroke, _grating)[rng.integers(3)]
        painter(canvas, rng, int(rng.integers(256)))
    canvas = canvas.filter(ImageFilter.GaussianBlur(2.2 * rng.random() ** 2))
    scene = np.asarray(canvas.reduce(OVERSAMPLING), np.float32) / 255
    return scene + 0.1 * rng.random() ** 2 * cloud(shape, rng, rng.uniform(1.2, 2.2))


def _drawing(shape: Shape, rng: Generator, oversampling: int, grey: bool) -> np.ndarray:
    canvas = Image.new("L", (oversampling * shape[1], oversampling * shape[0]))
    painters: list[Callable[[Image.Image, Generator, int], None]]
    painters = [_text, _figure, _rectangle, _stroke, _grating]
    odds = rng.dirichlet([0.3, 0.25, 0.25, 0.12, 0.08])
    for index in range(int(log_uniform(rng, 1, 14 if grey else 6))):
        tone = int(rng.integers(256)) if grey else 255 * (index == 0 or rng.random() < 0.8)
        painter = painters[rng.choice(len(painters), p=odds)]
        painter(canvas, rng, tone)
        if painter is _text and rng.random() < 0.7:
            break  # Writing is seldom drawn over.
    return np.asarray(canvas.reduce(oversampling), np.float32) / 255


def _place(canvas: Image.Image, rng: Generator) -> np.ndarray:
    return (0.5 + rng.uniform(-0.5, 0.5, 2) * rng.random() ** 0.7) * canvas.size


def _line_width(canvas: Image.Image, rng: Generator) -> int:
    return max(1, round(min(canvas.size) * log_uniform(rng, 0.018, 0.14)))


def _outline(rng: Generator, centre: np.ndarray, radius: float) -> list[float]:
    """A stretched and turned polygon, ellipse or lumpy blob."""
    corners = int(rng.choice([3, 4, 4, 5, 6, 28, 28, 28]))
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    lumps = np.sin(rng.integers(2, 6) * angles + 6 * rng.random()) * max(0, rng.uniform(-0.3, 0.35))
    points = radius * (1 + lumps) * np.exp(1j * angles)
    stretch = np.exp(rng.normal(0, 0.45)) if rng.random() < 0.75 else 1
    turn = np.exp(2j * np.pi * rng.random()) if rng.random() < 0.65 else 1
    points = (points.real * stretch + 1j * points.imag / stretch) * turn
    return (np.c_[points.real, points.imag] + centre).ravel().tolist()


def _figure(canvas: Image.Image, rng: Generator, tone: int) -> None:
    points = _outline(rng, _place(canvas, rng), min(canvas.size) * log_uniform(rng, 0.06, 0.48))
    draw = ImageDraw.Draw(canvas)
    if rng.random() < 0.7:
        draw.polygon(points, fill=tone)
    else:
        draw.line(points + points[:4], fill=tone, width=_line_width(canvas, rng), joint="curve")


def _rectangle(canvas: Image.Image, rng: Generator, tone: int) -> None:
    centre, half = _place(canvas, rng), rng.uniform(0.03, 0.42, 2) * canvas.size
    corners = np.r_[centre - half, centre + half].round().tolist()
    fill = tone if rng.random() < 0.6 else None
    ImageDraw.Draw(canvas).rectangle(corners, fill, tone, _line_width(canvas, rng))


def _stroke(canvas: Image.Image, rng: Generator, tone: int) -> None:
    steps = int(rng.choice([1, 2, 3, 24]))
    turns = rng.normal(rng.normal(0, 0.15), 1.5 / steps**0.6, steps)
    path = np.r_[0, np.exp(1j * (6.3 * rng.random() + turns.cumsum())).cumsum()]
    path = (path - path.mean()) * min(canvas.size) * rng.uniform(0.3, 1.6) / steps
    points = (np.c_[path.real, path.imag] + _place(canvas, rng)).ravel().tolist()
    ImageDraw.Draw(canvas).line(points, fill=tone, width=_line_width(canvas, rng), joint="curve")


def _grating(canvas: Image.Image, rng: Generator, tone: int) -> None:
    bar, bars = _line_width(canvas, rng), int(rng.integers(2, 7))
    profile = np.tile(np.repeat([255, 0], [bar, max(1, round(bar * rng.uniform(0.7, 1.6)))]), bars)
    length = max(1, round(min(canvas.size) * rng.uniform(0.12, 0.7)))
    grating = np.tile(profile.astype(np.uint8), (length, 1))
    _stamp(canvas, Image.fromarray(grating.T.copy() if rng.random() < 0.5 else grating), rng, tone)


def _text(canvas: Image.Image, rng: Generator, tone: int) -> None:
    letters = int(rng.integers(1, 6))
    lines = int(rng.choice([1, 2, 3], p=[0.65, 0.3, 0.05]))
    size = min(canvas.size) * min(1.1 / lines, 1.45 / letters) * rng.uniform(0.6, 1.05)
    text = "\n".join("".join(rng.choice(_CHARACTERS, letters)) for _ in range(lines))
    font = _random_font(rng, max(6, round(size)))
    stamp = _text_image(text, font, round(size * max(0, rng.uniform(-0.06, 0.05))))
    if rng.random() < 0.3:
        stamp = stamp.resize((stamp.width, max(1, round(stamp.height * rng.uniform(0.8, 2)))))
    _stamp(canvas, stamp, rng, tone)


def _stamp(canvas: Image.Image, stamp: Image.Image, rng: Generator, tone: int) -> None:
    if rng.random() < 0.3:
        stamp = stamp.rotate(rng.normal(0, 25), Image.Resampling.BILINEAR, expand=True)
    left, top = ((np.array(canvas.size) - stamp.size) * rng.beta(2, 2, 2)).round().astype(int)
    canvas.paste(tone, (int(left), int(top)), stamp)


def _text_image(text: str, font: ImageFont.FreeTypeFont, boldness: int) -> Image.Image:
    lines = text.split("\n")
    size = round(font.size * (1.3 * len(lines[0]) + 1)), round(font.size * (1.5 * len(lines) + 1))
    image = Image.new("L", size)
    corner = (font.size // 2, font.size // 4)
    ImageDraw.Draw(image).text(corner, text, 255, font, spacing=0, stroke_width=boldness)
    return image.crop(image.getbbox())


def _random_font(rng: Generator, size: int) -> ImageFont.FreeTypeFont:
    return _font(_font_files()[rng.integers(len(_font_files()))], size)


@lru_cache(maxsize=128)
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@cache
def _font_files() -> list[Path]:
    """Matplotlib's fonts, which are the same on every system. Bold and upright come up oftener."""
    from matplotlib import get_data_path

    folder = Path(get_data_path(), "fonts", "ttf")
    found = (path for name in _FONTS for path in folder.glob(name) if "Display" not in path.name)
    # Windows sorts paths without regard to case, and would draw other scenes from the same seed.
    files = sorted(found, key=str)
    return files + 3 * [path for path in files if path.stem.endswith("Bold")]
