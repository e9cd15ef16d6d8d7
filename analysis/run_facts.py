"""What there is to say about a run, as nested JSON values and as text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..drivers.protocols import Channel
from ..reconstruction.bench_model.repairs import Repair
from ..storage import Run
from ..storage.channels import describe_channels
from ..storage.exposures import Flag, Kind
from .runs import RunLike, as_run

_STATUS_HINTS = {
    "interrupted": "the scan was cut off; `ghostbench scan --resume` goes on with it",
    "failed": "an error ended the scan; `ghostbench scan --resume` goes on with it",
}


class RunFacts(dict[str, Any]):
    """Nested JSON values, which print as an indented report."""

    def __repr__(self) -> str:
        return "\n".join(_lines(self))


def info(run: RunLike) -> RunFacts:
    """How a run was taken: its patterns, readings, repairs, plan and instruments.

    Args:
        run: A run, or the path of its file.

    Example:
        print(info("scan.h5"))
        info("scan.h5")["plan"]["patterns"]
    """
    return RunFacts(_facts(as_run(run)))


def _facts(run: Run) -> dict[str, Any]:
    planned, raw = run.planned_patterns, run.raw
    times = raw["time"][np.isfinite(raw["time"])]
    channels, run = run.channels, run.total
    missing = int(np.isnan(run.readings).sum())
    return {
        "file": str(run.path),
        "label": run.label,
        "notes": run.notes,
        "object": run.object_id,
        "source": run.source,
        "virtual": "the object was a mask on the projector" if run.virtual else None,
        "started": run.started.isoformat(" ", "seconds"),
        "seconds": float(np.ptp(times)) if len(times) else None,
        "status": run.status,
        "hint": _STATUS_HINTS.get(run.status),
        "patterns": repr(planned).strip("<>"),
        "readings": f"{len(run.readings)} of {len(planned)}"
        + f", {missing} missing" * bool(missing),
        "frames": run.frame_count if run.frame_count > 1 else None,
        "channels": [channel._asdict() for channel in channels] if len(channels) > 1 else None,
        "unit": run.unit,
        "dark": run.dark,
        "noise": run.noise,
        "corrections": [_describe_repair(repair) for repair in run.corrected.repairs],
        "flat field": True if run.flat_field is not None else None,
        "mm per pixel": run.pixel_size,
        "orientation": str(run.orientation) if run.orientation else None,
        "exposures": _counts({kind: raw["kind"] == int(kind) for kind in Kind}),
        "flags": _counts({flag: raw["flags"] & int(flag) for flag in Flag}) or "none",
        "repairs": [_describe_repair(repair) for repair in run.repairs],
        "events": [f"row {e['row']}, {e['kind']}: {e['message']}" for e in run.events],
        "plan": run.plan,
        "instruments": run.instruments,
    }


def _counts(masks: dict[Any, np.ndarray]) -> dict[str, int]:
    counts = {code.name.lower().replace("_", "-"): np.count_nonzero(m) for code, m in masks.items()}
    return {name: int(count) for name, count in counts.items() if count}


def _describe_repair(repair: Repair) -> str:
    end = "" if repair.stop is None else f" to row {repair.stop - 1}"
    steps = {
        f"values moved by {-repair.shift:+} rows from row {repair.start}{end}": repair.shift,
        f"{len(repair.missing)} rows left out": len(repair.missing),
        "the detector's response straightened": len(repair.response),
        "the detector's memory undone": len(repair.memory),
        "the fitted background taken off": len(repair.background),
        "divided by the fitted light": len(repair.gains),
    }
    return f"{repair.kind}: {', '.join(step for step, done in steps.items() if done)}"


def _lines(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in facts.items():
        name = f"{indent}{_text(key)}:"
        if value is None or value in ("", {}, []):
            continue
        if isinstance(value, dict):
            yield name
            yield from _lines(value, indent + "  ")
        elif key == "channels" and not indent:
            yield f"{name:<15} {_text(describe_channels([Channel(**one) for one in value]))}"
        elif key in ("events", "repairs", "corrections"):
            yield name
            yield from (f"{indent}  {_text(item)}" for item in value)
        else:
            yield f"{name:<15} {_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    # A run from elsewhere must not steer the terminal.
    return "".join(letter if letter.isprintable() else " " for letter in text)
