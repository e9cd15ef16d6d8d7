"""Where numpy and torch take turns, the idle threads of each spin on the other's cores."""

from contextlib import AbstractContextManager

import torch
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()


def one_pool(small: bool) -> AbstractContextManager[object]:
    """Keeps one of them on a single thread: torch for a `small` image, where it gains little."""
    torch.get_num_threads()  # Torch sets its pool up on a thread's first call, undoing any limit.
    return _POOLS.limit(limits=1, user_api="openmp" if small else "blas")
