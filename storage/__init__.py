"""Run files, importers and datasets."""
