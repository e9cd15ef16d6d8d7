"""Draws mosaics on one screen, pixel for pixel."""

from abc import abstractmethod

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import (
    QBackingStore,
    QExposeEvent,
    QGuiApplication,
    QImage,
    QKeyEvent,
    QOpenGLContext,
    QPainter,
    QScreen,
    QSurface,
    QWindow,
)

from ..projectors.mosaic import Mosaic

_OPAQUE = np.uint32(0xFF000000)
_GL_DITHER = 0x0BD0
_GL_COLOR_BUFFER_BIT = 0x4000


def pixel_shape(screen: QScreen) -> tuple[int, int]:
    size = screen.size() * screen.devicePixelRatio()
    return size.height(), size.width()


def make_window(screen: QScreen, frame: Mosaic) -> Window:
    """OpenGL is the only way to wait for the swap, so it is used wherever it exists."""
    context = QOpenGLContext()
    context.setScreen(screen)
    if QGuiApplication.platformName() != "offscreen" and context.create():
        return _OpenGlWindow(screen, frame, context)
    return _RasterWindow(screen, frame)


class Window(QWindow):
    has_opengl = False

    def __init__(self, screen: QScreen, frame: Mosaic) -> None:
        super().__init__(screen)
        self.frame = frame
        flags = Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowStaysOnTopHint
        # On the main screen the window hides everything else, so it must hear Escape.
        if screen != QGuiApplication.primaryScreen():
            flags |= Qt.WindowType.WindowDoesNotAcceptFocus
        self.setFlags(flags)
        self.setTitle("ghostbench patterns")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setGeometry(screen.geometry())

    def present(self, frame: Mosaic) -> None:
        self.frame = frame
        self._swap()

    def drawn(self) -> Mosaic:
        """What is on the screen, read back from it."""
        grabbed = self.screen().grabWindow(self.winId()).toImage()
        image = grabbed.convertToFormat(QImage.Format.Format_RGB32)
        pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
        mosaic = Mosaic.from_pixels(pixels)
        return mosaic.with_cells(mosaic.cells & ~_OPAQUE)

    def exposeEvent(self, event: QExposeEvent, /) -> None:
        if self.isExposed():
            self._swap()

    def keyPressEvent(self, event: QKeyEvent, /) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()

    @abstractmethod
    def _swap(self) -> None:
        """Draw the frame, and return once it is on the screen."""

    def _lines(self) -> np.ndarray:
        return self.frame.with_cells(self.frame.cells.astype(np.uint32) | _OPAQUE).lines()


def _image(pixels: np.ndarray) -> QImage:
    """A view, which is valid only as long as `pixels` is."""
    return QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_RGB32)


class _RasterWindow(Window):
    def __init__(self, screen: QScreen, frame: Mosaic) -> None:
        super().__init__(screen, frame)
        self._store = QBackingStore(self)
        self._pixels = np.empty(frame.shape, np.uint32)

    def _swap(self) -> None:
        area = QRect(0, 0, self.width(), self.height())
        if self._store.size() != self.size():
            self._store.resize(self.size())
        line_of_row = np.repeat(np.arange(len(self.frame.heights)), self.frame.heights)
        self._lines().take(line_of_row, axis=0, out=self._pixels, mode="clip")
        self._store.beginPaint(area)
        device = self._store.paintDevice()
        with QPainter(device) as painter:
            painter.scale(1 / device.devicePixelRatioF(), 1 / device.devicePixelRatioF())
            painter.drawImage(0, 0, _image(self._pixels))
        self._store.endPaint()
        self._store.flush(area)


class _OpenGlWindow(Window):
    has_opengl = True

    def __init__(self, screen: QScreen, frame: Mosaic, context: QOpenGLContext) -> None:
        super().__init__(screen, frame)
        self._context = context
        self.setSurfaceType(QSurface.SurfaceType.OpenGLSurface)

    def _swap(self) -> None:
        from PySide6.QtOpenGL import QOpenGLPaintDevice

        if not self._context.makeCurrent(self):
            raise OSError("The pattern window lost its OpenGL context; connect the bench again.")
        gl = self._context.functions()
        gl.glDisable(_GL_DITHER)
        lines, top = self._lines(), 0
        image, width = _image(lines), lines.shape[1]
        device = QOpenGLPaintDevice(self.size() * self.devicePixelRatio())
        with QPainter(device) as painter:
            # Only single lines are stretched, and only downwards, so no rounding can move an edge.
            for line, height in enumerate(self.frame.heights.tolist()):
                painter.drawImage(QRect(0, top, width, height), image, QRect(0, line, width, 1))
                top += height
        self._context.swapBuffers(self)
        # Drivers only queue a swap. Work on the next buffer cannot finish until it has happened.
        gl.glClear(_GL_COLOR_BUFFER_BIT)
        gl.glFinish()
