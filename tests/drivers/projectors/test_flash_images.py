import csv

import numpy as np
import pytest
from PIL import Image

from ghostbench.drivers.projectors.flash_images import export_flash_images
from ghostbench.drivers.projectors.geometry import GeometrySettings

PATTERNS = np.random.default_rng(0).integers(0, 2, (26, 10, 8))


def test_each_pattern_lies_in_the_plane_that_the_table_names(tmp_path):
    paths = export_flash_images(PATTERNS, tmp_path, GeometrySettings(mirrors_per_pixel=3))
    images = {path.name: np.asarray(Image.open(path)) for path in paths}
    rows = list(csv.DictReader((tmp_path / "sequence.csv").read_text().splitlines()))
    assert [rows[n]["plane"] for n in (0, 8, 16, 25)] == ["G0", "R0", "B0", "G1"]
    for pattern, row in zip(PATTERNS, rows, strict=True):
        colour, bit = row["plane"]
        plane = images[row["file"]][..., "RGB".index(colour)] >> int(bit) & 1
        expected = np.zeros((1140, 912))
        expected[540:600, 444:468] = np.kron(pattern, np.ones((6, 3)))
        assert np.array_equal(plane, expected)


def test_an_earlier_export_is_replaced_only_whole_and_on_request(tmp_path):
    def cancel(done, total):
        if done:
            raise KeyboardInterrupt

    def contents():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    export_flash_images(PATTERNS, tmp_path)
    before = contents()
    with pytest.raises(FileExistsError, match="`force`"):
        export_flash_images(PATTERNS, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        export_flash_images(1 - PATTERNS, tmp_path, force=True, progress=cancel)
    with pytest.raises(ValueError, match="6144"):
        export_flash_images(np.zeros((6145, 2, 2)), tmp_path, force=True)
    assert contents() == before
    export_flash_images(PATTERNS[:3], tmp_path, force=True)
    assert sorted(contents()) == ["patterns_000.bmp", "sequence.csv"]
