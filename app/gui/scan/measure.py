"""A line and a box to drag over a picture: its profile, its statistics, and a finer rescan."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from ....acquisition.regions import region_of
from ....analysis.figures.panels import Line
from ....analysis.measuring import (
    Box,
    pixels_inside,
    region_contrast,
    region_statistics,
)
from ....analysis.profiles import Profile, profile
from ....analysis.scoring import has_scale
from ....common.units import format_quantity
from ..dialogs import Dialog
from ..widgets import (
    ACCENT,
    AMBER,
    ImageView,
    button,
    column,
    in_background,
    make_plot,
    plain_label,
    row,
    set_unit,
)
from ..workspace import Workspace
from .controls import ScanControls
from .pixel_size import PixelSizeEditor
from .saving import ask_for_file
from .views import ScanViews


class MeasureDialog(Dialog):
    def __init__(
        self,
        workspace: Workspace,
        views: ScanViews,
        controls: ScanControls,
        make_figure: Callable[[Line], object],
        parent: QWidget,
    ) -> None:
        super().__init__("Measure", workspace, parent, (900, 200))
        self._controls = controls
        self._views = [views.image, views.network, views.truth, views.pattern]
        self._shown = views.shown
        self._view: ImageView | None = None
        """The view that the line and the box lie on."""
        self.choice = QComboBox()
        self.choice.addItems([view.title.text() for view in self._views])
        self.line = pg.LineSegmentROI([(0, 0), (1, 1)], pen=pg.mkPen(ACCENT, width=2))
        self.box = pg.RectROI((0, 0), (1, 1), pen=pg.mkPen(AMBER, width=2))
        self.strip = pg.PlotCurveItem(pen=pg.mkPen(ACCENT))
        self.line_width = QSpinBox(minimum=1, maximum=1024, suffix=" pixels")
        self.line_width.setToolTip("How many pixels across the line are averaged")
        self.pixel_size = PixelSizeEditor(workspace)
        self.measures, self.statistics = plain_label(), plain_label()
        self.measures.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.measured: Profile | None = None
        self.save_button = button("Save CSV…", self._save, "The profile and its measures")
        self.figure_button = button(
            "Figure…", lambda: make_figure(self._line), "Make a figure with this profile"
        )
        self.rescan_button = button(
            "Rescan the box", self.rescan, "Scan only the box, with the side bar's settings"
        )
        self._plot = plot = make_plot("Along the blue line (pixels)", "")
        plot.getAxis("bottom").enableAutoSIPrefix(False)
        self.profile = plot.plot(pen=ACCENT, connect="finite")

        width = row(plain_label("Line width", wrap=False), self.line_width)
        buttons = row(self.save_button, self.figure_button)
        of_line = column(width, self.pixel_size, self.measures, None, buttons)
        of_box = column(self.choice, self.statistics, None, self.rescan_button)
        self.setLayout(row(plot, of_line, of_box, grows={plot: 7, of_line: 6, of_box: 5}))
        # It opens over the signal plot, which leaves every picture and the Start button free.
        corner = views.mapToGlobal(views.rect().bottomLeft())
        self.move(corner.x(), corner.y() - self.height())
        self._shape: tuple[int, ...] | None = None
        self.choice.currentIndexChanged.connect(lambda: self._attach(self._chosen))
        dragged = self.line.sigRegionChanged, self.box.sigRegionChanged
        for changed in (*dragged, self.line_width.valueChanged, views.pictures_changed):
            changed.connect(lambda *_: self._measure())
        workspace.run_changed.connect(lambda: workspace.scan or self._measure())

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
        for item in (self.strip, self.line, self.box):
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
            self._show_profile(None)
            self.statistics.setText("There is no picture to measure yet.")
            return
        if image.shape != self._shape:
            self._shape = image.shape
            self._place(*image.shape)
        self._show_profile(self._take_profile(image))
        box = self._pixels()
        assert box and self._view
        mean, deviation, low, high = (
            format_quantity(value, self._view.unit, 3) for value in region_statistics(image, box)
        )
        rows, columns = image[box].shape
        self.statistics.setText(
            f"Yellow box: {rows} x {columns} pixels\nMean: {mean}\n"
            f"Standard deviation: {deviation}\nFrom {low} to {high}{self._contrast(box)}"
        )

    @property
    def _line(self) -> Line:
        start, end = (self.line.mapToParent(handle.pos()) for handle in self.line.endpoints)
        return Line((start.x(), start.y()), (end.x(), end.y()), self.line_width.value())

    def _take_profile(self, image: np.ndarray) -> Profile:
        line, run, answer = self._line, self._workspace.run, self._shown.get(self._chosen)
        self.strip.setData(*line.outline.T)
        has_zero = has_scale(answer.picture) if answer and answer.picture else True
        found = profile(image, *line, run and run.pixel_size)
        return replace(found, unit=self._chosen.unit, has_zero=has_zero)

    def _show_profile(self, found: Profile | None) -> None:
        self.measured, is_there = found, found is not None and len(found.values) > 1
        self.save_button.setEnabled(is_there)
        self.figure_button.setEnabled(is_there and self._workspace.run is not None)
        self.measures.setText(str(found or ""))
        self.profile.clear()
        if found:
            self.profile.setData(found.distances, found.values)
            self._plot.setLabel("bottom", f"Along the blue line ({found.length_unit})")
            set_unit(self._plot, found.unit)

    def _save(self) -> None:
        workspace, found = self._workspace, self.measured
        try:
            target = ask_for_file(self, workspace, "profile", {"CSV table": ".csv"})
        except OSError as error:
            workspace.report(error)
            return
        if target and found:
            in_background(
                self,
                lambda: found.save(*target),
                lambda _: workspace.notify(f"Saved {target.path}"),
                workspace.report,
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
