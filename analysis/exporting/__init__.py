"""Runs, campaigns and datasets, turned into files for other programs."""
