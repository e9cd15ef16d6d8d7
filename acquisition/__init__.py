"""Scan plans, the scan loop, calibration and the self-test."""
