import socket
import struct
from types import SimpleNamespace

import numpy as np
import pytest

from ghostbench.drivers import InstrumentError
from ghostbench.drivers.detectors.ocean import OceanSettings, OceanSpectrometer
from ghostbench.drivers.emulators.ocean import OceanEmulator
from ghostbench.drivers.links import seabreeze

RATE = 1e-4 * OceanEmulator.units_per_watt


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("The spectrometer's driver reached for the network")

    from seabreeze.pyseabreeze import SeaBreezeAPI

    monkeypatch.setattr(socket, "socket", refuse)
    monkeypatch.setattr(SeaBreezeAPI, "list_devices", refuse)


@pytest.fixture
def build(lamp):
    def opened(**settings):
        spectrometer = OceanSpectrometer.emulated(OceanSettings(**settings), lamp)
        spectrometer.open()
        return spectrometer

    return opened


@pytest.mark.parametrize("exposure", [0.001, 0.02, 0.2])
def test_no_spectrum_is_older_than_the_call(build, lamp, exposure):
    spectrometer = build(exposure=exposure, binning=2000)
    for power in 1, 0.2, 0.9:
        lamp.set_source(power)
        lamp.clock.sleep(0.5)
        assert spectrometer.read() == pytest.approx(power * RATE, rel=0.01)


def test_a_new_exposure_is_never_applied_to_an_old_spectrum(build):
    spectrometer = build(binning=2000)
    for seconds in 0.25, 0.01, 0.1:
        spectrometer.set_integration(seconds)
        assert spectrometer.read() == pytest.approx(RATE, rel=0.002)


def test_the_exposure_falls_until_all_on_fits_and_then_stays(build, lamp):
    spectrometer = build()
    spectrometer.set_integration(2.0)
    assert spectrometer.read() == pytest.approx(RATE, rel=0.002)
    spectrometer.set_range(1.5 * RATE)
    assert spectrometer.describe()["exposure"] == 0.125


def test_one_clipped_pixel_spoils_its_own_channel_only(build):
    spectrometer = build(exposure=0.02, binning=10, shortest=500, longest=600)
    emulator = spectrometer.emulator
    spectrum, line = emulator.get_intensities, np.abs(emulator.get_wavelengths() - 532).argmin()
    emulator.get_intensities = lambda: np.where(np.arange(2048) == line, 62_000, spectrum())
    wavelengths = np.array([channel.wavelength for channel in spectrometer.channels])
    assert wavelengths[[0, -1]] == pytest.approx([500, 600], abs=5)
    assert wavelengths[np.isinf(spectrometer.read())] == pytest.approx([532], abs=2)


def test_a_range_outside_the_spectrometer_is_refused(build):
    with pytest.raises(InstrumentError, match=r"covers 340 to 1036 nm"):
        build(shortest=1500)


def test_one_of_several_is_chosen_by_its_serial_number(lamp):
    devices = [OceanEmulator(lamp, "A"), OceanEmulator(lamp, "B")]
    with pytest.raises(InstrumentError, match=r"Several .* A or B"):
        OceanSpectrometer(OceanSettings(), lambda: devices, lamp.clock).open()
    OceanSpectrometer(OceanSettings(serial="B"), lambda: devices, lamp.clock).open()
    assert [device.faults.handles for device in devices] == [0, 1]


class Usb2000Plus:
    """A pyusb device that speaks the USB2000+'s commands, for the real seabreeze to drive."""

    idVendor, idProduct, bus, address, backend, default_timeout = 0x2457, 0x101E, 1, 2, None, 1000

    def __init__(self, emulator):
        self.emulator, self.reply = emulator, b""
        emulator.open()

    def write(self, endpoint, data, timeout):
        slots = {0: "USB2+H7", 1: "339.6", 2: "0.3817", 3: "0", 4: "0", 6: "1", 7: "-1e-6", 14: "1"}
        match data[0]:
            case 0x02:
                self.emulator.set_integration_time_micros(*struct.unpack("<I", data[1:]))
            case 0x05:
                self.reply = data[:2] + slots.get(data[1], "").encode().ljust(15, b"\0")
            case 0x09:
                self.reply = self.emulator.get_intensities().astype("<u2").tobytes() + b"\x69"
            case 0x0A:
                self.emulator.set_trigger_mode(data[1])
            case 0x6B:
                self.reply = b"\x04\x00\x10"
            case 0xFE:
                self.reply = bytes(14) + b"\x80\x00"
        return len(data)

    def read(self, endpoint, size, timeout):
        return np.frombuffer(self.reply[:size], np.uint8)

    def get_active_configuration(self):
        return []

    def is_kernel_driver_active(self, interface):
        return False

    set_configuration = reset = get_active_configuration


def test_the_real_python_backend_is_driven_over_usb_alone(lamp, monkeypatch):
    mouse = SimpleNamespace(idVendor=0x046D, idProduct=1)
    monkeypatch.setattr(seabreeze, "usb_bus", lambda: [mouse, Usb2000Plus(OceanEmulator(lamp))])
    assert OceanSpectrometer.discover() == [("Ocean Optics USB2000PLUS", {})]
    spectrometer = OceanSpectrometer(OceanSettings(backend="python"), clock=lamp.clock)
    spectrometer.open()
    spectrometer.set_integration(0.2)
    assert spectrometer.read() == pytest.approx(RATE, rel=0.002)
    assert spectrometer.describe()["serial"] == "USB2+H7"
    spectrometer.close()


def test_a_model_that_the_compiled_backend_lacks_takes_the_other(monkeypatch):
    known = seabreeze._compiled().supported_models()
    compiled = SimpleNamespace(supported_models=lambda: known, list_devices=lambda: ["compiled"])
    monkeypatch.setattr(seabreeze, "_compiled", lambda: compiled)
    device = Usb2000Plus(SimpleNamespace(open=lambda: None))
    monkeypatch.setattr(seabreeze, "usb_bus", lambda: [device])
    assert seabreeze.list_devices("automatic") == ["compiled"]
    device.idVendor, device.idProduct = 0x0999, 0x1001
    assert [one.model for one in seabreeze.list_devices("automatic")] == ["SR2"]


def test_the_emulator_offers_only_what_the_compiled_backend_has():
    import seabreeze.cseabreeze as real

    owners = [real.SeaBreezeAPI, real.SeaBreezeDevice, real.SeaBreezeSpectrometerFeature]
    owners.append(real.SeaBreezeNonlinearityCoefficientsFeature)
    for name, member in vars(OceanEmulator).items():
        if callable(member) and not name.startswith("_"):
            assert any(hasattr(owner, name) for owner in owners), name


def test_a_longer_reading_does_not_outgrow_a_locked_exposure(build):
    spectrometer = build()
    spectrometer.set_range(1.5 * spectrometer.read().max())
    spectrometer.set_integration(1.0)
    assert spectrometer.read() == pytest.approx(RATE, rel=0.005)
