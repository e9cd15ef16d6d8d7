"""Errors and durations as a user should read them."""


def explain(error: BaseException) -> str:
    """One sentence. ValueError and OSError are worded for users; anything else is our fault."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, ValueError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this; use a smaller size or a Hadamard family."
    return (
        f"Unexpected error ({type(error).__name__}: {error}). Please report it with the log file."
    )


def format_duration(seconds: float) -> str:
    if seconds < 1:
        return "under 1 s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
