"""Whether the default patterns and the networks are true to the object, at 0.3 % noise.

The real scans are read from GHOSTBENCH_TEST_DATA. GHOSTBENCH_PHOTOGRAPHS may name a folder of
further photographs, such as scikit-image's. Nothing was tuned on any object here.
"""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from ghostbench.analysis import solve
from ghostbench.drivers.simulation.scenes import generate_scene
from ghostbench.reconstruction import (
    PatternSet,
    Reconstructor,
    edges_of_image,
    reconstruct,
    reconstruct_edges,
)
from ghostbench.reconstruction.scores import edge_f1, psnr, true_edges
from ghostbench.storage import Run
from ghostbench.storage.images import read_image, resize

from . import specimens
from .networks import (
    DIGIT,
    SQUARE,
    mnist_folder,
    noisy,
    patterns_of,
    row,
    simulated,
    target,
    unseen_digits,
)

NOISE, DRAWS, BEST_PSNR = 0.003, 8, 40
MASKS = "nupt", "box", "letter_f", "block_2", "block_5", "block_8"
PHOTOGRAPHS = "brick", "cell", "chelsea", "coffee", "coins", "moon", "rocket", "retina"
SETS = ("white", 512), ("multiscale", 512), ("multiscale", 1024)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def photographs(side: int = 64) -> list[np.ndarray]:
    """The two test targets, and the middle square of any others."""
    images = [target(name, (side, side)) for name in ("camera", "astronaut") if side <= 64]
    folder = os.environ.get("GHOSTBENCH_PHOTOGRAPHS")
    for path in sorted(Path(folder).glob("*.*")) if folder else ():
        if path.stem in PHOTOGRAPHS:
            image = read_image(path)
            top, left = (np.array(image.shape) - min(image.shape)) // 2
            square = image[top : top + min(image.shape), left : left + min(image.shape)]
            images.append(resize(square, (side, side)))
    return images


def masks() -> list[np.ndarray]:
    return [target(name).round() for name in MASKS]


def scans(patterns: PatternSet, objects: Sequence[np.ndarray]) -> np.ndarray:
    readings = patterns.forward(np.array(objects))
    noise = np.random.default_rng(0).standard_normal(readings.shape)
    return readings + NOISE * readings.mean(1, keepdims=True) * noise


def images(method: str, family: str, count: int, objects: Sequence[np.ndarray]) -> np.ndarray:
    patterns = patterns_of(family, objects[0].shape, count)
    return Reconstructor(patterns, method).solve_stack(scans(patterns, objects), 0.0)


def quality(method: str, family: str, count: int, objects: Sequence[np.ndarray]) -> float:
    scores = map(psnr, images(method, family, count, objects), objects, strict=True)
    return float(np.mean([min(score, BEST_PSNR) for score in scores]))


def default_patterns() -> None:
    kinds = photographs(), masks()
    title = f"Mean PSNR in dB, each image capped at {BEST_PSNR}"
    heading(title, "Patterns", "Method", f"{len(kinds[0])} photographs", f"{len(kinds[1])} masks")
    for method, family, count in (
        ("tv", "white", 512),
        ("tv", "white", 1024),
        ("unrolled", "white", 512),
        ("unrolled", "pink", 1024),
        ("tv", "multiscale", 512),
        ("unrolled", "multiscale", 256),
        ("unrolled", "multiscale", 512),
        ("unrolled", "multiscale", 1024),
    ):
        scores = (f"{quality(method, family, count, kind):.1f}" for kind in kinds)
        row(f"{count} {family}", f"`{method}`", *scores)


def any_object() -> None:
    title = f"PSNR of `unrolled` over `tv` in dB, mean of {DRAWS} objects (target: -1 or more)"
    heading(title, "Objects", *(f"{count} {family}" for family, count in SETS))
    for kind in specimens.KINDS:
        rng = np.random.default_rng(0)
        objects = [kind(rng) for _ in range(DRAWS)]
        gains = (quality("unrolled", *s, objects) - quality("tv", *s, objects) for s in SETS)
        row(kind.__name__, *(f"{gain:+.1f}" for gain in gains))


