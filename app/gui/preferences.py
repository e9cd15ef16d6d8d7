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
        """The stored value, as the type of `default`; `default` if it cannot be read as that."""
        try:
            value = self._store.value(key, default, type(default))
        except EOFError, RuntimeError, TypeError, ValueError:
            return default
        return value if isinstance(value, type(default)) else default

    def set(self, key: str, value: Any) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    def recent(self, key: str) -> list[Path]:
        names = (name for name in self.get(key, []) if isinstance(name, str))
        return [Path(name) for name in names if name and "\0" not in name]

    def remember(self, key: str, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent(key)])
        self.set(key, [str(path) for path in paths][:RECENT])
