"""The torch networks and their weight files. `cards` reads a file without loading torch."""
