import numpy as np

from ghostbench.drivers.simulation import parse_simulation
from ghostbench.storage import load_run


def test_a_number_with_a_unit_takes_a_prefix(cli, tmp_path):
    out = tmp_path / "run.h5"
    options = ["--size", "4", "--integration", "2ms", "--settling", "500 µs", "--out", out]
    assert cli("scan", *options)[0] == 0
    plan = load_run(out).plan
    assert (plan["integration"], plan["settling"]) == (0.002, 0.0005)
    for name, noise in (("a.npy", "2uW"), ("b.npy", "2e-6")):
        assert cli("reconstruct", out, "--noise", noise, "--out", tmp_path / name)[0] == 0
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), np.load(tmp_path / "b.npy"))


def test_a_simulation_key_takes_a_prefix():
    settings = parse_simulation("power=5uW,rate=2kHz,noise=0.1")
    assert (settings.power, settings.rate, settings.noise) == (5e-6, 2000, 0.1)


def test_a_wrong_unit_is_refused_by_the_name_of_its_option(cli, tmp_path):
    status, _, said = cli("scan", "--integration", "2mV", "--out", tmp_path / "run.h5")
    assert status == 1 and "--integration: '2mV' is not a number in s" in said
