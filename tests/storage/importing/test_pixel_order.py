"""A picture that is not square comes out upright, or the import says why it cannot tell."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.linalg import hadamard

from ghostbench.reconstruction import PictureWarning, make_patterns
from ghostbench.resources import TARGETS
from ghostbench.storage import Run
from ghostbench.storage.images import read_image, resize
from ghostbench.storage.importing import Importer, ImportOptions, import_run, read_patterns
from ghostbench.storage.run_export import export_run

SIZE = (16, 32)
LETTER = resize(read_image(TARGETS / "letter_f.png"), SIZE)
MATRICES = {
    "random": np.random.default_rng(0).integers(0, 2, (200, 512)),
    "hadamard": (hadamard(512) + 1) // 2,
}


def assert_upright(run):
    np.testing.assert_allclose(run.patterns.forward(LETTER), run.readings, atol=1e-3)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("kind", MATRICES)
def test_the_readings_tell_columns_from_rows(tmp_path, saved, kind, order):
    matrix = MATRICES[kind]
    readings = saved(matrix @ LETTER.ravel(order))
    savemat(tmp_path / "A.mat", {"A": matrix})
    np.savetxt(tmp_path / "A.csv", matrix, "%d", ",")
    sources = [tmp_path / "A.mat", tmp_path / "A.csv", *["hadamard"] * (kind == "hadamard")]
    for patterns in sources:
        imported = Importer().load(readings, ImportOptions(patterns=str(patterns), size=SIZE))
        assert_upright(imported.run)
        assert ("column by column" in " ".join(imported.notes)) == (order == "F")


def test_too_few_readings_to_tell(tmp_path, saved):
    matrix = MATRICES["random"][:12]
    savemat(file := tmp_path / "A.mat", {"A": matrix})
    readings = saved(matrix @ LETTER.ravel("F"))
    with pytest.raises(ValueError, match="`transpose` for MATLAB's columns, or `row_major`"):
        import_run(readings, patterns=file, size=SIZE)
    assert_upright(import_run(readings, patterns=file, size=SIZE, transpose=True))
    readings = saved(matrix @ LETTER.ravel(), "by_rows.txt")
    assert_upright(import_run(readings, patterns=file, size=SIZE, row_major=True))
    np.save(file := tmp_path / "A.npy", matrix)
    imported = Importer().load(readings, ImportOptions(patterns=str(file), size=SIZE))
    assert "`transpose` if the picture is scrambled" in imported.notes[-1]


def test_a_square_picture_cannot_tell_so_the_rows_are_named(tmp_path, recwarn):
    letter, matrix = resize(LETTER, (16, 16)), MATRICES["random"][:, :256]
    savemat(file := tmp_path / "scan.mat", {"A": matrix, "y": matrix @ letter.ravel("F")})
    for choice, picture in (({"transpose": True}, letter), ({"row_major": True}, letter.T)):
        run = import_run(file, patterns=file, **choice)
        np.testing.assert_allclose(run.patterns.forward(picture), run.readings, atol=1e-3)
    assert not recwarn.list
    with pytest.warns(PictureWarning, match="row by row.*`transpose`"):
        run = import_run(file, patterns=file)
    assert "row by row" in run.plan["import"]["notes"]
    with pytest.warns(PictureWarning, match="row by row"):
        np.testing.assert_array_equal(read_patterns(file), run.patterns)


@pytest.mark.parametrize("axis", ["first", "last"])
def test_the_readings_tell_which_axis_of_a_square_matrix_counts(tmp_path, saved, axis):
    matrix = np.random.default_rng(0).integers(0, 2, (512, 512))
    np.save(file := tmp_path / "A.npy", matrix if axis == "first" else matrix.T)
    assert_upright(import_run(saved(matrix @ LETTER.ravel()), patterns=file, size=SIZE))


@pytest.mark.parametrize("family", ["hadamard", "sequency", "raster"])
def test_families_that_were_reshaped_by_columns(saved, family):
    readings = make_patterns(family, SIZE[::-1], 512).forward(LETTER.T)
    assert_upright(import_run(saved(readings), patterns=family, size=SIZE))


def test_walsh_rows_cannot_tell_and_says_so(saved):
    readings = saved(make_patterns("walsh-rows", SIZE[::-1], 512).forward(LETTER.T))
    with pytest.warns(PictureWarning, match="`transpose` if the picture is scrambled"):
        import_run(readings, patterns="walsh-rows", size=SIZE)
    assert_upright(import_run(readings, patterns="walsh-rows", size=SIZE, transpose=True))


@pytest.mark.parametrize("size", [(16, 32), (27, 49), (48, 20)])
@pytest.mark.parametrize(
    ("family", "orders"), [("pink", ["CF", "CF"]), ("fourier", ["CF", "CF"]), ("white", "FC")]
)
def test_a_matrix_to_scan_is_folded_as_its_patterns_show_or_else_as_its_program_does(
    tmp_path, family, orders, size
):
    patterns = np.asarray(make_patterns(family, size, 40))
    savers = {"A.mat": lambda path, matrix: savemat(path, {"A": matrix}), "A.npy": np.save}
    for (name, save), its_orders in zip(savers.items(), orders, strict=True):
        for order in its_orders:
            save(tmp_path / name, np.array([pattern.ravel(order) for pattern in patterns]))
            with pytest.warns(PictureWarning, match={"C": "row by", "F": "column by"}[order]):
                read = read_patterns(tmp_path / name, size)
            np.testing.assert_allclose(read, patterns, atol=1e-6)


@pytest.mark.parametrize("suffix", [".mat", ".npz"])
@pytest.mark.parametrize("size", [(6, 10), (8, 8), (4, 16)])
def test_an_export_comes_back_as_it_was(tmp_path, size, suffix):
    patterns = make_patterns("white", size, 64)
    image = resize(LETTER, size)
    run = Run.from_readings(patterns, patterns.forward(image) + 3, 3.0)
    path = export_run(run, tmp_path / f"run{suffix}", image)
    back = import_run(path, patterns=path)
    np.testing.assert_array_equal(back.patterns, patterns)
    np.testing.assert_array_equal(back.readings, run.readings)
    assert back.dark == 3
    np.testing.assert_array_equal(read_patterns(path), patterns)
    if suffix == ".mat":
        spelt_out = {"key": "y", "patterns_key": "A", "size": size, "transpose": True}
        np.testing.assert_array_equal(
            import_run(path, patterns=path, **spelt_out).patterns, patterns
        )
