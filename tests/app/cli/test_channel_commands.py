import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ghostbench.analysis import export
from ghostbench.app.cli.main import main
from ghostbench.storage import load_run
from ghostbench.storage.datasets import open_dataset


def test_a_colour_file_from_scan_to_pictures(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture = np.full((16, 16, 3), 20, np.uint8)
    picture[2:8, 3:12, 0] = picture[9:14, 5:9, 2] = 250
    Image.fromarray(picture).save("picture.png")
    scan = "scan", "--object", "picture.png", "--size", "16", "--count", "300"
    assert cli(*scan, "--out", "grey.h5")[0] == 0
    assert load_run("grey.h5").readings.shape == (300,)
    assert cli(*scan, "--out", "run.h5", "--sim", "channels=3")[0] == 0
    assert cli("scan", "--resume", "run.h5", "--count", "400")[0] == 0
    truth = load_run("run.h5").truth
    assert truth == pytest.approx(np.moveaxis(picture, 2, 0) / 255)

    assert "3 channels (red, green, blue)" in cli("info", "run.h5")[1]
    assert json.loads(cli("info", "run.h5", "--json")[1])["channels"][2]["wavelength"] == 460
    for options, wanted in (
        ((), truth),
        (("--channel", "blue"), truth[2]),
        (("--channel", "0"), truth[0]),
        (("--band", "500-650"), truth[0] + truth[1]),
        (("--band", "500nm,650nm"), truth[0] + truth[1]),
        (("--channel", "total"), truth.sum(0)),
    ):
        assert cli("reconstruct", "run.h5", "--out", "a.npy", *options)[0] == 0
        assert np.corrcoef(np.load("a.npy").ravel(), wanted.ravel())[0, 1] > 0.98
    assert cli("edges", "run.h5", "--method", "sobel", "--channel", "red", "--out", "e.png")[0] == 0
    assert cli("diagnose", "run.h5")[0] == 0 and Path("e.png").exists()


def test_a_simulated_campaign_has_channels(tmp_path):
    options = [
        "--samples",
        "3",
        "--size",
        "16",
        "--count",
        "200",
        "--sim",
        "channels=3,noise=0.001",
    ]
    assert not main(["collect", "--out", str(tmp_path / "many"), *options])
    export(tmp_path / "many", tmp_path / "set.h5", methods=("tv",))
    with open_dataset(tmp_path / "set.h5") as dataset:
        assert dataset.read("readings").shape == (3, 200, 3) and len(dataset.info["channels"]) == 3
        pair = dataset.read("image_tv")[0].ravel(), dataset.read("truth")[0].ravel()
        assert np.corrcoef(*pair)[0, 1] > 0.95


def test_a_list_of_channels_has_a_column_for_each(cli, tmp_path):
    rows = "".join(f"{k * 7 % 5}.5,{k * 3 % 7}.5,{k % 3}.5\n" for k in range(1, 20))
    (path := tmp_path / "rgb.csv").write_text(f"Red,Green,Blue\nn/a,1.5,2.5\n{rows}")
    listed = cli("import", path, "--list", "--channels")[1].splitlines()
    assert listed[:2] == ["nan\t1.5\t2.5", "2.5\t3.5\t1.5"]
