"""Colours that read well in both themes."""

ACCENT = "#3d9be9"
AMBER = "#d9a521"
GOOD = "#4caf6d"
INK = "#8a8f98"
MUTED = "palette(placeholder-text)"
"""For style sheets; it follows the theme."""
WARNING = "#e5684f"
