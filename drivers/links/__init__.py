"""Connections that detectors and shutters share: VISA, serial ports and NI-DAQmx."""
