"""Whole scans, with their dark and all-on readings, on the quick bench."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.analysis.diagnosis import diagnose, repaired
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import load_run, save_run
from tests.reconstruction.bench_model import quick_bench as bench
from tests.reconstruction.bench_model.quick_bench import measure, patterns_of, scene

NOISE = 0.003
families = pytest.mark.parametrize("family", ["multiscale", "white", "zigzag pairs"])


def scan(family, *faults, **options):
    return measure(patterns_of(family), scene("shapes"), *faults, **options)


def error(run, family):
    """Against the same scan without the fault, in units of the noise."""
    sound = scan(family)
    light, right = run.readings - run.dark, sound.readings - sound.dark
    good = np.isfinite(light)
    return np.std(light[good] * right[good].mean() / light[good].mean() - right[good]) / NOISE


@pytest.mark.parametrize("family", ["multiscale", "white", "pink pairs"])
@pytest.mark.parametrize("kind", ["shapes", "photograph", "grating", "bars", "box", "points"])
def test_sound_scans_of_any_object_have_no_finding_and_stay_as_they_are(family, kind):
    run = measure(patterns_of(family), scene(kind))
    report = diagnose(run)
    assert not report.findings and (report.verdict == "sound" or kind == "grating")
    assert_array_equal(run.readings, run.raw["value"][run.pattern_rows])


@families
@pytest.mark.parametrize("references", ["scan", "none"])
@pytest.mark.parametrize("counts", [1, 10])
def test_photon_counts_are_no_fault(family, references, counts):
    assert not diagnose(scan(family, counts=counts, references=references)).findings


@families
@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("background", bench.room(lambda t: 0.1 * t)),
        ("background", bench.room(lambda t: 0.1 * (t > 0.55))),
        ("drift", bench.gain(lambda t: -0.1 * (t > 0.55))),
        ("drift", bench.gain(lambda t: 0.2 * np.exp(-3 * t))),
        ("settling", bench.memory(0.06)),
        ("lag", bench.lag(3)),
    ],
)
def test_what_references_prove_is_corrected_without_being_asked(family, kind, fault):
    run = scan(family, fault)
    report = diagnose(run)
    assert (report.verdict, report.kinds) == ("sound", (kind,)) and not report.repairs
    # A lag gives each pattern another reading's noise.
    assert (
        error(run, family) < (1.5 if kind == "lag" else 0.6) and np.isnan(run.readings).sum() < 20
    )


def test_the_schedule_of_earlier_releases_also_tells_the_room_from_the_source():
    run = scan("white", bench.room(lambda t: 0.1 * t), references="old")
    assert diagnose(run).kinds == ("background",) and error(run, "white") < 0.6


@families
@pytest.mark.parametrize(
    ("kinds", "faults"),
    [
        ({"flicker"}, [bench.flicker(0.05, 12.3)]),
        ({"nonlinearity"}, [bench.soft(3)]),
        ({"flicker", "background"}, [bench.flicker(0.03, 7), bench.room(lambda t: 0.1 * t)]),
        ({"lag", "stuck"}, [bench.lag(1), bench.stuck(0.5, 0.6)]),
    ],
)
def test_other_faults_are_repaired_and_stored(family, kinds, faults, tmp_path):
    run = scan(family, *faults)
    report = diagnose(run)
    assert (report.verdict, set(report.kinds)) == ("faulty", kinds)
    mended = load_run(save_run(repaired(run, report), tmp_path / "run.h5").path)
    assert diagnose(mended).verdict == "sound"
    assert error(mended, family) < (2 if kinds & {"nonlinearity", "lag"} else 0.8)


@pytest.mark.parametrize("family", ["multiscale", "white"])
def test_a_rectified_lamp_is_repaired_with_its_overtones(family):
    run = scan(family, bench.gain(lambda t: 0.08 * abs(np.sin(np.arange(len(t)) / 5.3))))
    report = diagnose(run)
    assert report.kinds == ("flicker",) and error(repaired(run, report), family) < 1.2


def test_fine_detail_that_could_hide_a_fault_leaves_a_run_without_references_unknown():
    run = measure(patterns_of("pink"), scene("points"), references="blocks", noise=0.001)
    report = diagnose(run)
    assert report.verdict == "unknown" and "could hide a fault" in report.reason


@pytest.mark.parametrize("period", [12.3, 24.1, 49])
def test_references_do_not_take_a_flicker_for_a_drift(period):
    run = scan("white", bench.flicker(0.1, period))
    assert error(run, "white") < 1.05 * error(
        scan("white", bench.flicker(0.1, period), references="blocks"), "white"
    )


@families
@pytest.mark.parametrize(
    ("kind", "fault", "spoiled"),
    [
        ("frozen", bench.frozen(0.5), (192, 384)),
        ("frozen", bench.frozen(0.92), (364, 384)),
        ("dropout", bench.blocked(0.3, 0.5), (109, 192)),
    ],
)
def test_spoiled_stretches_are_named_by_pattern(family, kind, fault, spoiled):
    run = scan(family, fault)
    report = diagnose(run)
    (finding,) = report.findings
    assert (finding.kind, report.verdict) == (kind, "faulty")
    assert abs(finding.indices[0] - spoiled[0]) < 12 and abs(finding.indices[-1] - spoiled[1]) < 3
    assert error(repaired(run, report), family) < 0.5


def test_a_frozen_projector_is_seen_in_random_patterns_without_references():
    assert diagnose(scan("white", bench.frozen(0.4, 0.6), references="none")).kinds == ("frozen",)


@pytest.mark.parametrize("kept", [0.3, 0.8])
def test_a_very_slow_detector_is_named_and_never_called_sound(kept):
    report = diagnose(scan("zigzag", bench.memory(kept)))
    assert (report.verdict, report.kinds) == ("faulty", ("settling",))
    assert "makes the noise" in report.findings[0].evidence


@families
def test_a_coarse_meter(family):
    assert diagnose(scan(family, bench.coarse(0.04))).kinds == ("coarse",)


def test_what_no_term_fits_is_unexplained():
    jolts = np.random.default_rng(0).normal(0, 0.03, 500)
    between_blocks = bench.gain(lambda t: jolts[: len(t)] * bench.during(t, 0.05, 0.95))
    assert diagnose(scan("zigzag", between_blocks)).kinds == ("unexplained",)


def test_hum_keeps_step_with_the_clock_and_not_with_the_count():
    times = np.cumsum(np.random.default_rng(0).uniform(0.02, 0.04, 431))
    run = scan("white", bench.room(lambda t: 0.05 * np.sin(2 * np.pi * 7 * times)))
    raw = run.raw.copy()
    raw["time"] = times
    run = replace(run, raw=raw)
    report = diagnose(run)
    assert report.kinds == ("flicker",) and error(repaired(run, report), "white") < 0.8


@pytest.mark.parametrize(
    ("family", "references", "reason"),
    [("zigzag", "blocks", "no references, pairs"), ("white", "none", "does not reveal its noise")],
)
def test_a_run_that_cannot_show_that_it_is_sound_says_why(family, references, reason):
    report = diagnose(scan(family, references=references))
    assert report.verdict == "unknown" and reason in report.reason and reason in repr(report)


def test_a_long_scan_is_corrected_from_windows_and_its_step_is_still_placed_exactly():
    patterns, step = (
        make_patterns("zigzag", (256, 256), 60_000),
        bench.gain(lambda t: 0.1 * (t > 0.503)),
    )
    run, sound = (measure(patterns, scene("shapes", 256), *faults) for faults in ([step], []))
    ratio = (run.readings - run.dark) / (sound.readings - sound.dark)
    assert np.nanmax(ratio) / np.nanmin(ratio) < 1.02


@pytest.mark.parametrize("family", ["hadamard", "walsh", "cake-cutting", "russian-doll"])
@pytest.mark.parametrize("kind", ["box", "bars"])
def test_no_other_order_is_advised_for_a_regular_object(family, kind):
    patterns = make_patterns(family, (32, 32), 1024)
    assert not diagnose(measure(patterns, scene(kind, seed=1), references="none")).findings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_any_part_of_any_scan_is_corrected_and_judged_without_an_error(seed):
    random = np.random.default_rng(seed)
    family = random.choice(["multiscale", "white", "zigzag pairs", "white pairs", "raster"])
    faults = [bench.lag(2), bench.frozen(0.1), bench.blocked(0, 2), bench.memory(0.7)]
    faults += [bench.coarse(3), bench.clip(0.7), bench.stuck(0, 2), bench.gain(lambda t: t > 0.3)]
    chosen = [faults[index] for index in random.choice(8, random.integers(3), replace=False)]
    options = {"noise": random.choice([0, 0.003, 1]), "references": random.choice(["scan", "none"])}
    run = measure(patterns_of(family, 16, 120), scene("shapes", 16), *chosen, **options)
    raw = np.tile(run.raw, random.integers(1, 3))
    later = np.arange(len(raw)) >= random.integers(len(raw))
    raw[random.choice(["segment", "frame"])] = later & (len(raw) > len(run.raw))
    raw["value"][random.random(len(raw)) < random.choice([0, 0.05, 0.9])] = np.nan
    run = replace(run, raw=raw[: random.choice([17, 20, 45, 80, len(raw)])])
    assert len(run.readings) <= 120
    report = diagnose(run)
    assert report.reason in repr(report)
    assert len(repaired(run, report).readings) == len(run.readings)


@pytest.mark.parametrize("family", ["multiscale", "zigzag"])
@pytest.mark.parametrize("kind", ["bars", "points"])
def test_a_wrong_wave_is_shown_by_the_negative_light_that_it_needs(family, kind):
    patterns, picture = patterns_of(family), scene(kind, seed=1)
    sound = measure(patterns, picture)
    run = measure(patterns, picture, bench.spikes([60, 130, 300, 301, 302], 0.25))
    (finding,) = diagnose(run).findings
    assert_array_equal(finding.indices, np.flatnonzero(run.readings != sound.readings))


def test_clipped_references_suggest_neither_a_lag_nor_outliers():
    run = scan("multiscale", bench.clip(0.27), references="blocks", noise=0.02)
    report = diagnose(run)
    assert report.kinds == ("clipping",)
    assert_array_equal(repaired(run, report).readings, run.readings)


def test_room_light_that_drifts_within_the_blocks_is_no_slow_detector():
    run = scan("white", bench.room(lambda t: 0.1 * np.sin(2 * t + 1) ** 2), references="blocks")
    assert diagnose(run).kinds == ("background",)


def test_terms_beyond_any_real_bench_explain_nothing_and_repair_nothing():
    report = diagnose(scan("white", bench.flicker(0.95, 12.3), references="blocks"))
    assert (report.kinds, report.repairs) == (("unexplained",), ())


@pytest.mark.parametrize("seed", [80, 88, 141, 200])
def test_the_waves_of_a_point_are_no_outliers(seed):
    run = measure(patterns_of("multiscale"), scene("points", seed=seed), noise=0.001)
    assert not diagnose(run).findings
