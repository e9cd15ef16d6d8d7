"""Keeps an aligned photograph with a run, as its truth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...common.errors import SettingError
from ...common.progress import Progress
from ...storage import Run, update_run
from ...storage.channels import choose_channels
from ...storage.files import PathLike
from ...storage.images import read_image
from ..colour import colour_weights
from ..pictures import Recipe
from ..runs import RunLike, as_run
from ..solver import Solver
from .aligning import Alignment, align


class Attached(NamedTuple):
    run: Run
    """With the photograph as its `truth`."""
    alignment: Alignment


def attach_reference(
    run: RunLike,
    photograph: PathLike,
    points: ArrayLike | None = None,
    *,
    force: bool = False,
    progress: Progress | None = None,
) -> Attached:
    """Align a camera's photograph with a run, and keep it in the run's file as its truth.

    An alignment that fails raises ValueError, and changes nothing.

    Args:
        run: A run, or the path of its file.
        photograph: An image file that shows the whole field.
        points: If it cannot be aligned by itself: two or more rows of x and y in the run's
            picture, then x and y of the same spot in the photograph, in pixels from the top left.
        force: Replace a truth that the run has already.
        progress: Called as `progress(done, total)`.

    Example:
        run, alignment = attach_reference("scan.h5", "camera.jpg")
        print(score(solve(run), run.turned_truth))
    """
    run = as_run(run)
    if run.truth is not None and not force:
        raise SettingError("This run has a truth already; use {force} to replace it.")
    alignment = align_file(picture_to_align(run, Solver(), progress), photograph, points, progress)
    return Attached(keep_reference(run, alignment), alignment)


def remove_reference(run: RunLike) -> Run:
    """Take the truth out of a run and its file, as after keeping the wrong photograph.

    Args:
        run: A run, or the path of its file.

    Example:
        run = remove_reference("scan.h5")
    """
    run = as_run(run)
    if run.truth is None:
        raise ValueError(f"{run.path or 'This run'} has no reference to remove.")
    _check_not_a_mask(run)
    return _with_truth(run, None)


def _check_not_a_mask(run: Run) -> None:
    """Resuming or extending such a run projects its truth again."""
    if run.virtual:
        raise ValueError("This run's object was a mask on the projector, and that is its truth.")


def align_file(
    picture: np.ndarray, path: PathLike, points: ArrayLike | None, progress: Progress | None = None
) -> Alignment:
    return align(picture, read_image(path, planes=picture.ndim == 3), points, progress)


def picture_to_align(run: Run, solver: Solver, progress: Progress | None = None) -> np.ndarray:
    """By `tv` from all readings, in red, green and blue if the run has them."""
    if run.frame_count > 1:
        raise ValueError("One photograph cannot be the truth of a video; scan the object at rest.")
    _check_not_a_mask(run)
    colours = _colours(run)
    total = choose_channels(run.channels) if run.has_channels and not colours else None
    values = solver.solve(run, Recipe(channels=total), None, progress).values
    return values[colours] if colours else values


def _colours(run: Run) -> list[int] | None:
    """The indices of red, green and blue, if the run has just these channels."""
    weights = colour_weights(run.channels) if len(run.channels) == 3 else None
    return None if weights is None else weights.argmax(axis=1).tolist()


def keep_reference(run: Run, alignment: Alignment) -> Run:
    """Make it the truth of the run and its file."""
    truth = run.orientation.undo(alignment.truth).astype(np.float32)
    if truth.ndim == 3:
        truth = truth[np.argsort(_colours(run) or ())]
    return _with_truth(run, truth)


def _with_truth(run: Run, truth: np.ndarray | None) -> Run:
    if run.path:
        update_run(run.path, truth=truth)
    return replace(run, truth=truth)
