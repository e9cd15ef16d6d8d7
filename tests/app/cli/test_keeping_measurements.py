"""No command replaces a measurement or a user's own file, or overlooks a run."""

import os
import shutil
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat

from ghostbench.acquisition.bench_files import save_edited_bench
from ghostbench.app.cli.console import ask
from ghostbench.drivers.bench import BenchConfig
from ghostbench.storage import load_run
from ghostbench.storage.datasets import open_dataset

SMALL = "--size", "8", "--count", "16"
WHITE = "--patterns", "white", *SMALL


@pytest.fixture(autouse=True)
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("scan", *SMALL, "--out", "a.h5")[0] == 0
    readings = np.random.default_rng(0).uniform(1, 2, 16)
    np.savetxt("y.txt", readings)
    np.savetxt("trace.txt", readings.repeat(20))


def refused(cli, path, *arguments):
    before = path.read_bytes()
    status, _, error = cli(*arguments)
    assert (status, path.read_bytes()) == (1, before)
    return error


def save_labs_file(path):
    """Another program's file, of the very shape that ghostbench would write there."""
    values = np.eye(8, dtype=np.float32)
    if path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, values)
    elif path.suffix in (".png", ".pdf"):
        Image.fromarray(values > 0).save(path)
    else:
        path.write_text("1,2,3\n")


SWEEP = "sweep", "a.h5", "--methods", "gi", "--ratios", "0.25", "--out", "."
COMMANDS_AND_OUTPUTS = [
    ((*command, "a.h5", "--out", name), name)
    for command in (["reconstruct"], ["edges", "--method", "sobel"])
    for name in ("a.npy", "a.png", "a.tif")
] + [
    (SWEEP, "scores.csv"),
    (SWEEP, "grid.png"),
    ((*SWEEP, "--format", "svg"), "curves.svg"),
    ((*SWEEP, "--format", "pdf"), "grid.pdf"),
    (("print", "box", "--width", "30", "--out", "box.pdf"), "box.pdf"),
    (("import", "y.txt", "--list", "--save-options", "lab.toml"), "lab.toml"),
    (("import", "trace.txt", *WHITE, "--period", "20", "--plot", "cuts.png"), "cuts.png"),
]


@pytest.mark.parametrize(("arguments", "name"), COMMANDS_AND_OUTPUTS)
def test_output_replaces_another_programs_file_only_by_force(cli, tmp_path, arguments, name):
    save_labs_file(tmp_path / name)
    before = set(tmp_path.iterdir())
    assert "may be a measurement" in refused(cli, tmp_path / name, *arguments)
    assert set(tmp_path.iterdir()) == before
    assert cli(*arguments, "--force")[0] == 0
    assert cli(*arguments)[0] == 0


def test_a_bench_from_the_editor_is_no_output_to_replace(cli, tmp_path):
    bench = tmp_path / "bench.toml"
    save_edited_bench(BenchConfig(mains_frequency=60), bench)
    assert "--force" in refused(cli, bench, "import", "y.txt", "--list", "--save-options", bench)


def test_no_run_is_solved_if_one_of_the_pictures_is_refused(cli, tmp_path):
    shutil.copy("a.h5", "b.h5")
    save_labs_file(tmp_path / "b.tif")
    refused(cli, tmp_path / "b.tif", "reconstruct", "a.h5", "b.h5", "--out", "{run}.tif")
    assert not (tmp_path / "a.tif").exists()


@pytest.mark.parametrize("kind", [[], ["--dataset"]])
@pytest.mark.parametrize("name", ["lab.mat", "lab.npz"])
def test_force_replaces_only_an_earlier_export(cli, tmp_path, name, kind):
    savemat("lab.mat", {"y": np.ones(4), "description": "my scan"})
    np.savez("lab.npz", y=np.ones(4), format="volts")
    arguments = "export", "a.h5", *kind, "--out", name, "--force"
    assert "may be a measurement" in refused(cli, tmp_path / name, *arguments)
    (tmp_path / name).unlink()
    assert [cli(*arguments)[0] for _ in range(2)] == [0, 0]


