"""No child process outlives a parent that is killed, whatever the child is doing."""

import subprocess
import sys
import textwrap
import time
from contextlib import suppress

import psutil
import pytest

# Children import this module to find `hang`, so what it replaces is replaced in them.
SCRIPT = """
import os, pathlib, sys, threading, time

def say_busy():
    pathlib.Path(__file__).with_suffix(".busy").touch()

def hang(*_, **__):
    say_busy()
    threading.Event().wait()

{shared}

def main():
    {parent}
    threading.Event().wait()
"""
IN_CHILD = "from ghostbench.common import child"
STUCK_CHILDREN = {
    "export": (
        f"{IN_CHILD}; child._ORPHAN_SECONDS = 0",
        "child.in_child(hang, lambda *_: None)",
    ),
    "one that is still starting": (
        IN_CHILD,
        "solver = child.Child(hang, grace_seconds=0); solver.start()",
    ),
    "training": (
        f"{IN_CHILD}; child._ORPHAN_SECONDS = 0\n"
        "from ghostbench.training import process as p; p._train = hang",
        "training = p.TrainingProcess(None, 'net.safetensors')",
    ),
    "makers of training data": (
        "from ghostbench.training.workers import run_jobs",
        "os.cpu_count = lambda: 3; run_jobs(hang, [(0,)] * 80, lambda *_: None)",
    ),
    "pattern window": (
        "from ghostbench.drivers.pattern_window.process import WindowProcess",
        # A start-up file of this folder makes the window hang on its first request.
        "os.environ['PYTHONPATH'] = os.getcwd(); WindowProcess().call('screens')",
    ),
}
HANGING_WINDOW = """
from ghostbench.drivers.pattern_window import server
import parent
server.Server.screens, server._SECONDS_TO_GO_DARK = parent.hang, 0
"""


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_parent_and_wait_for_children(folder, shared, parent):
    script = folder / "parent.py"
    script.write_text(SCRIPT.format(shared=textwrap.dedent(shared), parent=parent))
    with subprocess.Popen(
        [sys.executable, "-c", "import parent; parent.main()"], cwd=folder
    ) as running:
        children = []
        try:
            while not script.with_suffix(".busy").exists():
                assert running.poll() is None
                time.sleep(0.05)
            children = psutil.Process(running.pid).children(recursive=True)
            assert children
            running.kill()
            while any(map(is_alive, children)):
                time.sleep(0.05)
        finally:
            for process in (running, *children):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@pytest.mark.parametrize("kind", STUCK_CHILDREN)
def test_a_child_that_is_stuck_ends_with_its_parent(tmp_path, kind):
    (tmp_path / "sitecustomize.py").write_text(HANGING_WINDOW)
    kill_parent_and_wait_for_children(tmp_path, *STUCK_CHILDREN[kind])


def test_an_export_whose_parent_is_killed_leaves_nothing(tmp_path):
    shared = f"""
        {IN_CHILD}; child._ORPHAN_SECONDS = 600
        from ghostbench.storage.files import atomic_write

        def export(progress):
            with atomic_write("out/set.h5") as temporary:
                temporary.write_text("half")
                say_busy()
                while True:
                    progress(0, 1)
                    time.sleep(0.01)
    """
    kill_parent_and_wait_for_children(tmp_path, shared, "child.in_child(export, lambda *_: None)")
    assert list((tmp_path / "out").iterdir()) == []
