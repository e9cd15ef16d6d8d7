"""A titled picture, row 0 on top, with a colour bar and a caption."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from ....common.messages import for_window
from ....common.units import format_quantity
from ....storage.images import display_range
from .colours import MUTED, WARNING
from .placing import column, row
from .text import plain_label, show_text


class ImageView(QWidget):
    """Add controls to `header`, and overlays to `box`, where pixel [r, c] spans c..c+1, r..r+1."""

    def __init__(self, title: str = "", placeholder: str = "", colour_bar: bool = False) -> None:
        super().__init__()
        self.image: np.ndarray | None = None
        self.unit = ""
        self.title = plain_label(title, "heading", wrap=False)
        self.title.setMinimumHeight(self.fontMetrics().height() + 8)
        self.caption = plain_label(role="muted")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.caption.setMinimumWidth(1)
        self.note = plain_label(role="muted")
        self.placeholder = plain_label(placeholder, "muted")
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setMargin(8)
        self.placeholder.setStyleSheet(f"QLabel {{ color: {MUTED}; background: palette(base); }}")
        self.header = row(self.title, None)

        self.item = pg.ImageItem()
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0.01)
        self.box.addItem(self.item)
        self.canvas = pg.GraphicsView()
        self.canvas.setCentralItem(self.box)
        self.canvas.setMinimumSize(64, 64)
        # A wrapping caption would otherwise make layouts insist on pyqtgraph's 600 x 480.
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages = QStackedLayout()
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.canvas)
        self._bar = _ColourBar()
        parts = self.header, self.note, self._pages, self._bar, self.caption
        self.setLayout(layout := column(*parts, grows=self._pages, margin=4))
        layout.setSpacing(3)
        self._bar.setVisible(colour_bar)
        self.set_colour_map("gray")
        self.set_note("")

    def set_image(
        self, image: np.ndarray, levels: tuple[float, float] | None = None, unit: str = ""
    ) -> None:
        """With no `levels`, the colour scale ignores the few most extreme pixels."""
        resized = self.image is None or self.image.shape != image.shape
        self.image, self.unit = image, unit
        levels = levels or display_range(image)
        self.item.setImage(image, levels=levels)
        self._bar.label_ends([format_quantity(level, unit, 3) for level in levels])
        self._pages.setCurrentWidget(self.canvas)
        if resized:
            self.fit()

    def clear(self, placeholder: str | None = None) -> None:
        """Show a text in place of the picture."""
        self.image = None
        if placeholder is not None:
            self.placeholder.setText(for_window(placeholder))
        self.caption.clear()
        self._bar.label_ends([])
        self._pages.setCurrentWidget(self.placeholder)

    def set_caption(self, text: str, is_warning: bool = False) -> None:
        self.caption.setText(text)
        style = f"QLabel {{ color: {WARNING if is_warning else MUTED}; }}"
        if style != self.caption.styleSheet():
            self.caption.setStyleSheet(style)

    def set_note(self, text: str) -> None:
        """A sentence above the picture."""
        show_text(self.note, text)

    def fit(self) -> None:
        self.box.enableAutoRange()

    def set_colour_map(self, name: str) -> None:
        colours = pg.ColorMap([0, 1], ["k", "w"]) if name == "gray" else pg.colormap.get(name)
        assert colours is not None
        self.item.setColorMap(colours)
        self._bar.gradient = colours.getGradient()
        self._bar.update()


class _ColourBar(QWidget):
    """Painted directly: pyqtgraph's own redraws an axis for every frame."""

    def __init__(self) -> None:
        super().__init__()
        self.gradient = QLinearGradient()
        self._ends: list[str] = []
        self.setFixedHeight(self.fontMetrics().height())

    def label_ends(self, ends: list[str]) -> None:
        """The texts at the low and the high end. With none, the bar is blank."""
        self._ends = ends
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._ends:
            return
        margin = self.fontMetrics().horizontalAdvance("-8.88e-06  ")
        whole = QRectF(self.rect())
        ramp = whole.adjusted(margin, 4, -margin, -4)
        self.gradient.setStart(ramp.topLeft())
        self.gradient.setFinalStop(ramp.topRight())
        with QPainter(self) as painter:
            painter.fillRect(ramp, self.gradient)
            painter.setPen(self.palette().placeholderText().color())
            painter.drawRect(ramp)
            low, high = self._ends
            before = whole.adjusted(0, 0, margin - whole.width() - 5, 0)
            painter.drawText(before, Qt.AlignmentFlag.AlignRight, low)
            after = whole.adjusted(whole.width() - margin + 5, 0, 0, 0)
            painter.drawText(after, Qt.AlignmentFlag.AlignLeft, high)
