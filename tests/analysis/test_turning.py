"""A run's orientation holds in every picture and export, and changes no value."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.acquisition.regions import region_of
from ghostbench.analysis import Display, Recipe, Solver, edges, export, solve, sweep
from ghostbench.drivers.bench import Bench, BenchConfig, load_bench, save_bench
from ghostbench.reconstruction import Orientation, make_patterns, reconstruct
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.run_file import update_run
from ghostbench.training.measured import _from_dataset

ALL = [Orientation(*way) for way in itertools.product((0, 90, 180, 270), (False, True))]
TURN = Orientation(90)
SCENE = np.tri(8, 16) * np.linspace(0.3, 1, 16)
LIGHT = np.linspace(0.5, 1.5, 16) * np.linspace(1, 1.3, 8)[:, None]


def run_of(family="zigzag", **fields):
    patterns = make_patterns(family, (8, 16), 128 if family == "zigzag" else 160)
    readings = patterns.forward(SCENE * LIGHT) + 2
    return Run.from_readings(patterns, readings, 2.0, flat_field=LIGHT, truth=SCENE, **fields)


def test_turns_compose_undo_and_carry_points():
    image = np.arange(6).reshape(2, 3)
    assert TURN.apply(image).tolist() == [[3, 0], [4, 1], [5, 2]]
    assert Orientation(flip=True).apply(image).tolist() == [[2, 1, 0], [5, 4, 3]]
    for one, other in itertools.product(ALL, ALL):
        assert np.array_equal(one.then(other).apply(image), other.apply(one.apply(image)))
        assert np.array_equal(one.undo(one.apply(image)), image)
        x, y = one.point(2.5, 0.5, image.shape)
        assert one.apply(image)[int(y), int(x)] == 2
    with pytest.raises(ValueError, match="0, 90, 180 or 270"):
        Orientation(45)


@pytest.mark.parametrize("way", ALL[1:], ids=str)
def test_pictures_are_turned_and_otherwise_the_same(way):
    run = run_of()
    turned = replace(run, orientation=way)
    np.testing.assert_array_equal(solve(turned), way.apply(solve(run).values))
    np.testing.assert_array_equal(edges(turned, "sobel"), way.apply(edges(run, "sobel").values))
    start = Solver().solve(run, Recipe(), 40)
    expected = way.apply(Solver().solve(run, Recipe(), 64, image=start).values)
    for given in (start, start.turned(way)):
        np.testing.assert_array_equal(Solver().solve(turned, Recipe(), 64, image=given), expected)


def test_a_cube_and_a_video_are_turned():
    patterns = make_patterns("zigzag", (8, 16), 128)
    readings = patterns.forward([SCENE, SCENE**2, 1 - SCENE])
    for run in (
        Run.from_readings(patterns, readings.T, 0.0, channels=3),
        Run.from_readings(patterns, readings, 0.0),
    ):
        picture = solve(replace(run, orientation=TURN))
        np.testing.assert_array_equal(picture, TURN.apply(solve(run).values))
        if picture.cube:
            np.testing.assert_allclose(picture.cube, picture.values, atol=1e-5)


@pytest.mark.parametrize("family", ["zigzag", "white"])
def test_exported_patterns_fit_the_exported_image(family, tmp_path):
    run = run_of(family, orientation=TURN)
    saved = loadmat(export(run, tmp_path / "run.mat").paths[0])
    np.testing.assert_allclose(saved["img"], TURN.apply(SCENE), atol=0.05)
    np.testing.assert_array_equal(saved["truth"], TURN.apply(SCENE))
    lit = (saved["img"] * saved["flat_field"]).ravel(order="F")
    np.testing.assert_allclose(saved["A"] @ lit + 2, run.readings, atol=0.3)


@pytest.mark.parametrize(("family", "name"), [("zigzag", "set.h5"), ("white", "set.mat")])
def test_a_dataset_is_turned_throughout_but_trains_as_projected(family, name, tmp_path):
    run = run_of(family, orientation=TURN)
    first = export(run, tmp_path / name, methods=("tv",), test=0, validation=0).paths[0]
    again = export(first, tmp_path / "again.npz", methods=("tv",)).paths[0]
    for dataset in map(open_dataset, (first, again)):
        with dataset:
            sample, patterns = dataset[0], dataset.patterns
        lit = sample["truth"] * sample["flat_field"]
        np.testing.assert_allclose(sample["image_tv"], solve(run), atol=1e-4)
        np.testing.assert_allclose(np.tensordot(patterns, lit) + 2, run.readings, rtol=1e-5)
        np.testing.assert_allclose(reconstruct(patterns, run.readings, dark=2), lit, atol=0.05)
    patterns, _, _, truth, *_ = _from_dataset(first)
    assert patterns.checksum == run.patterns.checksum
    np.testing.assert_allclose(truth[0], SCENE, atol=1e-6)
    with pytest.raises(ValueError, match=r"rotated 90° clockwise and .* not turned"):
        export([run, run_of(family)], tmp_path / "mixed.h5")


def test_scores_do_not_depend_on_the_orientation():
    plain, turned = (
        sweep(run_of("white", orientation=way), methods=("tv",), ratios=(0.5,), noise=(0, 0.01))
        for way in (ALL[0], TURN)
    )
    for one, other in zip(plain.results, turned.results, strict=True):
        assert other.scores == pytest.approx(one.scores)
        np.testing.assert_allclose(other.picture, TURN.apply(one.picture), atol=1e-9)


@pytest.mark.parametrize("way", ALL, ids=str)
def test_a_box_on_a_turned_picture_is_the_same_part_of_the_projector(way):
    run, box = run_of(field=(0, 0, 1, 1), orientation=way), np.zeros((8, 16))
    box[2:4, 4:12] = 1
    rows, columns = np.nonzero(way.apply(box))
    region = region_of(run, rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1)
    assert region == (0.25, 0.25, 0.25, 0.5)


def test_a_run_takes_its_benchs_orientation_and_keeps_a_later_one(tmp_path):
    save_bench(BenchConfig(rotate=270, flip=True), tmp_path / "bench.toml")
    with Bench(load_bench(tmp_path / "bench.toml"), SCENE) as bench:
        path = Scan(ScanPlan(size=(8, 8), count=16), tmp_path / "run.h5").run(bench).path
        assert load_run(path).orientation == Orientation(270, True)
        update_run(path, orientation=TURN)
        assert Scan.resume_from(path, count=32).run(bench).orientation == TURN
    assert load_run(save_run(load_run(path), tmp_path / "copy.h5").path).orientation == TURN
    with pytest.raises(ValueError, match="rotate cannot be 45"):
        BenchConfig(rotate=45)


def test_a_png_is_drawn_by_its_display(tmp_path):
    picture = replace(solve(run_of()), values=np.array([[0, 1, 1.25, 2, 9]]))
    picture.save(tmp_path / "grey.png", display=Display((1, 2), gamma=0.5))
    assert np.asarray(Image.open(tmp_path / "grey.png")).tolist() == [[0, 0, 128, 255, 255]]
    picture.save(tmp_path / "map.png", display=Display((1, 2), colour_map="viridis"))
    assert np.asarray(Image.open(tmp_path / "map.png"))[0, -1].tolist() == [253, 231, 36]
    with pytest.raises(ValueError, match="a low and a higher"):
        Display((2, 2))
