"""Runs side by side, each solved by several methods."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..common.errors import SettingError
from ..common.progress import Progress
from ..reconstruction.picture_warning import warn_of
from ..storage import Run
from ..storage.channels import channel_of_sum, choose_channels
from ..storage.files import PathLike
from .colour import colour_weights
from .diagnosis import diagnose
from .display import automatic_limits
from .figures.account import (
    account_of_drawing,
    account_of_methods,
    account_of_run,
    named_faults,
    title_of,
)
from .figures.page import check_figure_path, drawing, png_of, write_figure
from .figures.panels import Panel
from .figures.plan import FigurePlan
from .figures.sheet import Curve, Row, draw_sheet, letters
from .method_lists import as_recipe, listed
from .pictures import Picture, Recipe
from .profiles import profile
from .runs import RunLike, as_list, as_run, truth_name
from .saved import Saved
from .scoring import fitted_to, grey, has_scale, score
from .solver import Solver

MOST_PANELS = 100
_MOST_DOTS = 10**8
_LONGEST_LABEL = 80
_NOTEBOOK_DPI = 130
_SCALED = " (scaled)"


@dataclass(frozen=True, repr=False)
class Figure:
    """What `figure` returns. A notebook draws it."""

    rows: list[Row]
    caption: str
    """The methods sentences, also where they are not printed."""
    plan: FigurePlan
    warnings: tuple[str, ...] = ()

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row.panels]

    def save(self, path: PathLike, force: bool = False, dpi: float | None = None) -> Saved:
        """Write it as PNG, SVG or PDF. `force` replaces a file that ghostbench did not write."""
        check_figure_path(path, force)
        caption, dpi = self.caption * self.plan.caption, dpi or self.plan.dpi
        texts = [row.label for row in self.rows] + [p.title + p.unit for p in self.panels]
        suffix = Path(path).suffix.lower()
        with drawing("".join([caption, *texts])) as missing:
            sheet = draw_sheet(self.rows, caption, self.plan)
            width, height = sheet.get_size_inches()
            if suffix == ".png" and width * height * dpi**2 > _MOST_DOTS:
                raise SettingError("This PNG would be huge; lower {dpi}, or save it as PDF.")
            write_figure(sheet, path, force, dpi, self.caption)
        # An SVG is drawn with its reader's fonts.
        boxes = f"No font on this computer has {missing[:20]}; install one, or save as SVG."
        warnings = (boxes,) if missing and suffix != ".svg" else ()
        return Saved([Path(path)], f"{25.4 * width:.0f} × {25.4 * height:.0f} mm", warnings)

    def __repr__(self) -> str:
        return f"<Figure of {', '.join(panel.title for panel in self.panels)}. {self.caption}>"

    def _repr_png_(self) -> bytes:
        return png_of(lambda path: self.save(path, dpi=_NOTEBOOK_DPI))


class Solved(NamedTuple):
    """A run's pictures, in the channels that its figure shows."""

    run: Run
    pictures: list[Picture]
    truth: np.ndarray | None
    channels: str
    """Which they are, in words."""
    faults: tuple[str, ...] = ()


