"""Refuse a job that cannot fit in memory, before anything is allocated."""

_ALWAYS_FITS = 2**29


def require_memory(size: float, count: int, shape: tuple[int, ...]) -> None:
    """Raise ValueError unless `size` bytes are free for work on `count` patterns of `shape`."""
    if size <= _ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise ValueError(
            f"{count:,} patterns of {shape[0]} x {shape[1]} need {size / 1e9:,.1f} GB of memory "
            f"as a matrix, and {free / 1e9:,.1f} GB is free; use fewer or smaller patterns, or a "
            "family with a fast transform, such as zigzag or fourier."
        )
