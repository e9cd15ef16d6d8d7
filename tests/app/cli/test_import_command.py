import csv

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.linalg import hadamard

from ghostbench.storage import load_run

WALSH = ("--patterns", "walsh", "--size", "4")
READINGS = np.round(np.random.default_rng(0).uniform(1, 2, 16), 4)


@pytest.fixture(autouse=True)
def in_a_folder_with_readings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("y.txt", READINGS)


def test_a_run_is_written_and_not_overwritten(cli):
    assert cli("import", "y.txt", *WALSH, "--dark", "0.1", "--out", "y.h5")[:2] == (0, "y.h5\n")
    run = load_run("y.h5")
    assert (run.readings.tolist(), run.dark, run.label) == (READINGS.tolist(), 0.1, "y")
    assert run.plan["import"]["options"]["patterns"] == "walsh"
    status, _, message = cli("import", "y.txt", *WALSH, "--out", "y.h5")
    assert status == 1 and "--force" in message
    assert cli("import", "y.txt", *WALSH, "--out", "y.h5", "--force")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("y.txt", *WALSH), "--out"),
        (("y.txt", "--out", "y.h5"), "--patterns"),
        (("none.txt", *WALSH, "--out", "y.h5"), "none.txt does not exist"),
        (("y.txt", *WALSH, "--out", "y.txt", "--force"), "being imported"),
        (("y.txt", *WALSH, "--column", "2", "--out", "y.h5"), "no column '2'"),
        (("y.txt", *WALSH, "--frame", "0", "--out", "y.h5"), "frame"),
        ((".", *WALSH, "--out", "y.h5"), "name a folder"),
    ],
)
def test_a_mistake_gets_one_sentence_and_no_run(cli, tmp_path, arguments, cause):
    status, _, message = cli("import", *arguments)
    assert status == 1 and cause in message and message.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["y.txt"]


def test_saved_options_import_a_folder_with_a_report(cli, tmp_path):
    cli("import", "y.txt", *WALSH, "--list", "--save-options", "lab.toml")
    np.savetxt("=1+1.csv", 2 * READINGS)
    np.save("y.npy", 3 * READINGS)
    np.savetxt("long.txt", np.r_[READINGS, 1])
    for force in ((), ("--force",)):
        status, _, summary = cli("import", ".", "--options", "lab.toml", "--out", ".", *force)
        assert status == 1 and "Imported 3 of 4" in summary
    for name, gain in (("y.txt.h5", 1), ("=1+1.h5", 2), ("y.npy.h5", 3)):
        np.testing.assert_allclose(load_run(name).readings, gain * READINGS)
    with (tmp_path / "import-report.csv").open(encoding="utf-8-sig") as file:
        report = {row["file"]: row for row in csv.DictReader(file)}
    assert report["'=1+1.csv"]["result"] == "imported"
    assert "17 readings" in report["long.txt"]["message"]


def test_the_cuts_of_a_trace_are_drawn(cli, tmp_path):
    np.savetxt("trace.txt", np.repeat(READINGS, 5))
    assert cli("import", "trace.txt", *WALSH, "--period", "5", "--plot", "cuts.svg")[0] == 0
    assert "16 readings" in (tmp_path / "cuts.svg").read_text("utf-8")


def test_readings_in_hdf5_are_neither_skipped_nor_replaced_by_a_run(cli):
    with h5py.File("y.h5", "w") as file:
        file["y"] = 2 * READINGS
    assert cli("import", ".", *WALSH, "--out", ".", "--force")[0] == 0
    np.testing.assert_allclose(load_run("y.h5.h5").readings, 2 * READINGS)
    np.savetxt("z.txt", READINGS)
    status, report, _ = cli("import", "y.txt", "z.txt", *WALSH, "--out", ".", "--force")
    assert status == 1 and "y.h5 holds other data" in report
    with h5py.File("y.h5") as file:
        assert list(file) == ["y"]


def test_options_are_not_saved_over_readings(cli):
    assert cli("import", "y.txt", "--list", "--save-options", "y.txt")[0] == 1
    np.testing.assert_array_equal(np.loadtxt("y.txt"), READINGS)


def test_a_given_noise_is_kept_with_the_run(cli):
    cli("import", "y.txt", *WALSH, "--noise", "0.02", "--out", "y.h5", "--save-options", "o.toml")
    cli("import", "y.txt", "--options", "o.toml", "--out", "again.h5")
    assert load_run("y.h5").noise == load_run("again.h5").given_noise == 0.02


def test_what_was_assumed_is_said_and_kept_with_the_run(cli):
    savemat("A.mat", {"A": (hadamard(16) + 1) // 2})
    _, _, said = cli("import", "y.txt", "--patterns", "A.mat", "--out", "y.h5")
    assert "Warning: Each pattern was read row by row" in said
    assert "set --transpose if the picture is transposed" in cli("info", "y.h5")[1]


def test_a_dark_level_in_another_unit_is_doubted(cli):
    _, _, message = cli("import", "y.txt", *WALSH, "--dark", "120", "--out", "y.h5")
    assert "--dark 120 is far above the largest reading" in message
