"""Finds VISA instruments on USB, and only there: listing through pyvisa-py probes the network."""

import importlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import InstrumentError

_USBTMC = 0xFE, 0x03


class UsbInstrument(NamedTuple):
    vendor: int
    product: int
    serial: str

    @property
    def address(self) -> str:
        return f"USB0::0x{self.vendor:04X}::0x{self.product:04X}::{self.serial}::INSTR"


def find_usb_instruments(wanted: Callable[[int, int], bool], name: str) -> list[UsbInstrument]:
    """Those whose vendor and product are `wanted`. One that is there but unusable is an error."""
    listed = _listed_by_vendor_visa()
    bus = usb_bus()
    if listed is None and bus is None:
        raise InstrumentError(
            f"There is no VISA backend to reach {name}; install NI-VISA on Windows, or libusb "
            "elsewhere (apt install libusb-1.0-0, brew install libusb)."
        )
    plugged = [
        device for device in bus or [] if wanted(device.idVendor, device.idProduct) and _tmc(device)
    ]
    # A vendor's VISA sees only what is bound to its own driver; libusb may reach the rest.
    found = [*map(parse_address, listed or ()), *map(_read_identity, plugged)]
    usable = [each for each in dict.fromkeys(found) if each and wanted(each.vendor, each.product)]
    if plugged and not usable:
        raise no_permission(name) if sys.platform == "linux" else _wrong_driver(name)
    return usable


def no_permission(name: str) -> InstrumentError:
    return InstrumentError(
        f"This user has no permission to open {name}, though it is plugged in; on Linux, add a "
        "udev rule for it (see docs/instruments) and plug it in again."
    )


def _wrong_driver(name: str) -> InstrumentError:
    return InstrumentError(
        f"The wrong driver is bound to {name}, so VISA cannot see it; install NI-VISA and, for a "
        "Thorlabs meter, choose the NI-VISA driver in Thorlabs' Driver Switcher."
    )


def _listed_by_vendor_visa() -> tuple[str, ...] | None:
    """None unless a vendor's library is installed; those search only the interface asked for."""
    import pyvisa
    from pyvisa.ctwrapper.highlevel import IVIVisaLibrary

    if not IVIVisaLibrary.get_library_paths():
        return None
    try:
        return pyvisa.ResourceManager("@ivi").list_resources("USB?*::INSTR")
    except pyvisa.VisaIOError:
        return ()
    except OSError:
        return None


def usb_bus() -> list[Any] | None:
    """Every USB device, whatever driver holds it; None without libusb."""
    import usb.core

    try:
        finder = usb.core if sys.platform == "linux" else importlib.import_module("libusb_package")
        return list(finder.find(find_all=True) or [])
    except ImportError, usb.core.NoBackendError, usb.core.USBError:
        return None


def _tmc(device: Any) -> bool:
    try:
        return any(
            (interface.bInterfaceClass, interface.bInterfaceSubClass) == _USBTMC
            for configuration in device
            for interface in configuration
        )
    except OSError:
        return False


def _read_identity(device: Any) -> UsbInstrument | None:
    import usb.util

    try:
        return UsbInstrument(device.idVendor, device.idProduct, device.serial_number)
    except ValueError, NotImplementedError, OSError:
        return None
    finally:
        usb.util.dispose_resources(device)


def parse_address(address: str) -> UsbInstrument | None:
    """NI-VISA writes the numbers in hex, and others in decimal."""
    try:
        _, vendor, product, serial, *_ = address.split("::")
        return UsbInstrument(int(vendor, 0), int(product, 0), serial)
    except ValueError:
        return None
