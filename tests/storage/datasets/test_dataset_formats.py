import json
import pickle
import shutil
import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat

from ghostbench.reconstruction import make_patterns
from ghostbench.resources import TARGETS
from ghostbench.storage.datasets import Header, layout, open_dataset, write_dataset
from ghostbench.storage.images import read_image

NAMES = ["set.h5", "set.npz", "set.mat", "set"]
LETTER = read_image(TARGETS / "letter_f.png").astype(np.float32)
PATTERNS = make_patterns("white", LETTER.shape, 5)
LABELS = ["=1+1", "../x", "<b>", "007", "", "µ 字\n2"]
TRUTH = np.stack([LETTER * np.float32(1 - i / 8) for i in range(6)])
SAMPLES = {
    "readings": np.where(np.eye(6, 5), np.nan, PATTERNS.forward(TRUTH)),
    "dark": np.array([0, 0, np.nan, 0, 0, 1e-9]),
    "truth": TRUTH,
    "edges": (TRUTH > 0.6).astype(np.uint8),
    "has_truth": np.ones(6, bool),
    "label": np.array(LABELS),
    "split": np.array(["train", "test", "train", "train", "test", "train"]),
}


def batches():
    for part in (slice(4), slice(4, 6)):
        yield {
            name: np.array(values[part].tolist(), values.dtype.type)
            for name, values in SAMPLES.items()
        }


def write(path, force=False, patterns=PATTERNS):
    return write_dataset(path, Header(patterns, 6, "W", {"seed": 3}), batches(), force)


@pytest.mark.parametrize("name", NAMES)
def test_every_format_gives_back_what_was_written(tmp_path, name):
    with open_dataset(write(tmp_path / name)) as dataset:
        assert (len(dataset), dataset.unit, dataset.info) == (6, "W", {"seed": 3})
        assert dataset.patterns.checksum == PATTERNS.checksum
        for column, values in SAMPLES.items():
            if column == "truth":
                np.testing.assert_allclose(dataset.read(column), values, atol=1 / 255)
            else:
                np.testing.assert_array_equal(dataset.read(column), values)
        assert [dataset[i]["label"] for i in range(6)] == LABELS
    with pickle.loads(pickle.dumps(open_dataset(tmp_path / name, "test"))) as held_out:
        assert held_out.read("label").tolist() == ["../x", ""]
        np.testing.assert_array_equal(held_out[1]["readings"], SAMPLES["readings"][4])
    assert open_dataset(tmp_path / name, "validation").read("truth").shape == (0, 48, 64)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", NAMES)
def test_a_transform_set_stays_one(tmp_path, name):
    patterns = make_patterns("fourier", LETTER.shape, 5)
    assert (
        open_dataset(write(tmp_path / name, patterns=patterns)).patterns.checksum
        == patterns.checksum
    )


def test_plain_readers_see_the_letter_upright(tmp_path):
    with h5py.File(write(tmp_path / "set.h5")) as hdf5, np.load(write(tmp_path / "set.npz")) as npz:
        for file in (hdf5, npz):
            np.testing.assert_array_equal(file["truth"][0], LETTER)
            np.testing.assert_array_equal(file["patterns"], np.asarray(PATTERNS))
    mat = loadmat(write(tmp_path / "set.mat"))
    np.testing.assert_array_equal(mat["truth"][:, :, 0], LETTER)
    np.testing.assert_allclose(mat["A"] @ mat["truth"][:, :, 5].ravel("F"), mat["readings"][:, 5])
    train = write(tmp_path / "set") / "train"
    row = json.loads((train / "metadata.jsonl").read_text().splitlines()[0])
    assert row["label"] == "=1+1" and np.isnan(row["readings"][0])
    np.testing.assert_allclose(np.asarray(Image.open(train / row["file_name"])) / 255, LETTER)


@pytest.mark.parametrize("name", NAMES)
def test_a_cancelled_export_leaves_the_earlier_one(tmp_path, name):
    def cancelled():
        yield next(batches())
        raise KeyboardInterrupt

    path = write(tmp_path / name)
    with pytest.raises(FileExistsError, match="`force`"):
        write(path)
    with pytest.raises(KeyboardInterrupt):
        write_dataset(path, Header(PATTERNS, 6), cancelled(), force=True)
    with pytest.raises(ValueError, match="number of samples"):
        write_dataset(path, Header(PATTERNS, 7), batches(), force=True)
    assert list(tmp_path.iterdir()) == [path]
    assert len(open_dataset(write(path, force=True))) == 6


