from .diagnosis import diagnose

__all__ = ["diagnose"]
