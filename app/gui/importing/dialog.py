"""Import with a preview that follows the options."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QHideEvent
from PySide6.QtWidgets import QFileDialog, QListWidget, QPlainTextEdit, QSizePolicy, QWidget

from ....acquisition.scanning import next_run_path
from ....analysis.importing import (
    REPORT_NAME,
    FileReport,
    Preview,
    files_to_import,
    holds_many,
    import_files,
    preview,
    sample_file,
)
from ....common.errors import explain
from ....common.messages import for_window
from ....common.progress import Progress
from ....storage import save_run
from ....storage.importing import Importer, ImportOptions
from ....storage.importing.options import load_options, save_options
from ....storage.importing.suggestions import NOTHING_FITS, Suggestion, doubts_of, suggest
from ..dialogs import TaskDialog
from ..widgets import ImageView, Newest, button, column, plain_label, row, scrolling, show_text
from ..workspace import Workspace
from .options_panel import OptionsPanel
from .trace_plot import TracePlot

# Suggestions vary these themselves, so a change to one of them does not call for new ones.
_SUGGESTED = {
    "patterns",
    "pairs",
    "pair_order",
    "signed",
    "transpose",
    "pattern_axis",
    "column",
    "channels",
    "steps",
    "key",
    "frame",
}
_OPTIONS_FILTER = "Import options (*.toml)"


class ImportDialog(TaskDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Import readings", workspace, parent, (1080, 660))
        self.setAcceptDrops(True)
        self._importer = Importer()
        self._source: Path | None = None
        self._suggested: list[Suggestion] = []
        self._suggested_for: object = None
        self._asked: dict[str, Any] = {}  # The options that the suggestions started from.
        self._guessed: dict[str, Any] = {}  # What the suggestion in use added to the options.
        self._best: dict[str, Any] = {}  # The choices of the suggestion that was applied unasked.
        self._loaded: ImportOptions | None = None
        self._previous = ImportOptions()
        self.previewing = Newest(self, self._show_preview, self._show_failure)
        self.suggesting = Newest(
            self, lambda found: self._show_suggestions(*found), lambda _: self._show_suggestions([])
        )

        self.panel = OptionsPanel()
        self.panel.source_chosen.connect(self.open_path)
        self.panel.changed.connect(self._refresh)
        self.picture = ImageView("Preview", "Choose a file of readings.")
        self.suggestions = QListWidget()
        self.suggestions.setWordWrap(True)
        self.suggestions.setSpacing(3)
        self.suggestions.currentRowChanged.connect(self._use_suggestion)
        self._hint = plain_label(role="muted")
        self.choice_warning = plain_label(role="problem")
        self._plot_place = QWidget()
        self.summary, self.problem = plain_label(), plain_label(role="problem")
        self.warning = plain_label(role="problem")
        self.report = QPlainTextEdit(readOnly=True)
        self.import_button = button("Import", self._import)
        self.reset_button = button("Reset", lambda: self._start_from(ImportOptions()))
        self.previous_button = button("As last file", lambda: self._start_from(self._previous))
        self.previous_button.setToolTip("Use the options of the file that was open before")
        self.previous_button.setEnabled(False)
        self._lay_out()
        self._show_preview(Preview(np.empty(0)))

    @cached_property
    def plot(self) -> TracePlot:
        """Built for the first file, since it takes as long as the rest of the dialog."""
        plot = TracePlot()
        plot.moved.connect(lambda skip, period: self.panel.form.enter(skip=skip, period=period))
        self._plot_place.setLayout(column(plot, margin=0))
        return plot

    def open_path(self, path: Path) -> None:
        """Show a file of readings, or a folder of them by its first file.

        The last file's options are dropped, unless they were loaded as they stand.
        """
        is_another, self._source = self._source not in (None, Path(path)), Path(path)
        self.panel.source.setText(str(path))
        self.import_button.setText("Import")
        self.report.hide()
        self._suggested_for, is_loaded = None, False
        with suppress(ValueError, OSError):
            if is_another:
                self._previous = self.panel.options()
                self.previous_button.setEnabled(True)
                is_loaded = self._previous == self._loaded
            if holds_many(self._source):
                self.import_button.setText("Import all…")
        if is_another and not is_loaded:
            self._start_from(ImportOptions())
        else:
            self._refresh()

    def import_folder(self, target: Path) -> None:
        source, options = self._source, self.panel.options()
        assert source

        def work(progress: Progress) -> list[FileReport]:
            return import_files(files_to_import(source, options), options, target, False, progress)

        self.task.start("Importing…", work, lambda reports: self._show_report(reports, target))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(event.mimeData().urls()[0].toLocalFile())
        if path.suffix.lower() == ".toml":
            self._load_options(path)
        else:
            self.open_path(path)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.previewing.request(None)
            self.suggesting.request(None)
        super().hideEvent(event)

    def _lay_out(self) -> None:
        heading = plain_label("Options that fit", "heading")
        advice = column(
            heading, self.suggestions, self.choice_warning, self._hint, grows=self.suggestions
        )
        top = row(self.picture, advice, grows={self.picture: 3, advice: 2})
        # Beside wrapped text Qt takes a preferred height as the least, and would cut the warnings.
        for yielding in (self.picture, self.suggestions):
            yielding.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        texts = self.report, self.summary, self.warning, self.problem
        results = column(top, self._plot_place, *texts, grows={top: 3, self._plot_place: 2})
        self.report.setMaximumHeight(130)
        self.report.hide()
        sides = row(scrolling(self.panel, 340), results, grows=results)
        load = button("Load options…", self._choose_options)
        save = button("Save options…", self._save_options)
        tail = self.task, self.import_button, self.close_button
        buttons = row(load, save, self.previous_button, self.reset_button, *tail, grows=self.task)
        self.setLayout(column(sides, buttons, grows=sides))

    def _refresh(self) -> None:
        self.import_button.setEnabled(False)
        source, importer = self._source, self._importer
        try:
            options = self.panel.options()
        except ValueError:
            self.previewing.request(None)  # The form names the bad value.
            return
        if source is None:
            return
        self.picture.caption.setText("Reading…")
        self.previewing.request(lambda progress: preview(importer, source, options, progress))
        asked = self._without_guesses(options)
        fixed = (asked.model_dump(exclude=_SUGGESTED), asked.pattern_file)
        if fixed != self._suggested_for:
            self._suggested_for, self._suggested, self._asked = fixed, [], asked.changed()
            self.suggestions.clear()
            self._hint.setText("Trying options…")
            show_text(self.choice_warning, "")
            self.suggesting.request(lambda progress: _suggest(importer, source, asked, progress))

    def _without_guesses(self, options: ImportOptions) -> ImportOptions:
        """The user's own options. An earlier suggestion must not narrow the search for the next."""
        own = {k: v for k, v in options.changed().items() if self._guessed.get(k) != v}
        return ImportOptions(**own)

    def _start_from(self, options: ImportOptions) -> None:
        self._guessed, self._best, self._suggested_for = {}, {}, None
        self.panel.set_options(options)

    def _show_preview(self, shown: Preview) -> None:
        if shown.image is None:
            self.picture.clear("No picture with these options." if self._source else None)
        else:
            self.picture.set_image(shown.image)
            self.picture.caption.setText(shown.file)
        if self._source:
            is_adjustable = not self.panel.form.editors["trigger"].read()
            self.plot.show_values(shown.values, shown.cuts, is_adjustable)
        show_text(self.summary, shown.summary, ImportOptions)
        show_text(self.warning, shown.warning, ImportOptions)
        show_text(self.problem, shown.problem, ImportOptions)
        self.import_button.setEnabled(shown.image is not None)

    def _show_failure(self, error: BaseException) -> None:
        self._show_preview(Preview(np.empty(0), problem=explain(error)))

    def _show_suggestions(self, suggestions: list[Suggestion], warning: str = "") -> None:
        self._suggested = suggestions
        self.suggestions.addItems([_in_words(suggestion) for suggestion in suggestions])
        show_text(self.choice_warning, warning)
        self._hint.setText(
            "If the picture is flipped about its diagonal, tick “Transpose”: the readings "
            "cannot tell."
            if suggestions
            else for_window(NOTHING_FITS, ImportOptions)
        )
        with suppress(ValueError):
            options = self.panel.options()
            if suggestions and (not options.patterns or _choices(options) == self._best):
                self._best = _choices(suggestions[0].options)
                self.suggestions.setCurrentRow(0)

    def _use_suggestion(self, index: int) -> None:
        if 0 <= index < len(self._suggested):
            options = self._suggested[index].options
            self._guessed = {k: v for k, v in options.changed().items() if self._asked.get(k) != v}
            self.panel.set_options(options)

    def _import(self) -> None:
        source, options, importer = self._source, self.panel.options(), self._importer
        assert source
        if holds_many(source):
            start = str(self._workspace.runs_folder)
            if target := QFileDialog.getExistingDirectory(self, "Save the runs in", start):
                self.import_folder(Path(target))
            return

        def work(progress: Progress) -> Path:
            run, path = importer.load(source, options, progress).run, next_run_path(source.stem)
            save_run(run, path)
            return path

        self.task.start("Importing…", work, self._show_run)

    def _show_run(self, path: Path) -> None:
        self._workspace.runs_changed.emit()
        self._workspace.notify(f"Imported as {path.name}. {self.warning.text()}".strip())
        if not self._workspace.scan:
            self._workspace.open_run(path)
        self.accept()

    def _show_report(self, reports: list[FileReport], folder: Path) -> None:
        self._workspace.runs_changed.emit()
        refused_first = sorted(reports, key=lambda report: report.run is not None)
        self.report.setPlainText(
            "\n".join(
                f"{'Imported' if report.run else 'REFUSED'} {report.source.name}: "
                + for_window(report.message, ImportOptions)
                for report in refused_first
            )
        )
        self.report.show()
        imported = sum(report.run is not None for report in reports)
        self.task.say(f"Imported {imported} of {len(reports)} files; see {folder / REPORT_NAME}.")

    def _choose_options(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Load options", "", _OPTIONS_FILTER)[0]:
            self._load_options(Path(path))

    def _load_options(self, path: Path) -> None:
        with self.reporting_mistakes():
            self._loaded = load_options(path)
            self._start_from(self._loaded)

    def _save_options(self) -> None:
        path = QFileDialog.getSaveFileName(self, "Save options", "import.toml", _OPTIONS_FILTER)[0]
        if path:
            with self.reporting_mistakes():
                save_options(self.panel.options(), Path(path), force=True)  # The dialog has asked.
                self.task.say(f"Saved {path}.")


def _suggest(
    importer: Importer, source: Path, options: ImportOptions, progress: Progress
) -> tuple[list[Suggestion], str]:
    """The suggestions, and what they had to choose without a clear reason."""
    path = sample_file(source, options)
    found = suggest(importer, path, options, progress)
    return found, " ".join(doubts_of(found, importer, path, options)) if found else ""


def _choices(options: ImportOptions) -> dict[str, Any]:
    return options.model_dump(include={*_SUGGESTED, "size", "order"})


def _in_words(suggestion: Suggestion) -> str:
    options = suggestion.options
    family = f"{options.patterns} patterns" if options.patterns else "As the scan's files say"
    parts = [
        "The file's patterns" if options.pattern_file else family,
        options.size and f"{options.size[0]} x {options.size[1]}",
        options.pairs and ("pairs in two halves" if options.pair_order == "halves" else "in pairs"),
        options.signed and "signed differences",
        options.trace and "a continuous trace",
        options.steps and f"{options.steps} phase steps",
        options.order and not options.order_file and f"{options.order} order",
        options.channels and "columns as channels",
        options.transpose and "transposed",
        options.pattern_axis and f"counted along the {options.pattern_axis} axis",
        options.key and f"variable {options.key}",
        options.frame and f"frame {options.frame}",
        {"sum": "columns added up", "all": "all columns"}.get(options.column or "")
        or (options.column and f"column {options.column}"),
    ]
    return ", ".join(part for part in parts if part)
