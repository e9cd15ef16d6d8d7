"""Import one file or a folder of them, and describe what was read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..common.errors import explain
from ..common.messages import Message, for_command
from ..common.progress import Progress
from ..reconstruction.patterns import StoredPatterns
from ..storage import save_run
from ..storage.channels import describe_channels
from ..storage.files import check_new_run
from ..storage.image_folder import SUFFIXES as IMAGE_SUFFIXES
from ..storage.image_folder import list_files, natural_key
from ..storage.importing.bench_programs import scan_of
from ..storage.importing.frames import TIFF_SUFFIXES, is_stack
from ..storage.importing.imported import Imported
from ..storage.importing.importer import Importer, all_warnings
from ..storage.importing.options import ImportOptions
from ..storage.importing.series import SUFFIXES, Series
from ..storage.importing.trace import Cuts
from ..storage.outputs import check_output, save_table
from ..storage.run_file import is_run
from .pictures import Recipe
from .solver import Solver

REPORT_NAME = "import-report.csv"
_QUICKLY_SOLVED = 2048
"""Above this many patterns from a file, the preview uses correlation, which is quicker."""
_FEWEST_FRAMES = 16
_FORMULA_STARTS = tuple("=+-@\t\r")


@dataclass(frozen=True)
class FileReport:
    """`run` is None where the file was refused, and `message` then says why."""

    source: Path
    run: Path | None
    message: str


@dataclass(frozen=True)
class Preview:
    """As much as could be read: the values alone, where the patterns do not fit them."""

    values: np.ndarray
    file: str = ""
    summary: str = ""
    problem: str = ""
    image: np.ndarray | None = None
    cuts: Cuts | None = None
    warning: str = ""


def preview(
    importer: Importer, source: Path, options: ImportOptions, progress: Progress
) -> Preview:
    try:
        path = sample_file(source, options)
        series = importer.series(path, options)
    except (ValueError, OSError) as error:
        return Preview(np.empty(0), problem=explain(error))
    if options.patterns is None and not series.implied:
        return Preview(series.values, path.name, describe_series(series))
    try:
        imported = importer.load(path, options, progress)
        patterns = imported.run.planned_patterns
        slow = isinstance(patterns, StoredPatterns) and len(patterns) > _QUICKLY_SOLVED
        recipe = Recipe("gi" if slow else "linear")
        image = Solver().solve(imported.run.total, recipe, progress=progress).values
    except (ValueError, OSError) as error:
        return Preview(series.values, path.name, describe_series(series), explain(error))
    summary, warning = summarize_import(imported), Message(" ").join(all_warnings(imported))
    return Preview(series.values, path.name, summary, "", image, imported.cuts, warning)


def sample_file(source: Path, options: ImportOptions) -> Path:
    """The file to preview: `source` itself, or the first of the scans that it holds."""
    return files_to_import(source, options)[0] if holds_many(source) else source


def holds_many(source: Path) -> bool:
    """Whether this is a folder of scans, and not one scan's files or a camera's frames."""
    if not source.is_dir() or scan_of(source):
        return False
    images = list_files(source, IMAGE_SUFFIXES, recursive=False)
    # A few pictures beside the readings are results, and a few tables beside frames are notes.
    tables = list_files(source, SUFFIXES, recursive=False)
    return len(images) < _FEWEST_FRAMES * (1 + len(tables)) or is_stack(images[0])


def describe_series(series: Series) -> str:
    values = series.values
    finite = values[np.isfinite(values)]
    unit = f" {series.unit}" if series.unit else ""
    missing = f" ({len(values) - len(finite)} missing)" if len(finite) < len(values) else ""
    origin = f" from {series.origin}" if series.origin else ""
    origin += f", each the total of {len(series.channels):,} channels" if series.channels else ""
    return (
        f"{len(values)} values{missing}{origin}: first {values[0]:.7g}, last {values[-1]:.7g}, "
        f"mean {finite.mean():.7g}{unit}."
    )


def describe_import(imported: Imported, separator: str = " ") -> str:
    warnings = ("Warning: " + warning for warning in all_warnings(imported))
    return Message(separator).join([summarize_import(imported), *warnings])


def summarize_import(imported: Imported) -> str:
    patterns = imported.run.planned_patterns
    count, rows, columns = patterns.shape
    origin = f" of {describe_channels(imported.run.channels)}" * imported.run.has_channels
    origin += f" from {imported.origin}" if imported.origin else ""
    summary = (
        f"{count} readings{origin}, for {patterns.family} patterns of {rows} x {columns}"
        f"{' in pairs' * patterns.pairs}."
    )
    return " ".join([summary, *imported.remarks])


def describe_options(options: ImportOptions) -> str:
    """The options that differ from the defaults, as they are typed on the command line."""
    words = []
    for name, value in options.changed().items():
        words.append(("--no-" if value is False else "--") + name.replace("_", "-"))
        if isinstance(value, list):
            words.append(("x" if name == "size" else ",").join(map(str, value)))
        elif not isinstance(value, bool):
            words.append(f'"{value}"' if " " in str(value) else str(value))
    return " ".join(words)


def files_to_import(folder: Path, options: ImportOptions) -> list[Path]:
    """The folder's data files, except those that options name, runs and an earlier report.

    A SPAS or ONE-PIX scan counts once, and may have a subfolder of its own.
    """
    inputs = {file.resolve() for file in options.files.values()}
    tables = [path for path in list_files(folder, SUFFIXES, False) if path.name != REPORT_NAME]
    stacks = filter(is_stack, list_files(folder, TIFF_SUFFIXES, recursive=False))
    files = [
        scan_of(path) or path
        for path in tables or stacks
        if path.resolve() not in inputs
        and not path.name.startswith("~$")  # Excel's mark on a workbook that is open
        and not (path.suffix.lower() == ".h5" and is_run(path))
    ]
    scans = filter(None, (scan_of(path) for path in folder.iterdir() if path.is_dir()))
    found = sorted({*files, *scans}, key=natural_key)
    if not found:
        raise ValueError(f"{folder} holds no files of readings ({', '.join(SUFFIXES)}).")
    return found


def import_files(
    sources: Sequence[Path],
    options: ImportOptions,
    folder: Path,
    force: bool = False,
    progress: Progress | None = None,
) -> list[FileReport]:
    """Import each file as a run, and write a report. One bad file does not stop the rest.

    Args:
        sources: The files of readings.
        options: How to read them, and which patterns they belong to.
        folder: Where the runs and the report go.
        force: Replace the runs of an earlier import.
        progress: Called as `progress(done, total)`.

    Example:
        import_files(files_to_import(Path("logs"), options), options, Path("runs"))
    """
    if folder.is_file() or folder.suffix.lower() == ".h5":
        raise ValueError(f"Several files go into a folder, not into {folder}; name a folder.")
    check_output(folder / REPORT_NAME, force)
    stems = Counter(path.stem.casefold() for path in sources)
    importer = Importer()
    reports: list[FileReport] = []
    try:
        for done, source in enumerate(sources):
            if progress:
                progress(done, len(sources))
            name = source.name if stems[source.stem.casefold()] > 1 else source.stem
            target = folder / f"{name}.h5"
            # --force is for the runs of an earlier import, not for this one's or for other data.
            taken = target.exists() and any(_same_file(report.run, target) for report in reports)
            try:
                check_target(source, target, options, force)
                if taken or (target.exists() and not is_run(target)):
                    raise ValueError(f"{target} holds other data; rename {source.name}.")
                imported = importer.load(source, options)
                save_run(imported.run, target, force)
                reports.append(FileReport(source, target, describe_import(imported)))
            except (ValueError, OSError) as error:
                reports.append(FileReport(source, None, explain(error)))
    finally:
        _write_report(folder / REPORT_NAME, reports, force)
    return reports


def check_target(source: Path, target: Path, options: ImportOptions, force: bool) -> None:
    """Refuse to save the run over a file that is being imported, or over an earlier run."""
    inputs = (source, *options.files.values())
    if any(_same_file(file, target) for file in inputs):
        raise ValueError(f"{target} is a file being imported; save under another name.")
    check_new_run(target, force)


def _same_file(one: Path | None, other: Path) -> bool:
    """Compares the files, not their names, whose case Windows and macOS ignore."""
    return one is not None and one.exists() and other.exists() and one.samefile(other)


def _write_report(path: Path, reports: list[FileReport], force: bool) -> None:
    rows = []
    for report in reports:
        result, run = ("imported", report.run.name) if report.run else ("refused", "")
        cells = report.source.name, result, run, for_command(report.message)
        # The apostrophe stops a spreadsheet from running a file's name as a formula.
        rows.append([f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell for cell in cells])
    if rows:
        save_table(path, ["file", "result", "run", "message"], rows, force, "utf-8-sig")
