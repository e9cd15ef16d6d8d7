from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.reconstruction.bench_model.repairs import Repair
from ghostbench.storage import Run
from ghostbench.storage.exposures import Flag, Kind, make_rows

DARK, NOISE = 0.1, 0.003
SMALL = make_patterns("white", (2, 2), 4)


def scanned(gain=np.ones_like, seed=0, pairs=False):
    """A run with the blocks and references of a scan, and its ideal readings at the mean light."""
    random = np.random.default_rng(seed)
    patterns = make_patterns("white", (8, 8), 480, pairs=pairs)
    ideal = patterns.forward(np.full((8, 8), 1 / 32))
    rows = make_rows(Kind.PATTERN, ideal, pattern=range(480))
    rows = np.insert(rows, range(24, 480, 24), make_rows(Kind.REFERENCE, 2.0))
    ends = make_rows(np.repeat([Kind.DARK, Kind.ALL_ON], 8), np.repeat([0.0, 2.0], 8))
    raw = np.concatenate([ends, rows, ends[::-1]])
    gains = gain(np.linspace(0, 1, len(raw)))
    raw["value"] = raw["value"] * gains + DARK + NOISE * random.standard_normal(len(raw))
    return Run(patterns, raw, source="real"), ideal * gains[raw["kind"] == 0].mean() + DARK


@given(st.lists(st.floats(allow_infinity=False, width=32), max_size=64))
def test_imported_readings_are_untouched(values):
    run = Run.from_readings(make_patterns("zigzag", (8, 8), 64, pairs=True), values)
    assert_array_equal(run.readings, values)
    assert run.dark is None and len(run.patterns) == len(values)


def test_references_leave_steady_scans_exactly_as_they_are():
    runs = [scanned(seed=seed)[0] for seed in range(40)]
    assert sum(np.array_equal(r.readings, r.raw["value"][r.pattern_rows]) for r in runs) >= 39
    assert np.mean([run.noise for run in runs]) == pytest.approx(NOISE, rel=0.15)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize(
    "gain",
    [lambda t: 1 + 0.2 * t, lambda t: 1 + 0.2 * np.exp(-3 * t), lambda t: 1 + 0.02 * np.sin(7 * t)],
)
def test_references_remove_drift(gain, pairs):
    run, ideal = scanned(gain, pairs=pairs)
    assert np.sqrt(np.mean((run.readings - ideal) ** 2)) < 1.15 * NOISE
    assert run.noise == pytest.approx(NOISE, rel=0.4)
    assert run.dark == pytest.approx(DARK, abs=NOISE)


def test_one_bad_reference_does_no_harm():
    run, ideal = scanned(lambda t: 1 + 0.2 * t)
    raw = run.raw.copy()
    raw["value"][np.flatnonzero(raw["kind"] == Kind.REFERENCE)[7]] = 0
    assert np.std(replace(run, raw=raw).readings - ideal) < 1.15 * NOISE


def test_light_and_dark_may_step_between_segments():
    first, ideal = scanned()
    second = scanned(lambda t: 1.1 + 0 * t, seed=1)[0].raw.copy()
    second["segment"], second["value"] = 1, second["value"] + 0.05
    run = replace(first, raw=np.concatenate([first.raw[:260], second[:16], second[260:]]))
    light = run.readings - run.dark
    assert np.std(light - (ideal - DARK) * light.mean() / (ideal - DARK).mean()) < 1.3 * NOISE


def test_a_monitor_divides_out_the_source():
    source = np.array([1.0, 0.8, 1.2, 1.0])
    shown = make_rows(Kind.PATTERN, 1 + source * [1, 2, 3, 4], pattern=range(4), monitor=5 * source)
    run = Run(SMALL, np.concatenate([make_rows(Kind.DARK, 1.0), shown]))
    assert_allclose(run.readings, [2, 3, 4, 5])


def test_retakes_replace_and_repeats_average():
    flags = [0, Flag.FAILED, Flag.RETAKE, Flag.DISCARDED, 0]
    raw = make_rows(Kind.PATTERN, [1, np.nan, 5, 9, 3], pattern=[0, 1, 1, 2, 0], flags=flags)
    run = Run(SMALL, raw)
    assert_array_equal(run.readings, [2, 5, np.nan])
    assert_array_equal(run.counts, [2, 1, 0, 0])
    assert_array_equal(Run.from_readings(SMALL, [[1, 2], [3, 6]], repeats=True).readings, [2, 4])


def test_a_lag_repair_moves_values_past_references_but_not_across_segments():
    run, _ = scanned()
    raw = run.raw.copy()
    raw["value"] = np.roll(raw["value"], 2)
    mended = replace(run, raw=raw, repairs=[Repair("lag", shift=2)])
    assert_array_equal(mended.readings, run.readings)
    imported = Run.from_readings(SMALL, [0, 1, 2, 3], dark=9, repairs=[Repair("lag", shift=1)])
    assert_array_equal(imported.readings, [1, 2, 3, np.nan])


def test_repairs_of_an_imported_run_keep_its_dark_level():
    run = Run.from_readings(SMALL, [0, 1, 2, 3], dark=9, repairs=[Repair("lag", shift=1)])
    assert run.dark == 9


def test_a_video_shows_its_last_whole_frame():
    video = Run.from_readings(SMALL, np.arange(12.0).reshape(3, 4))
    cut = replace(video, raw=video.raw[:10])
    assert cut.frame_count == 3
    assert_array_equal(cut.readings, [4, 5, 6, 7])
    assert_array_equal(cut.frame(0).readings, [0, 1, 2, 3])
    assert_array_equal(cut.frame(2).readings, [8, 9])
    with pytest.raises(ValueError, match="3 frames"):
        cut.frame(3)
