"""Bucket detectors, by the name that a bench file gives them."""

from ..protocols import Driver

DETECTORS = {
    "thorlabs-pm": Driver("Thorlabs power meter", ".detectors.thorlabs:ThorlabsMeter"),
    "nidaq": Driver("NI-DAQ with photodiodes", ".detectors.nidaq:NiDaq"),
    "scpi": Driver("SCPI instrument", ".detectors.scpi:ScpiDetector"),
    "sr830": Driver("SR830 lock-in", ".detectors.sr830:Sr830"),
    "serial": Driver("Serial device", ".detectors.serial_device:SerialDetector"),
    "ocean": Driver("Ocean Optics spectrometer", ".detectors.ocean:OceanSpectrometer"),
    "webcam": Driver("Webcam", ".detectors.webcam:Webcam"),
    "micro-manager": Driver("Micro-Manager camera", ".detectors.micro_manager:MicroManagerCamera"),
}
