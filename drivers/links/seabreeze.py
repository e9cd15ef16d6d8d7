"""Finds Ocean Optics spectrometers on USB, and only there.

The device listing of seabreeze's Python backend also searches the network, so it is never called.
The compiled backend probes USB alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

from ..errors import InstrumentError, ReadingFailed, require
from .usb_discovery import usb_bus

Backend = Literal["automatic", "compiled", "python"]


def plugged_in() -> list[tuple[str, Any]]:
    """The model and the pyusb device of each spectrometer. None of them is opened."""
    models = require("seabreeze.pyseabreeze.transport", "ocean").USBTransport.vendor_product_ids
    found = ((models.get((one.idVendor, one.idProduct)), one) for one in usb_bus() or [])
    return [(model, device) for model, device in found if model]


def list_devices(backend: Backend) -> list[Any]:
    """seabreeze's devices, not yet open. Automatic takes the Python backend for newer models."""
    plugged = plugged_in()
    if backend == "automatic":
        known = {model.upper().replace("-", "") for model in _compiled().supported_models()}
        backend = "compiled" if all(model in known for model, _ in plugged) else "python"
    if backend == "compiled":
        return _compiled().list_devices()
    handle = require("seabreeze.pyseabreeze.transport", "ocean").USBTransportHandle
    device = require("seabreeze.pyseabreeze.devices", "ocean").SeaBreezeDevice
    return [device(handle(usb_device)) for _, usb_device in plugged]


@contextmanager
def translated() -> Iterator[None]:
    """The backends raise many kinds of error, their own and pyusb's, with no common base."""
    try:
        yield
    except InstrumentError:
        raise
    except Exception as error:
        reason = str(error).rstrip(".") or type(error).__name__
        raise ReadingFailed(
            f"The spectrometer failed ({reason}); check its USB cable, and close OceanView."
        ) from error


@cache
def _compiled() -> Any:
    return require("seabreeze.cseabreeze", "ocean").SeaBreezeAPI()
