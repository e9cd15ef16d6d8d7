from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from PIL import Image
from spectral.io import envi

from ghostbench.analysis import solve
from ghostbench.drivers.protocols import Channel, spectral_channels
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run

WAVELENGTHS = [450.0, 500.5, 550.0, 600.0]


def run_of(channels):
    """Channel k lights row k."""
    patterns = make_patterns("zigzag", (4, 8), 32)
    cube = np.eye(4)[: len(channels), :, None] * np.ones(8)
    return Run.from_readings(patterns, patterns.forward(cube).T, dark=0, channels=channels)


@pytest.fixture(scope="module")
def cube():
    return solve(run_of(spectral_channels(WAVELENGTHS, "W")), "linear")


@pytest.mark.parametrize(
    ("channels", "rows"),
    [
        ([Channel("B"), Channel("red (V)"), Channel("Green")], [1, 2, 0]),
        (spectral_channels([450, 550, 650], ""), [2, 1, 0]),
        ([Channel(name) for name in "012"], [0, 1, 2]),
    ],
)
def test_three_channels_are_saved_in_colour(tmp_path, channels, rows):
    picture = solve(run_of(channels), "linear")
    picture.save(tmp_path / "a.png")
    picture.save(tmp_path / "a.tif")
    np.testing.assert_allclose(
        np.asarray(Image.open(tmp_path / "a.png"))[rows, 0], 255 * np.eye(3), atol=3
    )
    np.testing.assert_allclose(tifffile.imread(tmp_path / "a.tif")[rows, 0], np.eye(3), atol=0.01)


def test_a_cube_keeps_its_values_and_wavelengths(cube, tmp_path):
    for name in ["a.npy", "a.ome.tif", "a.hdr"] * 2:
        cube.save(tmp_path / name)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), cube.values)
    assert np.load(tmp_path / "a_wavelengths.npy").tolist() == WAVELENGTHS

    opened = envi.open(tmp_path / "a.hdr")
    np.testing.assert_array_equal(opened.asarray().transpose(2, 0, 1), cube.values)
    assert opened.bands.centers == WAVELENGTHS

    with Image.open(tmp_path / "a.ome.tif") as stack:
        channels = ElementTree.fromstring(stack.tag_v2[270]).findall(".//{*}Channel")
        stack.seek(2)
        np.testing.assert_array_equal(stack, cube.values[2])
    assert [float(channel.get("EmissionWavelength")) for channel in channels] == WAVELENGTHS


@pytest.mark.parametrize(("name", "other"), [("a.hdr", "a.img"), ("a.npy", "a_wavelengths.npy")])
def test_the_second_file_is_not_replaced_if_it_is_anothers(cube, tmp_path, name, other):
    cube.save(tmp_path / name)
    (tmp_path / other).write_bytes(b"measured")
    with pytest.raises(FileExistsError):
        cube.save(tmp_path / name)
    assert (tmp_path / other).read_bytes() == b"measured"


def test_the_command_saves_cubes_stacks_and_colour(cli, tmp_path):
    spectra, colour = tmp_path / "spectra.h5", tmp_path / "colour.h5"
    save_run(run_of(spectral_channels(WAVELENGTHS, "W")), spectra)
    save_run(run_of([Channel(name) for name in "RGB"]), colour)
    for *runs, name in [(spectra, "a.hdr"), (spectra, spectra, "a.tif"), (colour, "a.png")]:
        assert cli("reconstruct", *runs, "--method", "linear", "--out", tmp_path / name)[0] == 0
    assert envi.open(tmp_path / "a.hdr").shape == (4, 8, 4)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.is_ome and file.series[0].axes == "TCYX"
    assert Image.open(tmp_path / "a.png").mode == "RGB"
    assert "--band" in cli("reconstruct", spectra, "--out", tmp_path / "b.png")[2]
