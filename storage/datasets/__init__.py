"""Training sets: one pattern set, and a table with a row per sample, in four file formats."""

from .layout import Batch, Header
from .reader import Dataset, open_dataset
from .writer import write_dataset

__all__ = ["Batch", "Dataset", "Header", "open_dataset", "write_dataset"]
