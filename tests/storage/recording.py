"""What the tests of the recorder share."""

import os
import time

import h5py
import numpy as np
import pytest

from ghostbench.storage import load_run
from ghostbench.storage.exposures import Kind, make_rows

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
