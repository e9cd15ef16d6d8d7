"""Fonts for whatever users write, and text wrapped by its true width."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

# Journals ask for Arial or Helvetica. Liberation Sans has Arial's widths, and matplotlib brings
# the last one with it.
_PLAIN_FONTS = ("Arial", "Liberation Sans", "DejaVu Sans")
_POINTS_PER_INCH = 72
# A line may break after a space, and anywhere in Chinese and Japanese or in an endless word.
_WORD = re.compile(r"[^ \u2e80-\U0002ffff]{1,24} *|. *")


def fonts_for(text: str) -> tuple[list[str], str]:
    """The font families that draw `text`, best first, and the characters that none has."""
    from matplotlib import font_manager

    installed = set(font_manager.get_font_names())
    families = [name for name in _PLAIN_FONTS if name in installed]
    missing = {ord(character) for character in printable(text)}
    for family in families:
        missing -= _characters(font_manager.findfont(font_manager.FontProperties(family=[family])))
    for path in _system_fonts() if missing else ():
        if found := missing & _characters(path):
            # Fonts of pictures, such as emoji, cannot be embedded.
            with suppress(NotImplementedError, RuntimeError):
                family = font_manager.get_font(path).family_name
                if family not in installed:
                    font_manager.fontManager.addfont(path)
                families.append(family)
                missing -= found
        if not missing:
            break
    return families, "".join(map(chr, sorted(missing)))


def is_truetype(family: str) -> bool:
    """As against an OpenType font with PostScript outlines, which most Chinese fonts are."""
    from matplotlib import font_manager

    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    limits = font_manager.get_font(path).get_sfnt_table("maxp")
    return limits is not None and limits["version"] == (1, 0)


def _system_fonts() -> list[str]:
    """Looked up afresh, since matplotlib's own list misses fonts installed after its first use."""
    from matplotlib import font_manager

    def rank(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name.lower()
        return not re.search("msyh|pingfang|wqy|droidsans|cjk", name), "serif" in name, name

    return sorted(font_manager.findSystemFonts(), key=rank)


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib import font_manager

    try:
        font = font_manager.get_font(path)
    except OSError, RuntimeError:
        return frozenset()
    # Apple's "Last Resort" has a box for every character.
    return frozenset(() if "Resort" in font.family_name else font.get_charmap())


def printable(text: str) -> str:
    """Control characters become spaces, since an SVG file cannot hold them."""
    return "".join(c if c.isprintable() or c == "\N{NO-BREAK SPACE}" else " " for c in text)


def inches_of(text: str, size: float) -> float:
    """The width of one line in a font of `size` points. Call it inside `drawing`."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(size=size)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] / _POINTS_PER_INCH


def wrap(text: str, inches: float, most_lines: int, size: float = 9) -> str:
    """Lines that fit the width, with an ellipsis if some are cut off. Call it inside `drawing`."""
    lines: list[str] = []
    for line in _lines(text, inches, size):
        if len(lines) == most_lines:
            while lines[-1] and inches_of(lines[-1] + "…", size) > inches:
                lines[-1] = lines[-1][:-1]
            return "\n".join(lines) + "…"
        lines.append(line)
    return "\n".join(lines)


def _lines(text: str, inches: float, size: float) -> Iterator[str]:
    space = inches_of("x x", size) - inches_of("xx", size)
    for paragraph in text.splitlines():
        line, used = "", 0.0
        for piece in _pieces(paragraph, inches, size):
            word = piece.rstrip(" ")
            width = inches_of(word, size)
            if line and used + width > inches:
                yield line.rstrip()
                line, used = "", 0.0
            line, used = line + piece, used + width + space * (len(piece) - len(word))
        if line:
            yield line.rstrip()


def _pieces(paragraph: str, inches: float, size: float) -> Iterator[str]:
    """Words with the spaces after them, and the single characters of one that fits no line."""
    for match in _WORD.finditer(printable(paragraph)):
        yield from match[0] if inches_of(match[0].rstrip(" "), size) > inches else [match[0]]
