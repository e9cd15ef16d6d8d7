import errno
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run, live_file, load_run, save_run, sharing, update_run
from ghostbench.storage.exposures import Kind, make_rows
from ghostbench.storage.locks import writing
from ghostbench.storage.run_file import annotate_run

posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows locks open files in place")


def rows(start, stop):
    return make_rows(Kind.PATTERN, np.arange(start, stop), pattern=np.arange(start, stop))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_disk(path, count):
    wait_until(lambda: len(load_run(path).raw) >= count)


def plain(path, mode="r"):
    """The readings and the attributes, as a program that knows only h5py sees them."""
    with h5py.File(path, mode) as file:
        return file["exposures"][:]["value"].tolist(), dict(file.attrs)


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
    recorder.close("stopped")
    values, attributes = plain(recorder.path)
    assert (values, attributes["status"], attributes["notes"]) == ([0, 1, 2, 3, 4], "stopped", "")
    assert json.loads(attributes["events"])[0]["top"] == 2
    assert recorder.path.stat().st_size < 6000 * 16 * 4 + 40_000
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


def test_plain_h5py_follows_a_running_run_and_cannot_write_to_it(recorder):
    assert plain(recorder.path)[0] == []
    with h5py.File(recorder.path) as opened_early:
        recorder.append(rows(0, 5))
        wait_for_disk(recorder.path, 5)
        assert len(opened_early["exposures"][:]) == 5
    values, attributes = plain(recorder.path)
    assert (values, attributes["status"]) == ([0, 1, 2, 3, 4], "running")
    with pytest.raises(OSError):
        h5py.File(recorder.path, "r+")


def test_a_scan_ends_whole_while_another_program_has_the_run_open(recorder):
    code = "import sys, h5py; file = h5py.File(sys.argv[1]); print(flush=True); input()"
    path, pipe = recorder.path, subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=pipe, stdout=pipe) as other:
        other.stdout.readline()
        recorder.append(rows(0, 5))
        assert recorder.close().path == path
        other.communicate(b"\n")
    values, attributes = plain(path, "r+")
    assert (values, attributes["status"]) == ([0, 1, 2, 3, 4], "complete")
    assert len(load_run(path).raw) == 5


@pytest.mark.skipif(os.name != "nt", reason="Only on Windows does a reader's lock bar writing")
def test_writing_goes_on_under_the_lock_of_a_reader(tmp_path):
    class Barred(io.FileIO):
        def write(self, data):
            raise PermissionError

    (tmp_path / "file").write_bytes(b"abcdef")
    with Barred(tmp_path / "file", "r+") as file:
        sharing.write_at(file, 1, b"12")
        sharing.write_at(file, 5, b"34")
    assert (tmp_path / "file").read_bytes() == b"a12de34"


