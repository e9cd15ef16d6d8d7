"""The sampling ratio: readings as a fraction of the pixel count."""


def count_at_ratio(ratio: float, shape: tuple[int, int], pairs: bool = False) -> int:
    """How many patterns sample an image of `shape` at `ratio`: at least one, and whole `pairs`.

    >>> count_at_ratio(0.2, (16, 16)), count_at_ratio(0.2, (16, 16), pairs=True)
    (51, 52)
    """
    step = 2 if pairs else 1
    return step * max(1, round(ratio * shape[0] * shape[1] / step))
