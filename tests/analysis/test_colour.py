"""A colour picture looks the same in a file, a figure and a notebook."""

import io

import numpy as np
import pytest
from PIL import Image

from ghostbench.analysis import figure, solve
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run

PATTERNS = make_patterns("zigzag", (16, 16), 256)
RAMP = np.linspace(0.3, 1, 16) * np.ones((16, 1))
SCENE = np.stack([RAMP, RAMP.T, RAMP[:, ::-1]])
READINGS = PATTERNS.forward(SCENE).T


@pytest.mark.parametrize("method", ["inverse", "dgi"])
@pytest.mark.parametrize("names", ["BGR", ("Blue diode", "pd_green", "R1")])
def test_colours_are_alike_everywhere_and_none_is_cut_off(method, names, tmp_path):
    run = Run.from_readings(PATTERNS, READINGS[:, ::-1], 0.0, channels=list(names))
    picture = solve(run, method)
    picture.save(tmp_path / "colour.png")
    saved = np.asarray(Image.open(tmp_path / "colour.png"))
    assert np.corrcoef(saved.ravel(), np.moveaxis(SCENE, 0, 2).ravel())[0, 1] > 0.98
    (panel,) = figure(run, method).panels
    np.testing.assert_allclose(panel.display.pixels(panel.image, panel.levels), saved, atol=1)
    in_notebook = np.asarray(Image.open(io.BytesIO(picture._repr_png_())))
    np.testing.assert_allclose(in_notebook[::16, ::16], saved, atol=1)


def test_a_column_for_each_channel_is_not_taken_for_a_video():
    with pytest.raises(ValueError, match="channels=3"):
        Run.from_readings(PATTERNS, READINGS)