def test_killed_recordings_survive_plain_h5py_and_go_on(tmp_path):
    script = """
import sys, time
from ghostbench.storage import Recorder, recorder
from ghostbench.storage.exposures import make_rows
recorder.FLUSH_INTERVAL = 0  # so that most kills fall in the middle of a write
scan = Recorder.reopen(sys.argv[1])
scan.note_event("resume")
for index in range(len(scan.snapshot().raw), 200_000):
    scan.append(make_rows(0, index, pattern=index))
    print(scan.saved_rows, flush=True)
    time.sleep(0.0005)
"""
    path = save_run(Run(make_patterns("walsh", (512, 512), 200_000)), tmp_path / "run.h5").path
    values = []
    for kills, more in enumerate(np.random.default_rng(0).integers(1, 100, 4), 1):
        command = [sys.executable, "-c", script, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            saved = next(int(line) for line in child.stdout if int(line) >= len(values) + more)
            child.kill()
        values, attributes = plain(path, "r+")
        assert len(values) >= saved and values == list(range(len(values)))
        assert len(json.loads(attributes["events"])) == kills
        killed = load_run(path)
        assert (killed.status, killed.readings.tolist()) == ("interrupted", values)
    assert_array_equal(np.unique(killed.raw["segment"]), range(4))


def test_the_file_is_whole_after_every_write_and_half_way_through_each(tmp_path, monkeypatch):
    path, states = tmp_path / "run.h5", []
    run = Run(make_patterns("raster", (256, 256), 65536), status="running")
    file = live_file.LiveFile(path, run)

    def write_at(stream, offset, data):
        # The head, and the end of a text, are too small to be torn.
        cut = len(data) // 2 if len(data) > 4096 else 0
        for start, part in ((0, data[:cut]), (cut, data[cut:])):
            sharing.write_at(stream, offset + start, part)
            states.append(path.read_bytes())

    monkeypatch.setattr(live_file, "write_at", write_at)
    events = [{"row": 0, "kind": "pause", "message": "µ" * size} for size in (5, 900)]
    for count, status in ((1, "running"), (60_000, "running"), (60_001, "complete")):
        noted = events[: 1 + (count > 1)]
        file.catch_up(Run(run.planned_patterns, rows(0, count), status=status, events=noted))
    file.close()

    seen = set()
    for state in states:
        path.write_bytes(state)
        values, attributes = plain(path, "r+")
        assert values == list(range(len(values))) == load_run(path).raw["value"].tolist()
        seen.add((len(values), len(json.loads(attributes["events"])), attributes["status"]))
    steps = [(0, 0), (1, 0), (1, 1), (60_000, 1), (60_000, 2), (60_001, 2)]
    assert seen == {(*step, "running") for step in steps} | {(60_001, 2, "complete")}


@pytest.mark.parametrize("damage", ["flipped bit", "cut short"])
def test_a_damaged_recording_is_refused(recorder, damage):
    recorder.append(rows(0, 30))
    data = bytearray(recorder.close().path.read_bytes())
    data[data.rindex(np.float64(29).tobytes()) + 6] ^= damage == "flipped bit"
    recorder.path.write_bytes(data[:-1] if damage == "cut short" else data)
    with pytest.raises(ValueError, match="damaged"):
        load_run(recorder.path)


def test_any_number_of_events_reaches_the_file_during_the_scan(recorder):
    path = recorder.path
    recorder.append(rows(0, 3))
    for _ in range(1000):
        recorder.note_event("pause", "Paused.")
    wait_until(lambda: recorder.saved_rows == 3 and len(load_run(path).events) == 1000)
    recorder.append(rows(3, 5))
    assert recorder.close().path == path
    assert plain(path)[0] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("notes", ["ND2, µ-lens", "long " * 5000], ids=["short", "long"])
def test_notes_on_a_running_run_reach_its_file(recorder, notes):
    path = recorder.path
    annotate_run(path, "a longer label", "first thoughts, which were wrong")
    wait_until(lambda: recorder.snapshot().label)
    annotate_run(path, "wing", notes)
    assert load_run(path).notes == notes
    wait_until(lambda: recorder.snapshot().notes == notes)
    recorder.close()
    attributes = plain(path)[1]
    assert (attributes["label"], attributes["notes"]) == ("wing", notes)
    assert list(path.parent.iterdir()) == [path]


def test_notes_outlive_a_scan_that_dies_before_taking_them_in(tmp_path):
    run = Run(make_patterns("white", (4, 4), 6))
    path = save_run(run, tmp_path / "run.h5").path
    with writing(path):
        annotate_run(path, "wing", "ND2")
    assert load_run(path).notes == "ND2"
    update_run(path, label="leg")
    assert (load_run(path).label, plain(path)[1]["notes"]) == ("leg", "ND2")

    with writing(path):
        annotate_run(path, "wing", "ND3")
    assert Recorder.create(path, Run(run.planned_patterns), force=True).close().notes == ""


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


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda path: update_run(path, notes="ND2"),
        lambda path: Recorder.reopen(path).close(),
        lambda path: save_run(load_run(path), path.with_name("copy.h5")),
    ],
    ids=["edit", "resume", "copy"],
)
def test_what_a_lab_adds_with_h5py_stays_in_the_run(recorder, rewrite):
    recorder.append(rows(0, 3))
    path = recorder.close().path
    with h5py.File(path, "r+") as file:
        file.attrs.update(celsius=np.float32(21.5), operator="Zoë", label=np.bytes_("wing"))
        file.create_dataset("camera/frame", data=np.eye(3), compression="gzip").attrs["gain"] = 2
        file["spectra"] = h5py.ExternalLink("elsewhere.h5", "/spectra")
    run = load_run(rewrite(path).path)
    assert (run.label, run.readings.tolist()) == ("wing", [0, 1, 2])
    with h5py.File(run.path) as file:
        assert (file.attrs["celsius"], file.attrs["operator"]) == (21.5, "Zoë")
        assert_array_equal(file["camera/frame"], np.eye(3))
        assert file["camera/frame"].attrs["gain"] == 2
        assert file.get("spectra", getlink=True).filename == "elsewhere.h5"

    another = Recorder.create(path, Run(run.planned_patterns), force=True).close()
    assert "celsius" not in plain(another.path)[1]
