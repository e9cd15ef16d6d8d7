"""A titled picture, row 0 on top, with a colour bar and a caption."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QStackedLayout, QWidget

from ....analysis.display import Display, Limits
from ....common.messages import for_window
from ....common.units import format_quantity
from .canvas import Canvas
from .colour_bar import ColourBar
from .colours import MUTED, WARNING
from .placing import column, row
from .text import plain_label, show_text

_FULL_TINT = 0.2
"""The uncertainty, as a share of the colour scale, at which the overlay is strongest."""
_TINT = np.array([(255, 40, 40, opacity) for opacity in range(220)], np.uint8)
_DIMMED = 0.55
_ROUNDING = 1e-7
"""Of the colour scale. A smaller value is a solver's rounding error, and reads as 0."""


class ImageView(QWidget):
    """Add controls to `header`, and overlays to `box`, where pixel [r, c] spans c..c+1, r..r+1."""

    drawn = Signal()
    """The picture or its display has changed."""
    adjusting = Signal(object)
    """The changes, by name, that `adjust` is about to make."""

    def __init__(self, title: str = "", placeholder: str = "", colour_bar: bool = False) -> None:
        super().__init__()
        self.image: np.ndarray | None = None
        self.colour: np.ndarray | None = None
        """Red, green and blue planes, which are drawn in place of `image`."""
        self.uncertainty: np.ndarray | None = None
        self.unit = ""
        self.pixel_size: float | None = None
        """In millimetres, for the position under the cursor."""
        self.display = Display()
        self.limits: Limits = 0.0, 1.0
        """Those in use, whether chosen or automatic."""
        self.is_locked = False
        """The limits stay for other pictures in the same unit."""
        self.is_outdated = False
        self._usual_limits: Limits | None = None
        self._subject: object = None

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
        self.show_uncertainty = QCheckBox("Uncertainty")
        self.show_uncertainty.setToolTip("Tint the picture red where the method is unsure")
        self.header = row(self.title, None, self.show_uncertainty)

        self.canvas, self.bar = Canvas(), ColourBar()
        self.box, self.item, self.overlay = self.canvas.box, pg.ImageItem(), pg.ImageItem()
        self.box.addItem(self.item)
        self.box.addItem(self.overlay)
        self._pages = QStackedLayout()
        self._pages.addWidget(self.placeholder)
        self._pages.addWidget(self.canvas)
        parts = self.header, self.note, self._pages, self.bar, self.caption
        self.setLayout(layout := column(*parts, grows=self._pages, margin=4))
        layout.setSpacing(3)
        self.bar.setVisible(colour_bar)
        self.show_uncertainty.hide()
        self.set_note("")
        self.show_uncertainty.toggled.connect(lambda: self._draw())
        self.canvas.pointed.connect(self._show_readout)

    @property
    def values(self) -> np.ndarray | None:
        """What is drawn: the colour planes, or else the image."""
        return self.image if self.colour is None else self.colour

    def set_image(
        self,
        image: np.ndarray,
        levels: Limits | None = None,
        unit: str = "",
        *,
        colour: np.ndarray | None = None,
        uncertainty: np.ndarray | None = None,
        subject: object = None,
    ) -> None:
        """With no `levels`, the automatic scale ignores the few most extreme pixels.

        Chosen limits last while the `subject` stays equal or, if they are locked, the unit does.
        """
        self.is_locked &= (unit, levels) == (self.unit, self._usual_limits)
        if not self.is_locked and (unit, subject) != (self.unit, self._subject):
            self.display = replace(self.display, limits=None)
        self.image, self.colour, self.uncertainty = image, colour, uncertainty
        self.unit, self._usual_limits, self._subject = unit, levels, subject
        self.canvas.set_shape(image.shape)
        self.show_uncertainty.setVisible(uncertainty is not None)
        self._pages.setCurrentWidget(self.canvas)
        self._draw()

    def clear(self, placeholder: str | None = None) -> None:
        """Show a text in place of the picture."""
        self.image = self.colour = self.uncertainty = None
        if placeholder is not None:
            self.placeholder.setText(for_window(placeholder))
        self.caption.clear()
        self.bar.clear()
        self.show_uncertainty.hide()
        self._pages.setCurrentWidget(self.placeholder)

    def set_display(self, display: Display) -> None:
        if display != self.display:
            self.display = display
            self.is_locked &= display.limits is not None
            self._draw()

    def adjust(self, **changes: Any) -> None:
        """Change some of the `Display` at the user's wish: `view.adjust(gamma=0.5)`."""
        display = replace(self.display, **changes)
        self.adjusting.emit(changes)
        self.set_display(display)

    def lock(self, locked: bool) -> None:
        """Hold the present limits for later pictures, or go back to automatic ones."""
        self.is_locked = locked and self.image is not None
        self.adjust(limits=self.limits if self.is_locked else None)
        self._draw()

    def is_like(self, other: ImageView) -> bool:
        """Whether one colour scale suits the pictures of both."""
        kinds = [(view.unit, view._usual_limits, view.colour is None) for view in (self, other)]
        return self.image is not None and other.image is not None and kinds[0] == kinds[1]

    def set_outdated(self, outdated: bool, dim: bool = True) -> None:
        """Label a picture that no longer belongs to the readings or the settings."""
        self.item.setOpacity(_DIMMED if outdated and dim else 1)
        if outdated != self.is_outdated:
            self.is_outdated = outdated
            self._show_badge()

    def set_caption(self, text: str, is_warning: bool = False) -> None:
        self.caption.setText(text)
        style = f"QLabel {{ color: {WARNING if is_warning else MUTED}; }}"
        if style != self.caption.styleSheet():
            self.caption.setStyleSheet(style)

    def set_note(self, text: str) -> None:
        """A sentence above the picture."""
        show_text(self.note, text)

    def fit(self) -> None:
        self.canvas.set_zoom(None)

    def pixels(self) -> np.ndarray:
        """The picture as it is drawn, without overlays: uint8, grey or (rows, columns, 3)."""
        assert self.values is not None
        shades = self.display.shades(self.values, self.limits)
        if self.colour is not None:
            return np.ascontiguousarray(np.moveaxis(shades, 0, 2))
        name = self.display.colour_map
        return shades if name == "gray" else _colours(name)[shades]

    def _draw(self) -> None:
        if self.values is None:
            return
        display = self.display
        self.limits = low, high = display.limits_for(self.values, self._usual_limits)
        self.item.setImage(self.pixels(), levels=(0, 255))
        ramp = display.shades(np.linspace(low, high, 256)[None], self.limits)[0]
        ends = [self._quantity(limit) for limit in self.limits]
        ends[1] += " (locked)" if self.is_locked else " (set)" * bool(display.limits)
        colours = _colours(display.colour_map if self.colour is None else "gray")
        self.bar.show_scale(colours[ramp], *ends)
        self.overlay.setVisible(self.uncertainty is not None and self.show_uncertainty.isChecked())
        if self.overlay.isVisible():
            self.overlay.setImage(self.uncertainty, levels=(0, self._full_tint), lut=_TINT)
        self._show_badge()
        self._show_readout()
        self.drawn.emit()

    @property
    def _full_tint(self) -> float:
        return _FULL_TINT * (self.limits[1] - self.limits[0])

    def _show_badge(self) -> None:
        legend = f"Full red: ± {self._quantity(self._full_tint, 2)}" * self.overlay.isVisible()
        self.canvas.float_text(self.canvas.badge, "Updating…" if self.is_outdated else legend)

    def _show_readout(self) -> None:
        pixel, text = self.canvas.pixel, ""
        if pixel and self.values is not None:
            y, x = (
                f"{(index + 0.5) * self.pixel_size:.4g} mm" if self.pixel_size else str(index)
                for index in pixel
            )
            value = ", ".join(map(self._quantity, np.atleast_1d(self.values[..., *pixel])))
            if self.uncertainty is not None:
                value += f" ± {self._quantity(self.uncertainty[pixel], 2)}"
            text = f"x {x}, y {y}: {value}"
            if self.fontMetrics().horizontalAdvance(text + "    ") > self.canvas.width():
                text = text.replace(": ", "\n", 1)
        self.canvas.float_text(self.canvas.readout, text)

    def _quantity(self, value: float, digits: int = 3) -> str:
        is_zero = abs(value) < _ROUNDING * (self.limits[1] - self.limits[0])
        return format_quantity(0.0 if is_zero else float(value), self.unit, digits)


@cache
def _colours(name: str) -> np.ndarray:
    """uint8 (256, 3). pyqtgraph has the maps that the window offers, and is already loaded."""
    colours = pg.ColorMap([0, 1], ["k", "w"]) if name == "gray" else pg.colormap.get(name)
    assert colours is not None
    return np.asarray(colours.getLookupTable(nPts=256, alpha=False), np.uint8)
