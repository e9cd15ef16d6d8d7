"""Aligns a camera's photograph with the run on show, and scores the pictures against it."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from ....analysis.reference.aligning import Alignment
from ....analysis.reference.attaching import (
    align_file,
    keep_reference,
    picture_to_align,
    remove_reference,
)
from ....analysis.runs import same_readings, same_scan, truth_name
from ....analysis.scoring import grey, score
from ....analysis.solver_process import ProcessSolver
from ....common.child import Child
from ....common.progress import Progress
from ....storage import Run
from ....storage.images import read_image, resize
from ..dialogs import TaskDialog
from ..widgets import AMBER, GOOD, ImageView, Newest, button, column, plain_label, row, show_text
from ..workspace import Workspace
from .views import ScanViews

_HINT = (
    "Choose a photograph that shows the whole field. If it is not aligned by itself, click two or "
    "more spots in the picture, and the same spots in the photograph in the same order."
)
_FILES = "Images (*.png *.jpg *.jpeg *.tif *.tiff *.bmp *.npy);;All files (*)"
_SHOWN_PIXELS = 900


class _Loaded(NamedTuple):
    run: Run
    picture: np.ndarray
    path: Path
    small: np.ndarray
    """The photograph as it is shown."""
    scale: np.ndarray
    """The photograph's pixels in one of `small`, in x and y."""


