"""Fourier scans as other programs take them, written here from the formulas alone."""

import numpy as np
import pytest
from scipy.io import savemat

from ghostbench.analysis import solve
from ghostbench.reconstruction.patterns import TransformPatterns
from ghostbench.storage.importing import import_run

WAVES = {
    "three": (
        {"steps": 3},
        lambda t: [0.5 + 0.5 * np.cos(t + k * 2 * np.pi / 3) for k in range(3)],
    ),
    "four": ({"steps": 4}, lambda t: [0.5 + 0.5 * np.cos(t + k * np.pi / 2) for k in range(4)]),
    "pairs": (
        {"steps": 4},
        lambda t: [0.5 + 0.5 * np.cos(t + k * np.pi / 2) for k in (0, 2, 1, 3)],
    ),
    "differences": ({"signed": True}, lambda t: [np.cos(t), np.cos(t + np.pi / 2)]),
    "halves": (
        {"split": True},
        lambda t: [wave.clip(0) for wave in (np.cos(t), -np.cos(t), np.sin(t), -np.sin(t))],
    ),
}


def scan(image, frequencies, kind="three"):
    rows, columns = np.indices(image.shape) / np.array(image.shape)[:, None, None]
    angles = (2 * np.pi * (down * rows + across * columns) for down, across in frequencies)
    return np.array([(wave * image).sum() for angle in angles for wave in WAVES[kind][1](angle)])


def half_plane(rows, columns):
    listed = [(y - rows // 2, x) for y in range(rows) for x in range(columns // 2 + 1)]
    return np.random.default_rng(0).permutation(listed)


def spiral(rings):
    path = [(0, 0)]
    for ring in range(1, rings + 1):
        path.append((path[-1][0], ring))
        for step, length in (((1, 0), -1), ((0, -1), 0), ((-1, 0), 0), ((0, 1), 0)):
            for _ in range(2 * ring + length):
                path.append((path[-1][0] + step[0], path[-1][1] + step[1]))
    return path


def assert_shows(run, image):
    assert isinstance(run.patterns, TransformPatterns)
    np.testing.assert_allclose(run.readings, run.patterns.forward(image), atol=1e-9)
    np.testing.assert_allclose(solve(run, "linear"), image, atol=0.02)


@pytest.mark.parametrize("kind", WAVES)
@pytest.mark.parametrize("size", [(16, 16), (15, 15), (16, 11)])
def test_listed_frequencies_give_the_picture_and_its_size(saved, scene, kind, size):
    image, frequencies = scene[: size[0], : size[1]], half_plane(*size)
    offset = 0 if kind == "differences" else 7
    path, order = saved(scan(image, frequencies, kind) + offset), saved(frequencies, "order.txt")
    assert_shows(import_run(path, patterns="fourier", order=order, **WAVES[kind][0]), image)


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("order", ["spiral", "raster", "centred"])
def test_the_usual_orders(saved, scene, order, whole):
    paths = {
        "spiral": spiral(7),
        "raster": [(y, x) for y in range(15) for x in range(15)],
        "centred": [(y, x) for y in range(-7, 8) for x in range(-7, 8)],
    }
    shown = []
    for y, x in paths[order]:
        if whole or (-y % 15, -x % 15) not in shown:
            shown.append((y % 15, x % 15))
    image = scene[:15, :15]
    run = import_run(saved(scan(image, shown)), patterns="fourier", size=(15, 15), order=order)
    assert_shows(run, image)


def test_frequencies_as_labs_list_them(saved, scene, tmp_path):
    frequencies = half_plane(16, 16)
    path, (down, across) = saved(scan(scene, frequencies)), frequencies.T
    table = np.c_[np.arange(len(down)), across, down]
    np.savetxt(tmp_path / "a.csv", table, "%d", ",", header="n,fx,fy", comments="")
    np.savetxt(tmp_path / "b.txt", frequencies / 16)
    savemat(tmp_path / "c.mat", {"ky": down, "kx": across})
    for name, key in [("a.csv", None), ("b.txt", None), ("c.mat", "kx,ky")]:
        order = {"order": tmp_path / name, "order_key": key}
        assert_shows(import_run(path, patterns="fourier", size=(16, 16), **order), scene)


def test_repeats_noise_and_a_missing_reading(saved, scene):
    frequencies = half_plane(16, 16)[:100]
    options = {"patterns": "fourier", "size": (16, 16), "steps": 3, "noise": 0.1}
    options["order"] = saved(frequencies, "order.txt")
    readings = np.repeat(scan(scene, frequencies), 2) + np.random.default_rng(0).normal(0, 0.1, 600)
    readings[:2] = np.nan
    run = import_run(saved(readings), repeats=2, **options)
    errors = run.readings - run.patterns.forward(scene)
    assert np.isnan(errors).sum() <= 2
    assert np.nanstd(errors) == pytest.approx(run.noise, rel=0.2)


@pytest.mark.parametrize(("kind", "steps"), [("three", 3), ("four", 4)])
def test_phase_steps_are_not_taken_for_our_own_set(saved, scene, kind, steps):
    path = saved(scan(scene, spiral(4), kind))
    with pytest.raises(ValueError, match=f"in {steps} phase steps; set `order`"):
        import_run(path, patterns="fourier", size=(16, 16))


def test_a_lost_reading_is_refused(saved, scene):
    frequencies = half_plane(16, 16)
    path, order = saved(scan(scene, frequencies)[3:]), saved(frequencies, "order.txt")
    with pytest.raises(ValueError, match="find the lost readings"):
        import_run(path, patterns="fourier", steps=3, order=order)
