import numpy as np
import pytest
from scipy.io import loadmat

from ghostbench.resources import TARGETS
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.images import read_image, resize


@pytest.fixture
def scan(cli, tmp_path):
    path = tmp_path / "f.h5"
    assert (
        cli("scan", "--out", path, "--object", "letter_f", "--size", "12x16", "--ratio", 1)[0] == 0
    )
    return path


def test_a_scan_reaches_matlab_upright_and_fitting_its_readings(cli, scan, tmp_path):
    status, out, _ = cli("export", scan, "--out", tmp_path / "f.mat")
    assert status == 0 and "one run" in out
    saved = loadmat(tmp_path / "f.mat")
    fitted = saved["A"] @ saved["img"].reshape(-1, 1, order="F") + saved["dark"]
    np.testing.assert_allclose(fitted, saved["y"], rtol=0.03)
    letter = resize(read_image(TARGETS / "letter_f.png"), (12, 16))
    assert np.corrcoef(saved["img"].ravel(), letter.ravel())[0, 1] > 0.95
    status, _, error = cli("export", scan, "--out", tmp_path / "f.mat")
    assert status == 1 and "--force" in error


@pytest.mark.parametrize("options", [["--dataset"], ["--methods", "gi"]])
def test_a_dataset_option_makes_a_dataset_of_one_run(cli, scan, tmp_path, options):
    assert cli("export", scan, "--out", tmp_path / "f.npz", *options)[0] == 0
    assert open_dataset(tmp_path / "f.npz")[0]["image_gi"].shape == (12, 16)


def test_patterns_are_exported_for_the_flash(cli, scan, tmp_path):
    status, out, _ = cli("export", scan, "--flash", "--out", tmp_path / "flash")
    assert status == 0 and "192 patterns in 8 flash images" in out
    assert len(list((tmp_path / "flash").glob("*.bmp"))) == 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "set.csv"], "names no dataset format"),
        (["--out", "set.h5", "--methods", "magic"], "magic"),
        (["--out", "set.h5", "--test", "0.9"], "nothing for training"),
        (["absent.h5", "--out", "set.h5"], "no run file at absent.h5"),
    ],
)
def test_a_mistake_gets_one_sentence(cli, scan, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    status, out, error = cli("export", scan, *arguments)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert cause in error
