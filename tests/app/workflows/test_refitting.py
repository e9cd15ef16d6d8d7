from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.app.workflows.live import refitting
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.storage import corrections


@pytest.mark.parametrize("fault", [{"drift": 0.1}, {"lag": 2}])
def test_a_growing_scan_is_corrected_by_a_recent_fit(tmp_path, monkeypatch, fault):
    plan = ScanPlan(patterns="white", size=(16, 16), count=600)
    with Bench(BenchConfig(simulation=fault), np.tri(16)) as bench:
        run = Scan(plan, tmp_path / "a.h5").run(bench)
    expected, fits, fit = run.readings, [], corrections.fit_references
    monkeypatch.setattr(corrections, "fit_references", lambda x: fits.append(x) or fit(x))
    monkeypatch.setattr(refitting, "time", SimpleNamespace(monotonic=count().__next__))
    follower = refitting.Refitting()
    for rows in [*range(0, len(run.raw), 4), len(run.raw)]:
        readings = follower.corrected(replace(run, raw=run.raw[:rows])).readings
    assert len(fits) < 15
    recorded = run.raw["value"][run.pattern_rows]
    assert np.std(readings - expected) < 0.3 * np.std(recorded - expected)