def test_force_never_deletes_a_folder_with_the_users_files(tmp_path):
    (write(tmp_path / "set") / "thesis.tex").write_text("mine")
    with pytest.raises(FileExistsError, match="holds other files"):
        write(tmp_path / "set", force=True)
    assert (tmp_path / "set" / "thesis.tex").read_text() == "mine"


def test_too_little_room_is_noticed_before_the_work(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(OSError, match="make room"):
        write(tmp_path / "set.h5")
    assert not list(tmp_path.iterdir())


FILL_THE_DISK = """
import resource, sys, numpy as np
from ghostbench.reconstruction import make_patterns
from ghostbench.storage.datasets import Header, write_dataset
batch = {"readings": np.ones((500, 4)), "truth": np.ones((500, 4, 4), "f4"),
         "notes": np.array(["note" * 50] * 500), "split": np.array(["train"] * 500)}
header = Header(make_patterns("white", (4, 4), 4), 2000)
for limit in (3_000, 100_000, 300_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for name in sys.argv[1:]:
        try:
            write_dataset(name, header, [batch] * 4)
        except OSError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_on_the_way_leaves_nothing(tmp_path):
    result = subprocess.run(
        [sys.executable, "-B", "-c", FILL_THE_DISK, *NAMES],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("Cannot write") == len(result.stdout.splitlines()) == 12
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", NAMES[:3])
def test_memory_does_not_grow_with_the_samples(tmp_path, name):
    batch = next(batches())

    def peak(repeats):
        tracemalloc.start()
        write_dataset(tmp_path / name, Header(PATTERNS, 4 * repeats), [batch] * repeats, True)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(100) < peak(10) + 1e6  # the truth alone is 4.9 MB


@pytest.mark.parametrize("name", NAMES)
def test_a_newer_dataset_is_refused_by_name(tmp_path, name, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(layout, "FORMAT_VERSION", 2)
        write(tmp_path / name)
    with pytest.raises(ValueError, match=r"set.* has dataset format 2.*update"):
        open_dataset(tmp_path / name)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.98])
def test_a_cut_dataset_is_refused_by_name(tmp_path, name, kept):
    path = write(tmp_path / name)
    file = path / "train" / "metadata.jsonl" if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    with pytest.raises(ValueError, match=r"set.* is cut short"):
        open_dataset(path)


def test_a_column_that_was_shortened_is_refused(tmp_path):
    with h5py.File(write(tmp_path / "set.h5"), "r+") as file:
        del file["readings"]
        file["readings"] = SAMPLES["readings"][1:]
    with pytest.raises(ValueError, match="damaged"):
        open_dataset(tmp_path / "set.h5")


@pytest.mark.parametrize("name", ["set.h5", "set.npz"])
def test_torch_loads_it_with_several_workers(tmp_path, name):
    from torch.utils.data import DataLoader

    from ghostbench.storage.datasets.torch_dataset import GhostDataset

    dataset = GhostDataset(write(tmp_path / name), "train")
    loaded = list(DataLoader(dataset, batch_size=2, num_workers=2))
    assert [label for batch in loaded for label in batch["label"]] == [
        "=1+1",
        "<b>",
        "007",
        LABELS[5],
    ]
    np.testing.assert_array_equal(loaded[1]["truth"], TRUTH[[3, 5]])
    assert loaded[0]["readings"].dtype == loaded[0]["truth"].dtype


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("limit", ["MAX_SAMPLES", "MAX_PATTERN_VALUES"])
def test_a_dataset_past_a_limit_is_neither_opened_nor_written(tmp_path, name, limit, monkeypatch):
    path = write(tmp_path / name)
    monkeypatch.setattr(layout, limit, 5)
    for attempt in (lambda: open_dataset(path), lambda: write(path, force=True)):
        with pytest.raises(ValueError, match=r"set.* over a dataset's limit of 5"):
            attempt()


def test_a_folder_that_cannot_be_replaced_is_kept(tmp_path, monkeypatch):
    path = write(tmp_path / "set")

    def move(source, target):
        if source.name == "new":
            raise PermissionError(13, "held by a virus scanner")
        source.replace(target)

    monkeypatch.setattr("ghostbench.storage.datasets.writer.move", move)
    with pytest.raises(OSError, match="open in another program"):
        write(path, force=True)
    assert len(open_dataset(path)) == 6
    assert list(tmp_path.iterdir()) == [path]
