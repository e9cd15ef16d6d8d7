import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":
    # Offscreen, Qt finds no fonts there by itself, and every label is wider than on a screen.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))
# Keeps tests away from the desktop's own services.
os.environ["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
# Test workers already fill the cores; BLAS threads on top of them only fight each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Spare every later garbage collection the million objects of the imported libraries."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real measurements and MNIST, which is not part of the repository."""
    folder = os.environ.get("GHOSTBENCH_TEST_DATA")
    if not folder:
        pytest.skip("GHOSTBENCH_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Keep tests out of the user's own runs, benches and preferences."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("GHOSTBENCH_HOME", str(home))
    return home


@pytest.fixture
def cli(capsys):
    """Run the command line in this process; returns (exit status, stdout, stderr)."""
    from ghostbench.app.cli.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return (status, *capsys.readouterr())

    return run
