from types import SimpleNamespace

import pytest
import pyvisa
from pyvisa.ctwrapper import IVIVisaLibrary

from ghostbench.drivers import InstrumentError, ReadingFailed
from ghostbench.drivers.detectors.scpi import ScpiDetector
from ghostbench.drivers.detectors.thorlabs import ThorlabsMeter, ThorlabsSettings
from ghostbench.drivers.emulators.thorlabs import ThorlabsEmulator
from ghostbench.drivers.emulators.tlpmx import TlpmxEmulator
from ghostbench.drivers.links import tlpmx, usb_discovery


class Device(list):
    """As pyusb shows one. Without a serial, it cannot be opened."""

    def __init__(self, serial, vendor=0x1313, product=0x8078, kind=(0xFE, 3)):
        super().__init__([[SimpleNamespace(bInterfaceClass=kind[0], bInterfaceSubClass=kind[1])]])
        self.idVendor, self.idProduct, self._serial = vendor, product, serial

    @property
    def serial_number(self):
        if self._serial is None:
            raise ValueError("The device has no langid (permission issue)")
        return self._serial


@pytest.fixture
def computer(monkeypatch):
    def set_up(bus, vendor_visa=None, platform="linux", on_libusb=None, thorlabs_library=None):
        def manager(backend=""):
            def list_resources(query):
                assert backend == "@ivi", "listing through pyvisa-py would probe the network"
                return {"USB?*::INSTR": vendor_visa}[query]

            def open_resource(address, **options):
                if backend != "@py" or not on_libusb:
                    raise pyvisa.VisaIOError(pyvisa.constants.StatusCode.error_resource_not_found)
                return on_libusb.connect()

            return SimpleNamespace(list_resources=list_resources, open_resource=open_resource)

        monkeypatch.setattr(tlpmx, "load_library", lambda: thorlabs_library)
        monkeypatch.setattr(usb_discovery, "usb_bus", lambda: bus)
        monkeypatch.setattr(usb_discovery, "sys", SimpleNamespace(platform=platform))
        monkeypatch.setattr("usb.util.dispose_resources", lambda device: None)
        monkeypatch.setattr(pyvisa, "ResourceManager", manager)
        paths = () if vendor_visa is None else ("visa64.dll",)
        monkeypatch.setattr(IVIVisaLibrary, "get_library_paths", lambda: paths)

    return set_up


def address(**settings):
    return ThorlabsMeter(ThorlabsSettings(**settings)).identity()


def test_meters_are_told_from_other_devices(computer):
    mouse = Device(None, 0x046D, 1, kind=(3, 1))
    computer([mouse, Device("P1"), Device("MY5", 0x2A8D, 0x1301)])
    assert ThorlabsMeter.discover() == [("PM100D P1", {"serial": "P1"})]
    assert address() == "USB0::0x1313::0x8078::P1::INSTR"
    assert [found.settings for found in ScpiDetector.discover()] == [
        {"address": "USB0::0x2A8D::0x1301::MY5::INSTR"}
    ]


def test_hex_and_decimal_names_and_choosing_among_several(computer):
    computer(None, ("USB0::0x1313::0x8072::P1::INSTR", "USB0::4883::32888::P2::0::INSTR"))
    assert address(serial="P2") == "USB0::0x1313::0x8078::P2::INSTR"
    with pytest.raises(InstrumentError, match=r"Several .* P1 or P2"):
        address()
    with pytest.raises(InstrumentError, match="P3 is not plugged in"):
        address(serial="P3")


@pytest.mark.parametrize(
    ("state", "message"),
    [
        (([],), "No Thorlabs power meter is plugged in"),
        (([Device(None)],), "no permission .* udev rule"),
        (([Device(None)], (), "win32"), "wrong driver .* Driver Switcher"),
        (([Device(None)], None, "win32"), "wrong driver .* install NI-VISA"),
        ((None,), "no VISA backend .* NI-VISA .* libusb"),
    ],
)
def test_each_reason_for_a_missing_meter_has_its_own_fix(computer, state, message):
    computer(*state)
    with pytest.raises(InstrumentError, match=message):
        ThorlabsMeter(ThorlabsSettings()).open()


def test_a_meter_that_the_installed_visa_cannot_see_is_reached_through_libusb(computer, lamp):
    computer([Device("P1")], (), "win32", on_libusb=ThorlabsEmulator(lamp))
    meter = ThorlabsMeter(ThorlabsSettings(), clock=lamp.clock)
    meter.open()
    assert meter.read() == pytest.approx(1e-4)


@pytest.mark.parametrize("state", [([Device(None)], ()), ([Device(None)], None), (None, None)])
def test_a_meter_on_its_default_windows_driver_is_reached_through_it(computer, lamp, state):
    emulator = ThorlabsEmulator(lamp)
    computer(*state, "win32", thorlabs_library=(library := TlpmxEmulator(emulator)))
    assert ThorlabsMeter.discover() == [("PM100D P0000001", {"serial": "P0000001"})]
    meter = ThorlabsMeter(ThorlabsSettings(), clock=lamp.clock)
    meter.open()
    emulator.faults.inject("timeout")
    with pytest.raises(ReadingFailed, match="in time"):
        meter.read()
    lamp.set_source(0.5)
    assert meter.read() == pytest.approx(5e-5)
    emulator.faults.inject("unplug")
    with pytest.raises(InstrumentError, match="plug it back in"):
        meter.read()
    meter.close()
    assert emulator.faults.handles == 0 and not library.searched_network
