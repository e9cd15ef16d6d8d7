"""The Set-up tab: align, focus, calibrate, find the object and take a flat field."""
