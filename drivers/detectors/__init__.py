"""Bucket detectors, by the name that a bench file gives them."""

from ..protocols import Driver

DETECTORS = {
    "thorlabs-pm": Driver("Thorlabs power meter", ".detectors.thorlabs:ThorlabsMeter"),
    "nidaq": Driver("NI-DAQ with a photodiode", ".detectors.nidaq:NiDaq"),
    "scpi": Driver("SCPI instrument", ".detectors.scpi:ScpiDetector"),
    "serial": Driver("Serial device", ".detectors.serial_device:SerialDetector"),
}
