import signal

from ghostbench.drivers import InstrumentError
from ghostbench.drivers.protocols import Found
from ghostbench.drivers.registry import BUILT_IN, driver_class

BENCH = 'emulated = true\n[projector]\ndriver = "simulated"\n[detector]\ndriver = "thorlabs-pm"\n'


def test_devices_lists_what_it_finds_and_why_it_could_not_look(cli, monkeypatch):
    def no_driver():
        raise InstrumentError("NI's driver is missing.")

    searches = {"thorlabs-pm": lambda: [Found("PM100D P1", {"serial": "P1"})], "nidaq": no_driver}
    for role in "projector", "detector":
        for name in BUILT_IN[role].keys() - {"simulated"}:
            search = staticmethod(searches.get(name, list))
            monkeypatch.setattr(driver_class(role, name), "discover", search, raising=False)
    status, out, _ = cli("devices")
    assert status == 0
    assert 'driver = "thorlabs-pm")\n  PM100D P1: serial = "P1"' in out
    assert 'driver = "nidaq")\n  NI\'s driver is missing.' in out
    assert 'driver = "serial")\n  None is plugged in.' in out


def test_selftest_needs_no_arguments(cli, private_home):
    status, out, err = cli("selftest")
    [report] = private_home.glob("benches/selftest_*.txt")
    assert status == 0 and "The simulated bench passed." in out and str(report) in err


def test_selftest_writes_a_report_and_fails_with_the_bench(cli, tmp_path):
    bench, report = tmp_path / "bench.toml", tmp_path / "report.txt"
    bench.write_text(BENCH)
    assert cli("selftest", "--bench", bench, "--out", report, "--zero")[0] == 0
    assert all(word in report.read_text("utf-8") for word in ("S142C", "pyvisa", "PASSED"))
    assert "--force" in cli("selftest", "--bench", bench, "--out", report)[2]

    bench.write_text(BENCH + "wavelength = 1550\n")
    status, out, _ = cli("selftest", "--bench", bench, "--out", report, "--force")
    assert status == 1 and "FAILED  Connection: The S142C head covers" in out


def test_a_terminated_selftest_leaves_the_light_off(cli, monkeypatch):
    lit = []

    def terminated(bench, progress):
        bench.open()
        bench.set_light(True)
        lit.append(bench.optics)
        signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None)

    monkeypatch.setattr("ghostbench.acquisition.selftest.self_test", terminated)
    assert cli("selftest")[0] == 130
    assert lit[0].source == 0
