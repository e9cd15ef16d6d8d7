"""The line under a picture: what it was made from, and how well it fits the readings."""

from ....analysis.pictures import Picture

CAPTION_HELP = (
    "<p>The readings used, their share of the pixel count, and the time to solve. A pattern and "
    "its complement count as one pair.</p>"
    "<p><b>Matches</b> is the share of the readings' variation that the image accounts for. Where "
    "it says unseen, those readings were left out of the solve, so fitting noise earns nothing.</p>"
)


def caption(picture: Picture, pairs: bool, held_out: float | None = None) -> tuple[str, bool]:
    """The text, and whether it is a warning."""
    if picture.warnings:
        return " ".join(picture.warnings), True
    count, what = (picture.count // 2, "pairs") if pairs else (picture.count, "readings")
    seconds = picture.seconds
    parts = [f"{count:,} {what} ({count / picture.values.size:.1%})"]
    parts += [f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"]
    parts += [channel.name for channel in picture.channels if channel.name]
    if picture.fit.share is not None:
        parts.append(f"matches\N{NO-BREAK SPACE}{picture.fit.share:.0%}")
    if held_out is not None:
        parts.append(f"matches\N{NO-BREAK SPACE}{held_out:.0%} of unseen readings")
    return ", ".join(parts), False
