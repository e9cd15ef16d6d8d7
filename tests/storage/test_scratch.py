"""What a killed writer leaves is cleared by the next write, and a live writer is left alone."""

import errno
import subprocess
import sys

import filelock

from ghostbench.storage.files import atomic_write

WRITER = """
import os, sys
from ghostbench.storage.files import atomic_write
with atomic_write(sys.argv[1]) as temporary:
    temporary.write_text("whole")
    print(flush=True)
    if input() == "die":
        os._exit(1)
"""


def write(path):
    with atomic_write(path) as temporary:
        temporary.write_text("whole")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_only_a_dead_writers_files_are_cleared(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    (tmp_path / ".mine.partial").mkdir()
    with (
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "dead"], **pipes) as dead,
        subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / "live"], **pipes) as live,
    ):
        assert dead.stdout.readline() and live.stdout.readline()
        dead.communicate("die\n")
        assert len(list(tmp_path.glob(".dead.*.partial"))) == 1
        write(tmp_path / "next")
        live.communicate("go on\n")
    assert names(tmp_path) == [".mine.partial", "live", "next"]


def test_writers_in_one_process_leave_each_other_alone(tmp_path):
    with atomic_write(tmp_path / "outer") as temporary:
        temporary.write_text("whole")
        write(tmp_path / "inner")
    assert names(tmp_path) == ["inner", "outer"]


def test_a_disk_without_locks_is_written_to_as_safely(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    test_writers_in_one_process_leave_each_other_alone(tmp_path)
