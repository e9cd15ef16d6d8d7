"""The grid of arXiv:2108.07673, with the shipped networks. MNIST is found as in `networks`."""

import itertools

import numpy as np

from ghostbench.analysis.figures import Panel, save_grid
from ghostbench.analysis.scoring import fitted_to
from ghostbench.drivers.simulation import parse_simulation, simulate_readings
from ghostbench.reconstruction import Reconstructor, make_patterns
from ghostbench.reconstruction.scores import mse
from ghostbench.storage.images import resize
from ghostbench.training import TrainingPlan
from ghostbench.training.objects import load_objects

from .doc_images import doc_image
from .networks import DIGIT, mnist_folder, row, target, unseen_digits

DIGITS = 300
BLOCK_DRAWS = 10
IDEAL = parse_simulation("noise=0,background=0,uneven=0,defocus=0,leakage=0,drift=0")
NOISES = {"no noise": None, "20 dB": 20, "10 dB": 10}
PAPER_METHODS = [("gi", "white"), ("dnn", "white"), ("dnn", "pink")]
METHODS = {42: [*PAPER_METHODS, ("decoder", "pink")], 265: PAPER_METHODS}
SHOWN = {"Seen": (0, 1, 2), "Unseen": (0, 1, 2), "Block": (2, 4, 7)}
# By noise, method, family and kind of object.
Pictures = dict[tuple[str, str, str, str], np.ndarray]


def seen_digits() -> np.ndarray:
    plan = TrainingPlan(data="mnist", source=mnist_folder(), objects=DIGITS, realistic=False)
    digits = load_objects(plan, DIGIT, DIGITS, (1, 0), lambda *_: None).training
    return np.array([resize(digit / 255, DIGIT) for digit in digits])


def solve(solver: Reconstructor, objects: np.ndarray, snr_db: float | None) -> np.ndarray:
    scans = simulate_readings(solver.patterns, objects, IDEAL.replace(snr_db=snr_db))
    images = solver.solve_stack(scans.readings, scans.dark) / scans.response
    if solver.method == "gi":
        images = np.array([fitted_to(*pair) for pair in zip(images, objects, strict=True)])
    return images


def mean_error(images: np.ndarray, objects: np.ndarray) -> str:
    return f"{mse(images, objects):.4f}"


def save_pictures(count: int, pictures: Pictures, objects: dict[str, np.ndarray]) -> None:
    columns = [(kind, index) for kind, indices in SHOWN.items() for index in indices]

    def panel(case: tuple[str, str, str], kind: str, index: int) -> Panel:
        image = pictures[*case, kind][index]
        levels = None if case[1] == "gi" else (0, 1)
        return Panel(mean_error(image, objects[kind][index]), image, levels=levels)

    cases = [(noise, *method) for noise in NOISES for method in PAPER_METHODS]
    truths = [Panel("", objects[kind][index], levels=(0, 1)) for kind, index in columns]
    with doc_image(f"digits-from-{count}-readings") as path:
        save_grid(
            path,
            [truths, *([panel(case, *column) for column in columns] for case in cases)],
            ["Object", *(f"{method}, {family}\n{noise}" for noise, method, family in cases)],
            [kind for kind, _ in columns],
            f"SIMULATED. {count} readings at 54 x 98, with the MSE below each picture. Handwritten "
            "digits: MNIST by Yann LeCun and Corinna Cortes, CC BY-SA 3.0.",
        )


def main() -> None:
    blocks = np.array([target(f"block_{digit}", DIGIT) for digit in range(1, 10)] * BLOCK_DRAWS)
    objects = {"Seen": seen_digits(), "Unseen": unseen_digits(DIGITS), "Block": blocks}
    mean_digit = objects["Seen"].mean(axis=0)
    print("## The 0.8 % paper")
    for count, methods in METHODS.items():
        percent = 100 * count / mean_digit.size
        print(f"\n### Mean squared error from {count} readings ({percent:.1f} %)\n")
        row("Background light", "Method", "Patterns", *(f"{kind} digits" for kind in objects))
        row(*["---"] * 6)
        guesses = (mean_error(np.broadcast_to(mean_digit, o.shape), o) for o in objects.values())
        row("any", "the mean digit", "none", *guesses)
        pictures: Pictures = {}
        for noise, (method, family) in itertools.product(NOISES, methods):
            solver = Reconstructor(make_patterns(family, DIGIT, count), method)
            errors = []
            for kind, stack in objects.items():
                images = solve(solver, stack, NOISES[noise])
                pictures[noise, method, family, kind] = images[:9].copy()
                errors.append(mean_error(images, stack))
            row(noise, f"`{method}`", family, *errors)
        save_pictures(count, pictures, objects)
