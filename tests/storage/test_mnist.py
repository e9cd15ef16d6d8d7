import gzip
import hashlib
import struct
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from ghostbench.storage import mnist
from ghostbench.storage.mnist import download_mnist, has_mnist, load_mnist

IMAGES = np.random.default_rng(0).integers(0, 256, (3, 28, 28), np.uint8)


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A folder of three digits that stands for the published files."""
    folder = tmp_path / "published"
    folder.mkdir()
    files = {}
    for name in mnist.FILES:
        values = IMAGES if "images" in name else np.uint8([5, 0, 4])
        head = struct.pack(f">{values.ndim + 1}I", 0x800 + values.ndim, *values.shape)
        content = gzip.compress(head + values.tobytes())
        (folder / name).write_bytes(content)
        files[name] = hashlib.sha256(content).hexdigest()
    monkeypatch.setattr(mnist, "FILES", files)
    return folder


@pytest.fixture
def mirror(published, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=published)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_standard_files_load_and_match_the_checksums(shared_data):
    images, labels = load_mnist(shared_data / "mnist", "test")
    assert images.shape == (10000, 28, 28)
    assert images.mean() == pytest.approx(33.7912, abs=1e-4)
    assert labels[:5].tolist() == [7, 2, 1, 0, 4]
    for name, published in mnist.FILES.items():
        content = (shared_data / "mnist" / name).read_bytes()
        assert hashlib.sha256(content).hexdigest() == published


def test_unpacked_files_in_torchvisions_folder_give_the_same_digits(published, tmp_path):
    raw = tmp_path / "MNIST" / "raw"
    raw.mkdir(parents=True)
    for path in published.iterdir():
        (raw / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
    np.testing.assert_array_equal(load_mnist(tmp_path)[0], IMAGES)


def test_missing_and_cut_files_are_named(published, tmp_path):
    with pytest.raises(ValueError, match=r"has no train-images"):
        load_mnist(tmp_path)
    path = published / "train-images-idx3-ubyte.gz"
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ValueError, match=r"train-images.* is cut short"):
        load_mnist(published)


def test_a_download_fetches_only_what_is_missing(published, mirror, tmp_path):
    steps = []
    folder = download_mnist(tmp_path / "mnist", lambda *step: steps.append(step), mirror)
    np.testing.assert_array_equal(load_mnist(folder, "test")[0], IMAGES)
    assert steps[-1][0] == steps[-1][1]
    (published / "train-images-idx3-ubyte.gz").unlink()
    (folder / "t10k-labels-idx1-ubyte.gz").unlink()
    assert load_mnist(download_mnist(folder, mirror=mirror), "test")[1].tolist() == [5, 0, 4]


def test_a_download_keeps_another_set_with_the_same_file_names(mirror, tmp_path):
    other = tmp_path / "t10k-labels-idx1-ubyte.gz"
    other.write_bytes(b"fashion")
    with pytest.raises(FileExistsError, match="not MNIST's"):
        download_mnist(tmp_path, mirror=mirror)
    assert (other.read_bytes(), has_mnist(tmp_path)) == (b"fashion", False)


def test_a_wrong_or_absent_download_is_not_kept(published, mirror, tmp_path):
    path = published / "train-images-idx3-ubyte.gz"
    path.write_bytes(b"<html>Sign in</html>")
    with pytest.raises(OSError, match="does not match the known hash"):
        download_mnist(tmp_path / "mnist", mirror=mirror)
    path.unlink()
    with pytest.raises(OSError, match=r"Could not download.*404"):
        download_mnist(tmp_path / "mnist", mirror=mirror)
    assert not has_mnist(tmp_path / "mnist")