def defects() -> None:
    title = "Share of a faint defect's depth that is found (target: 0.8 of `tv`'s)"
    heading(f"{title}; the deepest false one in a clear disc", "Patterns", "`tv`", "`unrolled`")
    rng = np.random.default_rng(0)
    objects, places = zip(*(specimens.flawed_disc(rng) for _ in range(3 * DRAWS)), strict=True)

    def depths(stack: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        rings = (ndimage.binary_dilation(place, iterations=4) & ~place for place in places)
        each = zip(stack, rings, places, strict=True)
        return np.array([image[ring].mean() - image[place].mean() for image, ring, place in each])

    def scores(method: str, family: str, count: int) -> str:
        found = depths(images(method, family, count, objects)) / depths(objects)
        clear = images(method, family, count, [specimens.DISC] * DRAWS)
        inside = ndimage.binary_erosion(specimens.DISC, iterations=6)
        patches = ndimage.uniform_filter(clear, (1, 5, 5))[:, inside]
        return f"{found.mean():.2f}; {np.mean(np.median(patches, 1) - patches.min(1)):.3f}"

    for family, count in (*SETS, ("pink", 256), ("white", 1024)):
        row(f"{count} {family}", *(scores(method, family, count) for method in ("tv", "unrolled")))


def wing() -> None:
    title = "The real wing scan from a quarter of its readings, against the complete scan"
    heading(title, "Method", "PSNR in dB")
    text = (mnist_folder().parent / "measured/walsh64_text/ala1_181125.txt").read_text("ascii")
    readings = np.array(text.replace(",", ".").split(), float)
    patterns = patterns_of("zigzag", SQUARE, len(readings), pairs=True)
    complete = reconstruct(patterns, readings, "inverse")
    for method in ("tv", "unrolled"):
        error = reconstruct(patterns, readings[: len(readings) // 4], method) - complete
        row(f"`{method}`", f"{20 * np.log10(np.percentile(complete, 99.5) / error.std()):.2f}")


def uncertainty() -> None:
    title = "Uncertainty against the error in 5 x 5 pixels: correlation; ratio of sizes"
    sets = ("multiscale", 256), *SETS
    heading(f"{title} (target: 0.6; 0.67 to 1.5)", "Objects", *(f"{n} {f}" for f, n in sets))

    def local(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(values**2, 5).clip(0).ravel() ** 0.5

    def scores(patterns: PatternSet, objects: list[np.ndarray]) -> str:
        runs = (Run.from_readings(patterns, scan, 0.0) for scan in scans(patterns, objects))
        pictures = [solve(run, "unrolled") for run in runs]
        given = [local(np.asarray(picture.uncertainty)) for picture in pictures]
        errors = [local(p.values - truth) for p, truth in zip(pictures, objects, strict=True)]
        # A picture too faint to tell from an empty field has a flat map, which earns nothing.
        pairs = zip(given, errors, strict=True)
        correlation = np.mean([np.corrcoef(a, b)[0, 1] if np.ptp(a) else 0 for a, b in pairs])
        ratio = np.median(np.linalg.norm(given, axis=1) / np.linalg.norm(errors, axis=1))
        return f"{correlation:.2f}; {ratio:.2f}"

    rng = np.random.default_rng(0)
    others = [kind(rng) for kind in specimens.KINDS]
    for name, objects in (("photographs", photographs()), ("masks", masks()), ("others", others)):
        row(name, *(scores(patterns_of(f, SQUARE, count), objects) for f, count in sets))


def faint_edges() -> None:
    title = "`hed`: F1 of a step of 0.3 (target: 0.9), and the strongest edge in an empty field"
    heading(title, "Image", "Beside a full step", "Beside a glint", "Empty field")
    rng = np.random.default_rng(0)
    squares, discs = np.array([specimens.two_steps(rng) for _ in range(DRAWS)]).swapaxes(0, 1)
    glint = np.zeros(SQUARE)
    glint[10:12, 10:12] = 1
    objects = np.concatenate([squares + 0.3 * discs, glint + 0.3 * discs, np.ones(discs.shape)])
    # The faint disc is scored alone, in its own half of the field.
    half, expected = np.s_[..., 30:], true_edges(discs)

    def report(name: str, maps: list[np.ndarray]) -> None:
        *stepped, empty = np.split(np.array(maps), 3)
        scores = (
            np.mean(list(map(edge_f1, part[half], expected[half], strict=True))) for part in stepped
        )
        row(name, *(f"{score:.2f}" for score in scores), f"{empty.max():.2f}")

    grainy = objects + 0.02 * rng.standard_normal(objects.shape)
    report("A picture with 2 % noise", [edges_of_image(image) for image in grainy])
    for family, count in SETS:
        patterns = patterns_of(family, SQUARE, count)
        maps = [reconstruct_edges(patterns, scan, dark=0.0) for scan in scans(patterns, objects)]
        report(f"`tv`, {count} {family}", maps)


def empty_fields() -> None:
    fields = np.ones((5 * DRAWS, *SQUARE))
    title = f"Scans of an empty field, of {len(fields)}, in which `hed` finds an edge (target: 0)"
    heading(title, "Patterns", "0.3 % noise", "Simulated bench")
    for family, count in SETS:
        patterns = patterns_of(family, SQUARE, count)
        benches = [(y, 0.0, 1.0) for y in scans(patterns, fields)], simulated(patterns, fields)
        found = (
            sum(reconstruct_edges(patterns, y, dark=dark).max() > 0.5 for y, dark, _ in bench)
            for bench in benches
        )
        row(f"{count} {family}", *map(str, found))


def blocks() -> None:
    """Set11's conditions, on other photographs."""
    if not (objects := photographs(165)):
        return
    heading("10 %, noise-free, in blocks of 33 x 33 by a Gaussian matrix", "Method", "PSNR in dB")
    matrix = np.random.default_rng(0).standard_normal((109, 33, 33))
    cut = np.array(objects).reshape(-1, 5, 33, 5, 33).swapaxes(2, 3).reshape(-1, 33, 33)
    for method in ("tv", "unrolled"):
        found = Reconstructor(matrix, method).solve_stack(
            np.tensordot(cut, matrix, ((1, 2), (1, 2))), 0.0, 0.0
        )
        pairs = zip(
            *(np.reshape(each, (len(objects), 165, 165)) for each in (found, cut)), strict=True
        )
        row(f"`{method}`", f"{np.mean([psnr(*pair) for pair in pairs]):.2f}")


def unlike_digits() -> None:
    digits, rng = unseen_digits(200), np.random.default_rng(0)
    kinds = {
        "MNIST test digits": digits,
        "The same, 20 pixels aside": np.roll(digits, 20, axis=2),
        "Generated scenes": np.array([generate_scene(DIGIT, rng) for _ in digits]),
    }
    heading("Scans with 1 % noise that a digit network warns of", "Method", "Patterns", *kinds)

    def warned(method: str, patterns: PatternSet, objects: np.ndarray) -> str:
        runs = (Run.from_readings(patterns, y, dark) for y, dark, _ in noisy(patterns, objects))
        with warnings.catch_warnings(action="ignore"):
            return f"{100 * np.mean([solve(run, method).fit.doubtful for run in runs]):.0f} %"

    for method, family, count in (
        ("dnn", "pink", 42),
        ("dnn", "pink", 265),
        ("decoder", "pink", 42),
        ("decoder", "learned", 21),
    ):
        patterns = patterns_of(family, DIGIT, count)
        shares = (warned(method, patterns, objects) for objects in kinds.values())
        row(f"`{method}`", f"{count} {family}", *shares)


def main() -> None:
    print("## True to the object")
    tables = default_patterns, any_object, defects, wing, uncertainty, faint_edges, empty_fields
    for table in (*tables, blocks, unlike_digits):
        table()
