import csv

import numpy as np
import pytest

from ghostbench.analysis import sweep
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object


@pytest.fixture
def run_file(tmp_path):
    patterns = make_patterns("zigzag", (16, 16), 128, pairs=True)
    readings = 1e-6 * patterns.forward(resize(load_object("letter_f"), (16, 16)))
    return save_run(Run.from_readings(patterns, readings, 0.0), tmp_path / "$a_$.h5").path


def table(folder):
    with (folder / "scores.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_more_readings_and_less_noise_score_better(cli, tmp_path):
    options = (
        "--size 16 --methods tv,gi --edges sobel --patterns white --ratios 0.2,1 --noise 0,0.1"
    )
    status, written, _ = cli("sweep", *options.split(), "--format", "svg", "--out", tmp_path)
    assert (status, len(written.splitlines())) == (0, 3)
    rows = {(row["method"], row["readings"], row["noise"]): row for row in table(tmp_path)}
    psnr = {case: float(row["psnr_db"] or "nan") for case, row in rows.items()}
    assert len(rows) == 12
    best = psnr["tv", "256", "0.0"]
    assert best > 22
    assert best > 3 + max(
        psnr["tv", "51", "0.0"], psnr["tv", "256", "0.1"], psnr["gi", "256", "0.0"]
    )
    assert [rows[m, "256", "0.0"]["scale_fitted"] for m in ("tv", "gi")] == ["False", "True"]
    contrast = {m: float(rows[m, "256", "0.0"]["contrast_to_noise"]) for m in ("tv", "gi")}
    assert contrast["tv"] > contrast["gi"] > 0
    assert float(rows["sobel edges", "256", "0.0"]["edge_f1"]) > 0.6
    for figure in ("grid.svg", "curves.svg"):
        assert "SIMULATED" in (tmp_path / figure).read_text("utf-8")


def test_on_a_run_with_no_truth_the_later_readings_rank_the_methods(cli, tmp_path):
    patterns = make_patterns("white", (16, 16), 256)
    readings = patterns.forward(resize(load_object("letter_f"), (16, 16)))
    light = np.linspace(0.3, 1.7, 256).reshape(16, 16)
    run = save_run(Run.from_readings(patterns, readings, 0.0, flat_field=light), tmp_path / "a.h5")
    cli("sweep", run.path, "--methods", "tv,gi", "--ratios", "0.5,1", "--out", tmp_path)
    tv, whole, gi, _ = (row["held_out"] for row in table(tmp_path))
    assert float(tv) > 0.9 and float(gi) < 0.7
    assert whole == ""


def test_a_run_is_replayed_and_a_refusing_method_leaves_a_gap(cli, run_file, tmp_path):
    status, _, said = cli(
        "sweep", run_file, "--methods", "tv", "--edges", "ssgi", "--out", tmp_path
    )
    solved, refused = table(tmp_path)[:4], table(tmp_path)[4:]
    assert status == 0 and "ssgi edges on zigzag" in said
    assert [row["readings"] for row in solved] == ["16", "32", "64", "128"]
    errors = [float(row["mse"]) for row in solved]
    assert errors == sorted(errors, reverse=True) and errors[-1] < 1e-3
    assert solved[0]["reference"] == "tv from all readings"
    assert all(row["problem"] for row in refused)


@pytest.mark.parametrize(
    ("on_run", "options", "cause"),
    [
        (True, "--ratios 0.75", "ratio is 0.5"),
        (True, "--patterns pink", "for a simulated sweep"),
        (False, "--ratios 12.5", "fractions"),
        (False, "--methods best", "no image method"),
        (False, "--patterns walsh --size 20", "powers of two"),
        (False, "--noise " + ",".join(map(str, range(20))), "limit of 400"),
    ],
)
def test_mistakes(cli, run_file, tmp_path, on_run, options, cause):
    status, _, said = cli(
        "sweep", *[run_file] * on_run, *options.split(), "--out", tmp_path / "out"
    )
    assert status == 1 and cause in said
    assert not (tmp_path / "out").exists()


def test_a_sweep_can_be_cancelled():
    def cancel(done, total):
        if done == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        sweep(size=(8, 8), methods=("gi",), progress=cancel)
