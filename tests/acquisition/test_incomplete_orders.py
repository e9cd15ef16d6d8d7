"""A part of an order that gives no picture is named before the scan, and in its diagnosis."""

from dataclasses import replace

import numpy as np
import pytest

from ghostbench.acquisition import ScanPlan
from ghostbench.acquisition.convergence import Convergence
from ghostbench.analysis import Solver
from ghostbench.analysis import diagnose as diagnose_run
from ghostbench.reconstruction import PictureWarning, hadamard_in_order, make_patterns
from ghostbench.reconstruction.bench_model.coverage import find_incomplete
from ghostbench.reconstruction.diagnosis import diagnose
from ghostbench.storage import Run
from ghostbench.storage.images import resize
from ghostbench.storage.importing import import_run
from ghostbench.storage.targets import load_object

SIZE = (16, 16)
SCENE = resize(load_object("camera"), SIZE)
WHOLE_SETS = ["hadamard", "walsh-rows", "sequency", "raster"]


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("family", WHOLE_SETS)
def test_a_plan_warns_unless_its_set_is_complete(family, pairs):
    plan = ScanPlan(patterns=family, size=SIZE, ratio=0.25, pairs=pairs)
    with pytest.warns(PictureWarning, match="needs its complete set"):
        plan.make_patterns()
    assert plan.replace(ratio=1 + pairs).warnings() == []


@pytest.mark.parametrize("size", [(16, 16), (8, 32)])
@pytest.mark.parametrize("family", ["walsh", "zigzag", "cake-cutting", "russian-doll", "fourier"])
def test_a_coarse_to_fine_order_may_stop_anywhere(family, size):
    patterns = make_patterns(family, size, 256)
    assert not any(find_incomplete(patterns[:count]) for count in range(1, 257))


def test_the_patterns_decide_and_not_their_name(tmp_path):
    for family, warned in (("hadamard", True), ("zigzag", False)):
        patterns = make_patterns(family, SIZE, 256)
        np.save(file := tmp_path / f"{family}.npy", np.asarray(patterns))
        assert bool(ScanPlan(patterns=str(file), count=64).warnings()) == warned
        assert bool(find_incomplete(hadamard_in_order(SIZE, patterns.order[:64]))) == warned


def test_the_command_says_so_before_the_first_reading(cli, tmp_path):
    run = tmp_path / "run.h5"
    status, _, said = cli(
        "scan", "--patterns", "hadamard", "--size", 16, "--ratio", 0.25, "--out", run
    )
    assert status == 0 and said.startswith("Warning: This order needs its complete set")
    assert cli("diagnose", run)[1].splitlines()[1].startswith("incomplete: ")


@pytest.mark.parametrize("family", WHOLE_SETS)
def test_a_scan_that_was_stopped_early_is_not_called_sound(family):
    patterns = make_patterns(family, SIZE, 256)
    readings = patterns.forward(SCENE)[:64]
    run = Run.from_readings(patterns, readings, 0.0, status="stopped")
    assert "incomplete" in diagnose_run(run).kinds
    assert "incomplete" in diagnose(patterns, readings).kinds
    assert "incomplete" not in diagnose_run(replace(run, status="running")).kinds


def test_an_import_says_so(tmp_path):
    np.savetxt(path := tmp_path / "y.txt", make_patterns("hadamard", SIZE, 64).forward(SCENE))
    with pytest.warns(PictureWarning, match="only 64 of its 256"):
        import_run(path, patterns="hadamard", size=SIZE)


def test_a_raster_is_not_done_while_it_crosses_a_dark_stretch():
    scene = np.zeros(SIZE)
    scene[0, :8] = scene[-1] = 1
    patterns, convergence = make_patterns("raster", SIZE, 256), Convergence(Solver())
    runs = (Run.from_readings(patterns, scene.ravel()[:count], 0.0) for count in range(64, 240, 8))
    assert not any(map(convergence.is_reached, runs))
