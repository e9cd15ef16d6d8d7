"""However a script ends in mid-scan, the LED goes out and the run is closed."""

import signal
import subprocess
import sys

import pytest

from ghostbench.storage import load_run

SCRIPT = """
import os, signal, sys, time
from ghostbench.acquisition import Scan, ScanPlan, Station
from ghostbench.drivers import program_end
from ghostbench.drivers.bench import BenchConfig, Choice
from ghostbench.drivers.projectors.dlpc350 import Dlpc350

enable_leds = Dlpc350.enable_leds
Dlpc350.enable_leds = lambda board, on: (enable_leds(board, on), print(on, flush=True))
station = Station(BenchConfig(emulated=True, projector=Choice(driver="lightcrafter4500")))
scan = Scan(ScanPlan(size=(8, 8), count=64, repeats=10_000), sys.argv[1])
station.submit(scan.run, scan.stop)
while scan.progress.done < 5:
    assert scan.progress.state != "failed"
    time.sleep(0.01)
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows does not send these")


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("", 0),
        # What Windows does when the console is closed.
        ("program_end._on_console_event(2); os._exit(7)", 7),
        pytest.param("signal.raise_signal(signal.SIGTERM)", 128 + signal.SIGTERM, marks=posix_only),
        pytest.param("signal.raise_signal(signal.SIGHUP)", 129, marks=posix_only),
    ],
)
def test_the_led_goes_out_and_the_run_is_closed(tmp_path, ending, status):
    path = tmp_path / "run.h5"
    command = [sys.executable, "-c", SCRIPT + ending, path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (status, "")
    led = result.stdout.split()
    assert "True" in led
    assert led[-1] == "False"
    run = load_run(path)
    assert run.status == "stopped"
    assert len(run.readings) >= 5
