"""The manual, which is installed with the program so that Help works offline."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
