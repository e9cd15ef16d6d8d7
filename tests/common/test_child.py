import os
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from operator import methodcaller

import pytest

from ghostbench.common.child import Child, ChildEnded, ChildHung
from ghostbench.common.errors import SettingError
from ghostbench.common.worker import Worker
from tests.common.child_work import Notebook


@pytest.fixture
def child():
    with closing(Child(Notebook, grace_seconds=0.2)) as child:
        yield child


def cancel_once_begun(done, total):
    if total:
        raise CancelledError


def test_the_object_outlives_errors_and_a_cancel_that_it_obeys():
    with closing(Child(Notebook, grace_seconds=60, low_priority=True)) as child:
        assert child.call(Notebook.write, "a") == ["a"]
        with pytest.raises(SettingError) as raised:
            child.call(Notebook.refuse)
        assert raised.value.settings == ("count",) and "in refuse" in raised.value.__notes__[0]
        with pytest.raises(RuntimeError, match="Awkward: no pickle"):
            child.call(Notebook.fail_awkwardly)
        with pytest.raises(CancelledError):
            child.call(Notebook.count_for_ever, progress=cancel_once_begun)
        heard = []
        child.call(Notebook.read_out, listener=heard.append)
        assert (heard, child.generation) == (["a", "cleaned up"], 0)


def test_a_call_that_hangs_or_crashes_is_followed_by_a_fresh_process(child):
    child.call(Notebook.write, "lost")
    with pytest.raises(CancelledError):
        child.call(Notebook.hang, progress=cancel_once_begun)
    with pytest.raises(ChildHung):
        child.call(Notebook.hang, timeout=0.1)
    with pytest.raises(ChildEnded):
        child.call(Notebook.crash)
    assert (child.call(Notebook.write, "a"), child.generation) == (["a"], 3)


def test_closing_frees_the_thread_that_waits(child):
    begun = threading.Event()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(child.call, Notebook.hang, progress=lambda _, n: n and begun.set())
        begun.wait()
        child.close()
        assert isinstance(call.exception(), CancelledError)
    with pytest.raises(CancelledError):
        child.call(Notebook.write, "a")


def test_a_cancel_while_it_starts_keeps_the_process():
    def cancel(done, total):
        raise CancelledError

    with closing(Child(os.getpid, grace_seconds=0)) as child:
        with pytest.raises(CancelledError):
            child.call(time.sleep, progress=cancel)
        assert child.call(int) != os.getpid() and child.generation == 0


def test_an_object_that_cannot_be_made_is_reported():
    with closing(Child(partial(int, "x"))) as child, pytest.raises(ValueError, match="'x'"):
        child.call(methodcaller("bit_length"))


def test_a_worker_skips_to_the_newest_request():
    begun, go_on, seen = threading.Event(), threading.Event(), []

    def work(request):
        begun.set()
        go_on.wait()
        seen.append((request, worker.superseded))

    worker = Worker("test", work)
    worker.submit(1)
    begun.wait()
    worker.submit(2)
    worker.submit(3)
    go_on.set()
    worker.join()
    assert seen == [(1, True), (3, False)] and not worker.busy
