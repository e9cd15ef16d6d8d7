import numpy as np
import pytest

from ghostbench.analysis import export, run_list
from ghostbench.analysis.run_list import Previews, list_runs
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run, update_run

SCENE = np.triu(np.ones((8, 8)))
PATTERNS = make_patterns("walsh", (8, 8), 64)


@pytest.fixture
def path(tmp_path):
    run = Run.from_readings(PATTERNS, PATTERNS.forward(SCENE), 0.0, label="Key", notes="in fog")
    return save_run(run, tmp_path / "day" / "a.h5").path


def test_runs_are_listed_with_damaged_files_but_without_exports(path, tmp_path):
    export([path], tmp_path / "set.h5")
    (tmp_path / "cut.h5").write_bytes(path.read_bytes()[:300])
    run, cut = list_runs(tmp_path)
    assert (run.title, run.outline) == ("Key", "64 walsh 8x8, imported")
    assert run.matches("FOG key day") and not run.matches("key rain")
    assert "cut.h5 is damaged" in cut.problem


def test_a_file_is_opened_again_only_when_it_changes(path, tmp_path, monkeypatch):
    (entry,) = list_runs(tmp_path)
    assert Previews().thumbnail(entry, solve=False) is None
    np.testing.assert_array_equal(Previews().thumbnail(entry) > 127, SCENE)
    with monkeypatch.context() as closed:
        closed.delattr(run_list, "summarize_run")
        closed.delattr(run_list, "load_run")
        assert list_runs(tmp_path) == [entry]
        assert Previews().thumbnail(entry).shape == (8, 8)
    update_run(path, label="Coin")
    assert list_runs(tmp_path)[0].label == "Coin"


def test_a_damaged_index_is_rebuilt(path, tmp_path, private_home):
    list_runs(tmp_path)
    (index,) = private_home.glob("*.sqlite")
    index.write_bytes(b"garbage" * 100)
    with pytest.raises(OSError, match="refresh"):
        list_runs(tmp_path)
    assert len(list_runs(tmp_path)) == 1
