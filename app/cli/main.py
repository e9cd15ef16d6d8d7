"""The `ghostbench` command. Only the chosen command's module is imported, to start quickly."""

import argparse
import difflib
import io
import keyword
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from ...common.errors import explain
from ...reconstruction.picture_warning import PictureWarning
from ...storage.home import typed_path
from .console import say
from .wildcards import WithWildcards

COMMANDS = {
    "scan": "take a scan on a real or simulated bench, or resume one",
    "import": "make a run from readings that another program saved",
    "reconstruct": "solve runs for their images",
    "edges": "find the edges in a run or an image",
    "figure": "draw runs and methods as a figure for a paper",
    "diagnose": "look for bench faults in a run, and repair them",
    "info": "print a run's plan, instruments and flags",
    "edit": "give runs a pixel size or a reference photograph",
    "sweep": "compare methods, patterns, ratios and noise levels",
    "collect": "measure many objects for a training set",
    "export": "write runs as NPZ, MAT or a dataset",
    "train": "train or fine-tune a network",
    "print": "save a target as a PDF that prints at its true size",
    "devices": "list the instruments that are plugged in",
    "selftest": "check a bench and write a report",
}


class _Parser(argparse.ArgumentParser):
    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        if options.get("type") is Path and options.get("nargs") == "+":
            options["action"] = WithWildcards
        return super().add_argument(*names, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        # Windows would give a pipe the local code page, which cannot hold every path or label.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        status = _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        print(end="", flush=True)
        return status or 0
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except KeyboardInterrupt:
        say("ghostbench: interrupted.")
        return 130
    except (ValueError, OSError, MemoryError) as error:
        if not (isinstance(error, BrokenPipeError) and _output_is_unwanted()):
            say("ghostbench: " + explain(error))
        return 1


def _output_is_unwanted() -> bool:
    """Whether a reader such as `head` closed the pipe, and not an instrument its socket."""
    try:
        print(flush=True)
    except BrokenPipeError:
        # Python would flush again, and complain, on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return True
    return False


def _dispatch(arguments: list[str]) -> int | None:
    if not arguments or arguments[0] not in COMMANDS:
        return _open_window(arguments)
    name = arguments[0]
    command = import_module(f".{name}_" if keyword.iskeyword(name) else f".{name}", __package__)
    parser = _Parser(prog=f"ghostbench {name}", description=COMMANDS[name])
    command.configure(parser)
    if hasattr(command, "configure_for"):  # Some options depend on the method that is chosen.
        command.configure_for(parser, arguments[1:])
    parser.register("type", Path, typed_path)
    with _saying_picture_warnings():
        return command.run(parser.parse_args(arguments[1:]))


@contextmanager
def _saying_picture_warnings() -> Iterator[None]:
    """Each once, as a plain sentence without Python's file and line."""
    said: set[str] = set()
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if not issubclass(category, PictureWarning):
            show_others(message, category, *where, **more)
        elif str(message) not in said:
            said.add(str(message))
            say("Warning: " + (message if isinstance(message, str) else message.args[0]))

    with warnings.catch_warnings(action="always", category=PictureWarning):
        warnings.showwarning = show
        yield


def _open_window(arguments: list[str]) -> int:
    parser = _Parser(
        prog="ghostbench",
        usage="ghostbench [RUN]\n       ghostbench COMMAND [--help] ...",
        description="Computational ghost imaging. With no command, opens the window.",
        epilog="commands:\n" + "\n".join(f"  {name:<13}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("run", nargs="?", type=Path, metavar="RUN", help="a run file to open")
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    args, unknown = parser.parse_known_args(arguments)
    if args.version:
        from importlib.metadata import version

        print(version("ghostbench"))
        return 0
    if args.run and not args.run.exists():
        close = difflib.get_close_matches(str(args.run), COMMANDS, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        parser.error(f"{args.run} is neither a command nor a file{hint}")
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")

    from ..gui.launch import launch

    return launch(args.run)
