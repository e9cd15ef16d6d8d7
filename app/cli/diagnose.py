"""`ghostbench diagnose`"""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from .console import say

if TYPE_CHECKING:
    from ...analysis.limits import Limits
    from ...reconstruction.diagnosis import Diagnosis


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run file")
    parser.add_argument(
        "--json", action="store_true", help="print the verdict and findings as JSON"
    )
    change = parser.add_mutually_exclusive_group()
    change.add_argument(
        "--repair", type=Path, metavar="FIXED.h5", help="save a copy with the findings repaired"
    )
    change.add_argument(
        "--undo", action="store_true", help="first take every stored repair out of RUN"
    )
    parser.add_argument("--force", action="store_true", help="overwrite FIXED.h5, which may be RUN")


def run(args: argparse.Namespace) -> None:
    from ...analysis.diagnosis import diagnose, name_repairs, repaired, undo_repairs
    from ...analysis.limits import find_limits
    from ...storage import load_run, save_run
    from ...storage.files import check_new_run

    if args.repair:
        check_new_run(args.repair, args.force)
    scan = load_run(args.run)
    if args.undo and scan.repairs:
        undone, scan = name_repairs(scan.repairs), undo_repairs(scan)
        say(f"Undid the repair of {undone}.")
    elif scan.repairs:
        say(f"Already repaired: {name_repairs(scan.repairs)}.")
    diagnosis = diagnose(scan)
    limits = find_limits(scan) if diagnosis.verdict == "sound" else None
    print(_as_json(diagnosis, limits) if args.json else diagnosis)
    if limits and not args.json:
        print(limits.message)
    mended = name_repairs(diagnosis.repairs)
    if args.repair:
        save_run(repaired(scan, diagnosis), args.repair, args.force)
        outcome = f"repaired of {mended}" if mended else "with nothing to repair"
        say(f"Saved {args.repair}, {outcome}.")
    elif mended and not args.json:
        say(f"--repair FIXED.h5 saves a copy that is repaired of {mended}.")


def _as_json(diagnosis: Diagnosis, limits: Limits | None) -> str:
    findings = [
        {
            "kind": finding.kind,
            "message": finding.message,
            "indices": finding.indices.tolist(),
            "repairable": finding.repair is not None,
            "corrected": finding.corrected,
            "cost": finding.cost,
            "advice": finding.advice,
        }
        for finding in diagnosis.findings
    ]
    suggestion = diagnosis.suggestion and diagnosis.suggestion._asdict()
    return json.dumps(
        {
            "verdict": diagnosis.verdict,
            "reason": diagnosis.reason,
            "findings": findings,
            "not_checked": diagnosis.not_checked,
            "suggestion": suggestion,
            "limits": limits and {"limit": limits.limit, **limits._asdict()},
        }
    )
