import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array

from ghostbench.reconstruction import make_patterns
from ghostbench.storage.importing import import_run, read_patterns

STACK = np.asarray(make_patterns("white", (6, 10), 24)).astype(np.uint8)
SQUARE = np.asarray(make_patterns("white", (8, 8), 24)).astype(np.uint8)


def imported(tmp_path, patterns, **options):
    np.save(tmp_path / "y.npy", np.random.default_rng(0).uniform(1, 2, 24))
    return np.asarray(import_run(tmp_path / "y.npy", patterns=patterns, **options).patterns)


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (STACK, {}),
        (STACK * 255, {}),
        (STACK.astype(bool), {}),
        (STACK.astype(np.int8) * 2 - 1, {}),
        (np.moveaxis(STACK, 0, -1), {}),
        (STACK.swapaxes(1, 2), {"transpose": True}),
        (STACK.reshape(24, -1), {"size": (6, 10), "row_major": True}),
        (STACK.reshape(24, -1).T, {"size": (6, 10), "row_major": True}),
        (STACK.swapaxes(1, 2).reshape(24, -1), {"size": (6, 10), "transpose": True}),
        (np.kron(STACK, np.ones((1, 4, 4), np.uint8)), {}),
    ],
)
def test_array_layouts(tmp_path, stored, options):
    np.save(tmp_path / "p.npy", stored)
    savemat(tmp_path / "p.mat", {"masks": stored, "picture": np.ones((6, 10))})
    for name in ("p.npy", "p.mat"):
        np.testing.assert_array_equal(imported(tmp_path, tmp_path / name, **options), STACK)


def test_cell_arrays_sparse_matrices_and_text(tmp_path):
    cells = np.empty(24, object)
    cells[:] = list(SQUARE)
    savemat(tmp_path / "cells.mat", {"masks": cells})
    savemat(tmp_path / "sparse.mat", {"A": csc_array(SQUARE.reshape(24, -1).astype(float))})
    np.savetxt(tmp_path / "rows.csv", SQUARE.reshape(24, -1), "%d", ",")
    numbered = np.c_[np.arange(24), SQUARE.reshape(24, -1)]
    header = "," + ",".join(map(str, range(64)))
    np.savetxt(tmp_path / "pandas.csv", numbered, "%d", ",", header=header, comments="")
    for name in ("cells.mat", "sparse.mat", "rows.csv", "pandas.csv"):
        np.testing.assert_array_equal(read_patterns(tmp_path / name), SQUARE)


def on_the_mirrors(pattern):
    frame = np.zeros((300, 400), np.uint8)
    frame[30:270, 100:300] = np.kron(pattern, np.ones((40, 20), np.uint8))
    return frame * 255


def stretched(pattern):
    return np.asarray(Image.fromarray(pattern * 255).resize((333, 275), Image.Resampling.NEAREST))


@pytest.mark.parametrize("enlarge", [on_the_mirrors, stretched, lambda pattern: pattern])
def test_images_come_in_natural_order_at_their_real_resolution(tmp_path, enlarge):
    (folder := tmp_path / "masks").mkdir()
    for index, pattern in enumerate(STACK):
        Image.fromarray(enlarge(pattern)).save(folder / f"mask{index + 1}.png")
    pages = np.stack([enlarge(pattern) for pattern in STACK])
    tifffile.imwrite(tmp_path / "stack.tif", pages, photometric="minisblack")
    for path in (folder, tmp_path / "stack.tif"):
        np.testing.assert_array_equal(read_patterns(path), STACK)
        np.testing.assert_array_equal(read_patterns(path, size=(6, 10)), STACK)


def test_a_one_bit_compressed_tiff_stack(tmp_path):
    first, *rest = (Image.fromarray(pattern.astype(bool)) for pattern in STACK)
    first.save(tmp_path / "p.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    np.testing.assert_array_equal(read_patterns(tmp_path / "p.tif"), STACK)


def test_a_given_size_keeps_coarse_patterns_fine(tmp_path):
    coarse = np.asarray(make_patterns("walsh", (16, 16), 16))
    np.save(tmp_path / "p.npy", coarse)
    assert read_patterns(tmp_path / "p.npy").shape == (16, 4, 4)
    assert read_patterns(tmp_path / "p.npy", size=(16, 16)).shape == (16, 16, 16)


def test_pairs_add_complements_once(tmp_path):
    np.save(tmp_path / "p.npy", STACK)
    paired = np.asarray(read_patterns(tmp_path / "p.npy", pairs=True))
    np.testing.assert_array_equal(paired[1::2], 1 - STACK)
    np.save(tmp_path / "p.npy", paired)
    np.testing.assert_array_equal(read_patterns(tmp_path / "p.npy", pairs=True), paired)


def test_mistakes_are_named(tmp_path):
    np.savez(tmp_path / "two.npz", on=STACK, off=1 - STACK)
    np.save(tmp_path / "flat.npy", STACK.reshape(24, -1))
    np.save(tmp_path / "stack.npy", STACK)
    for name, options, message in [
        ("two.npz", {}, "`patterns_key`"),
        ("flat.npy", {}, "60 pixels.*`size="),
        ("stack.npy", {"size": (4, 4)}, "6 x 10, not 4 x 4"),
        ("zigzg", {}, "neither a file nor a pattern family"),
    ]:
        with pytest.raises(ValueError, match=message):
            imported(tmp_path, tmp_path / name, **options)
    np.testing.assert_array_equal(
        imported(tmp_path, tmp_path / "two.npz", patterns_key="off"), 1 - STACK
    )
