"""Whole scans from a bench file, through the real drivers and their emulators."""

import tomllib
from importlib.resources import files
from itertools import product

import numpy as np
import pytest

from ghostbench.acquisition.plan import ScanPlan
from ghostbench.acquisition.scan import Scan
from ghostbench.acquisition.station import Station
from ghostbench.drivers import InstrumentError
from ghostbench.drivers.bench import BenchConfig
from ghostbench.drivers.registry import BUILT_IN
from ghostbench.reconstruction import reconstruct
from ghostbench.storage import load_run

DETECTORS = {name: f'driver = "{name}"' for name in BUILT_IN["detector"]}
DETECTORS["ocean"] += "\nbinning = 2000"
DETECTORS["triggered"] = 'driver = "nidaq"\ntrigger_channel = "Dev1/ai1"'
REAL_DETECTORS = [tomllib.loads(keys) for name, keys in DETECTORS.items() if name != "simulated"]
# A stepped detector cannot tell projectors apart, so a few stand for all.
PAIRINGS = [
    *product(["simulated"], DETECTORS),
    *product(
        BUILT_IN["projector"].keys() - {"simulated"}, ["simulated", "thorlabs-pm", "triggered"]
    ),
    ("screen", "webcam"),
]
PLAN = ScanPlan(patterns="walsh", size=(8, 8), ratio=1)


def likeness(run, picture):
    image = reconstruct(run.patterns, run.readings, method="linear", dark=run.dark)
    return np.corrcoef(image.ravel(), picture.ravel())[0, 1]


@pytest.fixture(scope="module")
def letter(load_target):
    whole = load_target("letter_f")
    return whole.reshape(8, len(whole) // 8, 8, -1).mean(axis=(1, 3))


@pytest.mark.parametrize(("projector", "detector"), sorted(PAIRINGS))
def test_the_letter_f_comes_back_upright(cli, tmp_path, letter, projector, detector):
    bench, out = tmp_path / "bench.toml", tmp_path / "f.h5"
    bench.write_text(
        f'emulated = true\n[projector]\ndriver = "{projector}"\n[detector]\n{DETECTORS[detector]}\n'
    )
    target = files("ghostbench.resources") / "targets/letter_f.png"
    status, _, err = cli(
        *("scan", "--bench", bench, "--object", target, "--out", out),
        *("--patterns", "walsh", "--size", 8, "--ratio", 1),
    )
    assert status == 0, err
    run = load_run(out)
    assert run.source != "real" and likeness(run, letter) > 0.98
    assert max(likeness(run, turned) for turned in (letter.T, letter[::-1], letter[:, ::-1])) < 0.9


@pytest.mark.parametrize("detector", REAL_DETECTORS, ids=str)
@pytest.mark.parametrize("fault", ["timeout", "garble", "unplug"])
def test_a_scan_survives_its_detector(tmp_path, monkeypatch, letter, detector, fault):
    def scan(name, times):
        """The fault strikes when the projector gets the scan's second half."""
        scan = Scan(PLAN.replace(repeats=2), tmp_path / name)
        optics, measured = bench.optics, bench.optics._detect

        def strike(*arguments):
            if scan.progress.done >= 32 and not struck:
                struck.append(faults.inject(fault, times=times))
            return measured(*arguments)

        struck = []
        with monkeypatch.context() as patch:
            patch.setattr(optics, "_detect", strike)
            patch.setattr(bench.projector, "batch_size", lambda shape: 16)
            run = station.submit(scan.run).result()
        assert struck
        return run

    with Station(BenchConfig(emulated=True, detector=detector), letter) as station:
        bench = station.submit(lambda bench: bench).result()
        faults = bench.detector.emulator.faults
        if fault != "unplug":
            run = scan("passing.h5", times=1)
            assert np.isfinite(run.readings).all() and likeness(run, letter) > 0.98
        with pytest.raises(InstrumentError):
            scan("lasting.h5", times=10**6)
        assert np.isfinite(load_run(tmp_path / "lasting.h5").readings).sum() >= 32
        assert faults.handles == 0 and bench.optics.source == 0
        faults.clear()
        run = station.submit(Scan(PLAN, tmp_path / "second.h5").run).result()
        assert likeness(run, letter) > 0.98


def test_a_monitor_divides_out_an_unsteady_source(tmp_path, letter):
    scores = []
    for monitor in None, {"driver": "thorlabs-pm"}:
        config = BenchConfig(emulated=True, monitor=monitor, simulation={"jitter": 0.1})
        with Station(config, letter) as station:
            run = station.submit(Scan(PLAN, tmp_path / "f.h5", force=True).run).result()
        scores.append(likeness(run, letter))
    assert scores[0] < 0.97 and scores[1] > 0.99


RGB = "red, green, blue"


@pytest.mark.parametrize(
    ("projector", "detector"),
    [
        ("simulated", {"driver": "nidaq", "channel": "Dev1/ai0:2", "names": RGB}),
        ("alp", {"driver": "nidaq", "channel": "Dev1/ai0:2", "trigger_channel": "Dev1/ai3"}),
        ("simulated", {"driver": "scpi", "names": RGB}),
        ("simulated", {"driver": "serial", "names": RGB}),
        ("simulated", {"driver": "ocean", "shortest": 400, "longest": 700, "binning": 8}),
        ("screen", {"driver": "webcam", "colour": True}),
        ("simulated", {"driver": "micro-manager", "colour": True, "offset": 100}),
    ],
    ids=lambda value: value if isinstance(value, str) else value["driver"],
)
def test_each_colour_comes_back_in_its_own_channel(tmp_path, letter, projector, detector):
    scene = np.stack([letter, letter.T, letter[::-1, ::-1]])
    keys = {"projector": {"driver": projector}, "detector": detector, "simulation": {"channels": 3}}
    with Station(BenchConfig(emulated=True, **keys), scene) as station:
        station.submit(Scan(PLAN, tmp_path / "colour.h5").run).result()
    run = load_run(tmp_path / "colour.h5")
    indices = range(3)
    if detector["driver"] == "ocean":
        wavelengths = np.array([channel.wavelength for channel in run.channels])
        indices = [np.abs(wavelengths - nm).argmin() for nm in (620, 540, 460)]
    for index, plane in zip(indices, scene, strict=True):
        readings, dark = run.readings[:, index], run.dark[index]
        image = reconstruct(run.patterns, readings, method="linear", dark=dark)
        assert np.corrcoef(image.ravel(), plane.ravel())[0, 1] > 0.98
