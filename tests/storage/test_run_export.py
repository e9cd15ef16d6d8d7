import numpy as np
import pytest
from scipy.io import loadmat

from ghostbench.reconstruction import make_patterns
from ghostbench.resources import TARGETS
from ghostbench.storage import plain_patterns
from ghostbench.storage.images import read_image, resize
from ghostbench.storage.run import Run
from ghostbench.storage.run_export import export_run

LETTER = resize(read_image(TARGETS / "letter_f.png"), (12, 16))
PATTERNS = make_patterns("white", LETTER.shape, 400)
READINGS = PATTERNS.forward(LETTER) + 3.0


@pytest.mark.parametrize("dark", [3.0, None])
def test_matlab_gets_an_upright_image_that_fits_the_readings(tmp_path, dark):
    run = Run.from_readings(PATTERNS, READINGS, dark, label="=1+1 µ", truth=LETTER)
    saved = loadmat(export_run(run, tmp_path / "f.mat", LETTER))
    assert saved["A"].dtype == float
    fitted = saved["A"] @ saved["img"].reshape(-1, 1, order="F") + saved["dark"]
    np.testing.assert_allclose(fitted, saved["y"], rtol=0.01)
    np.testing.assert_allclose(saved["img"], LETTER, atol=0.1)
    np.testing.assert_array_equal(saved["truth"], LETTER)
    assert saved["label"].item() == "=1+1 µ"
    assert saved["dark_measured"].item() == (dark is not None)


def test_numpy_gets_the_same_with_missing_readings_in_place(tmp_path):
    readings = np.where(np.arange(400) == 7, np.nan, READINGS)
    run = Run.from_readings(PATTERNS, [readings, readings], 3.0)
    with np.load(export_run(run, tmp_path / "f.npz", LETTER)) as saved:
        np.testing.assert_array_equal(saved["image"], LETTER)
        np.testing.assert_array_equal(saved["frames"], [readings, readings])
        np.testing.assert_array_equal(saved["readings"], readings)
        np.testing.assert_allclose(
            np.tensordot(saved["patterns"], LETTER, 2) + saved["dark"], READINGS
        )
        assert len(saved["exposures"]) == len(run.raw)


def test_a_huge_transform_set_is_exported_as_its_order(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_patterns, "MAX_ENTRIES", 100)
    patterns = make_patterns("zigzag", (8, 8), 20)
    run = Run.from_readings(patterns, np.ones(20))
    saved = loadmat(export_run(run, tmp_path / "f.mat", np.ones((8, 8))))
    assert "A" not in saved
    assert saved["pattern_order"].size == 20
    assert "only their order" in plain_patterns.omission(patterns)


def test_nothing_is_overwritten_or_guessed(tmp_path):
    run = Run.from_readings(PATTERNS, READINGS)
    path = export_run(run, tmp_path / "f.npz", LETTER)
    with pytest.raises(FileExistsError):
        export_run(run, path, LETTER)
    with pytest.raises(ValueError, match=r"\.npz or \.mat"):
        export_run(run, tmp_path / "f.csv", LETTER)
