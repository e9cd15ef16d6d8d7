"""Start or resume a training in this process."""

from pathlib import Path

from .outputs import SUFFIX, can_resume, check_output, checkpoint_path
from .plan import TrainingPlan
from .report import Listener, Report


def train(
    plan: TrainingPlan, out: str | Path, listener: Listener | None = None, force: bool = False
) -> Report:
    """Train, and keep the weights that do best on the validation data in `out`.

    Args:
        plan: What to train, on which data and for how long.
        out: The .safetensors file for the weights.
        listener: Is called with a `Report` several times a second. To cancel, let it raise: the
            weights so far are saved, with a checkpoint beside them for `resume`.
        force: Replace weights that are already in `out`.

    Example:
        train(TrainingPlan(network="hed", minutes=2), "mine.safetensors")
    """
    check_output(out, force)
    from .loop import run

    files = {name: path.absolute() for name, path in plan if isinstance(path, Path)}
    return run(plan.model_copy(update=files), Path(out), listener, None)


def resume(out: str | Path, listener: Listener | None = None) -> Report:
    """Carry on with the cancelled or killed training whose weights go to `out`.

    Args:
        out: The file that was given to `train`.
        listener: As for `train`.

    Example:
        resume("mine.safetensors")
    """
    if not can_resume(out):
        raise ValueError(f"{out} has no unfinished training; start a new one, or fine-tune it.")
    from .checkpoint import read_checkpoint
    from .loop import run

    checkpoint = read_checkpoint(checkpoint_path(out))
    return run(checkpoint.plan, Path(out).with_suffix(SUFFIX), listener, checkpoint)
