"""The files that a training writes: its weights, and a checkpoint until it has finished."""

from pathlib import Path

from ..common.messages import Message
from ..storage.files import check_free

SUFFIX = ".safetensors"


def checkpoint_path(out: str | Path) -> Path:
    return Path(out).with_suffix(".checkpoint")


def can_resume(out: str | Path) -> bool:
    return checkpoint_path(out).is_file()


def check_output(out: str | Path, force: bool = False) -> None:
    if Path(out).suffix != SUFFIX:
        raise ValueError(f"Weights cannot be saved as {out}; end the name in {SUFFIX}.")
    if can_resume(out) and not force:
        remedy = Message("resume it[, choose another name or use {force}| or choose another name].")
        raise FileExistsError(f"{out} has an unfinished training; " + remedy)
    check_free(Path(out), force)
