"""Files laid out as other laboratories publish them, each of the letter F."""

import numpy as np
import pytest

from ghostbench.analysis import solve
from ghostbench.storage.images import read_image

PAIRS = "--patterns hadamard --size 16 --pairs"


@pytest.mark.parametrize(
    "command",
    [
        "fourier_3step.txt --patterns fourier --steps 3 --order fourier_frequencies.csv",
        "fourier_4step.txt --patterns fourier --size 16 --order circle",
        f"shuffled.csv {PAIRS} --column on,off --order shuffled.csv --order-key row",
        f"spectra.npy {PAIRS} --channels",
        f"labview.lvm {PAIRS} --column Photodiode",
        f"scope_two_headers.csv {PAIRS} --column CH1 --trigger CH2",
        f"serial_monitor.txt {PAIRS}",
        "object_arm.tif --patterns reference_arm.tif",
        f"sound_card.wav {PAIRS} --trace",
    ],
)
def test_each_gives_the_letter(cli, shared_data, tmp_path, monkeypatch, command):
    monkeypatch.chdir(shared_data / "awkward")
    status, _, messages = cli("import", *command.split(), "--out", tmp_path / "run.h5")
    assert status == 0, messages
    image = np.asarray(solve(tmp_path / "run.h5")).reshape(-1, 256).sum(axis=0)
    assert np.corrcoef(image, read_image("truth.png").ravel())[0, 1] > 0.99
