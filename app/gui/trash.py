"""The system's trash, from which the user can take a file back."""

from pathlib import Path

from PySide6.QtCore import QFile


def move_to_trash(path: Path) -> None:
    """Raises OSError where there is no trash, as on many network drives, and deletes nothing."""
    file = QFile(str(path))
    if not file.moveToTrash():
        raise OSError(
            f"{path.name} could not be moved to the trash ({file.errorString().rstrip('.')}), so "
            "it is where it was. To delete it for good, use your file manager."
        )
