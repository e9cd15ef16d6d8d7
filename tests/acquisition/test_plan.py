from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.acquisition import Scan, ScanPlan, estimate_duration, preset_named, presets
from ghostbench.acquisition.schedule import remaining_steps
from ghostbench.acquisition.timing import whole_periods
from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.reconstruction.registry import built_in_methods
from ghostbench.storage.exposures import Kind, make_rows
from ghostbench.storage.targets import load_object


def test_the_default_is_multiscale_and_the_edge_paper_keeps_its_white_patterns():
    for name, family in ((None, "multiscale"), ("edges-64", "white")):
        plan = preset_named(name).plan
        assert (plan.patterns, plan.size, plan.reading_count) == (family, (64, 64), 512)
        assert not plan.pairs


@pytest.mark.parametrize("settings", [{"shifts": "ggi"}, {"ratio": 2}])
def test_the_default_is_white_for_what_only_random_patterns_can_do(settings):
    plan = preset_named(None).plan.replace(size=(8, 8), **settings)
    assert plan.make_patterns().family == "white"
    assert plan.replace(shifts=None, ratio=0.5).patterns == "multiscale"


@pytest.mark.parametrize("name", presets())
def test_presets_name_things_that_exist(name):
    preset = presets()[name]
    assert load_object(preset.target).ndim == 2
    assert preset.image_method in built_in_methods("image")
    methods = built_in_methods(preset.network_shows)
    assert preset.network_method in methods


def test_a_new_ratio_takes_over_from_a_presets_count():
    plan = preset_named("digits-0.8").plan
    assert plan.reading_count == 42
    assert plan.replace(ratio=0.05).reading_count == 265
    assert plan.replace(ratio=0.05, pairs=True).reading_count == 264


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"ratio": 12.5}, "write 0.125"),
        ({"size": (0, 64)}, "between 1 and"),
        ({"count": 10**9}, "at most"),
        ({"region": (0.5, 0.5, 0.8, 0.1)}, "fit on the projector"),
        ({"region": (0.5, 0.5)}, "top, left, height and width"),
        ({"patterns": "pinc"}, "choose from multiscale, white"),
    ],
)
def test_a_bad_plan_gets_a_remedy(settings, remedy):
    with pytest.raises(ValueError, match=remedy):
        ScanPlan(**settings).make_patterns()


def test_signed_patterns_from_a_file_become_on_and_off(tmp_path):
    signs = np.random.default_rng(0).choice([-1, 1], (20, 6, 8))
    np.save(tmp_path / "signs.npy", signs)
    plan = ScanPlan(patterns=str(tmp_path / "signs.npy"))
    np.testing.assert_array_equal(plan.make_patterns(), signs > 0)
    np.testing.assert_array_equal(plan.replace(pairs=True).make_patterns()[3], signs[1] < 0)
    assert plan.replace(count=5).reading_count == 5
    with pytest.raises(ValueError, match="gives 20 patterns"):
        plan.replace(count=21).make_patterns()


@pytest.mark.parametrize(
    ("mains", "refresh", "seconds"),
    [(50, 60, 0.1), (60, 60, 1 / 60), (60, 59.94, 1 / 60), (50, 59.94, 0.1), (50, 75, 0.04)],
)
def test_integration_holds_whole_frames_and_mains_periods(mains, refresh, seconds):
    projector = SimpleNamespace(frame_period=1 / refresh)
    bench = SimpleNamespace(config=BenchConfig(mains_frequency=mains), projector=projector)
    assert whole_periods(bench) == pytest.approx(seconds)


@pytest.mark.parametrize("mains", [50, 60])
def test_room_light_leaves_no_hum_at_either_mains_frequency(mains, tmp_path):
    room = {"noise": 0, "drift": 0, "hum": 0.2, "hum_frequency": 2 * mains}
    meter = Choice(driver="thorlabs-pm")
    with Bench(BenchConfig(emulated=True, detector=meter, simulation=room)) as bench:
        run = Scan(ScanPlan(size=(8, 8), count=16), tmp_path / "run.h5").run(bench)
    darks = run.raw["value"][run.raw["kind"] == Kind.DARK]
    assert darks.std() < 1e-3 * darks.mean()


def test_the_estimate_needs_no_instruments():
    paced = BenchConfig(simulation=parse_simulation("rate=100"))
    assert estimate_duration(ScanPlan(), paced) == pytest.approx(5.65)
    real = BenchConfig(
        projector=Choice(driver="lightcrafter4500"), detector=Choice(driver="thorlabs-pm")
    )
    plan = ScanPlan(settling=0.2)
    assert estimate_duration(plan, real) == pytest.approx(565 * (1 / 60 + 0.2 + 0.1), rel=0.01)


@given(st.integers(1, 200), st.integers(1, 3), st.integers(1, 3), st.floats(0, 1))
def test_a_scan_cut_anywhere_is_left_the_rest_and_a_video_its_later_frames(
    count, repeats, frames, cut
):
    plan = ScanPlan(count=count, repeats=repeats, frames=frames)
    steps = remaining_steps(plan, count)
    references = steps["kind"][steps["kind"] != Kind.PATTERN]
    assert len(references) <= 0.05 * plan.total_readings
    assert set(references[::2]) <= {Kind.DARK_REFERENCE}
    assert set(references[1::2]) <= {Kind.REFERENCE}
    first, rest = np.split(steps, [round(cut * len(steps))])
    taken = make_rows(
        first["kind"], np.ones(len(first)), pattern=first["pattern"], frame=first["frame"]
    )
    left = remaining_steps(plan, count, taken)
    if frames > 1:
        rest = rest[rest["frame"] > first["frame"].max(initial=-1)]
    np.testing.assert_array_equal(
        left[left["kind"] == Kind.PATTERN], rest[rest["kind"] == Kind.PATTERN]
    )
