import os
import subprocess
import sys

import pytest

from ghostbench.app.cli.main import COMMANDS

linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="other systems always have a display"
)


def ghostbench(*arguments, before="", **environment):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    inherited = {name: value for name, value in os.environ.items() if name not in hidden}
    code = f"import sys\n{before}\nfrom ghostbench.app.cli.main import main\nsys.exit(main())"
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    assert command in cli("--help")[1]
    status, out, _ = cli(command, "--help")
    assert status == 0
    assert out.startswith(f"usage: ghostbench {command}")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not report a broken pipe")
def test_a_reader_that_has_had_enough_gets_no_complaint():
    result = ghostbench(
        "--version", before="import os; r, w = os.pipe(); os.dup2(w, 1); os.close(r)"
    )
    assert (result.returncode, result.stderr) == (1, "")


def test_any_other_broken_pipe_is_reported(cli, monkeypatch):
    def fail(args):
        raise BrokenPipeError(32, "Broken pipe")

    monkeypatch.setattr("ghostbench.app.cli.info.run", fail)
    assert "Broken pipe" in cli("info", "run.h5")[2]


@linux_only
def test_no_display_points_to_the_command_line():
    result = ghostbench()
    assert result.returncode == 1
    assert "no display" in result.stderr
    assert "ghostbench scan" in result.stderr


@linux_only
def test_a_platform_that_cannot_start_does_not_abort():
    result = ghostbench(QT_QPA_PLATFORM="xcb")
    assert result.returncode == 1
    assert "ghostbench scan" in result.stderr


def test_a_missing_qt_library_is_named():
    lacking = """
class Lacking:
    def find_spec(self, name, *_):
        if name == "PySide6.QtWidgets":
            raise ImportError("libEGL.so.1: cannot open shared object file")
sys.meta_path.insert(0, Lacking())
"""
    result = ghostbench(before=lacking, QT_QPA_PLATFORM="offscreen")
    assert "libEGL.so.1, which is missing" in result.stderr
    assert "Traceback" not in result.stderr


@linux_only
def test_the_window_opens_without_torch_and_quits_on_a_signal():
    stop_once_shown = """
import atexit, signal
from ghostbench.app.gui.main_window import MainWindow
MainWindow.showEvent = lambda *_: signal.setitimer(signal.ITIMER_REAL, 0.5)
signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGTERM))
atexit.register(lambda: print("torch" in sys.modules))
"""
    result = ghostbench(before=stop_once_shown, QT_QPA_PLATFORM="offscreen")
    assert (result.returncode, result.stdout, result.stderr) == (0, "False\n", "")
