"""A dataset's columns of reconstructed images."""

import math
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ...reconstruction import Orientation, PatternSet
from ...reconstruction.patterns.turned import as_projected
from ...reconstruction.reconstructor import Level
from ...reconstruction.registry import find_method, share_settings
from ...reconstruction.sampling import count_at_ratio
from ...storage.channels import checked_channels
from ...storage.datasets import Batch
from ..method_lists import as_recipe
from ..pictures import Recipe
from ..solver import Measured, Solver
from .settings import DatasetSettings

_LARGEST_STACK = 256


class ImageColumns:
    """One column for each method and ratio. It keeps count of the images that are in doubt."""

    def __init__(self, patterns: PatternSet, settings: DatasetSettings) -> None:
        recipes = [as_recipe(method, "image") for method in settings.methods]
        methods = [find_method(recipe.method) for recipe in recipes]
        shares = share_settings(methods, {"weights": settings.weights})
        self.stack_size = min((method.stack_size for method in methods), default=_LARGEST_STACK)
        """How many samples `solve` should get at once."""
        self._patterns, self._orientation = as_projected(patterns)
        self._columns: dict[str, tuple[Solver, Recipe, int]] = {}
        self.description: dict[str, dict[str, Any]] = {}
        for recipe, share in zip(recipes, shares, strict=True):
            # MATLAB allows no other characters in a variable's name.
            stem = "image_" + re.sub(r"[^A-Za-z0-9]", "_", recipe.label)
            # A solver keeps one preparation of each method, and a method may stand here twice.
            solver, whole = Solver(), replace(recipe, settings={**share, **recipe.settings})
            for count in dict.fromkeys(_counts(patterns, settings.ratios)):
                name = f"{stem}_{count}" if settings.ratios else stem
                if name in self._columns:
                    raise ValueError(f"Two of the methods would be called {name}; rename one.")
                self._columns[name] = solver, whole, count
                self.description[name] = {"method": recipe.label, "readings": count}
        self._doubtful: Counter[str] = Counter()
        self._first_warning: dict[str, str] = {}

    def solve(self, batch: Batch, origin: str) -> Batch:
        """The images of a batch of samples, which come from the file called `origin`."""
        images = {}
        for name, (solver, recipe, count) in self._columns.items():
            indices = range(len(batch["readings"]))
            scans = [_measured(batch, index, count, self._orientation) for index in indices]
            try:
                pictures = solver.solve_stack(self._patterns, scans, recipe)
            except ValueError as error:
                raise ValueError(f"{origin}: {error}") from error
            images[name] = np.array([picture.values for picture in pictures], np.float32)
            for warnings in filter(None, (picture.warnings for picture in pictures)):
                self._doubtful[name] += 1
                self._first_warning.setdefault(name, f"{origin}: {warnings[0]}")
        return images

    def warnings(self) -> list[str]:
        return [
            f"{name} is in doubt for {count:,} sample{'s' * (count > 1)}, "
            f"first in {self._first_warning[name]}"
            for name, count in self._doubtful.items()
        ]


def _measured(batch: Batch, index: int, count: int, orientation: Orientation) -> Measured:
    def level(name: str) -> Level:
        return (
            None if name not in batch or np.isnan(batch[name][index]).all() else batch[name][index]
        )

    flat_field = orientation.undo(batch["flat_field"][index]) if "flat_field" in batch else None
    readings, levels = batch["readings"][index, :count], (level("dark"), level("noise"))
    channels = checked_channels((), math.prod(readings.shape[1:]), "")
    return Measured(
        readings,
        *levels,
        flat_field,
        block_noise=level("block_noise"),
        channels=channels,
        orientation=orientation,
    )


def _counts(patterns: PatternSet, ratios: tuple[float, ...] | None) -> list[int]:
    """The number of readings for each ratio; without ratios, all of them."""
    if not ratios:
        return [len(patterns)]
    counts = [count_at_ratio(ratio, patterns.image_shape, patterns.pairs) for ratio in ratios]
    if max(counts) > len(patterns):
        largest = len(patterns) / math.prod(patterns.image_shape)
        raise ValueError(
            f"A ratio of {max(ratios):g} needs {max(counts)} readings and these runs have "
            f"{len(patterns)}; give ratios as fractions, up to {largest:.4g}."
        )
    return counts
