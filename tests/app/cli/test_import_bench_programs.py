import numpy as np
import pytest

from ghostbench.analysis import solve
from ghostbench.storage import load_run
from tests.bench_programs import STAMP, WAVELENGTHS, cube, write_one_pix, write_spas


@pytest.fixture
def check(cli, tmp_path):
    def imports_whole(source, side):
        status, _, messages = cli("import", source, "--out", tmp_path / "run.h5", "--force")
        assert status == 0 and "Warning" not in messages, messages
        picture = solve(load_run(tmp_path / "run.h5"), "linear")
        assert [channel.wavelength for channel in picture.channels] == WAVELENGTHS.tolist()
        np.testing.assert_allclose(picture, cube(side), atol=0.02)

    return imports_whole


@pytest.mark.parametrize(
    ("name", "kind"),
    [("", {}), ("cat_spectraldata.npz", {"first": 1}), ("cat_metadata.json", {"repeats": 2})],
)
def test_spas(check, tmp_path, name, kind):
    check(write_spas(tmp_path / "scan", **kind) / name, 8)


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("method", ["FourierSplit", "HadamardSplit", "HadamardWalshSplit"])
def test_one_pix(check, tmp_path, method, old):
    folder = write_one_pix(tmp_path / "scan", method, old)
    check(folder / f"spectra_{STAMP}.npy" if old else folder, 9 if "Fourier" in method else 8)


def test_a_folder_of_scans_names_those_that_it_cannot_read(cli, tmp_path):
    (day := tmp_path / "day").mkdir()
    write_spas(day / "a", mask="[1, 2, 3]")
    write_one_pix(day / "b", "Addressing")
    write_one_pix(day / "c", "HadamardSplit")
    write_spas(day / "d")
    status, lines, _ = cli("import", day, "--out", tmp_path / "runs")
    assert status == 1 and "free-form region" in lines and "ONE-PIX Addressing scan" in lines
    assert len(list((tmp_path / "runs").glob("*.h5"))) == 2
