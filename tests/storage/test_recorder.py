import io
import json
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run, live_file, load_run, save_run, sharing, update_run
from ghostbench.storage.locks import writing
from ghostbench.storage.run_file import annotate_run
from tests.storage.recording import plain, rows, wait_for_disk, wait_until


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
