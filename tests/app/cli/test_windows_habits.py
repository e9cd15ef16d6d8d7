"""What the shells, pipes and file names of Windows leave to the program."""

import json
import os
import subprocess
import sys

import pytest

from ghostbench.drivers.bench import BenchConfig, save_bench
from ghostbench.storage import files

SMALL = ("--size", 8, "--count", 16)


def test_wildcards_are_expanded_in_natural_order(cli, tmp_path):
    folder = tmp_path / "day [1]"
    for name in ("run10", "run2", ".hidden"):
        assert cli("scan", *SMALL, "--label", name, "--out", folder / f"{name}.h5")[0] == 0
    status, out, _ = cli("info", "--json", folder / "*.h5")
    assert status == 0
    assert [json.loads(line)["label"] for line in out.splitlines()] == ["run2", "run10"]
    assert cli("reconstruct", folder / "run?.h5", "--out", tmp_path / "{run}.png")[0] == 0
    assert [path.name for path in tmp_path.glob("*.png")] == ["run2.png"]


def test_a_wildcard_that_matches_nothing_is_named(cli, tmp_path):
    status, _, error = cli("info", tmp_path / "*.h5")
    assert status == 1
    assert "*.h5" in error


def test_a_pipe_gets_every_letter_of_a_path(tmp_path):
    path = tmp_path / "样品 µ.h5"
    command = [sys.executable, "-m", "ghostbench.app", "scan", *map(str, SMALL), "--out", path]
    piped = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True
    )
    assert piped.stdout.decode("utf-8").strip() == str(path)


@pytest.mark.parametrize("name", ["nul.h5", "COM1.h5", "aux.png"])
def test_the_name_of_a_device_is_refused_as_such(tmp_path, monkeypatch, name):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="for a device"):
        patch.setattr(sys, "platform", "win32")
        files.check_free(tmp_path / name, force=True)


def test_a_bench_file_that_is_held_open_is_named_and_leaves_no_draft(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(type(tmp_path), "replace", refuse)
    with pytest.raises(OSError, match=r"lab\.toml.*open in another program"):
        save_bench(BenchConfig(), tmp_path / "lab.toml")
    assert not any(tmp_path.iterdir())
