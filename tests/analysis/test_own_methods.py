"""Users' own methods, from Python and the commands."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ghostbench.analysis import edges, solve, sweep
from ghostbench.analysis.method_lists import as_recipe
from ghostbench.reconstruction.own_methods import loading, watching
from ghostbench.storage import save_run
from ghostbench.storage.datasets import open_dataset
from tests.analysis.pinned_runs import run_of, scene

MINE = """
from __future__ import annotations
from typing import Literal
import numpy as np
from ghostbench.drivers.settings import Settings, setting

def solve(patterns, readings, scale: float = 1, noise=None):
    matrix = np.asarray(patterns, float).reshape(len(readings), -1)
    return scale * np.linalg.lstsq(matrix, readings)[0].reshape(patterns.image_shape)

class Turned:
    class Settings(Settings):
        turns: int = setting(1, "Turns", "Quarter turns", ge=0)
        way: Literal["left", "right"] = "left"

    def __init__(self, settings):
        self.turns = settings.turns * (1 if settings.way == "left" else -1)

    def solve(self, patterns, readings):
        return np.rot90(solve(patterns, readings), self.turns)

def edges(image):
    return np.hypot(*np.gradient(image))
"""


@pytest.fixture
def mine(tmp_path):
    (path := tmp_path / "my method.py").write_text(MINE)
    return path


@pytest.fixture
def run():
    return run_of("white", 400, noise=0, missing=(3, 77))


def test_a_function_may_name_types_that_it_never_imports(run, tmp_path):
    (path := tmp_path / "typed.py").write_text(
        "def solve(patterns: PatternSet, readings: Tensor, level: float = 2.0) -> Tensor:\n"
        "    return level + 0 * patterns.adjoint(readings)\n"
    )
    assert_allclose(solve(run, str(path), level=3), 3)


def test_a_function_gets_matching_patterns_and_readings_without_dark_or_gaps(run, mine):
    assert_allclose(solve(run, f"{mine}:solve"), 2 * scene(), atol=1e-6)
    assert_allclose(solve(run, str(mine), scale=0.5, count=300), scene(), atol=1e-6)

    def operators(patterns, readings):
        matrix = np.asarray(patterns)
        assert len(patterns) == len(matrix) == len(readings) == 398
        assert_allclose(patterns.forward(scene()), np.tensordot(matrix, scene(), 2))
        return patterns.adjoint(readings) - np.tensordot(readings, matrix, 1)

    assert_allclose(solve(run, operators), 0, atol=1e-6)


def test_its_settings_are_options_of_the_commands(run, mine, cli, tmp_path):
    save_run(run, path := tmp_path / "run.h5")
    out = tmp_path / "out.npy"
    turned = "--method", f"{mine}:Turned", "--out", out
    assert cli("reconstruct", path, *turned, "--turns", "3", "--way", "right")[0] == 0
    assert_allclose(np.load(out), 2 * np.rot90(scene(), -3), atol=1e-5)
    assert "--turns" in cli("reconstruct", *turned, "--help")[1]
    assert "cannot be" in cli("reconstruct", path, *turned, "--turns", "-1")[2]

    both = "--method", f"{mine}:edges", "--image-method", f"{mine}:solve", "--scale", "0,5"
    assert cli("edges", path, *both, "--out", out)[0] == 0
    assert_allclose(np.load(out), np.hypot(*np.gradient(scene())), atol=1e-5)


def test_settings_follow_a_name_in_sweeps_exports_and_figures(run, mine, cli, tmp_path):
    save_run(run, path := tmp_path / "run.h5")
    methods = "--methods", f"tv,tv smoothing=4,{mine}:Turned turns=3 way=right"
    expected = {
        "image_tv": solve(run),
        "image_tv_smoothing_4": solve(run, smoothing=4),
        "image_my_method_Turned_turns_3_way_right": 2 * np.rot90(scene(), -3),
    }
    assert cli("export", path, *methods, "--out", tmp_path / "set.h5")[0] == 0
    with open_dataset(tmp_path / "set.h5") as dataset:
        for column, image in expected.items():
            assert_allclose(dataset[0][column], image, atol=1e-4)

    study = sweep(run, methods=(f"{mine}:Turned turns=0", f"{mine}:Turned"), ratios=(1.5,))
    straight, turned = study.results
    assert straight.method == "my method.Turned turns=0"
    assert straight.scores["psnr_db"] > turned.scores["psnr_db"] + 10
    assert "takes no" in cli("sweep", path, "--methods", "tv,dgi mu=2", "--out", tmp_path / "s")[2]
    assert as_recipe(f"{mine}:edges").shows == "edges"


def test_a_torch_model_is_a_method(run):
    import torch

    class Model(torch.nn.Module):
        def forward(self, patterns, readings):
            return torch.tensor(patterns.adjoint(readings), requires_grad=True)[None, None].float()

    assert solve(run, Model()).shape == edges(run, Model()).shape == (16, 16)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return np.linalg.inv(np.zeros((2, 2)))", r"line 4: LinAlgError: Singular"),
        ("raise SystemExit", r"line 4: SystemExit"),
        ("return (", r"line 4: '\(' was never closed"),
        ("return readings", r"line 2\) returned an array of shape \(398,\).*\(16, 16\)"),
        ("pass", r"line 2\) returned None"),
        ("return np.full((16, 16), np.nan)", r"line 2\) returned NaN"),
        ("return np.ones((16, 16), complex)", r"line 2\) returned complex128"),
    ],
)
def test_a_failure_names_the_file_and_line(run, mine, body, said):
    mine.write_text(f"import numpy as np\ndef solve(patterns, readings):\n    x = 1\n    {body}\n")
    with pytest.raises(ValueError, match=re.escape(f"{mine}, ") + said):
        solve(run, f"{mine}:solve")


def test_a_slow_method_is_shown_with_its_line(run, mine, monkeypatch):
    monkeypatch.setattr(watching, "PATIENCE_SECONDS", 0.2)
    mine.write_text("import time\ndef solve(p, r):\n    time.sleep(1)\n    return p[0]\n")
    with pytest.warns(watching.SlowMethodWarning, match=re.escape(f"{mine}, line 3")):
        solve(run, f"{mine}:solve")


def test_an_edit_takes_effect_at_once(run, mine):
    for level in (1, 2):
        mine.write_text(f"def solve(patterns, readings):\n    return 0 * patterns[0] + {level}\n")
        assert_allclose(solve(run, f"{mine}:solve"), level)


def test_an_installed_method_goes_by_its_name(run, tmp_path, monkeypatch):
    (tmp_path / "lab_methods.py").write_text(MINE)
    (folder := tmp_path / "lab-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (folder / "entry_points.txt").write_text("[ghostbench.methods]\nlab = lab_methods:solve\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(loading, "installed", loading.installed.__wrapped__)
    assert_allclose(solve(run, "lab"), 2 * scene(), atol=1e-6)
    with pytest.raises(ValueError, match=r"choose from tv, .*, lab, or name your own"):
        solve(run, "lap")


def test_listing_a_files_methods_runs_nothing(mine):
    mine.write_text(MINE + "\nraise RuntimeError\n")
    assert loading.methods_in_file(mine) == {
        f"{mine}:solve": "image",
        f"{mine}:Turned": "image",
        f"{mine}:edges": "edges",
    }
