"""The image methods that need no network."""
