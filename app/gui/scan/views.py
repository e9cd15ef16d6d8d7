"""The pattern, the image, the network's output and the signal of the run on show."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSplitter, QVBoxLayout, QWidget

from ....analysis.held_out import held_out_score
from ....analysis.pictures import Recipe
from ....analysis.runs import same_scan
from ....reconstruction.registry import built_in_methods
from ....storage import Run
from ...workflows.live import Answer, LiveView, Pane, Request
from ...workflows.live import Signal as BucketSignal
from ..quality import QualityPanel
from ..widgets import ImageView, Newest
from ..workspace import Workspace
from .captions import CAPTION_HELP, caption
from .methods import image_methods, network_methods, recipe_for_weights
from .own_methods import OwnMethods
from .signal_plot import SignalPlot
from .sliders import ReplaySlider, SmoothingSlider

_NO_IMAGE = "Click Start to scan,\nor drop a run file here."
_NO_NETWORK = "The network's output appears here."


class ScanViews(QSplitter):
    pictures_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._workspace = workspace
        self.live = LiveView()
        self.pattern = ImageView("Pattern")
        self.truth = ImageView("Truth (simulated)")
        self.image = ImageView("Image", _NO_IMAGE, colour_bar=True)
        self.network = ImageView("Network", _NO_NETWORK, colour_bar=True)
        self.image_method, self.network_method = image_methods(), network_methods()
        self.own_methods = OwnMethods(workspace, self.image_method, self.network_method)
        self.signal = SignalPlot()
        self.quality = QualityPanel(workspace, self)
        self.used = ReplaySlider("Readings used", "Replay the run at a lower ratio")
        self.frame = ReplaySlider("Frame", "Scrub through the video")
        self.smoothing = SmoothingSlider()
        self.shown: dict[ImageView, Answer | None] = {self.image: None, self.network: None}
        self._solving = {view: QProgressBar(textVisible=False) for view in self.shown}
        self._signal_shown: BucketSignal | None = None
        self._run_shown: Run | None = None
        self._marks = np.empty(0, int)
        self.scoring = Newest(self, lambda text: self.image.set_caption(*text), lambda _: None)
        self.colour_map = "gray"
        self._lay_out()

        self._poll = QTimer(self, interval=8)
        self._poll.timeout.connect(self._draw)
        for changed in (
            self.image_method.changed,
            self.network_method.changed,
            self.own_methods.edited,
            self.used.changed,
            self.frame.changed,
            self.smoothing.changed,
            self.signal.raw.toggled,
        ):
            changed.connect(lambda *_: self._request())
        self.frame.changed.connect(lambda: self._mark(self._marks))
        self.quality.marks_changed.connect(self._mark)
        workspace.run_changed.connect(self._show_run)
        workspace.scan_progressed.connect(self._show_pattern)
        workspace.object_changed.connect(self._show_truth)
        workspace.bench_changed.connect(self._show_truth)
        workspace.preset_changed.connect(self._use_preset)
        workspace.weights_chosen.connect(self._use_weights)
        self._use_preset()
        self._show_truth()

    @property
    def settled(self) -> bool:
        """The pictures on screen are those of the current run and choices."""
        return not self._poll.isActive()

    @property
    def image_recipe(self) -> Recipe:
        recipe, smoothing = self.image_method.recipe or Recipe(), self.smoothing.value
        if smoothing != 1 and _takes_smoothing(recipe):
            return recipe.with_settings(smoothing=smoothing)
        return recipe

    @property
    def network_recipe(self) -> Recipe | None:
        recipe = self.network_method.recipe
        return recipe and replace(recipe, image=self.image_recipe)

    def fit(self) -> None:
        for view in (self.pattern, self.truth, self.image, self.network):
            view.fit()

    def set_colour_map(self, name: str) -> None:
        self.colour_map = name
        for view in (self.truth, self.image, self.network):
            view.set_colour_map(name)

    def _lay_out(self) -> None:
        for view, box in {self.image: self.image_method, self.network: self.network_method}.items():
            for widget in (self._solving[view], box, box.settings_button):
                view.header.addWidget(widget)
            self._solving[view].setMaximumSize(100, 10)
            self._solving[view].hide()
            view.caption.setToolTip(CAPTION_HELP)
        inputs, trace = QWidget(), QWidget()
        column = QVBoxLayout(inputs)
        column.addWidget(self.pattern, 1)
        column.addWidget(self.truth, 1)
        sliders = QHBoxLayout()
        sliders.addWidget(self.used, 3)
        sliders.addWidget(self.smoothing, 2)
        rows = QVBoxLayout(trace)
        rows.addWidget(self.signal, 1)
        rows.addLayout(sliders)
        rows.addWidget(self.frame)
        for layout in (column, rows):
            layout.setContentsMargins(0, 0, 0, 4)
        for view in (self.pattern, self.truth):
            view.caption.hide()
        self.frame.hide()
        for name, widths in {
            "pictures": {inputs: 200, self.image: 420, self.network: 420},
            "signal": {trace: 740, self.quality: 300},
        }.items():
            row = QSplitter(childrenCollapsible=False)
            row.setObjectName(name)
            for widget in widths:
                row.addWidget(widget)
            row.setSizes([10 * width for width in widths.values()])
            self.addWidget(row)
        self.setObjectName("views")
        self.setChildrenCollapsible(False)
        self.setSizes([4600, 2200])

    def _use_preset(self) -> None:
        preset = self._workspace.preset
        self.image_method.choose(Recipe(preset.image_method))
        self.network_method.choose(Recipe(preset.network_method, preset.network_shows))

    def _use_weights(self, path: Path) -> None:
        try:
            self.network_method.choose(recipe_for_weights(path))
            self._request()
        except ValueError as error:
            self._workspace.report(error)

    def _show_run(self) -> None:
        run = self._workspace.run
        earlier, self._run_shown = self._run_shown, run
        if not same_scan(earlier, run):
            self.used.reset()
            self.frame.reset()
            self._show_truth()
            self.pattern.clear()
        self._request()

    def _show_truth(self) -> None:
        run, station = self._workspace.run, self._workspace.station
        scene = None if station.config.kind == "real" else station.scene
        truth = run.turned_truth if run else scene
        self.truth.setVisible(truth is not None)
        if truth is not None:
            self.truth.set_image(truth.mean(axis=0) if truth.ndim == 3 else truth, (0, 1))

    def _show_pattern(self) -> None:
        scan = self._workspace.scan
        pattern = scan.progress.pattern if scan else None
        if pattern is not None and pattern is not self.pattern.image:
            self._show_transmission(pattern)

    def _show_transmission(self, pattern: np.ndarray) -> None:
        run = self._workspace.run
        pattern = run.orientation.apply(pattern) if run else pattern
        self.pattern.set_image(pattern, (min(0.0, float(pattern.min())), 1))

    def _mark(self, indices: np.ndarray) -> None:
        """Only a video's last whole frame is diagnosed."""
        self._marks = indices
        self.signal.mark(indices if self.frame.value is None else [])

    def _request(self) -> None:
        run, frame = self._workspace.run, self.frame.value
        self._workspace.frame = frame and frame - 1
        self.signal.show_cut(self.used.value)
        self.smoothing.setEnabled(_takes_smoothing(self.image_recipe))
        self.live.show(
            run
            and Request(
                run,
                self.image_recipe,
                self.network_recipe,
                count=self.used.value,
                frame=self._workspace.frame,
                live=self._workspace.scan is not None,
                raw_signal=self.signal.raw.isChecked(),
                edits=self.own_methods.edits,
            )
        )
        if not self._poll.isActive():
            self._poll.start()

    def _draw(self) -> None:
        live, run = self.live, self._workspace.run
        if not live.busy:
            self._poll.stop()
        if (signal := live.signal) is not self._signal_shown:
            self._signal_shown = signal
            self.signal.show_signal(signal, len(run.planned_patterns) if run else 0)
            self.frame.setVisible(bool(signal and signal.frames > 1))
            if signal:
                self.used.set_total(signal.readings)
                self.frame.set_total(signal.frames)
            if signal and run and not self._workspace.scan:
                last_used = self.used.slider.value() - 1
                self._show_transmission(run.planned_patterns[last_used])
        waiting = "Waiting for readings…" if self._workspace.scan else ""
        self._draw_pane(self.image, live.image, waiting or (_NO_IMAGE if not run else ""))
        loading = live.image.answer and self.network_method.recipe
        self._draw_pane(self.network, live.network, "Loading…" if loading else _NO_NETWORK)

    def _draw_pane(self, view: ImageView, pane: Pane, placeholder: str) -> None:
        answer, slow, bar = pane.answer, pane.slow_progress, self._solving[view]
        bar.setVisible(slow is not None)
        if slow:
            bar.setRange(0, slow[1])
            bar.setValue(slow[0])
        if answer is None:
            view.clear(placeholder)
        if pane.solver.news:
            view.set_caption(pane.solver.news, True)
        if answer is self.shown[view]:
            return
        self.shown[view], picture = answer, answer and answer.picture
        view.set_note(f"Expects: {picture.expects}" if picture and picture.expects else "")
        if picture:
            view.set_image(picture.values, picture.levels, picture.unit)
            view.set_caption(*caption(picture))
        elif answer:
            view.clear(answer.problem)
        if view is self.image:
            self._score(answer)
        self.pictures_changed.emit()

    def _score(self, answer: Answer | None) -> None:
        if answer and (picture := answer.picture) and not answer.request.live:
            run = answer.request.shown_run
            self.scoring.request(lambda _: caption(picture, held_out_score(run, picture)))
        elif self.scoring.busy:
            self.scoring.request(None)


def _takes_smoothing(recipe: Recipe) -> bool:
    method = built_in_methods().get(recipe.name)
    return method is not None and "smoothing" in method.Settings.model_fields
