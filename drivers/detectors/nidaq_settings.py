"""How photodiodes and a trigger are wired to an NI-DAQ."""

import re
from typing import Annotated, Literal, Self

from pydantic import model_validator

from ...common.settings import Settings, setting
from ..links.text import text_like
from .readings import Names, split_names

_INPUT = r"[^/,:]+/ai\d{1,3}"
_INPUTS = rf"{_INPUT}(:\d{{1,3}})?"
Input = Annotated[str, text_like(_INPUT, "an analog input such as Dev1/ai0")]
Inputs = Annotated[
    str,
    text_like(
        rf"{_INPUTS}(, *{_INPUTS})*", "an analog input such as Dev1/ai0, or several: Dev1/ai0:2"
    ),
]
Terminal = Literal["automatic", "rse", "nrse", "differential", "pseudo-differential", "default"]


class NiDaqSettings(Settings):
    channel: Inputs = setting(
        "Dev1/ai0", "Channel", "The photodiode's input, or several, such as Dev1/ai0:2"
    )
    names: Names = setting("", "Names", "Of several inputs, such as red, green, blue")
    terminal: Terminal = setting(
        "automatic", "Terminal mode", "Automatic measures against AI GND, where the input can"
    )
    voltage_range: float | None = setting(
        None,
        "Voltage range",
        "Plus and minus; without it, the least that holds all-on",
        unit="V",
        gt=0,
        le=1000,
    )
    inverted: bool = setting(False, "Inverted", "The voltage falls as the light rises")
    trigger_channel: Input | None = setting(
        None,
        "Trigger channel",
        "The analog input with the projector's trigger, if it is wired",
    )
    trigger_threshold: float = setting(
        1.0,
        "Trigger threshold",
        "Between its low and its high",
        unit="V",
        advanced=True,
        gt=0,
        lt=10,
    )
    trigger_active_low: bool = setting(
        False, "Trigger active low", "The line is low while a pattern is shown", advanced=True
    )
    discard: float | None = setting(
        None,
        "Discarded time",
        "Left out at each pulse's start; without it, a fifth of the pulse",
        unit="s",
        advanced=True,
        ge=0,
        le=10,
    )
    sample_rate: float | None = setting(
        None,
        "Sample rate",
        "The most per input; without it, as fast as lets the inputs settle",
        unit="Hz",
        advanced=True,
        ge=100,
        le=1e7,
    )

    @property
    def device(self) -> str:
        return self.channel.partition("/")[0]

    @property
    def inputs(self) -> list[str]:
        """One by one: Dev1/ai0:1 is Dev1/ai0 and Dev1/ai1."""
        inputs = []
        for device, first, last in re.findall(r" *([^/,]+)/ai(\d+):?(\d*)", self.channel):
            start, stop = int(first), int(last or first)
            step = 1 if stop >= start else -1
            inputs += [f"{device}/ai{number}" for number in range(start, stop + step, step)]
        return inputs

    @model_validator(mode="after")
    def _check_inputs(self) -> Self:
        inputs, trigger, prefix = self.inputs, self.trigger_channel, f"{self.device}/"
        if len(set(inputs)) < len(inputs) or not all(one.startswith(prefix) for one in inputs):
            raise ValueError(f"channel must list different inputs of one device, {self.device}.")
        if trigger and (trigger in inputs or not trigger.startswith(prefix)):
            raise ValueError(f"trigger_channel must be another analog input of {self.device}.")
        if len(split_names(self.names)) not in (0, len(inputs)):
            raise ValueError(f"names must have one name for each of the {len(inputs)} inputs.")
        return self
