"""`ghostbench import`"""

import argparse
from pathlib import Path

from ...common.messages import for_command
from ...storage.importing.options import ImportOptions, load_options, save_options
from ...storage.outputs import check_output
from .console import progress_bar, say
from .options import add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "readings", nargs="+", type=Path, metavar="READINGS", help="files of readings, or folders"
    )
    parser.add_argument(
        "--out", type=Path, metavar="RUN.h5", help="the run to write; a folder for several files"
    )
    parser.add_argument("--force", action="store_true", help="replace runs, and others' files")
    parser.add_argument("--list", action="store_true", help="print the file's readings, one a line")
    parser.add_argument(
        "--suggest", action="store_true", help="print the options that clearly fit the readings"
    )
    parser.add_argument("--plot", type=Path, metavar="FIGURE", help="draw where a trace was cut")
    parser.add_argument("--options", type=Path, metavar="FILE", help="start from saved options")
    parser.add_argument(
        "--save-options", type=Path, metavar="FILE", help="save the options, as TOML"
    )
    add_settings(parser, ImportOptions)


def run(args: argparse.Namespace) -> int | None:
    from ...analysis.importing import holds_many

    saved = load_options(args.options) if args.options else ImportOptions()
    options = saved.replace(**given_settings(args, ImportOptions))
    source, *others = args.readings
    several = bool(others) or holds_many(source)
    if several and (args.list or args.suggest or args.plot):
        raise ValueError("--list, --suggest and --plot take one file; name just one.")
    for output in filter(None, (args.save_options, args.plot)):
        check_output(output, args.force)
    status = None
    if args.list:
        _list(source, options)
    elif args.suggest:
        _suggest(source, options)
    elif not (args.out or args.plot):
        raise ValueError("Give --out RUN.h5, or --list to see the file's values.")
    else:
        status = _import_many(args, options) if several else _import_one(source, args, options)
    if args.save_options:
        save_options(options, args.save_options, args.force)
    return status


def _list(source: Path, options: ImportOptions) -> None:
    from ...analysis.importing import describe_series
    from ...storage.importing import Importer

    series = Importer().series(source, options).with_gaps(options.gaps)
    say(" ".join([describe_series(series), *series.notes]))
    rows = series.values[:, None] if series.spectra is None else series.spectra
    print("\n".join("\t".join(map(repr, row)) for row in rows.tolist()))


def _suggest(source: Path, options: ImportOptions) -> None:
    from ...analysis.importing import describe_options
    from ...storage.importing import Importer
    from ...storage.importing.suggestions import NOTHING_FITS, doubts_of, suggest

    importer = Importer()
    with progress_bar("Trying options") as progress:
        suggestions = suggest(importer, source, options, progress)
    if not suggestions:
        raise ValueError(NOTHING_FITS)
    for suggestion in suggestions:
        print(describe_options(suggestion.options))
    for doubt in doubts_of(suggestions, importer, source, options):
        say(doubt)
    say("A transposed picture fits as well, so check by eye whether it needs --transpose.")


def _import_one(source: Path, args: argparse.Namespace, options: ImportOptions) -> None:
    from ...analysis.importing import check_target, describe_import
    from ...storage import save_run
    from ...storage.importing import Importer

    if args.plot and not options.is_trace:
        raise ValueError("--plot draws the cuts of a trace; give --trace with it.")
    if args.out:
        check_target(source, args.out, options, args.force)
    with progress_bar("Reading patterns") as progress:
        imported = Importer().load(source, options, progress)
    say(describe_import(imported, "\n"))
    if args.plot and imported.cuts:
        from ...analysis.figures.cuts import save_cuts

        save_cuts(args.plot, imported.cuts, imported.run.unit, args.force)
    if args.out:
        print(save_run(imported.run, args.out, args.force).path)


def _import_many(args: argparse.Namespace, options: ImportOptions) -> int:
    from ...analysis.importing import REPORT_NAME, files_to_import, holds_many, import_files

    sources = [
        file
        for path in args.readings
        for file in (files_to_import(path, options) if holds_many(path) else [path])
    ]
    with progress_bar("Importing") as progress:
        reports = import_files(sources, options, args.out, args.force, progress)
    for report in reports:
        print(f"{report.source.name}: {report.run or 'refused'}: {for_command(report.message)}")
    imported = sum(report.run is not None for report in reports)
    say(f"Imported {imported} of {len(reports)} files; the report is {args.out / REPORT_NAME}.")
    return int(imported < len(reports))