def test_a_run_and_its_repaired_copy_are_one_sample(cli, tmp_path):
    cli("scan", "--size", "32", "--count", "400", "--sim", "lag=1", "--out", "runs/late.h5")
    cli("diagnose", "runs/late.h5", "--repair", "runs/mended.h5")
    shutil.copy("runs/mended.h5", "runs/spare.h5")
    assert cli("scan", "--resume", "runs/spare.h5", "--repeats", "2")[0] == 0
    assert "late.h5, mended.h5" in "".join(cli("export", "runs", "--out", "set.h5")[1:])
    with open_dataset(tmp_path / "set.h5") as dataset:
        assert dataset.read("origin").tolist() == ["spare.h5"]


def test_force_spares_a_run_inside_an_exported_folder(cli, tmp_path):
    arguments = "export", "a.h5", "--out", "pictures", "--force"
    assert [cli(*arguments)[0] for _ in range(2)] == [0, 0]
    kept = next(tmp_path.glob("pictures/*/")) / "b.h5"
    shutil.copy("a.h5", kept)
    assert "holds other files" in refused(cli, kept, *arguments)


def test_a_report_of_imports_is_replaced_until_someone_writes_in_it(cli, tmp_path):
    arguments = "import", "y.txt", "absent.txt", *WHITE, "--out", "runs"
    for _ in range(2):
        assert "Imported 1 of 2" in cli(*arguments)[2]
        (tmp_path / "runs" / "y.h5").unlink()
    (report,) = tmp_path.glob("runs/*.csv")
    report.write_bytes(report.read_bytes() + b"ask Ana about y.txt")
    assert "your own work" in refused(cli, report, *arguments)
    assert not (tmp_path / "runs" / "y.h5").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ("scan", *SMALL, "--out"),
        ("import", "y.txt", *WHITE, "--out"),
        ("diagnose", "a.h5", "--repair"),
    ],
)
def test_a_run_gets_no_name_that_listings_would_miss(cli, tmp_path, arguments):
    status, _, error = cli(*arguments, "dist_0.5")
    assert (status, "dist_0.5.h5" in error, (tmp_path / "dist_0.5").exists()) == (1, True, False)


def test_an_export_in_a_campaigns_folder_is_not_part_of_it(cli):
    cli("collect", *SMALL, "--samples", "5", "--out", "campaign")
    for _ in range(2):
        assert cli("export", "campaign", "--out", "campaign/set.h5", "--force")[0] == 0
    with open_dataset("campaign/set.h5") as dataset:
        assert len(dataset) == 5


def test_a_tilde_means_the_home_folder(cli, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "me"))
    cli("scan", *SMALL, "--out=~/b.h5")
    assert (tmp_path / "me" / "b.h5").is_file()


def test_flash_images_cover_the_runs_region(cli, tmp_path):
    bench = tmp_path / "lab.toml"
    bench.write_text(
        'emulated = true\nprojector.driver = "lightcrafter4500"\ndetector.driver = "thorlabs-pm"'
    )
    cli("scan", *SMALL, "--bench", bench, "--region", "0.4,0.3,0.2,0.2", "--out", "part.h5")
    cli("export", "part.h5", "--flash", "--out", "flash")
    with Image.open("flash/patterns_000.bmp") as image:
        left, top, right, bottom = np.divide(image.getbbox(), image.size * 2)
    assert (top, left, bottom - top, right - left) == pytest.approx(load_run("part.h5").field)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_key_pressed_early_does_not_answer_the_next_question(monkeypatch):
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "r+b", buffering=0) as keys, os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(b"\n")
        keys.read(1)  # The echo shows that it has arrived.
        monkeypatch.setattr("ghostbench.app.cli.console.say", lambda text: keys.write(b"Q\n"))
        assert ask("Place the coin.") == "q"
