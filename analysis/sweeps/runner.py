"""Solve and score every combination."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from ...common.progress import Progress
from ...reconstruction import scores
from ...reconstruction.picture_warning import warn_of
from ...reconstruction.registry import built_in_methods
from ...reconstruction.sampling import count_at_ratio
from ...storage import Run
from ...storage.files import PathLike
from ..method_lists import as_recipe
from ..runs import RunLike, as_run
from ..scoring import fitted_to
from ..solver import Measured, Solver
from .plan import MOST_PICTURES, SweepPlan
from .report import Result, Sweep, output_paths
from .sources import Replay, Simulation


def sweep(
    run: RunLike | None = None,
    out: PathLike | None = None,
    *,
    force: bool = False,
    solver: Solver | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Sweep:
    """Solve and score every combination of methods, pattern families, ratios and noise levels.

    A method that cannot use some patterns leaves a gap, which `Sweep.problems` explains.

    Args:
        run: A run whose first readings are solved. Without one, the readings are simulated.
        out: A folder for the table of scores, the grid of pictures and the curves.
        force: Replace files there that ghostbench did not write.
        solver: One that keeps its prepared work, or that solves in another process.
        progress: Called as `progress(done, total)`.
        settings: Those of `SweepPlan`, such as `methods`, `ratios` and `noise`. A method's
            own settings follow its name, as in "tv smoothing=2".

    Example:
        study = sweep(object="nupt", methods=("tv", "dgi"), noise=(0, 0.01), out="study")
        study.results[0].scores["psnr_db"]
    """
    plan = SweepPlan(**settings)
    if out:
        output_paths(out, plan.format, force)
    source = Simulation(plan) if run is None else Replay(plan, as_run(run).total)
    done = _run(plan, source, solver or Solver(), progress)
    if out:
        done.save(out, plan.format, force)
    warn_of(done.warnings)
    return done


def _run(
    plan: SweepPlan, source: Simulation | Replay, solver: Solver, progress: Progress | None
) -> Sweep:
    recipes = [as_recipe(method, "image") for method in plan.methods]
    recipes += [as_recipe(method, "edges") for method in plan.edges]
    counts = sorted({count_at_ratio(ratio, source.shape, source.pairs) for ratio in source.ratios})
    cases = list(dict.fromkeys(itertools.product(source.families, source.noise, recipes, counts)))
    if (total := len(cases)) > MOST_PICTURES:
        raise ValueError(
            f"This sweep has {total} pictures, over the limit of {MOST_PICTURES}; split it up."
        )
    results: list[Result] = []

    def report(*_: int) -> None:
        if progress:
            progress(len(results), total)

    for case in cases:
        report()
        result = Result(*case)
        try:
            results.append(_solve(result, source, solver, report))
        except ValueError as error:
            results.append(replace(result, problem=str(error)))
    if all(result.problem for result in results):
        raise ValueError(results[0].problem)
    levels = ", ".join(f"{100 * level:g} %" for level in source.noise)
    description = f"{source.description} Patterns: {', '.join(source.families)}. Noise: {levels}."
    return Sweep(results, _grey(source.reference), source.reference_name, description)


def _solve(
    result: Result, source: Simulation | Replay, solver: Solver, progress: Progress
) -> Result:
    recipe, reference = result.recipe, source.reference
    # Only the solver may run a user's code, and only built-in methods need shifted patterns.
    built_in = built_in_methods().get(recipe.name)
    shifts = recipe.name if built_in and built_in.takes == "shifted" else None
    run = source.measure(result.family, result.count, result.noise, shifts)
    solved = solver.solve(run, recipe, result.count, progress)
    picture, result = solved.values, replace(result, warning=" ".join(solved.warnings))
    if recipe.shows == "edges":
        edges = scores.true_edges(_grey(reference))
        f1, snr = scores.edge_f1(picture, edges), scores.edge_snr(picture, edges)
        return replace(result, picture=picture, scores={"edge_f1": f1, "edge_snr": snr})
    held_out = _held_out(run, picture, result.count)
    fitted = source.response is None or not solved.unit
    picture = picture if source.response is None else picture / source.response
    picture = (fitted_to(picture, reference) if fitted else picture).clip(0, 1)
    found = {
        "psnr_db": scores.psnr(picture, reference),
        "ssim": float(
            np.mean(list(map(scores.ssim, _planes(picture), _planes(reference), strict=True)))
        ),
        "mse": scores.mse(picture, reference),
        "contrast_to_noise": scores.contrast_to_noise(_grey(picture), _grey(reference)),
        **({"held_out": held_out} if np.isfinite(held_out) else {}),
    }
    return replace(result, picture=_grey(picture), scores=found, scale_fitted=fitted)


def _planes(picture: np.ndarray) -> np.ndarray:
    return picture.reshape(-1, *picture.shape[-2:])


def _grey(picture: np.ndarray) -> np.ndarray:
    return _planes(picture).mean(axis=0)


def _held_out(run: Run, picture: np.ndarray, used: int) -> float:
    """How well the picture predicts the readings after those it was made from; NaN if none do."""
    later = run.readings.copy()
    later[:used] = np.nan
    if not np.isfinite(later).any():
        return np.nan
    lit = run.orientation.undo(picture) * Measured.of(run).light
    return scores.explained(run.patterns, later, lit, run.dark)