class ReferenceDialog(TaskDialog):
    def __init__(self, workspace: Workspace, views: ScanViews, parent: QWidget) -> None:
        super().__init__("Reference photograph", workspace, parent, (900, 480))
        self._views = views
        self._loaded: _Loaded | None = None
        self.alignment: Alignment | None = None
        """One that was found, and is not yet kept."""
        self.picture, self.photo = ImageView("Picture"), ImageView("Photograph", "None chosen")
        self.aligned = ImageView("Aligned")
        self.outline = pg.PlotCurveItem(pen=pg.mkPen(GOOD, width=2))
        self.photo.box.addItem(self.outline, ignoreBounds=True)
        self.points: dict[ImageView, list[pg.TargetItem]] = {self.picture: [], self.photo: []}
        for view in self.points:
            view.canvas.scene().sigMouseClicked.connect(partial(self._click, view))  # pyright: ignore
        self.scores = plain_label(role="heading")
        self.scoring = Newest(self, partial(show_text, self.scores), self.task.report)
        self.choose_button = button("Choose a photograph…", self._choose)
        self.align_button = button("Align by the points", self._align_by_points)
        self.clear_button = button("Clear the points", self._clear_points)
        self.keep_button = button("", self._keep, "Sweeps, datasets and training will use it")
        self.remove_button = button("Remove the truth…", self._remove)

        panes = self.picture, self.photo, self.aligned
        pictures = row(*panes, grows=dict(zip(panes, (2, 3, 2), strict=True)))
        tools = self.choose_button, self.align_button, self.clear_button
        buttons = row(*tools, None, self.remove_button, self.keep_button, self.close_button)
        hint = plain_label(_HINT, "muted")
        self.setLayout(column(hint, pictures, self.scores, self.task, buttons, grows=pictures))
        self.task.busy_changed.connect(lambda: self._update())
        workspace.run_changed.connect(self._follow_run)
        views.pictures_changed.connect(self._update)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_run()

    def add_point(self, view: ImageView, x: float, y: float) -> None:
        """A numbered mark that can be dragged."""
        number, pen = str(len(self.points[view]) + 1), pg.mkPen(AMBER, width=2)
        mark = pg.TargetItem((x, y), pen=pen, label=number, labelOpts={"color": AMBER})
        view.box.addItem(mark, ignoreBounds=True)
        self.points[view].append(mark)
        self._update()

    def _click(self, view: ImageView, event: Any) -> None:
        if self._loaded and event.button() == Qt.MouseButton.LeftButton and not event.double():
            point = view.box.mapSceneToView(event.scenePos())
            self.add_point(view, point.x(), point.y())

    def _clear_points(self) -> None:
        for view, marks in self.points.items():
            while marks:
                view.box.removeItem(marks.pop())
        self._update()

    def _follow_run(self) -> None:
        """An alignment holds only for the run, and the way up, that it was made for."""
        if self._loaded and not self._is_on_show(self._loaded.run):
            self.task.cancel()
            self.task.say("")
            self._loaded = self.alignment = None
            self.picture.clear()
            self.photo.clear()
            self._clear_points()
        self._update()

    def _is_on_show(self, run: Run) -> bool:
        shown = self._workspace.run
        return bool(shown and same_readings(shown, run) and shown.orientation == run.orientation)

    def _choose(self) -> None:
        run, name = self._workspace.run, QFileDialog.getOpenFileName(self, "Choose", "", _FILES)[0]
        if run and name:
            self.task.start("Reading…", partial(_load, run, Path(name)), self._show_loaded)

    def _show_loaded(self, loaded: _Loaded) -> None:
        if self._is_on_show(loaded.run):
            self._loaded = loaded
            _show(self.picture, loaded.picture)
            self.photo.set_image(loaded.small, (0, float(loaded.small.max()) or 1))
            self._clear_points()
            self._align(None)

    def _align_by_points(self) -> None:
        assert self._loaded
        here, there = (
            [(m.pos().x(), m.pos().y()) for m in marks] for marks in self.points.values()
        )
        self._align(np.c_[here, there * self._loaded.scale])

    def _align(self, points: np.ndarray | None) -> None:
        loaded = self._loaded
        assert loaded
        self.alignment = None

        def show(alignment: Alignment) -> None:
            if self._loaded is loaded:
                self.alignment = alignment
                self.task.say(str(alignment))
                self._update()

        self.task.start("Aligning…", partial(_align_apart, loaded, points), show)

    def _keep(self) -> None:
        assert self._loaded and self.alignment
        run, alignment = self._loaded.run, self.alignment
        self.task.start("Saving…", lambda _: keep_reference(run, alignment), self._kept)

    def _remove(self) -> None:
        run, question = (
            self._workspace.run,
            "Take the truth out of this run? That cannot be undone.",
        )
        if run and QMessageBox.question(self, "Remove", question) == QMessageBox.StandardButton.Yes:
            self.task.start("Saving…", lambda _: remove_reference(run), self._kept)

    def _kept(self, changed: Run) -> None:
        workspace, self.alignment = self._workspace, None
        if workspace.run and same_scan(workspace.run, changed):
            workspace.show_run(replace(workspace.run, truth=changed.truth))
        workspace.runs_changed.emit()
        now = "The photograph is now this run's truth."
        self.task.say("This run has no truth now." if changed.truth is None else now)

    def _update(self) -> None:
        if not self.isVisible():
            return
        run, found, loaded = self._workspace.run, self.alignment, self._loaded
        is_free = bool(run and not self._workspace.scan and not self.task.busy)
        here, there = map(len, self.points.values())
        self.choose_button.setEnabled(is_free)
        self.align_button.setEnabled(is_free and here == there >= 2)
        self.clear_button.setEnabled(bool(here or there))
        self.keep_button.setEnabled(is_free and found is not None)
        kept = run.turned_truth if run else None
        self.remove_button.setEnabled(
            bool(is_free and kept is not None and run and not run.virtual)
        )
        self.keep_button.setText("Keep as the truth" if kept is None else "Replace the truth")
        if found and loaded:
            self.outline.setData(*(found.outline[[0, 1, 2, 3, 0]] / loaded.scale).T)
        else:
            self.outline.clear()
        truth = found.truth if found else kept
        name = f"{truth_name(run)} of this run" if run and kept is not None else "Aligned"
        self.aligned.title.setText("Aligned" if found else name)
        if truth is None:
            self.aligned.clear()
        else:
            _show(self.aligned, truth)
        self._score(truth, "the photograph" if found else "the run's truth")

    def _score(self, truth: np.ndarray | None, against: str) -> None:
        answers = [answer for answer in self._views.shown.values() if answer]
        pictures = [
            picture
            for request, picture, _ in answers
            if picture and picture.recipe.shows == "image" and self._is_on_show(request.run)
        ]
        if truth is None or not pictures:
            self.scoring.request(None)
            show_text(self.scores, "")
            return
        each = ((picture.recipe.title, picture) for picture in pictures)
        self.scoring.request(
            lambda _: (
                f"Against {against}. "
                + ". ".join(f"{title}: {score(picture, truth)}" for title, picture in each)
            )
        )


def _show(view: ImageView, image: np.ndarray) -> None:
    view.set_image(grey(image), colour=image if image.shape[:-2] == (3,) else None)


def _load(run: Run, path: Path, progress: Progress) -> _Loaded:
    photo = read_image(path)
    shrinking = max(max(photo.shape) / _SHOWN_PIXELS, 1)
    rows, columns = (max(round(side / shrinking), 1) for side in photo.shape)
    with closing(ProcessSolver()) as solver:
        picture = picture_to_align(run, solver, progress)
    scale = np.divide(photo.shape, (rows, columns))[::-1]
    return _Loaded(run, picture, path, resize(photo, (rows, columns)), scale)


def _align_apart(loaded: _Loaded, points: np.ndarray | None, progress: Progress) -> Alignment:
    with closing(Child(low_priority=True)) as child:
        return child.call(align_file, loaded.picture, loaded.path, points, progress=progress)
