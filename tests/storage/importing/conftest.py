import numpy as np
import pytest


@pytest.fixture
def scene():
    """16 x 16, with no symmetry."""
    rows, columns = np.indices((16, 16))
    image = 0.6 * np.exp(-((rows - 10) ** 2 + (columns - 5) ** 2) / 12) + 0.1
    image[2:6, 7:14] = 1
    return image


@pytest.fixture
def saved(tmp_path):
    def save(values, name="readings.txt"):
        np.savetxt(tmp_path / name, values)
        return tmp_path / name

    return save
