import threading
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from ghostbench.acquisition import ScanPlan
from ghostbench.app.gui.widgets import SettingsForm, TaskBar
from ghostbench.app.workflows.live import envelope


def test_a_form_gives_what_was_typed_and_names_what_is_wrong(qtbot):
    form = SettingsForm(ScanPlan(seed=7, settling=1 / 30))
    qtbot.addWidget(form)
    size = form.editors["size"].widget
    size.clear()
    qtbot.keyClicks(size, "54 x 98")
    assert form.value() == ScanPlan(size=(54, 98), seed=7, settling=1 / 30)
    qtbot.keyClicks(size, "x")
    assert "not a size" in form.problem.text()
    with pytest.raises(ValueError, match="not a size"):
        form.value()


def test_a_task_reports_its_error_and_can_be_cancelled(qtbot, wait):
    bar, results, began = TaskBar(), [], threading.Event()
    qtbot.addWidget(bar)

    def endless(progress):
        began.set()
        while True:
            progress(1, 2)
            time.sleep(0.001)

    bar.start("Working", endless, results.append)
    began.wait()
    bar.cancel()
    wait(lambda: not bar.busy)
    assert (bar.message.text(), results) == ("Cancelled.", [])
    bar.start("Working", lambda _: float("<b>"), results.append)
    wait(lambda: not bar.busy)
    assert "<b>" in bar.problem.text()


def test_a_long_signal_keeps_its_spikes_in_few_points():
    values = np.zeros(1_000_000)
    values[[123_456, 777_777, 5]] = 9, -4, np.nan
    numbers, shown = envelope(values)
    assert len(shown) <= 2000
    assert (shown.max(), shown.min()) == (9, -4)
    assert numbers[shown.argmax()] == pytest.approx(123_456, abs=1000)


def test_scrolling_over_a_drop_down_changes_nothing(qtbot, qapp):
    form = SettingsForm(ScanPlan(), suggestions={"patterns": ["multiscale", "pink"]})
    qtbot.addWidget(form)
    here, turn = QPointF(5, 5), QPoint(0, -120)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(here, here, QPoint(), turn, *keys, Qt.ScrollPhase.NoScrollPhase, False)
    qapp.sendEvent(form.editors["patterns"].widget, wheel)
    assert form.value().patterns == "multiscale"
