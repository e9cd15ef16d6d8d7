"""Other laboratories' files give their known values and pictures, by these commands."""

import numpy as np
import pytest

from ghostbench.reconstruction import reconstruct
from ghostbench.storage import load_run

PEPPERS = "light_sensor32/peppers32_hadamard_samprate1.00_snr50db.mat"
TRACE = "light_sensor32/touch-mannequin32x32_22cm_20fps_317.csv"
MANNEQUIN = "light_sensor32/touch-mannequin32x32_22cm_20fps_317.mat"


@pytest.fixture
def imported(cli, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(shared_data / "measured")

    def run(command):
        status, _, messages = cli("import", *command.split(), "--out", tmp_path / "run.h5")
        assert status == 0, messages
        assert "--" not in messages, "a right import was doubted"
        return load_run(tmp_path / "run.h5")

    return run


def likeness(run, reference):
    image = reconstruct(run.patterns, run.readings, method="gi", dark=run.dark)
    return np.corrcoef(image.ravel(), np.load(f"{reference}_reference.npy").ravel())[0, 1]


@pytest.mark.parametrize(
    ("command", "first_last_mean", "reference"),
    [
        (
            "walsh64_text/usaf1_271125.txt --patterns zigzag --size 64 --pairs",
            (1.635252, 0.548726, 0.6856073),
            "walsh64_text/usaf1_271125",
        ),
        (
            "walsh64_text/ala1_181125.txt --patterns zigzag --size 64 --pairs",
            (0.872, 0.370985, 0.4005623),
            "walsh64_text/ala1_181125",
        ),
        (
            "hadamard32_mat/Car_boat_roi_9_data.mat --patterns hadamard --size 32 --row-major",
            (2295, -8, 2.22168),
            "hadamard32_mat/Car_boat_roi_9",
        ),
        (
            "hadamard32_mat/Car_boat_roi_9_data.mat --key data "
            "--patterns hadamard32_mat/Car_boat_roi_9_data.mat --patterns-key vecs --row-major",
            (2295, -8, 2.22168),
            "hadamard32_mat/Car_boat_roi_9",
        ),
        (
            "light_sensor32/touch-hand32x32_22cm_20fps_2032.mat --frame 1 "
            f"--patterns {PEPPERS} --patterns-key csdata/sensmtx --signed --transpose",
            (36, 0, 0.05775925),
            "light_sensor32/touch-hand_2032_frame0",
        ),
        (
            f"{MANNEQUIN} --patterns {PEPPERS} --signed --transpose",
            (25.4, -0.2, 0.05219727),
            "light_sensor32/touch-mannequin_317",
        ),
        (
            f"{MANNEQUIN} --patterns walsh-rows --size 32 --signed --transpose",
            (25.4, -0.2, 0.05219727),
            "light_sensor32/touch-mannequin_317",
        ),
    ],
)
def test_measured_runs(imported, command, first_last_mean, reference):
    run = imported(command)
    values = run.readings
    assert (values[0], values[-1], values.mean()) == pytest.approx(first_last_mean, rel=1e-6)
    assert likeness(run, reference) > 0.99


def test_the_raw_trace_cut_by_hand(imported):
    cuts = "--skip 2380 --period 10 --window 0.2,0.5"
    run = imported(f"{TRACE} --patterns {PEPPERS} --pairs --transpose {cuts}")
    assert likeness(run, "light_sensor32/touch-mannequin_317_from_trace") > 0.99


def test_the_raw_trace_cut_automatically(imported):
    run = imported(f"{TRACE} --patterns {PEPPERS} --pairs --transpose --trace")
    assert run.readings[:2].tolist() == [28, 0]
    assert likeness(run, "light_sensor32/touch-mannequin_317") > 0.85


@pytest.mark.parametrize(
    ("file", "rows", "missing", "first_last_mean", "unit"),
    [
        (
            "meter_logs/opm2_semicolon_steps.csv",
            559,
            [232, 238],
            (7.3745e-9, 8.4088e-9, 3.710839e-5),
            "W/cm²",
        ),
        (
            "meter_logs/opm2_semicolon_ramp.csv",
            346,
            [],
            (1.9857e-7, 3.8076e-4, 9.796516e-5),
            "W/cm²",
        ),
        ("meter_logs/pm100usb_utility.txt", 4000, [], (1.1807e-2, 7.9603e-3, 9.610856e-3), "W"),
        ("meter_logs/pm100d_script_latin1.csv", 86, [], (20.8013862, 99.333367, 337.4533), "µW"),
        (f"measured/{TRACE}", 23084, [], (3, 3, 9.275516), "lux"),
    ],
)
def test_logs(cli, shared_data, file, rows, missing, first_last_mean, unit):
    status, listed, summary = cli("import", shared_data / file, "--list")
    values = np.array(listed.split(), float)
    assert (status, len(values), np.flatnonzero(np.isnan(values)).tolist()) == (0, rows, missing)
    assert (values[0], values[-1], np.nanmean(values)) == pytest.approx(first_last_mean, rel=1e-6)
    assert summary.endswith(f" {unit}.\n")


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("walsh64_text/usaf1_271125.txt", "--patterns zigzag --size 64x64 --pairs"),
        ("walsh64_text/ala1_181125.txt", "--patterns zigzag --size 64x64 --pairs"),
        ("hadamard32_mat/Car_boat_roi_9_data.mat", "--patterns hadamard --size 32x32 --signed"),
        (MANNEQUIN, "--patterns walsh-rows --size 32x32 --signed"),
        (TRACE, "--patterns walsh-rows --size 32x32 --pairs --trace"),
    ],
)
def test_only_the_right_options_are_suggested(cli, shared_data, file, options):
    _, suggested, said = cli("import", shared_data / "measured" / file, "--suggest")
    assert suggested.splitlines() == [options] and "compare" not in said


def test_the_suggested_options_give_a_coarse_meters_frame_its_true_brightness(
    cli, shared_data, tmp_path
):
    folder = shared_data / "measured/light_sensor32"
    file = folder / "touch-hand32x32_22cm_20fps_2032.mat"
    _, suggested, said = cli("import", file, "--suggest")
    assert "holds 6 frames" in said
    options = suggested.splitlines()[0].split()
    _, _, said = cli("import", file, *options, "--out", tmp_path / "run.h5")
    assert "frame 1 of 6" in said and "--transpose" in said
    run = load_run(tmp_path / "run.h5")
    reference = np.load(folder / "touch-hand_2032_frame0_reference.npy")
    np.testing.assert_allclose(run.patterns.forward(reference.T), run.readings, atol=1e-6)


@pytest.mark.parametrize("log", ["pm100usb_utility.txt", "pm100d_script_latin1.csv"])
def test_a_log_that_is_no_scan_gets_no_suggestion(cli, shared_data, log):
    status, suggested, said = cli("import", shared_data / "meter_logs" / log, "--suggest")
    assert (status, suggested) == (1, "") and "None of the usual patterns" in said


def test_a_wrong_order_that_also_runs_from_coarse_to_fine_is_noticed(cli, shared_data, tmp_path):
    wing = shared_data / "measured/walsh64_text/ala1_181125.txt"
    _, _, said = cli("import", wing, "--patterns", "walsh", "--pairs", "--out", tmp_path / "a.h5")
    assert "--patterns zigzag" in said
