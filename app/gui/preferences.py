"""What the window remembers between launches."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from ...storage.home import home

RECENT = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(home() / "preferences.ini"), QSettings.Format.IniFormat)

    def get(self, key: str, default: Any) -> Any:
        """The stored value, as the type of `default`."""
        return self._store.value(key, default, type(default))

    def set(self, key: str, value: Any) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    def recent(self, key: str) -> list[Path]:
        return [Path(name) for name in self.get(key, [])]

    def remember(self, key: str, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent(key)])
        self.set(key, [str(path) for path in paths][:RECENT])
