"""How other threads steer a scan and see how it is doing."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

State = Literal["waiting", "preparing", "running", "paused", "complete", "stopped", "failed"]
Topic = Literal["all-on", "range", "changed", "spoiled"]


@dataclass(frozen=True)
class Question:
    topic: Topic
    text: str
    yes: str
    no: str


@dataclass(frozen=True, eq=False)
class Progress:
    state: State = "waiting"
    done: int = 0
    total: int = 0
    """Pattern readings, over all repeats and frames."""
    seconds_left: float | None = None
    pattern: np.ndarray | None = None
    """What the projector shows."""
    upload: float | None = None
    """The fraction of a batch that has reached the projector, while one is on its way."""
    message: str = ""
    question: Question | None = None
    """While there is one, the scan is paused until `answer` or `stop` is called."""


class Control:
    """A question on an `agreed` topic is not asked. Unless `attended`, the rest are refused."""

    def __init__(self, attended: bool = False, agreed: Collection[Topic] = ()) -> None:
        self.progress = Progress()
        self.stopping = False
        self.pausing = False
        self.good_enough = False
        """The image has stopped improving, so the scan may finish early."""
        self.attended = attended
        self._agreed = agreed
        self._answer: bool | None = None
        self._changed = threading.Condition()

    def pause(self) -> None:
        self._set(pausing=True)

    def resume(self) -> None:
        self._set(pausing=False)

    def stop(self) -> None:
        self._set(stopping=True)

    def answer(self, yes: bool) -> None:
        with self._changed:
            if self.progress.question:
                self.report(question=None)
                self._set(_answer=yes)

    def check(self) -> None:
        """For work that has nothing to keep if it is stopped."""
        if self.stopping:
            raise CancelledError

    def report(self, **changes: Any) -> None:
        with self._changed:
            self.progress = replace(self.progress, **changes)

    def wait_while_paused(self, timeout: float | None = None) -> bool:
        """False if the pause outlasted the timeout."""
        with self._changed:
            return self._changed.wait_for(lambda: self.stopping or not self.pausing, timeout)

    def ask(
        self, question: Question, idle: tuple[float, Callable[[], object]] | None = None
    ) -> bool:
        """`idle` is a time in seconds, and what to do once it has passed without an answer."""
        if question.topic in self._agreed or not self.attended:
            return question.topic in self._agreed
        state, self._answer = self.progress.state, None
        self.report(state="paused", question=question)
        if idle and not self._wait_for_answer(idle[0]):
            idle[1]()
        self._wait_for_answer()
        self.report(state=state, question=None)
        return bool(self._answer)

    def _wait_for_answer(self, timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(
                lambda: self.stopping or self._answer is not None, timeout
            )

    def _set(self, **flags: bool) -> None:
        with self._changed:
            vars(self).update(flags)
            self._changed.notify_all()