def figure(
    runs: RunLike | Iterable[RunLike],
    methods: Sequence[Any] | str = ("tv",),
    out: PathLike | None = None,
    *,
    force: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> Figure:
    """A figure for a paper, with a row for each run and a lettered picture by each method.

    Args:
        runs: A run or a list of them, or the paths of their files.
        methods: Names, which their settings may follow as in "tv smoothing=2"; or recipes, or
            your own functions.
        out: A PNG, SVG or PDF file to write.
        force: Replace a file that ghostbench did not write.
        progress: Called as `progress(done, total)`.
        settings: Those of `FigurePlan`, such as `columns`, `scale`, `pixel_size` and `profile`.

    Example:
        drawn = figure(["monday.h5", "tuesday.h5"], ["dgi", "tv smoothing=2"], "figure.pdf")
        print(drawn.caption)
    """
    plan = FigurePlan(**settings)
    if out:
        check_figure_path(out, force)
    recipes = [as_recipe(method) for method in listed(methods)]
    drawn = compose(solve_runs(as_list(runs), recipes, plan, Solver(), progress), plan)
    warn_of(drawn.warnings)
    if out:
        warn_of(drawn.save(out, force).warnings)
    return drawn


def faults_of(run: Run) -> tuple[str, ...]:
    """The kinds that the diagnosis finds, and that nothing has mended."""
    return tuple(dict.fromkeys(x.kind for x in diagnose(run).findings if not x.corrected))


def solve_runs(
    runs: Sequence[RunLike],
    recipes: Sequence[Recipe],
    plan: FigurePlan,
    solver: Solver,
    progress: Progress | None = None,
    find_faults: Callable[[Run], tuple[str, ...]] = faults_of,
) -> list[Solved]:
    """The slow half of `figure`. Of the plan, only the count, channel and band matter here."""
    if not 0 < len(runs) * len(recipes) <= MOST_PANELS:
        raise ValueError(f"A figure has 1 to {MOST_PANELS} pictures; choose runs and methods.")
    solved = (_solve(as_run(run), recipes, plan, solver, progress) for run in runs)
    return [one._replace(faults=find_faults(one.run)) for one in solved]


def _solve(
    run: Run, recipes: Sequence[Recipe], plan: FigurePlan, solver: Solver, progress: Progress | None
) -> Solved:
    chosen = choose_channels(run.channels, plan.channel, plan.band)
    colours = colour_weights(run.channels) if plan.channel is None and not plan.band else None
    pictures = []
    for recipe in recipes:
        recipe = replace(recipe, channels=chosen if run.has_channels else None)
        picture = solver.solve(run, recipe, plan.count, progress)
        if picture.cube and colours is not None:
            picture = replace(picture, values=picture.cube.mix(colours))
        pictures.append(picture)
    truth = run.turned_truth
    if truth is not None and truth.ndim == 3:
        truth = grey(truth[list(chosen)]) if colours is None else np.tensordot(colours, truth, 1)
    if colours is not None:
        name = f"{len(run.channels):,} channels, shown in colour"
    elif (name := channel_of_sum(run.channels, chosen).name) == "total":
        name = "total of the channels"
    return Solved(run, pictures, truth, name)


def compose(solved: Sequence[Solved], plan: FigurePlan) -> Figure:
    """The quick half of `figure`: titles, scales, profiles and the caption."""
    with_truth = plan.truth and all(one.truth is not None for one in solved)
    if len(plan.labels) > len(solved):
        raise SettingError("There are more {labels} than runs; give at most {n}.", n=len(solved))
    rows, warnings, marks = [], [], letters()
    openings: dict[str, list[str]] = {}  # Runs that were made alike share their account.
    for index, one in enumerate(solved):
        run, panels = one.run, _panels(one, solved, with_truth, plan)
        name = run.label or (run.path.stem if run.path else f"Run {index + 1}")
        label = plan.labels[index] if index < len(plan.labels) else name * (len(solved) > 1)
        label = label[:_LONGEST_LABEL] + "…" * (len(label) > _LONGEST_LABEL)
        rows.append(row := Row(label, panels, _curves(one, panels, plan)))
        first, *rest = (next(marks) for _ in range(len(panels) + bool(row.curves)))
        span = f"{first}–{rest[-1]} " if rest else f"{first} "
        opening = span * (plan.letters and len(solved) > 1) + label
        account = account_of_run(run, one.pictures, one.channels, one.faults, panels[0].pixel_size)
        openings.setdefault(account, []).append(opening.strip())
        if one.faults:
            warnings.append(f"{name} has faults that are not repaired: {named_faults(one.faults)}.")
        warnings += [f"{name}, {p.method}: {text}" for p in one.pictures for text in p.warnings]
    sentences = [
        f"{'; '.join(names)}: {account}" if any(names) else account
        for account, names in openings.items()
    ]
    has_scores = any(panel.note for row in rows for panel in row.panels)
    is_scaled = any(curve.title.endswith(_SCALED) for row in rows for curve in row.curves)
    sentences.append(account_of_methods(picture for one in solved for picture in one.pictures))
    sentences.append(account_of_drawing(plan, has_scores, is_scaled))
    return Figure(rows, " ".join(filter(None, sentences)), plan, tuple(warnings))


def _panels(
    one: Solved, every: Sequence[Solved], with_truth: bool, plan: FigurePlan
) -> list[Panel]:
    size, unlimited = plan.pixel_size or one.run.pixel_size, replace(plan.display, limits=None)
    panels = []
    if with_truth and one.truth is not None:
        panels.append(Panel(truth_name(one.run), one.truth, "", (0, 1), size, unlimited, False))
    sharing = {"separate": [], "per-run": [one], "shared": every}[plan.scale]
    any_has_scale = any(map(has_scale, one.pictures))
    for picture in one.pictures:
        is_image = picture.recipe.shows == "image"
        alike = [picture] + [
            other
            for others in sharing
            for other in others.pictures
            if has_scale(picture) and has_scale(other) and other.unit == picture.unit
            if other.values.ndim == picture.values.ndim
        ]
        lows, highs = zip(*(automatic_limits(other.values) for other in alike), strict=True)
        # Limits are in the readings' unit, which says nothing of a correlation's values.
        is_limited = has_scale(picture) if any_has_scale else is_image
        is_scored = plan.scores and is_image and one.truth is not None
        panels.append(
            Panel(
                title_of(picture.recipe),
                picture.values,
                picture.unit,
                picture.levels or (min(lows), max(highs)),
                size,
                plan.display if is_limited else unlimited,
                note=str(score(picture, one.truth)) if is_scored else "",
                doubt="poor fit" if picture.fit.doubtful else "doubtful" * bool(picture.warnings),
            )
        )
    if len(plan.titles) > len(panels):
        raise SettingError("There are more {titles} than pictures in a row: {n}.", n=len(panels))
    for index, title in enumerate(plan.titles):
        panels[index] = replace(panels[index], title=title)
    return panels


def _curves(one: Solved, panels: Sequence[Panel], plan: FigurePlan) -> list[Curve]:
    """In the readings' unit. A picture that is not in that unit is fitted to one that is."""
    if not (line := plan.line):
        return []
    pictures = [None] * (len(panels) - len(one.pictures)) + one.pictures
    images = [
        (panel, picture)
        for panel, picture in zip(panels, pictures, strict=True)
        if not picture or picture.recipe.shows == "image"
    ] or list(zip(panels, pictures, strict=True))
    model = max(images, key=lambda pair: (has_scale(pair[1]), 1) if pair[1] else (False, 0))[0]
    curves = []
    for panel, picture in images:
        is_scaled = panel is not model and not (picture and has_scale(picture))
        image = fitted_to(grey(panel.image), grey(model.image)) if is_scaled else grey(panel.image)
        along = replace(profile(image, *line, panel.pixel_size), unit=model.unit)
        if len(along.values) < 2:
            size = {"x": image.shape[1], "y": image.shape[0]}
            raise SettingError("{profile} misses the picture: x ends at {x} and y at {y}.", **size)
        curves.append(Curve(panel.title + _SCALED * is_scaled, along, picture is None))
    return curves
