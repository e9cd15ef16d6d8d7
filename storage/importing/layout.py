"""Which patterns were shown, and which of them each reading belongs to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...reconstruction.catalog import HADAMARD_FAMILIES, WHOLE_SET_FAMILIES
from ...reconstruction.patterns import (
    PatternSet,
    as_pattern_set,
    check_request,
    hadamard_in_order,
    make_patterns,
    restore_patterns,
)
from ...reconstruction.patterns.orders import wave_order
from .limits import MAX_PATTERN_VALUES
from .options import ImportOptions
from .phase_steps import PhaseScan

DEFAULT_SIZE = (64, 64)
OWN_FOURIER = Message(
    "the fourier family has ghostbench's own order and phase steps, so if another program made "
    "the patterns, set {steps} and {order}."
)


class Remedy(NamedTuple):
    """Options that would make the number of readings right, and the advice to set them."""

    changes: dict[str, Any]
    advice: str


class WrongCount(SettingError):
    """Too many or too few readings. Which remedy is right, only the fit can tell."""

    def __init__(self, fact: str, remedies: list[Remedy], is_short: bool) -> None:
        advice = Message(", or ").join(remedy.advice for remedy in remedies)
        check = Message("check {size} and {patterns}[, or try {suggest}].")
        check = "find the lost readings, or " * is_short + check
        super().__init__(f"{fact}; " + ("set " + advice + "; or else " if remedies else "") + check)
        self.fact, self.remedies, self.is_short = fact, remedies, is_short


@dataclass(frozen=True)
class Arranged:
    """`values[k]` was read with pattern `indices[k]`. They come from `count` readings a pass."""

    patterns: PatternSet
    indices: np.ndarray
    values: np.ndarray
    count: int


@dataclass(frozen=True)
class Shown:
    """The patterns that the options name: those `listed` by a file or an order, or a family.

    Another program's Fourier scan has `phases`.
    """

    options: ImportOptions
    listed: PatternSet | None = None
    phases: PhaseScan | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.options.size or DEFAULT_SIZE

    @property
    def complete(self) -> int | None:
        """Readings in the whole set; a random family has no end."""
        if self.listed is not None:
            return len(self.listed)
        if self.phases is not None:
            return len(self.phases)
        family, pixels = self.options.patterns, self.size[0] * self.size[1]
        if family == "fourier":
            return pixels if self.options.signed else 2 * pixels
        finite = family in (*HADAMARD_FAMILIES, "multiscale", "raster")
        return pixels * (1 + self.options.paired) if finite else None

    def arrange(self, file: str, values: np.ndarray) -> Arranged:
        """Give each reading its pattern. `values` may have a second axis, of channels."""
        count = self._count_for(file, len(values))
        indices = pattern_of_each_reading(count, self.options)
        if self.phases is None:
            return Arranged(self.first(count), indices, values[: len(indices)], count)
        if count % self.phases.steps:
            raise SettingError(
                f"{file} gives {count} readings, which is not {self.phases.steps} for each "
                "frequency; " + Message("check {steps}, {skip} and {count}.")
            )
        passes = values[np.argsort(indices, kind="stable").reshape(count, -1).T]
        patterns, indices, values = self.phases.coefficients(passes)
        patterns = patterns.transposed() if self.options.transpose else patterns
        return Arranged(patterns, indices, values, count)

    def first(self, count: int) -> PatternSet:
        if self.listed is not None:
            return self.listed[:count]
        options, family = self.options, str(self.options.patterns)
        size = untransposed_size(options)
        if self.complete is None and count * size[0] * size[1] > MAX_PATTERN_VALUES:
            raise SettingError(
                f"{count:,} {family} patterns of this size are over the limit of "
                f"{MAX_PATTERN_VALUES:,} pixels in all; "
                + Message("check {size}, or set {trace} with {count}.")
            )
        if family == "fourier" and options.signed:
            attrs, stored = make_patterns(family, size, 2 * count).to_stored()
            patterns = restore_patterns(attrs | {"pairs": False, "shape": (count, *size)}, stored)
        else:
            patterns = make_patterns(family, size, count, options.seed, options.paired)
        return _transposed_and_signed(patterns, options)

    def _count_for(self, file: str, found: int) -> int:
        """How many patterns `found` readings stand for. Refuses a number that cannot be right."""
        options, complete = self.options, self.complete
        count, spare = divmod(found, options.repeats)
        has = f"{file} has {found} readings" + (" after those skipped" if options.skip else "")
        times = f", read {options.repeats} times" if options.repeats > 1 else ""
        if options.count:
            if count < options.count:
                asked = Message("{count:{n}}", n=options.count)
                raise SettingError(f"{has}, too few for " + asked + f"{times}; lower it.")
            count, spare = options.count, 0
        if spare or not count:
            raise SettingError(
                f"{has}, which is no whole set{times}; " + Message("check {repeats} and {skip}.")
            )
        if complete is not None and self._is_wrong_length(count, complete):
            whole = f"{self.size[0]} x {self.size[1]} {options.patterns} set"
            what = f"the {whole} has" if self.listed is None else "there are"
            fact = f"{has}, but {what} {complete} patterns{' with complements' * options.paired}"
            raise self._refusal(fact + times, count, complete)
        if count % 2 and options.paired and (options.pair_order == "halves" or not options.count):
            raise SettingError(
                f"{has}, but pairs need an even number; find the lost or extra one, or "
                + Message("set {count:{n}} if the scan was stopped early.", n=count - 1)
            )
        return count

    def _is_wrong_length(self, count: int, complete: int) -> bool:
        if count >= complete or self.options.count:
            return count > complete
        # A family may be undersampled, but nobody stops just short of its end on purpose.
        is_listed = self.listed is not None or self.options.order_file is not None
        return is_listed or complete - count <= complete // 100

    def _refusal(self, fact: str, count: int, complete: int) -> SettingError:
        options = self.options
        if options.patterns == "fourier" and count > complete and not options.is_stepped:
            # Cutting another program's scan to our length would give a wrong picture.
            return SettingError(f"{fact}; " + Message("check {size}; {own}", own=OWN_FOURIER))
        return WrongCount(fact, list(self._remedies(count, complete)), count < complete)

    def _remedies(self, count: int, complete: int) -> Iterator[Remedy]:
        def remedy(option: str, value: int, condition: str) -> Remedy:
            named = f"{{{option}}}" if value is True else f"{{{option}:{value}}}"
            return Remedy({option: value}, Message(named) + f" if {condition}")

        options, (times, extra) = self.options, divmod(count, complete)
        if 2 * count == complete and options.paired:
            advice = "{signed} in place of {pairs} if the readings are already differenced"
            yield Remedy({"signed": True, "pairs": None, "pair_order": None}, Message(advice))
        if count < complete:
            yield remedy("count", count, "the scan was stopped early")
        elif not extra:
            if times == 2 and not options.paired:
                yield remedy("pairs", True, "each was followed by its complement")
            times *= options.repeats
            yield remedy("repeats", times, f"each pattern was read {times} times")
            yield remedy("frame", 1, "the set was shown again and again")
        elif times >= 3:
            yield remedy("trace", True, "this is a continuous trace")
        else:
            skip = options.skip + (count - complete) * options.repeats
            yield remedy("skip", skip, "the extra ones come first")
            yield remedy("count", complete, "the extra ones come last")


def untransposed_size(options: ImportOptions) -> tuple[int, int]:
    rows, columns = options.size or DEFAULT_SIZE
    return (columns, rows) if options.transpose else (rows, columns)


def pattern_of_each_reading(count: int, options: ImportOptions) -> np.ndarray:
    indices = np.arange(count)
    if options.pair_order == "halves":
        indices = np.concatenate([indices[0::2], indices[1::2]])
    spread = np.tile if options.repeat_order == "whole" else np.repeat
    return spread(indices, options.repeats)


def ordered_hadamard(order: np.ndarray, options: ImportOptions) -> PatternSet:
    if options.patterns not in ("hadamard", *WHOLE_SET_FAMILIES):
        raise SettingError(
            "An order lists rows of a Hadamard or Walsh matrix or of a pattern file; set "
            "{patterns:hadamard}, walsh-rows or sequency with it."
        )
    size = untransposed_size(options)
    check_request("hadamard", size, 1)
    places = from_zero(order, size[0] * size[1], options.order_base)
    indices = wave_order(str(options.patterns), size)[places]
    return _transposed_and_signed(hadamard_in_order(size, indices, options.paired), options)


def from_zero(order: np.ndarray, available: int, base: int | None) -> np.ndarray:
    """The `order` as indices into `available` patterns. It counts from `base`: 0, 1 or unknown."""
    if base is None:
        if order.min() == 0:
            base = 0
        # An order that counts from 0 would not begin with row 1 and never show row 0.
        elif order.max() == available or order[0] == 1:
            base = 1
        else:
            raise SettingError("The order could count from 0 or 1; set {order_base:0} or 1.")
    indices = order - base
    if not ((indices % 1 == 0) & (indices >= 0) & (indices < available)).all():
        raise SettingError(
            f"The order must list whole numbers from {base} to {available - 1 + base}; "
            + Message("check {order}, {order_base} and {size}.")
        )
    return indices.astype(int)


def as_shown(stack: np.ndarray, options: ImportOptions, one_sign: bool) -> PatternSet:
    """A file's patterns, signed or paired as the options say.

    `one_sign` says that the readings never change sign, apart from noise.
    """
    top = float(stack.max())
    bipolar = float(stack.min()) < 0
    if options.signed:
        patterns = as_pattern_set(stack)
        if bipolar:
            return patterns
        return (
            as_pattern_set(stack[0::2] - stack[1::2].astype(np.float32))
            if patterns.pairs
            else patterns.signed()
        )
    if bipolar and (options.paired or (one_sign and (np.abs(stack) == top).all())):
        # Mirrors cannot show -1, and readings that never change sign were not differenced.
        stack, top = within_mirror_range(stack), 1.0
    patterns = as_pattern_set(stack)
    if not options.paired or patterns.pairs:
        return patterns
    if len(stack) % 2 == 0:
        patterns = as_pattern_set(_interleaved(*np.split(stack, 2)))
        if patterns.pairs and options.pair_order == "halves":
            return patterns
    return as_pattern_set(_interleaved(stack, np.float32(max(top, 1)) - stack))


def within_mirror_range(stack: np.ndarray) -> np.ndarray:
    """Scaled into 0..1. Where there are negative values, zero becomes a half."""
    low, high = float(stack.min()), float(stack.max())
    scaled = stack / np.float32(max(-low, high))
    return (scaled + 1) / 2 if low < 0 else scaled


def _interleaved(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.stack([first, second], axis=1).reshape(-1, *first.shape[1:])


def _transposed_and_signed(patterns: PatternSet, options: ImportOptions) -> PatternSet:
    patterns = patterns.transposed() if options.transpose else patterns
    return patterns.signed() if options.signed else patterns
