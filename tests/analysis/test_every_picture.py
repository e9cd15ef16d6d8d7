"""Exports, sweeps and figures hold the pictures of `solve`, with its flat field and warnings."""

import csv

import numpy as np
import pytest
from scipy.io import loadmat

from ghostbench.analysis import export, figure, solve, sweep
from ghostbench.reconstruction import PictureWarning, make_patterns
from ghostbench.storage import Run, save_run
from ghostbench.storage.datasets import open_dataset

PATTERNS = make_patterns("white", (8, 8), 96)
SCENE = np.tri(8)
LIGHT = np.linspace(0.5, 1.5, 8) * np.ones((8, 1))
OWN = """
import numpy as np

def solve(patterns, readings):
    matrix = np.asarray(patterns).reshape(len(readings), -1)
    return np.linalg.lstsq(matrix, readings)[0].reshape(8, 8)
"""


@pytest.fixture
def run(tmp_path):
    readings = PATTERNS.forward(SCENE * LIGHT) + 2
    run = Run.from_readings(PATTERNS, readings, 2.0, flat_field=LIGHT, truth=SCENE)
    return save_run(run, tmp_path / "run.h5")


@pytest.mark.parametrize("name", ["set.h5", "set.mat"])
def test_a_dataset_holds_the_pictures_of_solve_even_when_exported_again(run, tmp_path, name):
    even = Run.from_readings(PATTERNS, PATTERNS.forward(SCENE)[:80], 0.0)
    methods = ("tv", "gi", "dgi")
    first = export([even, run], tmp_path / name, methods=methods).paths[0]
    again = export(first, tmp_path / "again.npz", methods=methods).paths[0]
    for dataset in map(open_dataset, (first, again)):
        np.testing.assert_allclose(dataset[1]["image_tv"], SCENE, atol=0.1)
        for sample, source in zip(dataset, (even, run), strict=True):
            for method in methods:
                np.testing.assert_allclose(
                    sample[f"image_{method}"], solve(source, method), atol=1e-5
                )


def test_one_runs_export_holds_that_picture_and_still_fits_its_readings(run, tmp_path):
    saved = loadmat(export(run, tmp_path / "run.mat").paths[0])
    np.testing.assert_array_equal(saved["img"], solve(run))
    lit = (saved["img"] * saved["flat_field"]).reshape(-1, 1, order="F")
    np.testing.assert_allclose(saved["A"] @ lit + saved["dark"], saved["y"], rtol=0.01)


def test_a_users_file_serves_the_export_and_sweep_commands(run, cli, tmp_path):
    (tmp_path / "mine.py").write_text(OWN)
    methods = "--methods", f"gi,{tmp_path / 'mine.py'}:solve"
    assert cli("export", run.path, *methods, "--out", tmp_path / "set.mat")[0] == 0
    np.testing.assert_allclose(
        loadmat(tmp_path / "set.mat")["image_mine_solve"].squeeze(), SCENE, atol=1e-4
    )
    assert cli("sweep", run.path, *methods, "--ratios", 1.5, "--out", tmp_path)[0] == 0
    with (tmp_path / "scores.csv").open() as file:
        errors = {row["method"]: float(row["mse"]) for row in csv.DictReader(file)}
    assert errors["mine.solve"] < 1e-6 < errors["gi"]


def test_a_function_serves_as_a_method_unless_its_name_is_taken(run, tmp_path):
    def flat(patterns, readings):
        return LIGHT

    dataset = open_dataset(export(run, tmp_path / "set.npz", methods=[flat]).paths[0])
    np.testing.assert_allclose(dataset[0]["image_flat"], 1, rtol=1e-6)
    assert sweep(run, methods=[flat], ratios=[1]).results[0].method == "flat"
    with pytest.raises(ValueError, match="Two of the methods are called <lambda>"):
        sweep(run, methods=[lambda *_: LIGHT, lambda *_: SCENE])


def test_a_networks_picture_that_does_not_fit_is_warned_of_everywhere(tmp_path):
    patterns = make_patterns("white", (8, 8), 256)
    junk = Run.from_readings(patterns, np.random.default_rng(0).normal(32, 8, 256), 0.0)
    with pytest.warns(
        PictureWarning, match="image_unrolled is in doubt for 1 sample.*Do not trust"
    ):
        export(junk, tmp_path / "set.npz", methods=["gi", "unrolled"])
    with pytest.warns(PictureWarning, match="unrolled on white: Do not trust"):
        study = sweep(junk, methods=["gi", "unrolled"], ratios=[4])
    assert [bool(result.warning) for result in study.results] == [False, True]
    with pytest.warns(PictureWarning, match="Do not trust"):
        assert figure(junk, "unrolled").panels[0].doubt == "poor fit"
