"""Files laid out as other laboratories publish them, each of the letter F."""

import numpy as np
import pytest
from scipy.linalg import hadamard

from ghostbench.analysis import solve
from ghostbench.storage.images import read_image

PAIRS = "--patterns hadamard --size 16 --pairs"


@pytest.fixture
def imported(cli, shared_data, tmp_path, monkeypatch):
    """The picture, with any channels added up, and what the import said."""
    monkeypatch.chdir(shared_data / "awkward")

    def run(command):
        status, _, said = cli("import", *command.split(), "--out", tmp_path / "run.h5", "--force")
        if status:
            return None, said
        return np.asarray(solve(tmp_path / "run.h5")).reshape(-1, 16, 16).sum(axis=0), said

    return run


def likeness(image, other):
    return np.corrcoef(image.ravel(), other.ravel())[0, 1]


@pytest.mark.parametrize(
    "command",
    [
        "fourier_3step.txt --patterns fourier --steps 3 --order fourier_frequencies.csv",
        "fourier_4step.txt --patterns fourier --size 16 --order circle",
        f"shuffled.csv {PAIRS} --column on,off --order shuffled.csv --order-key row",
        f"shuffled.csv {PAIRS} --column on,off --order shuffled_order.txt",
        f"shuffled.csv {PAIRS} --column on,off",
        f"spectra.npy {PAIRS} --channels",
        f"spectra.npy {PAIRS} --column sum",
        f"with_object.mat {PAIRS} --key y --row-major",
        f"labview.lvm {PAIRS} --column Photodiode",
        f"scope_two_headers.csv {PAIRS} --column CH1 --trigger CH2",
        f"serial_monitor.txt {PAIRS}",
        "object_arm.tif --patterns reference_arm.tif",
        f"sound_card.wav {PAIRS} --trace",
    ],
)
def test_each_gives_the_letter(imported, command):
    image, said = imported(command)
    assert likeness(image, read_image("truth.png")) > 0.99
    assert "Warning" not in said or "circle order" in said


@pytest.mark.parametrize(
    "file",
    [
        "fourier_3step.txt",
        "fourier_4step.txt",
        "shuffled.csv",
        "spectra.npy",
        "labview.lvm",
        "with_object.mat",
        "scope_two_headers.csv",
        "serial_monitor.txt",
        "sound_card.wav",
    ],
)
def test_the_one_suggestion_gives_the_letter(cli, imported, file):
    (options,) = cli("import", file, "--suggest")[1].splitlines()
    assert likeness(imported(f"{file} {options}")[0], read_image("truth.png")) > 0.99


def test_a_grids_padding_keeps_its_place(cli, imported):
    _, suggested, said = cli("import", "walsh_grid.txt", "--suggest")
    assert "compare their pictures" in said
    image, _ = imported(f"walsh_grid.txt {suggested.splitlines()[0]}")
    walsh = np.array(sorted(hadamard(16), key=lambda row: np.count_nonzero(np.diff(row))))
    assert likeness(image, walsh.T @ np.loadtxt("walsh_grid.txt") @ walsh) > 0.999


@pytest.mark.parametrize(
    ("command", "advised", "not_advised"),
    [
        ("fourier_4step.txt --patterns fourier --size 16", "--suggest", "--count"),
        ("fourier_4step.txt --patterns fourier --size 16 --count 512", "--order", "spiral"),
        (f"shuffled.csv {PAIRS}", "--column 3,4", "(row)"),
        (f"spectra.npy {PAIRS} --column all", "--channels", "--repeats"),
        (f"spectra.npy {PAIRS} --column all --repeats 24", "--channels", "--repeats"),
        (f"sound_card.wav {PAIRS}", "--trace", "--count"),
    ],
)
def test_a_refusal_advises_only_what_gives_the_letter(imported, command, advised, not_advised):
    image, said = imported(command)
    assert image is None and advised in said and not_advised not in said
