import json
from dataclasses import replace

import pytest

from ghostbench.storage import load_run, save_run


@pytest.fixture
def scan(cli, tmp_path):
    path = tmp_path / "run.h5"
    return lambda sim: (path, *cli("scan", "--out", path, "--size=16", "--count=256", "--sim", sim))


@pytest.mark.parametrize("fault", ["frozen", "blocked"])
def test_the_command_fails_with_the_cause_and_resumes(cli, scan, fault):
    path, status, out, said = scan(f"{fault}=1")
    assert (status, out) == (1, "")
    assert fault in said and "can be resumed" in said
    assert cli("scan", "--resume", path)[0] == 0
    assert set(load_run(path).counts) == {1}


def test_retake_replaces_what_the_diagnosis_names(cli, scan):
    path, *_ = scan("blocked=0.02,fault_at=0.4")
    assert "again: 6." in cli("scan", "--resume", path, "--retake")[2]
    readings = load_run(path).readings
    assert readings.min() > 0.5 * readings.mean()
    assert "again: none." in cli("scan", "--resume", path, "--retake")[2]
    assert "name it with --resume" in cli("scan", "--retake")[2]


def test_a_lagging_scan_that_was_resumed_counts_each_reading_once(cli, scan):
    path, *_ = scan("lag=1")
    run = load_run(path)
    save_run(replace(run, raw=run.raw[:200], status="stopped"), path, force=True)
    said = cli("scan", "--resume", path)[2]
    assert "Complete: 256 readings" in said and "Lag: The readings are 1 pattern late" in said


def test_diagnose_says_what_limits_a_sound_picture(cli, tmp_path):
    path = tmp_path / "run.h5"
    cli("scan", "--out", path, "--size=32", "--count=200", "--patterns=pink")
    assert "Too few patterns limit this picture" in cli("diagnose", path)[1]
    limits = json.loads(cli("diagnose", path, "--json")[1])["limits"]
    assert limits["limit"] == "patterns" and limits["patterns"] > limits["averaging"] > 0
