"""Choose runs, methods and a layout beside a preview, and save the figure."""

import threading
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QGuiApplication, QHideEvent, QImage, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from ....analysis.display import COLOUR_MAPS
from ....analysis.figures.panels import Line
from ....analysis.figures.plan import FigurePlan
from ....analysis.pictures import Recipe
from ....analysis.saved import Saved
from ....common.errors import explain
from ...workflows.figure_studio import FigureStudio, Preview
from ..dialogs import TaskDialog
from ..scan.saving import ask_for_file
from ..scan.views import ScanViews
from ..widgets import Newest, SettingsForm, button, column, plain_label, row, scrolling, show_text
from ..workspace import Workspace
from .contents import MethodLines, RunLines

_FORMATS = {"PDF document": ".pdf", "SVG drawing": ".svg", "PNG picture": ".png"}
_DIMMED = 0.35


class FigureDialog(TaskDialog):
    """It starts from what the window shows, and keeps what the user has changed here."""

    def __init__(self, workspace: Workspace, views: ScanViews, parent: QWidget) -> None:
        super().__init__("Figure", workspace, parent, (1180, 660))
        self._views = views
        self._studio: FigureStudio | None = None
        self._taken: dict[str, Any] = {}
        self._taken_recipes: list[Recipe] = []
        self.preview: Preview | None = None
        """None while the page is out of date."""
        self.runs, self.methods = RunLines(workspace), MethodLines()
        self.form = SettingsForm(FigurePlan, suggestions={"colour_map": COLOUR_MAPS})
        self.page = _Page()
        self.size_label, self.warning = plain_label(role="muted"), plain_label(role="problem")
        self.copy_button = button(
            "Copy methods", self._copy, "The patterns, readings, methods, version and any repair"
        )
        self.save_button = button("Save…", self._save)
        self.drawing = Newest(self, self._show, self._fail)

        side = QWidget()
        side.setLayout(column(self.runs, self.methods, self.form, grows=self.form, margin=4))
        width = self.fontMetrics().horizontalAdvance("0" * 42)
        buttons = row(self.size_label, self.copy_button, self.save_button, self.close_button)
        buttons.setStretch(0, 1)
        main = column(self.page, self.warning, self.task, buttons, grows=self.page)
        self.setLayout(row(scrolling(side, width), main, grows=main))
        for lines in (self.runs, self.methods):
            lines.failed.connect(self.task.report)
        for changed in (self.runs.changed, self.methods.changed, self.form.changed):
            changed.connect(self._request)
        # A scan under way is drawn as it was when asked for, and again at its end.
        workspace.run_changed.connect(lambda: workspace.scan or self._request())
        views.own_methods.edited.connect(self._restart)

    def use_line(self, line: Line) -> None:
        ends = tuple(round(value, 2) for value in (*line.start, *line.end))
        self.form.enter(profile=ends, profile_width=line.width)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._studio = FigureStudio()
            self.runs.show_current()
            self._take_from_window()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._release()

    def _release(self) -> None:
        studio, self._studio = self._studio, None
        self.drawing.request(None)
        if studio:
            threading.Thread(target=studio.close, name="closing").start()

    def _restart(self) -> None:
        if self._studio:
            self._release()
            self._studio = FigureStudio()
            self._request()

    def _take_from_window(self) -> None:
        views, panel = self._views, self._views.channels
        recipes = [
            replace(x, channels=None) for x in (views.image_recipe, views.network_recipe) if x
        ]
        if self.methods.recipes in ([], self._taken_recipes):
            self.methods.set_recipes(recipes)
            self._taken_recipes = self.methods.recipes
        display, chosen = views.image.display, [panel.channels[k] for k in panel.chosen or ()]
        band = [one.wavelength for one in chosen if one.wavelength]
        is_total = len(panel.channels) > 1 and panel.weights is None and not band
        shown = {
            "colour_map": display.colour_map,
            "gamma": display.gamma,
            "limits": display.limits and tuple(float(f"{x:.6g}") for x in display.limits),
            "count": views.used.value,
            "channel": chosen[0].name if len(chosen) == 1 else "total" if is_total else None,
            "band": (min(band), max(band)) if len(band) > 1 else None,
        }
        self.form.enter(**{k: v for k, v in shown.items() if (k, v) not in self._taken.items()})
        self._taken = shown

    def _request(self) -> None:
        if not (studio := self._studio):
            return
        self._set_preview(None)
        self.size_label.setText("Drawing…")
        try:
            plan = self.form.value()
        except ValueError:
            self.drawing.request(None)
            self.size_label.clear()  # The form says what is wrong.
            return
        self.drawing.request(partial(studio.preview, self.runs.runs, self.methods.recipes, plan))

    def _show(self, preview: Preview) -> None:
        self._set_preview(preview)
        self.size_label.setText(preview.saved.summary)
        show_text(self.warning, " ".join([*preview.figure.warnings, *preview.saved.warnings]))

    def _fail(self, error: BaseException) -> None:
        self.size_label.clear()
        show_text(self.warning, explain(error), FigurePlan)

    def _set_preview(self, preview: Preview | None) -> None:
        self.preview = preview
        self.page.show_pixels(preview and preview.pixels)
        self.save_button.setEnabled(preview is not None)
        self.copy_button.setEnabled(preview is not None)
        show_text(self.warning, "")
        if not self.task.busy:
            self.task.say("")

    def _copy(self) -> None:
        if self.preview:
            QGuiApplication.clipboard().setText(self.preview.figure.caption)
            self.task.say("The methods sentences are on the clipboard.")

    def _save(self) -> None:
        preview, studio = self.preview, self._studio
        with self.reporting_mistakes():
            if (
                preview
                and studio
                and (to := ask_for_file(self, self._workspace, "figure", _FORMATS))
            ):
                self.task.start("Saving…", lambda _: studio.save(preview.figure, *to), self._saved)

    def _saved(self, saved: Saved) -> None:
        self.task.say(f"Saved {saved.paths[0]}")


class _Page(QWidget):
    """The figure, as large as fits. It is dimmed while a newer one is due."""

    def __init__(self) -> None:
        super().__init__()
        self._image, self._scaled, self._is_current = QImage(), QImage(), False

    def show_pixels(self, pixels: np.ndarray | None) -> None:
        self._is_current = pixels is not None
        if pixels is not None:
            rows, columns = pixels.shape[:2]
            self._image = QImage(pixels.data, columns, rows, QImage.Format.Format_RGBX8888).copy()
            self._scaled = QImage()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._image.isNull():
            return
        ratio = self.devicePixelRatio()
        size = self._image.size().scaled(self.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio)
        if self._scaled.size() != size:
            smoothly = Qt.TransformationMode.SmoothTransformation
            self._scaled = self._image.scaled(size, Qt.AspectRatioMode.IgnoreAspectRatio, smoothly)
        place = QRect(self.rect().topLeft(), size / ratio)
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setOpacity(1 if self._is_current else _DIMMED)
            painter.drawImage(place, self._scaled)
