"""The line under a picture: what it was made from, and how well it fits the readings."""

from ....analysis.pictures import Picture

CAPTION_HELP = (
    "<p>The readings used, their share of the pixel count, and the time to solve.</p>"
    "<p><b>Explains</b> is the share of the readings' variation that the image accounts for. "
    "<b>Predicts</b> is the same for readings that were held out of the solve, so fitting "
    "noise earns nothing.</p>"
)


def caption(picture: Picture, held_out: float | None = None) -> tuple[str, bool]:
    """The text, and whether it is a warning."""
    if picture.warnings:
        return " ".join(picture.warnings), True
    ratio = picture.count / picture.values.size
    parts = [f"{picture.count:,} readings ({ratio:.1%})", f"{picture.seconds * 1e3:.0f} ms"]
    parts += [channel.name for channel in picture.channels if channel.name]
    if picture.fit.share is not None:
        parts.append(f"explains\N{NO-BREAK SPACE}{picture.fit.share:.0%}")
    if held_out is not None:
        parts.append(f"predicts\N{NO-BREAK SPACE}{held_out:.0%}")
    return ", ".join(parts), False
