"""A sweep's results: a table of scores, a grid of pictures and curves."""

from base64 import b64encode
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import numpy as np

from ...reconstruction.scores import true_edges
from ...storage.files import PathLike
from ...storage.outputs import check_output, save_table
from ..figures import Panel, save_curves, save_grid
from ..figures.page import png_of
from ..pictures import Recipe

_CURVE_TITLES = {
    "psnr_db": "PSNR (dB)",
    "ssim": "SSIM",
    "edge_f1": "Edge F1",
    "edge_snr": "Edge SNR",
    "held_out": "Later readings explained",
}
_SCORES = ("psnr_db", "ssim", "mse", "edge_f1", "edge_snr", "contrast_to_noise", "held_out")
_IDENTICAL_DB = 99
"""A PSNR this high means that the picture is the reference itself, so no curve shows it."""


@dataclass(frozen=True)
class Result:
    """`picture` is on the reference's scale of 0 to 1. Without one, `problem` says why."""

    family: str
    noise: float
    recipe: Recipe
    count: int
    picture: np.ndarray | None = field(default=None, repr=False)
    scores: dict[str, float] = field(default_factory=dict)
    scale_fitted: bool = False
    problem: str = ""
    warning: str = ""

    @property
    def method(self) -> str:
        return self.recipe.label + " edges" * (self.recipe.shows == "edges")


@dataclass(frozen=True, repr=False)
class Sweep:
    """A `Result` for each picture. A notebook shows the grid and the curves."""

    results: list[Result]
    reference: np.ndarray
    reference_name: str
    description: str

    @property
    def problems(self) -> list[str]:
        """Why pictures are missing, once for each method and family."""
        return self._once_per_method("problem")

    @property
    def warnings(self) -> list[str]:
        """Why pictures are in doubt, once for each method and family."""
        return self._once_per_method("warning")

    def save(self, folder: PathLike, format: str = "png", force: bool = False) -> list[Path]:
        """Write scores.csv, the grid and the curves into `folder`, and return their paths."""
        table, grid, curves = paths = output_paths(folder, format, force)
        self._save_table(table, force)
        self._save_grid(grid, force)
        self._save_curves(curves, force)
        return paths

    def as_png(self) -> list[bytes]:
        """The grid and the curves."""
        return [png_of(self._save_grid), png_of(self._save_curves)]

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.results)} pictures. {self._caption}>"

    def _repr_html_(self) -> str:
        sources = (f"data:image/png;base64,{b64encode(png).decode()}" for png in self.as_png())
        images = [f'<img src="{source}" style="max-width: 100%">' for source in sources]
        return "<br>".join([*images, *map(escape, self.problems)])

    def _once_per_method(self, remark: str) -> list[str]:
        first: dict[str, str] = {}
        for result in self.results:
            if text := getattr(result, remark):
                first.setdefault(f"{result.method} on {result.family}", text)
        return [f"{case}: {text}" for case, text in first.items()]

    @property
    def _caption(self) -> str:
        fitted = " * Gain and offset fitted to that reference."
        caption = f"{self.description} Scored against {self.reference_name}."
        caption += fitted * any(result.scale_fitted for result in self.results)
        return caption + " ! The picture does not fit its readings." * bool(self.warnings)

    def _rows(self) -> dict[str, list[Result]]:
        """Results by rising count, under names that hold only what differs between the rows."""
        families, levels = {r.family for r in self.results}, {r.noise for r in self.results}
        rows: dict[str, list[Result]] = {}
        for result in self.results:
            name = result.method + f", {result.family}" * (len(families) > 1)
            name += f", noise {100 * result.noise:g} %" * (len(levels) > 1)
            rows.setdefault(name, []).append(result)
        return {name + " *" * any(r.scale_fitted for r in row): row for name, row in rows.items()}

    def _percents(self) -> dict[int, float]:
        """Each count of readings, and its share of the pixel count."""
        return {result.count: 100 * result.count / self.reference.size for result in self.results}

    def _save_table(self, path: Path, force: bool) -> None:
        def row(r: Result) -> list[object]:
            case = (r.family, r.noise, r.method, r.count, f"{r.count / self.reference.size:.6g}")
            scores = (f"{r.scores[name]:.6g}" if name in r.scores else "" for name in _SCORES)
            return [*case, *scores, r.scale_fitted, self.reference_name, r.problem, r.warning]

        case = ["patterns", "noise", "method", "readings", "ratio"]
        columns = [*case, *_SCORES, "scale_fitted", "reference", "problem", "warning"]
        save_table(path, columns, map(row, self.results), force)

    def _save_grid(self, path: Path, force: bool = False) -> None:
        def panel(result: Result) -> Panel | None:
            if result.picture is None:
                return None
            is_image = result.recipe.shows == "image"
            template = "{psnr_db:.1f} dB, SSIM {ssim:.2f}" if is_image else "F1 {edge_f1:.2f}"
            title = template.format(**result.scores) + " !" * bool(result.warning)
            return Panel(title, result.picture, levels=(0, 1))

        rows = self._rows()
        references = {"image": self.reference, "edges": true_edges(self.reference)}
        cells = [
            [*map(panel, row), Panel("", references[row[0].recipe.shows], levels=(0, 1))]
            for row in rows.values()
        ]
        titles = [f"{count} readings\n{share:.3g} %" for count, share in self._percents().items()]
        titles.append(self.reference_name.replace(" from", "\nfrom"))
        save_grid(path, cells, list(rows), titles, self._caption, force)

    def _save_curves(self, path: Path, force: bool = False) -> None:
        shown = [score for score in _CURVE_TITLES if any(score in r.scores for r in self.results)]
        curves = {
            name: {_CURVE_TITLES[score]: _curve(row, score) for score in shown}
            for name, row in self._rows().items()
        }
        save_curves(path, list(self._percents().values()), curves, self._caption, force)


def output_paths(folder: PathLike, format: str, force: bool) -> list[Path]:
    """The paths of the table, the grid and the curves. Raises unless all three may be written."""
    if Path(folder).is_file():
        raise ValueError(f"{folder} is a file; a sweep goes into a folder.")
    paths = [Path(folder, name) for name in ("scores.csv", f"grid.{format}", f"curves.{format}")]
    for path in paths:
        check_output(path, force)
    return paths


def _curve(row: list[Result], score: str) -> np.ndarray:
    values = np.array([result.scores.get(score, np.nan) for result in row])
    return np.where(values < _IDENTICAL_DB, values, np.nan) if score == "psnr_db" else values
