import numpy as np
import pytest

from ghostbench.acquisition import Scan, ScanPlan, estimate_duration
from ghostbench.acquisition.live import LiveScan, live_plan
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import SimulationSettings
from ghostbench.storage.targets import load_object


def test_live_follows_the_scene_and_outlasts_a_hand_in_the_beam(monkeypatch, tmp_path):
    box, letter = load_object("box"), load_object("letter_f")
    scenes, passes = iter([box, box, 0 * box, 0 * box, letter]), []
    live = LiveScan(ScanPlan(patterns="zigzag", size=(8, 8), count=64))
    with Bench(BenchConfig(), box) as bench:
        begin_scan = bench.begin_scan

        def begin_pass(*given):
            passes.append(live.snapshot())
            if (scene := next(scenes, None)) is None:
                live.stop()
            else:
                bench.set_scene(scene)
            begin_scan(*given)

        monkeypatch.setattr(bench, "begin_scan", begin_pass)
        last = live.run(bench)
    with Bench(BenchConfig(), letter) as bench:
        expected = Scan(live.plan, tmp_path / "letter.h5").run(bench).readings
    assert (live.passes, last.status, last.path) == (4, "complete", None)
    assert len(last.raw) == len(passes[2].raw)
    assert np.corrcoef(last.readings, expected)[0, 1] > 0.999


@pytest.mark.parametrize(
    ("settings", "is_cut"),
    [({"patterns": "zigzag"}, True), ({"patterns": "white"}, False), ({"count": 512}, False)],
)
def test_only_patterns_that_begin_coarse_are_cut_short(settings, is_cut):
    bench = BenchConfig(simulation=SimulationSettings(rate=100))
    plan = live_plan(ScanPlan(repeats=3, **settings), bench)
    assert estimate_duration(plan, bench) < 2 if is_cut else plan.total_readings == 512
