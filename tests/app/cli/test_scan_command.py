import dataclasses
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from ghostbench.reconstruction import reconstruct
from ghostbench.storage import Recorder, load_run, save_run
from ghostbench.storage.exposures import Kind

SMALL = ("--size", "16x24", "--count", "40")
FIXTURES = Path(__file__).parents[2] / "storage" / "fixtures"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


def test_a_default_scan_of_the_box_gives_the_box(cli, path):
    status, out, err = cli("scan", "--out", path, "--object", "box")
    assert (status, out.strip()) == (0, str(path))
    assert "512 readings on the simulated bench" in err
    run = load_run(path)
    image = reconstruct(run.patterns, run.readings, dark=run.dark)
    assert np.corrcoef(image.ravel(), run.truth.ravel())[0, 1] > 0.95


def test_options_change_a_preset(cli, path):
    assert cli("scan", "--out", path, "--preset", "digits-0.8", "--ratio", "0.01")[0] == 0
    patterns = load_run(path).patterns
    assert (patterns.family, patterns.shape) == ("pink", (53, 54, 98))


def test_a_run_is_overwritten_only_by_force(cli, path):
    path.write_text("precious")
    assert "already exists" in cli("scan", "--out", path, *SMALL)[2]
    assert path.read_text() == "precious"
    assert cli("scan", "--out", path, *SMALL, "--force")[0] == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("--preset", "edges"),
        ("--object", "missing.png"),
        ("--sim", "nois=1"),
        ("--count", "5", "--ratio", "0.1"),
        ("--patterns", "walsh", "--size", "54x98"),
        ("--resume", "other.h5"),
    ],
)
def test_a_mistake_gets_one_line_and_no_file(cli, path, arguments):
    status, out, err = cli("scan", "--out", path, *arguments)
    assert (status, out, err.count("\n"), path.exists()) == (1, "", 1, False)
    assert "light" not in err


def test_a_laser_needs_a_yes_and_is_never_called_off(cli, path, tmp_path):
    bench = tmp_path / "laser.toml"
    bench.write_text(
        'external_source = true\n[projector]\ndriver = "simulated"\n'
        '[detector]\ndriver = "simulated"\n'
    )
    status, _, err = cli("scan", "--out", path, "--bench", bench, *SMALL)
    assert status == 1 and "--yes" in err
    status, _, err = cli("scan", "--out", path, "--bench", bench, *SMALL, "--yes")
    assert status == 0 and "may still be on" in err


def test_resuming_never_runs_code_that_the_run_names(cli, path, tmp_path):
    cli("scan", "--out", path, *SMALL)
    marker, plugin = tmp_path / "ran", tmp_path / "plugin.py"
    plugin.write_text(f"open({str(marker)!r}, 'w').close()\n")
    run = load_run(path)
    run.instruments["config"]["detector"] = {"driver": f"{plugin}:Meter"}
    save_run(dataclasses.replace(run, status="failed"), path, force=True)
    status, _, err = cli("scan", "--resume", path)
    assert (status, marker.exists()) == (1, False)
    assert "--bench" in err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these to a child")
@pytest.mark.parametrize(
    ("name", "left"), [("SIGINT", "stopped"), ("SIGTERM", "stopped"), ("SIGKILL", "interrupted")]
)
def test_a_signal_leaves_a_run_that_resumes(cli, path, name, left):
    command = [sys.executable, "-m", "ghostbench.app", "scan", "--out", path, "--size", "8"]
    number = getattr(signal, name)
    with subprocess.Popen(
        [*command, "--count", "50", "--repeats", "40", "--sim", "rate=100"]
    ) as process:
        while not (path.exists() and len(load_run(path).readings) > 10):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(number)
    assert process.returncode == (-number if name == "SIGKILL" else 128 + number)
    with h5py.File(path, "r+") as file:
        assert len(file["exposures"]) > 10
    assert load_run(path).status == left
    assert cli("scan", "--resume", path, "--sim", "rate=1e6")[0] == 0
    raw = load_run(path).raw
    assert raw["pattern"][raw["kind"] == Kind.PATTERN].tolist() == list(range(50)) * 40


@pytest.mark.parametrize(
    ("name", "count"),
    [("2_killed", 64), ("2_complete_with_journal", 16), ("3_killed", 64)],
)
def test_stored_runs_resume_into_plain_hdf5(cli, path, name, count):
    shutil.copy(FIXTURES / f"version_{name}.h5", path)
    before = load_run(path).raw
    assert cli("scan", "--resume", path, "--sim", "rate=1e6")[0] == 0
    with h5py.File(path, "r+") as file:
        table, status = file["exposures"][:], file.attrs["status"]
    assert (status, table[: len(before)].tobytes()) == ("complete", before.tobytes())
    assert table["pattern"][table["kind"] == 0].tolist() == list(range(count))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows locks open files in place")
def test_a_scan_whose_folder_is_lost_says_where_it_went(cli, tmp_path, private_home, monkeypatch):
    def append_and_unplug(recorder, rows):
        append(recorder, rows)
        if 20 in rows["pattern"]:
            shutil.rmtree(tmp_path / "stick")

    append, rescued = Recorder.append, private_home / "runs" / "run.h5"
    monkeypatch.setattr(Recorder, "append", append_and_unplug)
    status, out, err = cli("scan", "--out", tmp_path / "stick" / "run.h5", *SMALL)
    assert (status, out.strip()) == (0, str(rescued))
    assert f"The whole run is now in {rescued}." in err
    assert load_run(rescued).counts.tolist() == [1] * 40


def test_a_faulty_scan_is_diagnosed_at_its_end(cli, path):
    status, _, err = cli("scan", "--out", path, "--size", "32", "--count", "200", "--sim", "lag=1")
    assert status == 0
    assert "Lag: " in err
