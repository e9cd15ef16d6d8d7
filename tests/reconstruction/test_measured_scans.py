"""Other people's measurements, against the plain inversions that come with them."""

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.linalg import hadamard

from ghostbench.reconstruction import edges_of_image, make_patterns, reconstruct


def correlation(image, reference):
    return np.corrcoef(image.ravel(), np.load(reference).ravel())[0, 1]


def walsh_scan(folder, name):
    readings = (folder / f"{name}.txt").read_text("ascii").replace(",", ".").split()
    return make_patterns("zigzag", (64, 64), 8192, pairs=True), np.array(readings, float)


@pytest.mark.parametrize("name", ["usaf1_271125", "ala1_181125"])
@pytest.mark.parametrize(
    ("method", "floor"), [("gi", 0.99), ("dgi", 0.99), ("ngi", 0.99), ("tv", 0.9), ("linear", 0.9)]
)
def test_a_drifting_walsh_scan_matches_its_reference(shared_data, name, method, floor):
    folder = shared_data / "measured/walsh64_text"
    image = reconstruct(*walsh_scan(folder, name), method)
    assert correlation(image, folder / f"{name}_reference.npy") > floor


@pytest.mark.parametrize("count", [8192, 4096])
def test_the_usaf_bars_are_plain(shared_data, count):
    patterns, readings = walsh_scan(shared_data / "measured/walsh64_text", "usaf1_271125")
    image = reconstruct(patterns, readings[:count])
    across_bars = image[39:49, 25:45].mean(axis=0) / image[40:48, 6:16].mean()
    assert np.count_nonzero(np.diff(across_bars > 0.45)) == 6
    assert edges_of_image(image, "sobel")[39:49, 25:45].max(axis=1).min() > 0.5


def test_signed_hadamard_scans_match_their_references(shared_data):
    folder = shared_data / "measured"
    car = loadmat(folder / "hadamard32_mat/Car_boat_roi_9_data.mat")
    image = reconstruct(car["vecs"].reshape(-1, 32, 32), car["data"])
    assert correlation(image, folder / "hadamard32_mat/Car_boat_roi_9_reference.npy") > 0.98

    walsh = np.array(sorted(hadamard(32), key=lambda row: np.count_nonzero(np.diff(row))))
    patterns = np.kron(walsh, walsh).reshape(-1, 32, 32).swapaxes(1, 2)
    hand = loadmat(folder / "light_sensor32/touch-hand32x32_22cm_20fps_2032.mat")["measall"][0, 0]
    reference = folder / "light_sensor32/touch-hand_2032_frame0_reference.npy"
    assert correlation(reconstruct(patterns, hand), reference) > 0.98
