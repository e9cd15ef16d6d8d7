from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from ghostbench.acquisition.scanning import bench_of, interrupted_runs, next_run_path
from ghostbench.drivers.bench import BenchConfig, Choice, save_bench
from ghostbench.reconstruction import make_patterns
from ghostbench.resources import TARGETS
from ghostbench.storage import Recorder, Run, save_run
from ghostbench.storage.home import folder
from ghostbench.storage.targets import load_object


def test_names_count_through_the_day_and_stay_in_their_folder(tmp_path):
    today = date.today().isoformat()
    (tmp_path / f"{today}_box_002.h5").touch()
    (tmp_path / "2001-01-01_box_077.h5").touch()
    assert next_run_path("nupt", tmp_path) == tmp_path / f"{today}_nupt_003.h5"
    assert next_run_path("../a: b", tmp_path) == tmp_path / f"{today}_a_b_003.h5"


def test_an_object_is_a_target_or_a_file():
    np.testing.assert_array_equal(load_object("box"), load_object(TARGETS / "box.png"))
    with pytest.raises(OSError, match="or one of astronaut"):
        load_object("elsewhere/box.png")


def test_only_scans_that_were_cut_short_are_offered(tmp_path):
    run = Run.from_readings(make_patterns("white", (4, 4), 8), np.ones(3), source="simulated")
    for status in ("complete", "stopped", "failed", "running"):
        save_run(replace(run, status=status), tmp_path / f"{status}.h5")
    (tmp_path / "broken.h5").write_text("not a run")
    recording = Recorder.create(tmp_path / "live.h5", run)
    found = {summary.path.stem for summary in interrupted_runs(tmp_path)}
    recording.close()
    assert found == {"failed", "running"}


def test_a_bench_that_sends_commands_comes_only_from_the_users_own_file():
    config = BenchConfig(projector=Choice(driver="dlpc900"), shutter=Choice(driver="nidaq"))
    run = Run(make_patterns("white", (4, 4), 8), instruments={"config": config.to_stored()})
    with pytest.raises(ValueError, match="`bench`"):
        bench_of(run)
    save_bench(config, folder("benches") / "lab.toml")
    assert bench_of(run) == config
