import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run, load_run, save_run, update_run
from ghostbench.storage.exposures import Kind, make_rows

posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows locks open files in place")


def rows(start, stop):
    return make_rows(Kind.PATTERN, np.arange(start, stop), pattern=np.arange(start, stop))


def wait_for_disk(path, count):
    deadline = time.monotonic() + 60
    while len(load_run(path).raw) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def recorder(tmp_path):
    run = Run(make_patterns("white", (4, 4), 6000), source="simulated")
    recorder = Recorder.create(tmp_path / "scans" / "run.h5", run)
    yield recorder
    recorder.close()


def test_snapshots_stay_as_they_were_taken(recorder):
    recorder.append(rows(0, 3))
    early = recorder.snapshot()
    recorder.append(rows(3, 6000))
    assert_array_equal(early.readings, [0, 1, 2])
    assert early.planned_patterns is recorder.snapshot().planned_patterns
    assert_array_equal(recorder.close().readings, np.arange(6000))


def test_closing_leaves_one_plain_hdf5_file(recorder):
    recorder.append(rows(0, 5))
    recorder.note_event("range", "Raised.", top=np.float32(2))
    recorder.close("stopped", truth=np.ones((4, 4)))
    with h5py.File(recorder.path) as file:
        assert (len(file["exposures"]), file.attrs["status"]) == (5, "stopped")
        assert "truth" in file
    assert load_run(recorder.path).events[0]["top"] == 2
    assert list(recorder.path.parent.iterdir()) == [recorder.path]
    with pytest.raises(ValueError, match="closed"):
        recorder.append(rows(5, 6))


def test_readers_are_welcome_and_second_writers_are_not(recorder):
    recorder.append(rows(0, 5))
    wait_for_disk(recorder.path, 5)
    run = load_run(recorder.path)
    assert run.status == "running"
    for write in (
        lambda: Recorder.reopen(recorder.path),
        lambda: update_run(recorder.path, label="x"),
        lambda: save_run(run, recorder.path, force=True),
    ):
        with pytest.raises(OSError, match="being written by a scan"):
            write()


def test_a_killed_recording_opens_and_goes_on(tmp_path):
    script = """
import sys, time
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run
from ghostbench.storage.exposures import make_rows
recorder = Recorder.create(sys.argv[1], Run(make_patterns("walsh", (512, 512), 200_000)))
print(flush=True)
for index in range(200_000):
    recorder.append(make_rows(0, index, pattern=index))
    time.sleep(0.001)
"""
    path = tmp_path / "run.h5"
    with subprocess.Popen([sys.executable, "-c", script, path], stdout=subprocess.PIPE) as child:
        try:
            child.stdout.readline()
            wait_for_disk(path, 20)
        finally:
            child.kill()
    killed = load_run(path)
    count = len(killed.raw)
    assert killed.status == "interrupted"

    recorder = Recorder.reopen(path)
    recorder.append(rows(count, count + 5))
    recorder.close()
    run = load_run(path)
    assert_array_equal(run.readings, np.arange(count + 5))
    assert_array_equal(run.raw["segment"], [0] * count + [1] * 5)


def test_a_torn_journal_gives_up_only_its_last_record(recorder, tmp_path):
    recorder.append(rows(0, 3))
    wait_for_disk(recorder.path, 3)
    whole = recorder.path.stat().st_size
    recorder.append(rows(3, 5))
    wait_for_disk(recorder.path, 5)
    data, copy = recorder.path.read_bytes(), tmp_path / "copy.h5"
    torn = [data[:end] for end in range(whole, len(data), 7)]
    for damaged in (*torn, data[:-8] + b"\xff" * 8, data[:whole] + bytes(4096)):
        copy.write_bytes(damaged)
        assert_array_equal(load_run(copy).readings, [0, 1, 2])


def test_extending_needs_patterns_that_begin_alike(recorder):
    recorder.append(rows(0, 5))
    recorder.close()
    with pytest.raises(ValueError, match="do not begin with"):
        Recorder.reopen(
            recorder.path, planned_patterns=make_patterns("white", (4, 4), 7000, seed=1)
        )
    Recorder.reopen(recorder.path, planned_patterns=make_patterns("white", (4, 4), 7000)).close()
    run = load_run(recorder.path)
    assert (len(run.planned_patterns), len(run.readings)) == (7000, 5)


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_is_reported_and_nothing_is_lost_if_space_is_freed(recorder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="disk is full"):
        patch.setattr(os, "fsync", full_disk)
        for index in range(6000):
            recorder.append(rows(index, index + 1))
            time.sleep(0.01)
    recorder.close("failed")
    assert_array_equal(load_run(recorder.path).readings, np.arange(index + 1))


def test_a_run_is_whole_without_the_room_to_rewrite_it(recorder, monkeypatch):
    recorder.append(rows(0, 5))
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    recorder.close()
    run = load_run(recorder.path)
    assert (run.status, len(run.readings)) == ("complete", 5)
    assert list(recorder.path.parent.iterdir()) == [recorder.path]


@posix_only
def test_a_folder_moved_in_mid_scan_loses_nothing(recorder, tmp_path):
    recorder.append(rows(0, 3))
    recorder.path.parent.rename(tmp_path / "moved")
    recorder.append(rows(3, 5))
    for path in (recorder.close().path, tmp_path / "moved" / "run.h5"):
        run = load_run(path)
        assert (run.status, len(run.readings)) == ("complete", 5)


@posix_only
def test_a_file_put_in_the_runs_place_is_not_overwritten(recorder):
    path = recorder.path
    recorder.append(rows(0, 3))
    path.unlink()
    path.write_text("precious")
    assert len(load_run(recorder.close().path).readings) == 3
    assert path.read_text() == "precious"
