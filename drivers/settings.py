"""What a driver's author needs to declare the driver's settings."""

from ..common.settings import Settings, setting

__all__ = ["Settings", "setting"]
