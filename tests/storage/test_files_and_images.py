import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from ghostbench.storage.files import atomic_write, safe_name
from ghostbench.storage.images import display_range, read_image, resize, save_image

PICTURE = np.array([[255, 0, 0], [51, 102, 0]], np.uint8)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path, force=True) as temporary:
        temporary.write_text("new")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.txt", "old")]


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(FileExistsError), atomic_write(path) as temporary:
        temporary.write_text("mine")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_an_impossible_place_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match=r"Cannot write .*a\.png"):
        save_image(tmp_path / "file" / "a.png", PICTURE)


@given(st.text() | st.sampled_from(["../../x", "CON", "nul.h5", "a:b*?", "-rf", "é" * 300]))
def test_any_text_makes_a_safe_name(text):
    name = safe_name(text)
    assert not set(name) & set('/\\:*?"<>|\0 \n') and not name.startswith((".", "-"))
    assert len(name.encode()) < 200 and name.split(".")[0].upper() not in ("CON", "NUL")


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
@pytest.mark.parametrize("suffix", [".png", ".TIF"])
def test_every_kind_of_picture_reads_alike(tmp_path, mode, suffix):
    Image.fromarray(PICTURE).convert(mode).save(tmp_path / f"a{suffix}")
    assert_allclose(read_image(tmp_path / f"a{suffix}"), PICTURE / 255)


def test_deep_rotated_and_transparent_pictures(tmp_path):
    Image.fromarray(PICTURE.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).save(tmp_path / "turned.png", exif=turned)
    Image.fromarray(np.dstack([np.full((2, 3), 255, np.uint8), PICTURE])).save(tmp_path / "cut.png")
    np.save(tmp_path / "counts.npy", PICTURE * 4.0)
    for path in tmp_path.iterdir():
        assert_allclose(read_image(path), PICTURE / 255, err_msg=path.name)


def test_what_is_no_image_gets_a_sentence(tmp_path):
    (tmp_path / "text.png").write_text("hello")
    (tmp_path / "empty.npy").touch()
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    np.save(tmp_path / "stack.npy", np.ones((2, 2, 2)))
    Image.new("1", (9000, 9000)).save(tmp_path / "huge.png")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"Cannot read .*{path.name}"):
            read_image(path)


def test_saved_images_keep_their_way_up_and_values(tmp_path):
    for name in ("a.png", "a.npy"):
        save_image(tmp_path / name, PICTURE * 1e-6)
    assert_array_equal(Image.open(tmp_path / "a.png"), PICTURE)
    assert_array_equal(np.load(tmp_path / "a.npy"), PICTURE * 1e-6)
    save_image(tmp_path / "stack.tif", np.stack([PICTURE] * 3))
    assert_array_equal(tifffile.imread(tmp_path / "stack.tif"), [PICTURE] * 3)
    with pytest.raises(ValueError, match=r"\.png, \.tif or \.npy"):
        save_image(tmp_path / "a.jpg", PICTURE)


def test_resizing_takes_rows_then_columns_and_averages():
    stripes = np.tile([0.0, 1.0], (8, 16))
    assert_allclose(resize(stripes, (2, 4)), np.full((2, 4), 0.5), atol=0.02)


def test_one_hot_pixel_does_not_set_the_levels():
    image = np.linspace(0, 1, 4096)
    image[[5, 6]] = 500, np.nan
    assert display_range(image) == (0, 1)
    for flat in (0.0, -2.0, 3e-9, np.nan):
        low, high = display_range(np.full((3, 3), flat))
        assert low < high
