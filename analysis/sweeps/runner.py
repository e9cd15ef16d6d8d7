"""Solve and score every combination."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np

from ...reconstruction import scores
from ...reconstruction.catalog import CORRELATION_METHODS, SHIFTS
from ...storage import Run
from ...storage.images import display_range
from ..pictures import Progress, Recipe, Solver, run_picture
from .plan import MOST_PICTURES, SweepPlan
from .sources import Replay, Simulation


@dataclass(frozen=True)
class Result:
    """`picture` is on the reference's scale of 0 to 1. Without one, `problem` says why."""

    family: str
    noise: float
    recipe: Recipe
    count: int
    picture: np.ndarray | None = None
    scores: dict[str, float] = field(default_factory=dict)
    scale_fitted: bool = False
    problem: str = ""

    @property
    def method(self) -> str:
        return self.recipe.method + " edges" * (self.recipe.shows == "edges")


@dataclass(frozen=True)
class Sweep:
    results: list[Result]
    reference: np.ndarray
    reference_name: str
    description: str

    def curves(self) -> dict[str, list[Result]]:
        """Results by rising count, under names that hold only what differs between them."""
        families, levels = (
            {getattr(r, name) for r in self.results} for name in ("family", "noise")
        )
        curves: dict[str, list[Result]] = {}
        for result in self.results:
            name = result.method + f", {result.family}" * (len(families) > 1)
            name += f", noise {100 * result.noise:g} %" * (len(levels) > 1)
            curves.setdefault(name, []).append(result)
        return curves


def run_sweep(
    plan: SweepPlan,
    run: Run | None = None,
    solver: Solver | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """On `run`, or else in simulation. A method that refuses some patterns leaves a gap."""
    source = Simulation(plan) if run is None else Replay(plan, run)
    pixels = source.shape[0] * source.shape[1]
    recipes = [Recipe(method) for method in plan.methods]
    recipes += [Recipe(method, "edges") for method in plan.edges]
    counts = sorted({max(1, round(ratio * pixels)) for ratio in source.ratios})
    cases = list(dict.fromkeys(itertools.product(source.families, source.noise, recipes, counts)))
    if (total := len(cases)) > MOST_PICTURES:
        raise ValueError(
            f"This sweep has {total} pictures, over the limit of {MOST_PICTURES}; split it up."
        )
    solver = solver or Solver()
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
    return Sweep(results, source.reference, source.reference_name, description)


def _solve(
    result: Result, source: Simulation | Replay, solver: Solver, progress: Progress
) -> Result:
    recipe, reference = result.recipe, source.reference
    shifts = recipe.method if recipe.method in SHIFTS else None
    run = source.measure(result.family, result.count, result.noise, shifts)
    picture = run_picture(run, recipe, used=result.count, solver=solver, progress=progress)
    if recipe.shows == "edges":
        edges = scores.true_edges(reference)
        found = {
            "edge_f1": scores.edge_f1(picture, edges),
            "edge_snr": scores.edge_snr(picture, edges),
        }
        return replace(result, picture=picture, scores=found)
    held_out = _held_out(run, picture, result.count)
    fitted = source.response is None or recipe.method in CORRELATION_METHODS
    picture = picture if source.response is None else picture / source.response
    picture = (fitted_to(picture, reference) if fitted else picture).clip(0, 1)
    found = {
        "psnr_db": scores.psnr(picture, reference),
        "ssim": scores.ssim(picture, reference),
        "mse": scores.mse(picture, reference),
        "contrast_to_noise": scores.contrast_to_noise(picture, reference),
        **({"held_out": held_out} if np.isfinite(held_out) else {}),
    }
    return replace(result, picture=picture, scores=found, scale_fitted=fitted)


def _held_out(run: Run, picture: np.ndarray, used: int) -> float:
    """How well the picture predicts the readings after those it was made from; NaN if none do."""
    later = np.where(np.arange(len(run.readings)) < used, np.nan, run.readings)
    if not np.isfinite(later).any():
        return np.nan
    lit = picture / run.flatten(np.ones_like(picture))
    return scores.explained(run.patterns, later, lit, run.dark)


def fitted_to(picture: np.ndarray, reference: np.ndarray) -> np.ndarray:
    # One wild pixel of a Hadamard image must not set the gain.
    centred = picture.clip(*display_range(picture))
    centred -= centred.mean()
    gain = np.vdot(centred, reference) / (np.vdot(centred, centred) or 1.0)
    return gain * centred + reference.mean()
