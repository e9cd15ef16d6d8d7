import numpy as np
import pytest
from PIL import Image

from ghostbench.storage.image_folder import ImageFolder


def test_images_come_in_natural_order_with_their_classes(tmp_path):
    (tmp_path / "cats").mkdir()
    for name, level in {"b10.png": 30, "B2.PNG": 20, "a.bmp": 10, "cats/1.png": 40}.items():
        Image.fromarray(np.full((3, 4), level, np.uint8)).save(tmp_path / name)
    (tmp_path / "._b10.png").write_bytes(b"left by macOS")
    (tmp_path / "notes.txt").write_text("not an image")
    images = ImageFolder(tmp_path)
    assert [round(255 * images[i][0, 0]) for i in range(len(images))] == [10, 20, 30, 40]
    assert [images.label(i) for i in range(4)] == ["a", "B2", "b10", "cats"]
    assert len(ImageFolder(tmp_path, recursive=False)) == 3


def test_a_folder_without_images_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no images"):
        ImageFolder(tmp_path)
    with pytest.raises(ValueError, match="is not a folder"):
        ImageFolder(tmp_path / "absent")
