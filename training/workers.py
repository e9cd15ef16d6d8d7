"""Spread the making of training data over the processor's cores."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..common.child import follow_parent
from ..common.progress import Progress

JOB_SIZE = 48
# Starting a worker takes about as long as this many jobs.
_JOBS_PER_WORKER = 40


def run_jobs(
    function: Callable[..., np.ndarray], jobs: Sequence[tuple[Any, ...]], progress: Progress
) -> np.ndarray:
    """`function(*job)` for every job, joined in order."""
    cores = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    workers = min(cores - 1, len(jobs) // _JOBS_PER_WORKER, 32)
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker) if workers > 1 else None
    results = []
    try:
        for result in (pool.map if pool else map)(function, *zip(*jobs, strict=True)):
            results.append(result)
            progress(len(results), len(jobs))
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
    return np.concatenate(results)


def _start_worker() -> None:
    follow_parent()
    threadpool_limits(1)
