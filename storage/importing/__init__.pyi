from .importer import Importer, import_run
from .options import ImportOptions
from .pattern_files import read_patterns

__all__ = ["ImportOptions", "Importer", "import_run", "read_patterns"]
