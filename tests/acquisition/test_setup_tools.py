import numpy as np
import pytest

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.acquisition.alignment import alignment_pattern, focus_patterns, sharpness
from ghostbench.acquisition.calibration import calibrate
from ghostbench.acquisition.regions import scan_region
from ghostbench.acquisition.sampler import make_sampler
from ghostbench.acquisition.setup import Setup
from ghostbench.acquisition.survey import find_object, measure_flat_field
from ghostbench.analysis.solver import Measured
from ghostbench.drivers.errors import InstrumentError


@pytest.mark.parametrize(
    ("sim", "needed"), [("delay=0.15", 0.15), ("settling=0.03", 0.03 * np.log(1000))]
)
def test_calibrated_settling_cures_a_slow_bench(open_bench, plan, path, sim, needed):
    def misfit(run):
        """Of the readings as recorded, since the run's corrections would hide a slow bench."""
        recorded, expected = run.raw["value"][run.pattern_rows], run.patterns.forward(run.truth)
        return np.sqrt(1 - np.corrcoef(recorded, expected)[0, 1] ** 2)

    bench, plan = open_bench(sim), plan.replace(patterns="white")
    assert misfit(Scan(plan, path).run(bench)) > 0.5
    found = calibrate(bench, plan)
    assert 0.95 * needed < found.settling < 1.3 * needed
    assert misfit(Scan(Setup(found).apply(plan), path, force=True).run(bench)) < 0.15


def test_calibration_measures_the_light(open_bench, plan):
    found = calibrate(open_bench("noise=0.02,background=0.2", detector="thorlabs-pm"), plan)
    assert found.noise == pytest.approx(0.024, rel=0.35)
    assert found.dark / found.all_on == pytest.approx(0.1 / 1.1, rel=0.1)
    assert found.range > 1.4 * found.all_on


@pytest.mark.parametrize(("sim", "fault"), [("saturation=0.8", "saturated"), ("lag=1", "late")])
def test_calibration_names_what_no_wait_cures(open_bench, plan, sim, fault):
    with pytest.raises(InstrumentError, match=fault):
        calibrate(open_bench(sim), plan)


def test_the_field_is_fitted_to_the_object(open_bench):
    scene = np.zeros((64, 64))
    scene[10:30, 35:55] = 1
    region = find_object(open_bench(scene=scene), ScanPlan())
    top, left, height, width = 64 * np.array(region)
    assert 5 < top <= 10 < 30 <= top + height < 35
    assert 30 < left <= 35 < 55 <= left + width < 60


def test_a_region_is_covered_in_spite_of_whole_mirrors(open_bench):
    projector = open_bench(projector="lightcrafter4500").projector
    for side in (0.02, 0.21, 0.3, 0.55):
        plan = ScanPlan(region=(0.3, 0.4, side, side / 3))
        top, left, height, width = projector.field(plan.size, scan_region(plan, projector))
        assert top <= 0.305 and top + height >= 0.295 + side
        assert left <= 0.405 and left + width >= 0.395 + side / 3
        assert height < side + 0.12


def test_a_flat_field_evens_the_light_also_of_a_region(open_bench, plan, path):
    bench = open_bench("uneven=0.6", scene=None)
    flat_field = measure_flat_field(bench, plan)
    for region in (None, (0, 0, 0.5, 0.5)):
        scan = Scan(plan.replace(region=region), path, force=True, flat_field=flat_field)
        lit = bench.response(plan.size, region)
        even = lit / Measured.of(scan.run(bench)).light
        assert even.std() / even.mean() < 0.2 * lit.std() / lit.mean()


def test_sharpness_falls_with_defocus(open_bench, plan):
    scores = []
    for defocus in (0, 0.7, 1.5):
        bench = open_bench(f"defocus={defocus}")
        bench.set_light(True)
        readings = make_sampler(bench, plan).measure(focus_patterns(plan.size))
        scores.append(sharpness(readings[:, 0], 0))
    assert scores[0] > 1.2 * scores[1] > 2 * scores[2]


@pytest.mark.parametrize("shape", [(64, 64), (54, 98), (8, 8)])
def test_alignment_patterns(shape):
    letter = alignment_pattern("letter-f", shape)
    rows, columns = np.nonzero(letter)
    assert letter[rows.min(), columns.max()] == letter[rows.max(), columns.min()] == 1
    assert letter[rows.max(), columns.max()] == 0
    border = alignment_pattern("border", shape)
    assert border[[0, -1]].all() and border[:, [0, -1]].all()
    assert border[shape[0] // 2, shape[1] // 2] == 0
    assert alignment_pattern("checkerboard", shape).mean() == pytest.approx(0.5, abs=0.01)
