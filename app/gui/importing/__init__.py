"""The dialog that imports other programs' files."""
