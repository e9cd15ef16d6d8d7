import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run


@pytest.fixture
def scan(cli, tmp_path):
    def take(simulation, *options):
        path = tmp_path / "run.h5"
        options = options or ("--patterns", "pink", "--count", 300)
        assert cli("scan", "--out", path, "--size", 32, "--sim", simulation, *options)[0] == 0
        return path

    return take


@pytest.fixture
def findings(cli):
    def read(*arguments):
        status, out, _ = cli("diagnose", *arguments, "--json")
        assert status == 0
        return {finding["kind"]: finding for finding in json.loads(out)["findings"]}

    return read


def fit(run):
    return np.corrcoef(run.readings, run.patterns.forward(run.truth))[0, 1]


def test_a_default_scan_is_sound(cli, scan):
    path = scan("seed=1")
    status, out, err = cli("diagnose", path)
    assert (status, err) == (0, "") and out.startswith("Verdict: sound.")
    assert json.loads(cli("diagnose", path, "--json")[1])["verdict"] == "sound"


@pytest.mark.parametrize("family", ["white", "zigzag"])
def test_a_fault_is_repaired_in_a_copy_and_can_be_undone(cli, scan, findings, tmp_path, family):
    path = scan("lag=2,drift=0.2,flicker=0.1,memory=0.04", "--patterns", family, "--count", 300)
    fixed = tmp_path / "fixed.h5"
    found = findings(path, "--repair", fixed)
    assert "2 patterns late" in found["lag"]["message"] and found["flicker"]["repairable"]
    before, after = load_run(path), load_run(fixed)
    assert fit(before) < 0.95 and fit(after) > 0.99
    assert after.raw.tobytes() == before.raw.tobytes()
    assert json.loads(cli("diagnose", fixed, "--json")[1])["verdict"] == "sound"

    assert "flicker" in findings(fixed, "--undo")
    assert_array_equal(load_run(fixed).readings, before.readings)


def test_drift_that_references_removed_needs_no_repair(scan, findings):
    path = scan("drift=0.2")
    drift = findings(path)["drift"]
    assert drift["corrected"] and not drift["repairable"] and fit(load_run(path)) > 0.999


def test_flicker_is_repaired_in_the_references_too(scan, findings, tmp_path):
    assert list(findings(scan("flicker=0.05"), "--repair", tmp_path / "fixed.h5")) == ["flicker"]
    assert findings(tmp_path / "fixed.h5") == {}


def test_findings_count_patterns_and_include_the_meters_own_flags(findings, tmp_path):
    patterns = make_patterns("pink", (16, 16), 200)
    readings = patterns.forward(np.tri(16)) + np.random.default_rng(0).normal(0, 0.1, 200)
    readings[40:45], readings[70] = 0, np.inf
    found = findings(save_run(Run.from_readings(patterns, readings), tmp_path / "a.h5").path)
    assert {kind: finding["indices"] for kind, finding in found.items()} == {
        "dropout": [40, 41, 42, 43, 44],
        "clipping": [70],
    }


def test_a_video_is_not_checked_for_drift(cli, scan):
    path = scan("drift=0.2", "--patterns", "pink", "--count", 200, "--frames", 3)
    assert "Not checked: drift" in cli("diagnose", path)[1]


def test_a_repair_overwrites_nothing_unasked(cli, scan):
    path = scan("flicker=0.05")
    status, _, err = cli("diagnose", path, "--repair", path)
    assert status and "--force" in err
    assert cli("diagnose", path, "--repair", path, "--force")[0] == 0
    assert "flicker: divided by the fitted light" in cli("info", path)[1]


def test_info_shows_plan_drivers_settings_and_flags(cli, scan):
    path = scan("noise=0.004")
    words = " ".join(cli("info", path)[1].split())
    for fact in (
        "source: simulated",
        "patterns: pink",
        "driver: simulated",
        "noise: 0.004",
        "flags: none",
    ):
        assert fact in words
    assert json.loads(cli("info", path, "--json")[1])["exposures"]["pattern"] == 300


def test_info_keeps_a_label_on_its_line(cli, tmp_path):
    run = Run.from_readings(np.ones((2, 2, 2)), [1, np.inf], label="a\x1b[2J\nstatus: fake")
    out = cli("info", save_run(run, tmp_path / "a.h5").path)[1]
    assert "\x1b" not in out and "\nstatus: fake" not in out and "over-range:   1" in out


@pytest.mark.parametrize("patterns", ["multiscale", "white", "pink --pairs"])
@pytest.mark.parametrize(
    ("simulation", "kind", "corrected"),
    [
        ("room_drift=0.1", "background", True),
        ("room_step=0.1", "background", True),
        ("source_step=-0.1", "drift", True),
        ("soft_limit=1.5", "nonlinearity", False),
        ("bright_outliers=0.02", "outlier", False),
    ],
)
def test_everyday_faults_are_named_and_mended(
    scan, findings, tmp_path, patterns, simulation, kind, corrected
):
    path, fixed = (
        scan(simulation, "--count=384", "--patterns", *patterns.split()),
        tmp_path / "f.h5",
    )
    found = findings(path, "--repair", fixed)
    assert {name: found[name]["corrected"] for name in found} == {kind: corrected}
    assert all(finding["corrected"] for finding in findings(fixed).values())


@pytest.mark.parametrize("seconds", [0.1, 0.2, 0.4])
def test_a_detector_far_too_slow_is_blamed_alone(scan, findings, seconds):
    assert list(findings(scan(f"settling={seconds}", "--count=512"))) == ["settling"]


def test_the_real_light_sensor_is_only_coarse(cli, findings, shared_data, tmp_path):
    trace = shared_data / "measured/light_sensor32/touch-mannequin32x32_22cm_20fps_317.csv"
    options = ["--patterns", "walsh-rows", "--size", "32", "--pairs", "--trace"]
    assert cli("import", trace, *options, "--out", tmp_path / "run.h5")[0] == 0
    assert list(findings(tmp_path / "run.h5")) == ["coarse"]
