import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from ghostbench.drivers.clock import VirtualClock
from ghostbench.drivers.emulators.video import OffscreenWindow
from ghostbench.drivers.errors import InstrumentError, ReadingFailed
from ghostbench.drivers.pattern_window import process
from ghostbench.drivers.pattern_window.client import PatternWindow, ScreenInfo, choose_screen
from ghostbench.drivers.projectors.mosaic import Mosaic
from ghostbench.drivers.projectors.screen import Screen

MAIN = ScreenInfo("Laptop", 768, 1366, 60, True)
DLP = ScreenInfo("HDMI-1", 1140, 912, 60, False)
OFFICE = ScreenInfo("HDMI-2", 1080, 1920, 60, False)


def frames(rows, columns):
    """Noise in every pixel and bit, then uneven blocks."""
    rng = np.random.default_rng(0)
    noise = Mosaic.from_pixels(rng.integers(0, 2**24, (rows, columns), np.uint32))
    heights, widths = np.array([1, 7, rows - 9, 1]), np.array([3, columns - 4, 1])
    return [noise, Mosaic(rng.integers(0, 2**24, (4, 3), np.uint32), heights, widths)]


def assert_exact(child, name, shape):
    with closing(PatternWindow()) as window:
        window._start = lambda: child
        window.cover(choose_screen(window.screens(), name, shape), dark=0)
        drawn = child.call("read_back", frames(*shape))
        for sent, seen in zip(frames(*shape), drawn, strict=True):
            assert np.array_equal(seen.pixels(), sent.pixels())
        return window.has_opengl


@pytest.fixture
def offscreen():
    seen = []
    window = OffscreenWindow("DLP", (1140, 912), VirtualClock(), seen.append)
    window.seen = seen
    yield window
    window.close()


@pytest.mark.parametrize("scale", [1.25, 1.5])
def test_frames_are_exact_under_display_scaling(offscreen, scale, monkeypatch):
    monkeypatch.setenv("QT_SCALE_FACTOR", str(scale))
    offscreen.scale = scale
    offscreen.cover(choose_screen(offscreen.screens(), "DLP", (1140, 912)), dark=0)
    offscreen.present(frames(1140, 912))
    for sent, seen in zip(frames(1140, 912), offscreen.seen[1:], strict=True):
        assert np.array_equal(seen.pixels(), sent.pixels())


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
@pytest.mark.parametrize("scale", ["1", "2"])
@pytest.mark.parametrize("opengl", ["xcb_glx", "none"])
def test_frames_are_exact_on_a_real_display(opengl, scale, monkeypatch):
    # Scaling that cannot be turned off, as on macOS and Wayland, is left in force.
    monkeypatch.setattr(process, "_SCALING_VARIABLES", ())
    monkeypatch.setenv("QT_SCALE_FACTOR", scale)
    monkeypatch.setenv("QT_XCB_GL_INTEGRATION", opengl)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "456x570x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            has_opengl = assert_exact(process.WindowProcess("-platform", "xcb"), None, (570, 456))
        finally:
            server.terminate()
    if opengl != "none" and not has_opengl:
        pytest.skip("this X server has no OpenGL")
    assert has_opengl == (opengl != "none")


def test_the_screen_is_chosen_by_name_or_because_it_is_the_only_fit():
    assert choose_screen([MAIN, DLP, OFFICE], "HDMI-2") == OFFICE
    assert choose_screen([MAIN, DLP, OFFICE], None, (1140, 912)) == DLP
    assert choose_screen([OFFICE, MAIN], None) == OFFICE
    assert choose_screen([MAIN], "Laptop") == MAIN
    for screens, name, shape, message in [
        ([MAIN], None, None, "extend the desktop"),
        ([MAIN, DLP, OFFICE], None, None, "Several screens"),
        ([MAIN, DLP], "HDMI-2", None, r"no screen 'HDMI-2'.*HDMI-1 \(912 x 1140\)"),
        ([MAIN, DLP, OFFICE], "HDMI-2", (1140, 912), "at 912 x 1140"),
    ]:
        with pytest.raises(InstrumentError, match=message):
            choose_screen(screens, name, shape)


def test_discovery_lists_the_screens_besides_the_main_one(tmp_path, monkeypatch):
    screens = [{"name": "Acme", "x": 800 * n, "width": 800, "height": 600} for n in range(3)]
    (tmp_path / "screens.json").write_text(json.dumps({"screens": screens}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen:configfile=screens.json")
    names = {found.settings["screen"] for found in Screen.discover()}
    assert len(names) == 2
    assert names < {"Acme", "Acme #2", "Acme #3"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a desktop")
def test_without_a_desktop_there_is_advice_and_no_screen(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(InstrumentError, match="cannot reach a display"):
        Screen(Screen.Settings()).open()
    assert Screen.discover() == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
def test_a_hung_window_is_ended_and_replaced(offscreen, monkeypatch):
    offscreen.cover(choose_screen(offscreen.screens(), None), dark=0)
    offscreen._child.process.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(process, "_REPLY_TIMEOUT", 0.05)
        with pytest.raises(ReadingFailed, match="hangs"):
            offscreen.present(frames(1140, 912))
    offscreen.present([Mosaic.uniform(5, (1140, 912))])
    assert offscreen.seen[-1].cells.tolist() == [[5]]


@pytest.mark.skipif(sys.platform == "win32", reason="passes a descriptor to a grandchild")
def test_the_window_ends_when_its_parent_is_killed():
    # The window inherits the pipe's write end, so the pipe closes when the window has gone.
    reader, writer = os.pipe()
    parent = f"""
import functools, subprocess, sys
from ghostbench.drivers.pattern_window.client import PatternWindow
subprocess.Popen = functools.partial(subprocess.Popen, pass_fds=[{writer}])
window = PatternWindow()
window.cover(window.screens()[0], dark=0)
print("PySide6" in sys.modules, flush=True)
sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [writer]}
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    with subprocess.Popen([sys.executable, "-c", parent], env=environment, **pipes) as running:
        os.close(writer)
        assert running.stdout.readline().strip() == b"False"
        running.kill()
    with os.fdopen(reader, "rb") as pipe:
        assert pipe.read() == b""


@pytest.mark.parametrize(("listed", "rate"), [(60, 60), (59, 59.94), (119, 119.88), (59.95, 59.95)])
def test_a_rate_that_windows_cut_to_a_whole_number_is_restored(listed, rate):
    assert 1 / MAIN._replace(refresh_rate=listed).frame_period == pytest.approx(rate, abs=1e-3)
