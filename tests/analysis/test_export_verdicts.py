import numpy as np
import pytest

from ghostbench.acquisition import Scan, ScanPlan, collect
from ghostbench.analysis import export
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.storage.datasets import open_dataset, write_dataset
from ghostbench.storage.datasets.layout import Header

PLAN = {"patterns": "pink", "size": (16, 16), "count": 200}


def verdicts(path):
    with open_dataset(path) as dataset:
        return dataset.read("verdict").tolist()


@pytest.fixture
def runs(tmp_path):
    for name, sim in {"bad": "bright_outliers=0.03", "good": ""}.items():
        with Bench(BenchConfig(simulation=parse_simulation(sim)), np.tri(16)) as bench:
            Scan(ScanPlan(**PLAN), tmp_path / "runs" / f"{name}.h5").run(bench)
    return tmp_path / "runs"


def test_faulty_runs_are_named_and_marked(runs, tmp_path):
    assert "Faulty: bad.h5." in str(export(runs, tmp_path / "set.h5"))
    assert verdicts(tmp_path / "set.h5") == ["faulty", "sound"]
    for name, verdict in ("bad", "faulty"), ("good", "sound"):
        said = str(export(runs / f"{name}.h5", tmp_path / f"{name}.npz"))
        assert ("Faulty" in said) == (verdict == "faulty")
        assert np.load(tmp_path / f"{name}.npz")["verdict"] == verdict


def test_a_dataset_without_verdicts_joins_as_unknown(runs, tmp_path):
    export(runs / "bad.h5", tmp_path / "new.h5", dataset=True)
    with open_dataset(tmp_path / "new.h5") as new:
        batch = {name: new.read(name) for name in new.columns if name != "verdict"}
        write_dataset(tmp_path / "old.h5", Header(new.patterns, 1, new.unit, new.info), [batch])
    export([tmp_path / "old.h5", runs / "good.h5"], tmp_path / "both.h5")
    assert verdicts(tmp_path / "both.h5") == ["unknown", "sound"]


@pytest.mark.parametrize(("sim", "verdict"), [("noise=0.05", "sound"), ("lag=1", "faulty")])
def test_a_simulated_campaign_is_judged_by_its_settings(tmp_path, sim, verdict):
    bench = BenchConfig(simulation=parse_simulation(sim))
    collect(tmp_path / "made", bench=bench, samples=3, **PLAN)
    said = str(export(tmp_path / "made", tmp_path / "set.h5"))
    assert verdicts(tmp_path / "set.h5") == [verdict] * 3
    assert ("Faulty" in said) == (verdict == "faulty")
