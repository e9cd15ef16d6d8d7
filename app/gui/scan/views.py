"""The pattern, the image, the network's output and the signal of the run on show."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSplitter, QVBoxLayout, QWidget

from ....analysis.held_out import held_out_score
from ....analysis.pictures import Recipe
from ....analysis.runs import same_scan, truth_name
from ....drivers.simulation.spectrum import simulated_channels
from ....reconstruction import Orientation
from ....reconstruction.registry import built_in_methods
from ....storage import Run
from ...workflows.live import Answer, LiveView, Pane, Request
from ...workflows.live import Signal as BucketSignal
from ..preferences import Preferences
from ..quality import QualityPanel
from ..widgets import ImageView, Newest, PictureMenu
from ..workspace import Workspace
from .captions import CAPTION_HELP, caption
from .channels import ChannelPanel
from .linking import SharedScale, link_zoom
from .methods import image_methods, network_methods, recipe_for_weights
from .own_methods import OwnMethods
from .signal_plot import SignalPlot
from .sliders import ReplaySlider, SmoothingSlider
from .turning import Turning

_NO_IMAGE = "Click Start to scan,\nor drop a run file here."
_NO_NETWORK = "The network's output appears here."
_SOLVING = "Solving…"
_CHANNELS_MILLISECONDS = 55
"""Between looks at a scan with channels. More often would only take time from the scan."""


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
        self.panes = self.pattern, self.truth, self.image, self.network
        self.picture_menus = {
            view: PictureMenu(
                view, partial(self._suggest_name, view), workspace.notify, workspace.report
            )
            for view in self.panes
        }
        link_zoom(self.panes)
        self.shared_scale = SharedScale(self.image, self.network)
        self.turning = Turning(workspace, self)
        self.channels = ChannelPanel(self.image)
        self.channels.offer_white(self.picture_menus[self.image])
        self.image_method, self.network_method = image_methods(), network_methods()
        self.own_methods = OwnMethods(workspace, self.image_method, self.network_method)
        self.signal = SignalPlot()
        self.quality = QualityPanel(workspace, self)
        self.used = ReplaySlider("Readings used", "Replay the run at a lower ratio")
        self.frame = ReplaySlider("Frame", "Scrub through the video")
        self.smoothing = SmoothingSlider()
        self.shown: dict[ImageView, Answer | None] = {self.image: None, self.network: None}
        """The pictures on screen: turned, and of the band on show."""
        self._drawn = dict(self.shown)
        self._grid: object = None
        self._pattern_shown: np.ndarray | None = None
        self._solving = {view: QProgressBar(textVisible=False) for view in self.shown}
        self._signal_shown: BucketSignal | None = None
        self._run_shown: Run | None = None
        self._marks = np.empty(0, int)
        self.scoring = Newest(self, lambda text: self.image.set_caption(*text), lambda _: None)
        self.colour_map = "gray"
        self._lay_out()

        self._poll = QTimer(self, interval=8)
        self._poll.timeout.connect(self._draw)
        self._next_look = QTimer(self, interval=_CHANNELS_MILLISECONDS, singleShot=True)
        self._next_look.setTimerType(Qt.TimerType.PreciseTimer)
        for changed in (
            self._next_look.timeout,
            self.image_method.changed,
            self.network_method.changed,
            self.own_methods.edited,
            self.used.changed,
            self.frame.changed,
            self.smoothing.changed,
            self.signal.raw.toggled,
            self.channels.changed,
        ):
            changed.connect(lambda *_: self._request())
        self.frame.changed.connect(lambda: self._mark(self._marks))
        self.channels.changed.connect(self._show_truth)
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
        return not (self._poll.isActive() or self._next_look.isActive())

    @property
    def image_recipe(self) -> Recipe:
        recipe, smoothing = self.image_method.recipe or Recipe(), self.smoothing.value
        if smoothing != 1 and _takes_smoothing(recipe):
            recipe = recipe.with_settings(smoothing=smoothing)
        return replace(recipe, channels=self.channels.chosen)

    @property
    def network_recipe(self) -> Recipe | None:
        recipe, image = self.network_method.recipe, replace(self.image_recipe, channels=None)
        return recipe and replace(recipe, image=image, channels=self.channels.chosen)

    def choose_image_method(self, recipe: Recipe) -> None:
        """The reverse of `image_recipe`: any smoothing goes to its slider."""
        settings = dict(recipe.settings)
        self.smoothing.set_value(settings.pop("smoothing", 1) if _takes_smoothing(recipe) else 1)
        self.image_method.choose(replace(recipe, settings=settings))

    def fit(self) -> None:
        for view in self.panes:
            view.fit()

    def set_colour_map(self, name: str) -> None:
        self.colour_map = name
        for view in (self.truth, self.image, self.network):
            view.set_display(replace(view.display, colour_map=name))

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
        plots = QHBoxLayout()
        plots.addWidget(self.signal, 1)
        plots.addWidget(self.channels, 1)
        rows.addLayout(plots, 1)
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
        self.choose_image_method(preset.image)
        self.network_method.choose(preset.network)

    def _use_weights(self, path: Path) -> None:
        try:
            self.network_method.choose(recipe_for_weights(path))
            self._request()
        except ValueError as error:
            self._workspace.report(error)

    def _suggest_name(self, view: ImageView) -> Path:
        run, what = self._workspace.run, view.title.text().split()[0].lower()
        folder = Path(Preferences().get("save_folder", str(self._workspace.runs_folder)))
        return folder / f"{run.path.stem if run and run.path else 'run'}_{what}"

    def _show_run(self) -> None:
        run = self._workspace.run
        earlier, self._run_shown = self._run_shown, run
        if run:
            self.channels.set_channels(run.channels)
        if is_new := not same_scan(earlier, run):
            self.used.reset()
            self.frame.reset()
            self.pattern.clear()
        if run:
            grid = run.planned_patterns.image_shape, run.field, run.orientation
            if grid != self._grid:
                self._grid, is_new = grid, True
                self.fit()
        for view in self.panes:
            view.pixel_size = run and run.pixel_size
        if is_new or (run and earlier and run.truth is not earlier.truth):
            self._show_truth()
        if is_new or not (run and run.has_channels and self._workspace.scan):
            self._request()
        elif not self._next_look.isActive():
            self._next_look.start()

    def _show_truth(self) -> None:
        run, station = self._workspace.run, self._workspace.station
        if run:
            truth, orientation = run.truth, run.orientation
        else:
            truth = None if station.config.kind == "real" else station.scene
            orientation = Orientation(station.config.rotate, station.config.flip)
            self.channels.set_channels(simulated_channels(station.config.simulation.channels))
        self.truth.setVisible(truth is not None)
        is_measured = run and truth_name(run) == "Reference"
        self.truth.title.setText("Reference" if is_measured else "Truth (simulated)")
        if truth is not None:
            image, colour = self.channels.view_of_truth(truth)
            colour = None if colour is None else orientation.apply(colour)
            self.truth.set_image(orientation.apply(image), (0, 1), colour=colour)

    def _show_pattern(self) -> None:
        scan = self._workspace.scan
        pattern = scan.progress.pattern if scan else None
        if pattern is not None and pattern is not self._pattern_shown:
            self._show_transmission(pattern)

    def _show_transmission(self, pattern: np.ndarray) -> None:
        self._pattern_shown, run = pattern, self._workspace.run
        turned = run.orientation.apply(pattern) if run else pattern
        self.pattern.set_image(turned, (min(0.0, float(pattern.min())), 1))

    def _mark(self, indices: np.ndarray) -> None:
        """Only a video's last whole frame is diagnosed."""
        self._marks = indices
        self.signal.mark(indices if self.frame.value is None else [])

    def _request(self) -> None:
        run, frame = self._workspace.run, self.frame.value
        self._next_look.stop()
        self._workspace.frame = frame and frame - 1
        self.signal.show_cut(self.used.value)
        self.smoothing.setEnabled(_takes_smoothing(self.image_recipe))
        self.live.show(
            run
            and Request(
                run,
                replace(self.image_recipe, channels=None),
                self.network_recipe,
                count=self.used.value,
                frame=self._workspace.frame,
                live=self._workspace.scan is not None,
                raw_signal=self.signal.raw.isChecked(),
                edits=self.own_methods.edits,
                channels=self.channels.chosen,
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
        waiting = "Waiting for readings…" if self._workspace.scan else _NO_IMAGE
        self._draw_pane(self.image, live.image, _SOLVING if run else waiting)
        is_due = run and self.network_method.recipe
        self._draw_pane(self.network, live.network, _SOLVING if is_due else _NO_NETWORK)

    def _draw_pane(self, view: ImageView, pane: Pane, placeholder: str) -> None:
        answer, slow, bar = pane.answer, pane.slow_progress, self._solving[view]
        bar.setVisible(slow is not None)
        if slow:
            bar.setRange(0, slow[1])
            bar.setValue(slow[0])
        if answer and not answer.picture and pane.is_outdated:
            answer = None  # The problem may be over.
        if answer is None:
            view.clear(placeholder)
        # Dimming would hide a slow method's pictures for the whole of a scan.
        view.set_outdated(pane.is_outdated, dim=not self.live.only_trails(pane))
        if pane.solver.news:
            view.set_caption(pane.solver.news, True)
        if answer is self._drawn[view]:
            return
        self._drawn[view], self.shown[view] = answer, answer and _as_asked(answer)
        self._draw_answer(view, self.shown[view])
        self.pictures_changed.emit()

    def _draw_answer(self, view: ImageView, answer: Answer | None) -> None:
        picture = answer and answer.picture
        view.set_note(f"Expects: {picture.expects}" if picture and picture.expects else "")
        if answer and picture:
            run, colour = answer.request.run, self.channels.colours_of(picture.cube)
            # Without a unit, each method has a scale of its own.
            scale = picture.unit or picture.method
            view.set_image(
                picture.values,
                picture.levels,
                picture.unit,
                colour=colour,
                uncertainty=picture.uncertainty,
                subject=(run.started, scale, picture.recipe.channels, colour is None),
            )
            picture = picture if colour is None else replace(picture, channels=())
            view.set_caption(*caption(picture, run.planned_patterns.pairs))
        elif answer:
            view.clear(answer.problem)
        if view is self.image:
            self.channels.show_cube(picture and picture.cube, bool(picture and picture.unit))
            self._score(answer)

    def _score(self, answer: Answer | None) -> None:
        picture = answer and answer.picture
        if answer and picture and not (answer.request.live or picture.cube):
            run = answer.request.shown_run
            pairs = run.planned_patterns.pairs
            self.scoring.request(lambda _: caption(picture, pairs, held_out_score(run, picture)))
        elif self.scoring.busy:
            self.scoring.request(None)


def _as_asked(answer: Answer) -> Answer:
    """With the orientation and the band of its request, which need no new solve."""
    (request, picture, _), chosen = answer, answer.request.channels
    if picture is None:
        return answer
    picture = picture.turned(request.run.orientation)
    picture = picture.part(request.run.channels, chosen) if chosen else picture
    return answer._replace(
        picture=replace(picture, recipe=replace(picture.recipe, channels=chosen))
    )


def _takes_smoothing(recipe: Recipe) -> bool:
    method = built_in_methods().get(recipe.name)
    return method is not None and "smoothing" in method.Settings.model_fields
