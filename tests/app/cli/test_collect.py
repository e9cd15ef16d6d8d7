import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from ghostbench.acquisition.campaigns.objects import mnist_folder
from ghostbench.resources import TARGETS
from ghostbench.storage import load_run
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.images import read_image, resize

SMALL = ("--size", "12x16", "--count", 24)


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def names(folder):
    return sorted(path.name for path in folder.glob("*.h5"))


@pytest.fixture
def press(monkeypatch):
    def keys(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))

    return keys


def test_real_objects_are_measured_redone_skipped_and_resumed(cli, press, tmp_path):
    folder = tmp_path / "keys"
    press("", "r", "s", "q")
    status, _, said = cli("collect", "--out", folder, "--labels", "../x,lost,=1+1", *SMALL)
    assert status == 0 and said.startswith("3 real objects") and "1 left for --resume" in said
    assert names(folder) == ["00001_x.h5"]
    assert names(folder / "takes") == ["00001_x_replaced1.h5"]
    press("")
    assert "Place =1+1" in cli("collect", "--resume", folder)[2]
    assert cli("export", folder, "--out", tmp_path / "set.h5")[0] == 0
    assert open_dataset(tmp_path / "set.h5").read("label").tolist() == ["../x", "=1+1"]


@pytest.mark.parametrize("size", [(16, 16), (12, 18)])
def test_a_complete_scan_becomes_the_truth(cli, press, tmp_path, size):
    press("")
    options = "--labels", "letter_f", "--truth", "--size", f"{size[0]}x{size[1]}", "--count", 8
    assert cli("collect", "--out", tmp_path / "c", *options)[0] == 0
    truth = load_run(tmp_path / "c" / "00001_letter_f.h5").truth
    simulated = load_run(tmp_path / "c" / "takes" / "00001_letter_f_truth1.h5").truth
    assert 0 < np.abs(truth - simulated).mean() < 0.05
    assert correlation(truth, resize(read_image(TARGETS / "letter_f.png"), size)) > 0.95


def test_virtual_objects_are_masks_that_escape_the_defocus(cli, tmp_path):
    (tmp_path / "images" / "letters").mkdir(parents=True)
    with Image.open(TARGETS / "letter_f.png") as letter:
        letter.save(tmp_path / "images" / "letters" / "f.png")
    options = "--source", tmp_path / "images", "--size", "12x16", "--ratio", 1, "--sim", "defocus=3"
    assert cli("collect", "--out", tmp_path / "c", "--kind", "virtual", *options)[0] == 0
    assert cli("export", tmp_path / "c", "--methods", "tv", "--out", tmp_path / "set.h5")[0] == 0
    (sample,) = open_dataset(tmp_path / "set.h5")
    assert sample["virtual"] and sample["label"] == "letters"
    mask = resize(read_image(TARGETS / "letter_f.png"), (12, 16))
    np.testing.assert_allclose(sample["truth"], mask, atol=1e-6)
    assert correlation(sample["image_tv"], mask) > 0.98


def test_a_virtual_object_that_fails_can_be_skipped(cli, tmp_path):
    (tmp_path / "images").mkdir()
    for name, level in (("1.png", 255), ("2.png", 0), ("3.png", 99)):
        Image.new("L", (4, 4), level).save(tmp_path / "images" / name)
    options = "--kind", "virtual", "--source", tmp_path / "images", *SMALL
    status, _, said = cli("collect", "--out", tmp_path / "c", *options)
    assert status == 1 and "--resume" in said
    assert cli("collect", "--resume", tmp_path / "c", "--skip")[0] == 0
    assert names(tmp_path / "c") == ["00001_1.h5", "00003_3.h5"]
    (tmp_path / "images" / "1.png").unlink()
    assert "have changed since it began" in cli("collect", "--resume", tmp_path / "c")[2]


def test_mnist_digits_keep_their_labels_and_credit(cli, tmp_path, shared_data):
    options = "--source", shared_data / "mnist", "--samples", 30, *SMALL
    assert cli("collect", "--out", tmp_path / "c", *options)[0] == 0
    assert (
        "30 samples (24 train, 3 validation, 3 test)"
        in cli("export", tmp_path / "c", "--out", tmp_path / "set.h5")[1]
    )
    dataset = open_dataset(tmp_path / "set.h5")
    assert set(dataset.read("label")) <= set("0123456789")
    assert "LeCun" in dataset[0]["notes"] and dataset[0]["source"] == "simulated"


def test_the_duration_comes_first_and_an_estimate_writes_nothing(cli, tmp_path):
    options = "--kind", "virtual", "--samples", 600, "--sim", "rate=10", "--count", 24
    status, out, _ = cli("collect", "--out", tmp_path / "c", "--estimate", *options)
    assert status == 0 and out.startswith("600 virtual objects will take about ")
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_of_labels_reads_the_same_however_it_was_saved(cli, press, tmp_path, encoding):
    (tmp_path / "labels.txt").write_bytes("Schlüssel, groß\r\n\r\n 5 µm \r\n".encode(encoding))
    press("q")
    cli("collect", "--out", tmp_path / "c", "--labels-file", tmp_path / "labels.txt", *SMALL)
    stored = json.loads((tmp_path / "c" / "campaign.json").read_text())
    assert stored["settings"]["labels"] == ["Schlüssel, groß", "5 µm"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "c"], "resume it"),
        (["--out", "."], "holds other files"),
        (["--out", "set.h5"], "A campaign is a folder"),
        (["--out", "d", "--kind", "real"], "needs their labels"),
        (["--out", "d", "--objects", "mnist"], "--download"),
        (["--out", "d", "--truth"], "for real objects"),
        (["--resume", "."], "not a campaign"),
        (["--resume", "c", "--size", "8"], "leave out --size"),
    ],
)
def test_a_mistake_gets_one_sentence(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert cli("collect", "--out", "c", "--samples", 1, *SMALL)[0] == 0
    status, out, error = cli("collect", *arguments)
    assert (status, out, error.count("\n")) == (1, "", 1)
    assert cause in error


def test_download_means_mnist(cli, tmp_path, shared_data, monkeypatch):
    monkeypatch.delattr("urllib.request.urlopen")
    shutil.copytree(shared_data / "mnist", mnist_folder(None))
    assert cli("collect", "--out", tmp_path / "c", "--download", "--samples", 4, *SMALL)[0] == 0
    assert "LeCun" in open_dataset(tmp_path / "c" / "00001.h5")[0]["notes"]


def test_a_presets_channels_reach_the_campaign(cli, tmp_path):
    options = "collect", "--preset", "colour", "--size", 8, "--count", 16, "--samples", 1, "--out"
    assert cli(*options, tmp_path / "a")[0] == 0
    assert load_run(next((tmp_path / "a").glob("*.h5"))).readings.shape == (16, 3)
    status, _, said = cli(*options, tmp_path / "b", "--kind", "simulated")
    assert status and "3 channels" in said
    assert not (tmp_path / "b").exists()
