from functools import cache

import numpy as np
import pytest

from ghostbench.reconstruction import (
    Reconstructor,
    edges_of_image,
    make_patterns,
    reconstruct,
    reconstruct_edges,
)
from ghostbench.reconstruction.scores import edge_f1, psnr, true_edges


def mask(shape):
    """A disc and a bar, placed so that any flip shows."""
    y, x = np.ogrid[0 : 1 : shape[0] * 1j, 0 : 1 : shape[1] * 1j]
    disc, bar = np.hypot(y - 0.35, x - 0.3) < 0.2, (abs(y - 0.75) < 0.08) & (abs(x - 0.6) < 0.3)
    return (disc | bar).astype(float)


@cache
def scan(family="pink", shape=(64, 64), count=256, pairs=False, noise=0.01):
    patterns = make_patterns(family, shape, count, pairs=pairs)
    readings = patterns.forward(mask(shape))
    readings += noise * readings.mean() * np.random.default_rng(0).standard_normal(count)
    return patterns, readings


@pytest.mark.parametrize(
    ("family", "shape", "count", "pairs"),
    [
        ("multiscale", (54, 98), 400, False),
        ("white", (64, 64), 512, False),
        ("pink", (64, 64), 256, False),
        ("pink", (27, 45), 300, True),
        ("zigzag", (128, 128), 1500, False),
        ("cake-cutting", (32, 64), 1001, True),
        ("fourier", (50, 70), 800, True),
        ("hadamard", (32, 32), 1024, False),
    ],
)
@pytest.mark.parametrize("dark", [0.0, None])
def test_unrolled_restores_a_mask_with_any_set_and_size(family, shape, count, pairs, dark):
    patterns, readings = scan(family, shape, count, pairs)
    unrolled, linear, tv = (
        psnr(reconstruct(patterns, readings, method=method, dark=dark), mask(shape))
        for method in ("unrolled", "linear", "tv")
    )
    edges = reconstruct_edges(patterns, readings, method="unrolled", dark=dark)
    assert unrolled > linear + 2
    assert unrolled > tv + 2
    assert edge_f1(edges, true_edges(mask(shape))) > 0.85


@pytest.mark.parametrize(("unit", "offset"), [(1e-15, 2e4), (1e9, -500)])
def test_unrolled_gives_one_picture_in_any_unit_and_with_any_offset(unit, offset):
    patterns, readings = scan()
    solver = Reconstructor(patterns, "unrolled")
    other = solver.solve(unit * (readings + offset))
    np.testing.assert_allclose(other / unit, solver.solve(readings), atol=0.02)


def test_unrolled_takes_gaps_and_every_stage_of_a_scan():
    patterns, readings = scan()
    solver, truth = Reconstructor(patterns, "unrolled"), mask((64, 64))
    images = [solver.solve(readings[:count], dark=0.0) for count in (2, 3, 20, 80, 256)]
    scores = [psnr(image, truth) for image in images]
    assert np.isfinite(images).all()
    assert scores[2] < scores[3] < scores[4]
    gappy = np.where(np.arange(256) % 40, readings, np.nan)
    assert psnr(solver.solve(gappy, dark=0.0), truth) > scores[4] - 2


@pytest.mark.parametrize("method", ["hed", "unrolled"])
def test_darkness_has_no_edges(method):
    edges = reconstruct_edges(scan()[0], np.zeros(256), method=method, dark=0.0)
    assert edges.max() < 0.5


def test_hed_beats_sobel_on_a_noisy_scan():
    patterns, readings = scan("white", count=512)
    hed, sobel = (
        edge_f1(reconstruct_edges(patterns, readings, method=m), true_edges(mask((64, 64))))
        for m in ("hed", "sobel")
    )
    assert hed > max(sobel, 0.8)


@pytest.mark.parametrize("shape", [(20, 33), (64, 64), (150, 101), (256, 256)])
def test_hed_outlines_a_picture_of_any_size_unit_and_polarity(shape):
    for image in (3e-12 * mask(shape), 900 - 200 * mask(shape)):
        edges = edges_of_image(image, "hed")
        assert edges.min() >= 0 and edges.max() <= 1
        assert edge_f1(edges, true_edges(mask(shape))) > 0.95


@pytest.mark.parametrize(("family", "dark"), [("pink", 0.0), ("white", None), ("zigzag", None)])
def test_unrolled_takes_a_detector_of_negative_gain(family, dark):
    patterns, readings = scan(family, (32, 32), 256, family == "zigzag")
    solver = Reconstructor(patterns, "unrolled")
    negative = solver.solve(-readings, dark)
    np.testing.assert_allclose(-negative, solver.solve(readings, dark), atol=1e-3)


@pytest.mark.parametrize("method", ["tv", "unrolled"])
@pytest.mark.parametrize("family", ["zigzag", "fourier"])
def test_a_small_object_survives_a_negative_gain_in_a_short_transform_scan(method, family):
    patterns, speck = make_patterns(family, (32, 32), 128, pairs=True), np.zeros((32, 32))
    speck[8:14, 10:15] = 1
    solver, readings = Reconstructor(patterns, method), patterns.forward(speck)
    np.testing.assert_allclose(-solver.solve(-readings), solver.solve(readings), atol=1e-2)
