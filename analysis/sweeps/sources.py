"""Where a sweep's readings come from, and what its pictures are scored against."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...drivers.simulation import parse_simulation, simulate_readings
from ...drivers.simulation.spectrum import simulated_channels
from ...reconstruction import make_patterns
from ...reconstruction.sampling import count_at_ratio
from ...storage import Run
from ...storage.images import display_range
from ...storage.targets import load_object
from ..pictures import Recipe
from ..runs import channel_text, frame_text
from ..solver import Solver
from .plan import SIMULATION_ONLY, SweepPlan


class Simulation:
    """Readings of the plan's object on the simulated bench, whose `response` is known."""

    reference_name = "truth"

    def __init__(self, plan: SweepPlan) -> None:
        self._plan = plan
        # Every method and noise level of a family sees the same few sets.
        self._make_patterns = lru_cache(maxsize=8)(make_patterns)
        self._settings = parse_simulation(plan.sim)
        self._scenes = load_object(plan.object, self._settings.channels)[None]
        self.shape, self.pairs = plan.size, plan.pairs
        self.families = plan.patterns
        self.ratios = plan.ratios or (0.03125, 0.0625, 0.125, 0.25)
        self.noise = plan.noise or (self._settings.noise,)
        self.description = (
            f"SIMULATED. Object {plan.object}, {plan.size[0]} x {plan.size[1]}"
            f"{', in pairs' * plan.pairs}, seed {plan.seed}{plan.sim and ', ' + plan.sim}."
            + " Images are scored in all channels, and shown as their mean."
            * (self._settings.channels > 1)
        )
        probe = simulate_readings(
            make_patterns("raster", plan.size, 1), self._scenes, self._settings
        )
        self.reference: np.ndarray = probe.truth[0]
        self.response: np.ndarray | None = probe.response

    def measure(self, family: str, count: int, noise: float, shifts: str | None) -> Run:
        plan = self._plan
        patterns = self._make_patterns(family, plan.size, count, plan.seed, plan.pairs, shifts)
        settings, rng = self._settings.replace(noise=noise), np.random.default_rng(plan.seed)
        simulated = simulate_readings(patterns, self._scenes, settings, rng)
        channels = simulated_channels(settings.channels) if settings.channels > 1 else ()
        readings, dark = simulated.readings[0], simulated.dark[0]
        return Run.from_readings(patterns, readings, dark, channels=channels, unit="W")


class Replay:
    """The first readings of a run. Its gain is unknown, so every picture's scale is fitted."""

    response = None

    def __init__(self, plan: SweepPlan, run: Run) -> None:
        if given := [name for name in SIMULATION_ONLY if name in plan.model_fields_set]:
            name = Message("{" + given[0] + "}")
            raise SettingError(name + " is for a simulated sweep; leave it out, or the run.")
        self._run, self._seed = run, plan.seed
        self.shape, self.pairs = run.planned_patterns.image_shape, run.planned_patterns.pairs
        usable = len(run.readings) // 2 * 2 if self.pairs else len(run.readings)
        whole = usable / (self.shape[0] * self.shape[1])
        if not np.isfinite(run.readings).any():
            raise ValueError("This run has no readings yet; resume or repeat its scan.")
        if plan.ratios and count_at_ratio(max(plan.ratios), self.shape, self.pairs) > usable:
            raise ValueError(f"This run's ratio is {whole:.4g}; ask for ratios up to that.")
        self.families = (run.planned_patterns.family,)
        self.ratios = plan.ratios or tuple(whole / part for part in (8, 4, 2, 1))
        self.noise = plan.noise or (0.0,)
        self.reference_name = "tv from all readings" if run.truth is None else "truth"
        self.description = (
            f"{run.source.upper()} run {run.path.name if run.path else run.label}, "
            f"{frame_text(run)}{channel_text(run)}"
            f"{self.shape[0]} x {self.shape[1]}. Noise is added to the run's own."
        )

    @cached_property
    def reference(self) -> np.ndarray:
        if (truth := self._run.turned_truth) is not None:
            return truth
        image = Solver().solve(self._run, Recipe()).values
        low, high = display_range(image)
        return ((image - low) / (high - low)).clip(0, 1)

    def measure(self, family: str, count: int, noise: float, shifts: str | None) -> Run:
        run = self._run
        if not noise:
            return run
        spread = noise * np.nanmean(np.abs(run.readings - (run.dark or 0.0)))
        added = np.random.default_rng(self._seed).normal(0, spread, len(run.readings))
        noisy = Run.from_readings(run.patterns, run.readings + added, run.dark)
        return replace(noisy, flat_field=run.flat_field, orientation=run.orientation)
