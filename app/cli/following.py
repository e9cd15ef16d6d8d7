"""Following a scan from a terminal: progress, questions, and signals that stop it."""

import math
import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING, Any

from ..workflows.signals import handling_signals
from .console import ask, progress_bar, say

if TYPE_CHECKING:
    from ...acquisition import Question, Scan
    from ...analysis.solver_process import ProcessSolver
    from ...drivers.bench import BenchConfig
    from ...storage import Run

_FIRST_CHECK = 128


def asking(yes: bool = False, force: bool = False) -> dict[str, Any]:
    """The keywords of `Scan` that say which of its questions reach the user."""
    attended = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    return {"attended": attended, "agreed": ["range", *["all-on"] * yes, *["changed"] * force]}


def with_simulation(config: BenchConfig, text: str | None) -> BenchConfig:
    from ...drivers.simulation import parse_simulation

    if text and config.kind == "real":
        raise ValueError("--sim is for a simulated or emulated bench; leave it out.")
    return config.replace(simulation=parse_simulation(text or "", config.simulation))


def follow(scan: Scan, future: Future[Run]) -> Run:
    from ...analysis.solver_process import ProcessSolver

    said, moved, next_check = "", "", _FIRST_CHECK
    with progress_bar("scan") as show, closing(ProcessSolver()) as process:
        while True:
            ended = wait([future], timeout=0.1).done
            if scan.moved != moved:
                say(moved := scan.moved)
            if ended:
                future.result()
            progress = scan.progress
            show(progress.done, progress.total)
            if progress.message not in ("", said) and progress.state not in ("failed", "stopped"):
                say(said := progress.message)
            if ended:
                return future.result()
            if progress.question:
                # A command ends at a fault: resuming it checks that nothing has moved meanwhile.
                scan.answer(progress.question.topic != "spoiled" and _ask(progress.question))
            # A doomed scan is called out while stopping it would still save time.
            worth_checking = progress.done >= next_check and (progress.seconds_left or 0) > 10
            if worth_checking and (so_far := scan.snapshot()):
                found = say_findings(so_far, process)
                next_check = math.inf if found else 2 * progress.done


def say_findings(run: Run, process: ProcessSolver | None = None) -> bool:
    """True if something is still wrong. A scan under way is diagnosed in `process`."""
    from ...analysis.diagnosis import diagnose

    if not len((run := run.total).readings):
        return False
    findings = (process.call(diagnose, run) if process else diagnose(run)).findings
    for finding in findings:
        if run.status != "running" or not finding.corrected:
            say(f"{finding.kind.capitalize()}: {finding.message}")
    return not all(finding.corrected for finding in findings)


def _ask(question: Question) -> bool:
    # Python would go back to waiting for the answer after a handler that returns.
    with interrupted_by_signals():
        try:
            return ask(f"{question.text} [y/N]") in ("y", "yes")
        except EOFError, KeyboardInterrupt:
            return False


def interrupted_by_signals() -> AbstractContextManager[None]:
    """Every signal to stop acts as Ctrl-C does, so that cleaning up takes place."""
    return handling_signals(signal.default_int_handler)


@contextmanager
def stopping_on_signals(stop: Callable[[], None]) -> Iterator[list[int]]:
    received: list[int] = []

    def handle(number: int, frame: object) -> None:
        received.append(number)
        stop()

    with handling_signals(handle):
        yield received
