"""How a trained network does beside the classic method, on samples that it never saw."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..common.progress import Progress
from ..models.cards import read_card
from ..reconstruction import scores
from ..reconstruction.registry import built_in_methods
from ..storage import Run
from ..storage.datasets import open_dataset
from .pictures import Recipe
from .solver import Solver
from .sweeps.runner import fitted_to

_MOST_SAMPLES = 100


class Comparison(NamedTuple):
    """Mean scores: PSNR in dB of images, or F1 of edges. It prints as a sentence."""

    samples: int
    network: float
    classic: float
    of_edges: bool

    def __str__(self) -> str:
        scored = f"PSNR {self.network:.1f} dB, against {self.classic:.1f} dB for TV"
        if self.of_edges:
            scored = f"edge F1 {self.network:.2f}, against {self.classic:.2f} for Sobel on TV"
        return f"On {self.samples:,} test sample{'s' * (self.samples != 1)}: {scored}."


def score_network(weights: Path, dataset: Path, progress: Progress | None = None) -> Comparison:
    """Score a weight file on the first samples of a dataset's test split, which training skips.

    Both images get the gain and offset that suit the truth best.

    Example:
        print(score_network(Path("mine.safetensors"), Path("digits.h5")))
    """
    name = read_card(weights).network
    of_edges = name not in built_in_methods("image")
    network = Recipe(name, "edges" if of_edges else "image", {"weights": weights})
    classic = Recipe("sobel", "edges") if of_edges else Recipe("tv")
    solver, found = Solver(), []
    with open_dataset(dataset, "test") as samples:
        known = np.flatnonzero(samples.read("has_truth") if "truth" in samples.columns else [])
        for done, index in enumerate(known := known[:_MOST_SAMPLES]):
            if progress:
                progress(done, len(known))
            sample = samples[index]
            # The networks are grey, so they see the total of the channels.
            readings = sample["readings"].reshape(len(samples.patterns), -1).sum(axis=1)
            truth = sample["truth"].reshape(-1, *samples.patterns.image_shape).mean(axis=0)
            dark = float(np.sum(sample["dark"]))
            run = Run.from_readings(samples.patterns, readings, None if np.isnan(dark) else dark)
            pictures = (solver.solve(run, recipe).values for recipe in (network, classic))
            found.append([_score(picture, truth, of_edges) for picture in pictures])
    if not found:
        raise ValueError(f"{dataset.name} has no test samples with a truth, so there is no score.")
    own, usual = np.mean(found, axis=0).tolist()
    return Comparison(len(found), own, usual, of_edges)


def _score(picture: np.ndarray, truth: np.ndarray, of_edges: bool) -> float:
    if of_edges:
        return scores.edge_f1(picture, scores.true_edges(truth))
    return scores.psnr(fitted_to(picture, truth), truth)
