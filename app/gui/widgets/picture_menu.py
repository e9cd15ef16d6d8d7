"""What a right click on a picture offers: copying, saving and its contrast."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu

from ....storage.images import save_image, save_png
from .background import in_background
from .contrast import ContrastPopup
from .image_view import ImageView
from .save_dialog import ask_where_to_save

_FORMATS = {"PNG picture": ".png", "TIFF, 32-bit values": ".tif", "NumPy array": ".npy"}
_COPIED_PIXELS = 512
"""Other programs blur a small picture when they enlarge it, so it is copied enlarged."""


class PictureMenu(QMenu):
    """Attaches itself to `view`. `suggest()` names a file; `say` and `report` tell the outcome.

    Example:
        PictureMenu(view, lambda: folder / "image", workspace.notify, workspace.report)
    """

    def __init__(
        self,
        view: ImageView,
        suggest: Callable[[], Path],
        say: Callable[[str], object],
        report: Callable[[BaseException], object],
    ) -> None:
        super().__init__(view)
        self._view, self._suggest, self._say, self._report = view, suggest, say, report
        self.pixel: tuple[int, int] | None = None
        """The row and column that were clicked."""
        self.addAction("&Copy picture", self.copy)
        self.addAction("&Save picture…", self.save)
        if not view.bar.isHidden():
            self.addAction("Co&ntrast…", self.open_contrast)
            view.bar.clicked.connect(self.open_contrast)
        view.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.canvas.customContextMenuRequested.connect(self._open)

    @cached_property
    def contrast(self) -> ContrastPopup:
        return ContrastPopup(self._view)

    def open_contrast(self) -> None:
        self.contrast.open()

    def copy(self) -> None:
        if self._view.image is None:
            return
        pixels = self._view.pixels()
        zoom = max(1, _COPIED_PIXELS // max(pixels.shape[:2]))
        pixels = np.ascontiguousarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
        kind = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], kind)
        QGuiApplication.clipboard().setImage(image.copy())

    def save(self) -> None:
        """Write what was on show at the click, though a scan may go on behind the file dialog."""
        if (values := self._view.values) is None:
            return
        pixels = self._view.pixels()
        try:
            target = ask_where_to_save(self._view, "Save picture", self._suggest(), _FORMATS)
        except OSError as error:
            self._report(error)
            return
        if target:
            path, is_png = target.path, target.path.suffix.lower() == ".png"
            save, array = (save_png, pixels) if is_png else (save_image, values)
            write = partial(save, path, array, force=target.force)
            in_background(self, write, lambda _: self._say(f"Saved {path}"), self._report)

    def _open(self, point: QPoint) -> None:
        self.pixel = self._view.canvas.pixel
        self.popup(self._view.canvas.mapToGlobal(point))
