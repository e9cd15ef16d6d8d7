"""A line and a box to drag over a picture: its profile, its statistics, and a finer rescan."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QWidget

from ....acquisition.regions import region_of
from ....analysis.measuring import (
    Box,
    line_profile,
    pixels_inside,
    region_contrast,
    region_statistics,
)
from ....common.units import format_quantity
from ..dialogs import Dialog
from ..widgets import (
    ACCENT,
    AMBER,
    ImageView,
    button,
    column,
    make_plot,
    plain_label,
    row,
    set_unit,
)
from ..workspace import Workspace
from .controls import ScanControls
from .views import ScanViews


class MeasureDialog(Dialog):
    def __init__(
        self, workspace: Workspace, views: ScanViews, controls: ScanControls, parent: QWidget
    ) -> None:
        super().__init__("Measure", workspace, parent, (600, 220))
        self._controls = controls
        self._views = [views.image, views.network, views.truth, views.pattern]
        self._shown = views.shown
        self._view: ImageView | None = None
        """The view that the line and the box lie on."""
        self.choice = QComboBox()
        self.choice.addItems([view.title.text() for view in self._views])
        self.line = pg.LineSegmentROI([(0, 0), (1, 1)], pen=pg.mkPen(ACCENT, width=2))
        self.box = pg.RectROI((0, 0), (1, 1), pen=pg.mkPen(AMBER, width=2))
        self.statistics = plain_label()
        self.rescan_button = button(
            "Rescan the box", self.rescan, "Scan only the box, with the side bar's settings"
        )
        self._plot = plot = make_plot("Along the blue line (pixels)", "")
        self.profile = plot.plot(pen=ACCENT, connect="finite")

        side = column(self.choice, self.statistics, None, self.rescan_button)
        self.setLayout(row(plot, side, grows={plot: 3, side: 2}))
        # It opens over the signal plot, which leaves every picture and the Start button free.
        corner = views.mapToGlobal(views.rect().bottomLeft())
        self.move(corner.x(), corner.y() - self.height())
        self._shape: tuple[int, ...] | None = None
        self.choice.currentIndexChanged.connect(lambda: self._attach(self._chosen))
        dragged = self.line.sigRegionChanged, self.box.sigRegionChanged
        for changed in (*dragged, views.pictures_changed):
            changed.connect(lambda *_: self._measure())

    def showEvent(self, event: QShowEvent) -> None:
        self._attach(self._chosen)

    def hideEvent(self, event: QHideEvent) -> None:
        self._attach(None)

    def rescan(self) -> None:
        run, box = self._workspace.run, self._pixels()
        scene = self._workspace.station.scene
        simulated = run.scene if run else None
        if simulated is not None and (scene is None or not np.array_equal(simulated, scene)):
            self._workspace.report(ValueError("This run is of another object; choose that first."))
        elif run and box:
            (top, bottom), (left, right) = ((part.start, part.stop) for part in box)
            region = region_of(run, top, left, bottom - top, right - left)
            self._workspace.set_plan(self._workspace.plan.replace(region=region))
            self._controls.start()
            self.close()

    @property
    def _chosen(self) -> ImageView:
        return self._views[self.choice.currentIndex()]

    def _attach(self, view: ImageView | None) -> None:
        for item in (self.line, self.box):
            if self._view:
                self._view.box.removeItem(item)
            if view:
                view.box.addItem(item, ignoreBounds=True)
        self._view, self._shape = view, None
        self._measure()

    def _pixels(self) -> Box | None:
        corner, size = self.box.pos(), self.box.size()
        if self._shape is None:
            return None
        return pixels_inside(self._shape, (corner.x(), corner.y()), (size.x(), size.y()))

    def _place(self, rows: int, columns: int) -> None:
        self.line.setPos(0, 0)
        for handle, x in zip(self.line.endpoints, (0.5, columns - 0.5), strict=True):
            self.line.movePoint(handle, pg.Point(x, rows // 2 + 0.5))
        self.box.setPos(columns // 4, rows // 4)
        self.box.setSize((columns // 2, rows // 2))

    def _measure(self) -> None:
        image, run = self._view.image if self._view else None, self._workspace.run
        can_rescan = bool(run and run.field and not self._workspace.scan)
        self.rescan_button.setEnabled(can_rescan and image is not None)
        if image is None:
            self.profile.clear()
            self.statistics.setText("There is no picture to measure yet.")
            return
        if image.shape != self._shape:
            self._shape = image.shape
            self._place(*image.shape)
        start, end = (self.line.mapToParent(handle.pos()) for handle in self.line.endpoints)
        self.profile.setData(*line_profile(image, (start.x(), start.y()), (end.x(), end.y())))
        box = self._pixels()
        assert box and self._view
        set_unit(self._plot, self._view.unit)
        mean, deviation, low, high = (
            format_quantity(value, self._view.unit, 3) for value in region_statistics(image, box)
        )
        rows, columns = image[box].shape
        self.statistics.setText(
            f"Yellow box: {rows} x {columns} pixels\nMean: {mean}\n"
            f"Standard deviation: {deviation}\nFrom {low} to {high}{self._contrast(box)}"
        )

    def _contrast(self, box: Box) -> str:
        answer = self._shown.get(self._chosen)
        if not answer or not (picture := answer.picture) or picture.recipe.shows != "image":
            return ""
        truth = answer.request.run.total.turned_truth
        if truth is not None and truth.shape != picture.values.shape:
            truth = None
        of = "box against the rest" if truth is None else "object against ground, by the truth"
        contrast = format_quantity(region_contrast(picture.values, box, truth), "", 3)
        return f"\nContrast-to-noise: {contrast}\n({of})"
