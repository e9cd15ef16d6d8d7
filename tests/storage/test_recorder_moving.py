"""A scan whose disk fills, or whose file or folder is lost, goes on elsewhere."""

import errno
import os
import shutil
import tempfile
import time

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run, live_file, load_run, sharing
from ghostbench.storage.run_file import annotate_run
from tests.storage.recording import plain, posix_only, rows, wait_for_disk, wait_until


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


def test_a_run_whose_disk_fills_goes_on_in_the_runs_folder(recorder, monkeypatch, private_home):
    first = recorder.path

    def write_at(file, offset, data):
        on_full_disk = os.path.samestat(os.fstat(file.fileno()), first.stat())
        (full_disk if on_full_disk else sharing.write_at)(file, offset, data)

    recorder.append(rows(0, 3))
    wait_for_disk(first, 3)
    monkeypatch.setattr(live_file, "write_at", write_at)
    recorder.append(rows(3, 5))
    run = recorder.close()
    assert run.path == private_home / "runs" / "run.h5"
    assert "No space left" in recorder.moved and str(run.path) in recorder.moved
    assert load_run(run.path).events[0]["message"] == recorder.moved
    assert (plain(run.path)[0], plain(first)[0]) == ([0, 1, 2, 3, 4], [0, 1, 2])
    assert (load_run(run.path).status, load_run(first).status) == ("complete", "interrupted")


def test_rows_need_no_room_beyond_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr(live_file, "lengthen", full_disk)
    recorder = Recorder.create(tmp_path / "run.h5", Run(make_patterns("white", (4, 4), 6)))
    recorder.append(rows(0, 5))
    wait_for_disk(tmp_path / "run.h5", 5)
    assert recorder.close().path == tmp_path / "run.h5"


@posix_only
def test_a_run_whose_folder_is_lost_is_saved_elsewhere_at_once(recorder, private_home):
    (private_home / "runs").mkdir()
    (private_home / "runs" / "run.h5").write_text("precious")
    folder, second = recorder.path.parent, private_home / "runs" / "run_2.h5"
    recorder.append(rows(0, 3))
    shutil.rmtree(folder)
    wait_until(lambda: recorder.moved)
    assert (load_run(second).status, plain(second)[0]) == ("running", [0, 1, 2])
    recorder.append(rows(3, 5))
    wait_for_disk(second, 5)
    assert recorder.close().path == second
    assert (private_home / "runs" / "run.h5").read_text() == "precious"
    assert not folder.exists()


@posix_only
def test_without_a_runs_folder_the_temporary_one_serves(recorder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GHOSTBENCH_HOME", str(tmp_path / "file" / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    recorder.append(rows(0, 3))
    shutil.rmtree(recorder.path.parent)
    assert recorder.close().path == tmp_path / "run.h5"
    assert plain(tmp_path / "run.h5")[0] == [0, 1, 2]


@posix_only
def test_a_folder_moved_in_mid_scan_loses_nothing(recorder, tmp_path):
    recorder.append(rows(0, 3))
    recorder.path.parent.rename(tmp_path / "moved")
    recorder.append(rows(3, 5))
    for path in (recorder.close().path, tmp_path / "moved" / "run.h5"):
        run = load_run(path)
        assert (run.status, len(run.readings)) == ("complete", 5)


@posix_only
def test_a_run_is_not_hidden_in_the_mount_point_of_its_disk(tmp_path, monkeypatch, private_home):
    monkeypatch.setattr("ghostbench.storage.recorder.FLUSH_INTERVAL", 60)
    stick = tmp_path / "stick"
    recorder = Recorder.create(stick / "run.h5", Run(make_patterns("white", (4, 4), 6)))
    stick.rename(tmp_path / "unplugged")
    stick.mkdir()
    assert recorder.close().path == private_home / "runs" / "run.h5"
    assert not any(stick.iterdir())


@posix_only
def test_a_deleted_file_comes_back_under_its_name(recorder):
    path = recorder.path
    recorder.append(rows(0, 3))
    path.unlink()
    assert recorder.close().path == path
    assert plain(path)[0] == [0, 1, 2]


@posix_only
def test_a_file_put_in_the_runs_place_is_not_overwritten(recorder, tmp_path):
    path = recorder.path
    recorder.append(rows(0, 3))
    (tmp_path / "other").write_text("precious")
    (tmp_path / "other").replace(path)
    assert len(load_run(recorder.close().path).readings) == 3
    assert path.read_text() == "precious"


def test_a_change_of_working_folder_does_not_move_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recorder = Recorder.create("run.h5", Run(make_patterns("white", (4, 4), 6)))
    monkeypatch.chdir(tmp_path.parent)
    recorder.append(rows(0, 3))
    recorder.close()
    assert (recorder.moved, plain(tmp_path / "run.h5")[0]) == ("", [0, 1, 2])


def test_a_change_of_working_folder_touches_no_other_file_of_that_name(tmp_path, monkeypatch):
    (tmp_path / "first").mkdir()
    (tmp_path / "run.h5").write_text("precious")
    monkeypatch.chdir(tmp_path / "first")
    recorder = Recorder.create("run.h5", Run(make_patterns("white", (4, 4), 6)))
    monkeypatch.chdir(tmp_path)
    annotate_run(tmp_path / "first" / "run.h5", "wing", "long " * 5000)
    recorder.close()
    assert plain(tmp_path / "first" / "run.h5")[1]["notes"] == "long " * 5000
    assert (tmp_path / "run.h5").read_text() == "precious"


def add_without_a_lock(path):
    with h5py.File(path, "r+", locking=False) as file:
        file["camera"] = np.ones(500)


@posix_only
@pytest.mark.parametrize(
    "overwrite",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"precious" * 2**18),
        lambda path: os.truncate(path, 5000),
        add_without_a_lock,
    ],
    ids=["emptied", "copied over", "cut short", "h5py without locks"],
)
def test_a_run_that_another_program_writes_to_goes_on_beside_it(tmp_path, monkeypatch, overwrite):
    monkeypatch.setattr("ghostbench.storage.recorder.FLUSH_INTERVAL", 60)
    path = tmp_path / "run.h5"
    recorder = Recorder.create(path, Run(make_patterns("white", (4, 4), 6), rows(0, 3)))
    overwrite(path)
    theirs = path.read_bytes()
    recorder.append(rows(3, 5))
    assert recorder.close().path == tmp_path / "run_2.h5"
    assert "another program wrote" in recorder.moved
    assert plain(tmp_path / "run_2.h5")[0] == [0, 1, 2, 3, 4]
    assert path.read_bytes() == theirs
