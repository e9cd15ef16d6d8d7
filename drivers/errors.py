"""What instruments raise. Every message names the cause and what to do about it."""


class InstrumentError(OSError):
    """An instrument cannot be reached or refused a command; trying again will not help."""


class ReadingFailed(InstrumentError):
    """One reading or batch was lost (timeout, garbled reply, wrong pulse count). Take it again."""


class OverRange(ReadingFailed):
    """The light was above the detector's range, so there is no number to store."""
