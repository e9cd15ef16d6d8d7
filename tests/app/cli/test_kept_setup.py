"""The calibration and the flat field that a bench keeps."""

import numpy as np
import pytest

from ghostbench.acquisition import load_setup
from ghostbench.acquisition.calibration import Calibration
from ghostbench.acquisition.kept_setup import save_setup
from ghostbench.acquisition.setup import FlatField, Setup
from ghostbench.drivers.bench import load_bench
from ghostbench.drivers.protocols import Region
from ghostbench.storage import load_run

BENCH = '# ours\n{}\n[projector]\ndriver = "simulated"\n[detector]\ndriver = "simulated"\n'
FLAT = np.linspace(0.5, 1.5, 64).reshape(8, 8)
SMALL = "--size", 8, "--count", 16


@pytest.fixture
def bench(tmp_path):
    (path := tmp_path / "lab.toml").write_text(BENCH.format(""))
    setup = Setup().with_calibration(Calibration("W", 0, 1, 0.01, None, 0.0123, 0.02))
    save_setup(setup.with_flat_field(FlatField(FLAT, Region(-1, -1, 3, 3))), load_bench(path), path)
    assert path.read_text() == BENCH.format("")
    return path


@pytest.fixture
def scan(cli, bench, tmp_path):
    def scan(*options):
        out = tmp_path / "run.h5"
        status, _, said = cli("scan", "--bench", bench, *SMALL, "--out", out, "--force", *options)
        assert status == 0
        return load_run(out), said

    return scan


def test_scans_and_campaigns_use_them(scan, cli, bench, tmp_path):
    bench.write_text(BENCH.format("mm_per_pixel = 0.1\nemulated = false"))
    run, said = scan()
    assert "Using the calibration of 20" in said
    cli(
        "collect",
        "--bench",
        bench,
        "--kind",
        "virtual",
        "--samples",
        1,
        *SMALL,
        "--out",
        tmp_path / "c",
    )
    for taken in (run, load_run(next((tmp_path / "c").glob("*.h5")))):
        assert taken.instruments["timing"]["settling"] == 0.0123
        assert taken.flat_field is not None
    assert scan("--settling", "1ms")[0].plan["settling"] == 0.001
    assert scan("--uncalibrated")[0].flat_field is None


def test_other_settings_of_the_instruments_drop_them(scan, bench):
    assert scan("--sim", "uneven=0.5")[0].flat_field is None
    bench.write_text(BENCH.format("external_source = true"))
    run, said = scan("--yes")
    assert (run.flat_field, run.plan["settling"]) == (None, None)
    assert "settings have changed" in said


@pytest.mark.parametrize(
    ("old", "new"), [("{", "["), ("0.0123", "-1"), ("[[0.5", "[[NaN"), ('"date": "', '"date": "x')]
)
def test_a_damaged_file_is_named_and_left_out(bench, old, new):
    kept = bench.with_suffix(".setup.json")
    kept.write_text(kept.read_text().replace(old, new))
    setup = load_setup(load_bench(bench), bench)
    assert (setup.calibration, setup.flat_field) == (None, None)
    assert "lab.setup.json" in setup.summary
