"""ghostbench knows its own output, and its mark is in no other program's way."""

import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin

from ghostbench.storage.images import save_image
from ghostbench.storage.marks import MARK
from ghostbench.storage.outputs import write_output

PICTURE = np.random.default_rng(0).random((6, 9))


def edit_npy_in_place(path):
    np.load(path, mmap_mode="r+")[0, 0] = 7


def edit_tiff_in_place(path):
    tifffile.memmap(path)[0, 0] = 7


def edit_png_and_keep_its_notes(path):
    notes = PngImagePlugin.PngInfo()
    with Image.open(path) as picture:
        notes.add_text("Software", picture.info["Software"])
        picture.putpixel((0, 0), 7)
        picture.save(path, pnginfo=notes)


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("a.npy", edit_npy_in_place),
        ("a.npy", lambda path: np.save(path, np.load(path))),
        ("a.tif", edit_tiff_in_place),
        ("a.png", edit_png_and_keep_its_notes),
        ("a.png", lambda path: path.write_bytes(b"")),
    ],
)
def test_a_file_that_was_edited_is_no_longer_ours(tmp_path, name, edit):
    path = tmp_path / name
    save_image(path, PICTURE[:2])
    save_image(path, PICTURE)
    edit(path)
    edited = path.read_bytes()
    with pytest.raises(FileExistsError, match="`force`"):
        save_image(path, PICTURE)
    assert path.read_bytes() == edited


@pytest.mark.parametrize("array", [PICTURE, PICTURE.T, np.ones((200, 2, 30, 40), np.float32)])
def test_a_marked_npy_file_keeps_to_the_format(tmp_path, array):
    path = tmp_path / "a.npy"
    for _ in range(2):
        save_image(path, array)
    assert np.array_equal(np.load(path), array)
    assert np.array_equal(np.load(path, mmap_mode="r"), array)
    # Strict readers want the three entries, padded with spaces, and nothing after the values.
    content = path.read_bytes()
    header, values = content[10:].split(b"\n", 1)
    entries = f"'descr':'{array.dtype.str}','fortran_order':False,'shape':{array.shape},"
    assert header.decode().replace(" ", "") == "{" + entries.replace(" ", "") + "}"
    assert (values, (len(content) - len(values)) % 64) == (array.tobytes(), 0)


def test_a_marked_png_file_has_sound_chunks(tmp_path):
    save_image(tmp_path / "a.png", PICTURE)
    with Image.open(tmp_path / "a.png") as picture:
        picture.verify()


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(FileExistsError), write_output(path) as temporary:
        temporary.write_text(MARK)
        path.write_text("mine")
    assert path.read_text() == "mine"
