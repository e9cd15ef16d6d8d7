"""Projectors and detectors: real, emulated and simulated."""
