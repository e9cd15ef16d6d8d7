"""A sweep as a table, a grid of pictures and curves."""

from pathlib import Path

import numpy as np

from ...reconstruction.scores import true_edges
from ...storage.outputs import check_output, save_table
from ..figures import Panel, save_curves, save_grid
from .runner import Result, Sweep

SCORE_TITLES = {
    "psnr_db": "PSNR (dB)",
    "ssim": "SSIM",
    "mse": "MSE",
    "edge_f1": "Edge F1",
    "edge_snr": "Edge SNR",
    "contrast_to_noise": "Contrast to noise",
    "held_out": "Later readings explained",
}
_TABLE_ONLY = ("mse", "contrast_to_noise")


def check_sweep_folder(folder: Path, figure_format: str, force: bool = False) -> list[Path]:
    """The paths of the table, the grid and the curves, if all three may be written."""
    names = "scores.csv", f"grid.{figure_format}", f"curves.{figure_format}"
    paths = [folder / name for name in names]
    for path in paths:
        check_output(path, force)
    return paths


def save_sweep(
    sweep: Sweep, folder: Path, figure_format: str = "png", force: bool = False
) -> list[Path]:
    table, grid, curves = paths = check_sweep_folder(folder, figure_format, force)
    caption = f"{sweep.description} Scored against {sweep.reference_name}."
    if any(result.scale_fitted for result in sweep.results):
        caption += " * Gain and offset fitted to that reference."
    _save_table(sweep, table, force)
    _save_pictures(sweep, grid, caption, force)
    _save_curves(sweep, curves, caption, force)
    return paths


def problems_of(sweep: Sweep) -> list[str]:
    """Why pictures are missing, once for each method and family."""
    first = {(r.method, r.family): r.problem for r in reversed(sweep.results) if r.problem}
    return [f"{method} on {family}: {problem}" for (method, family), problem in first.items()]


def _save_table(sweep: Sweep, path: Path, force: bool) -> None:
    def row(r: Result) -> list[object]:
        case = (r.family, r.noise, r.method, r.count, f"{r.count / sweep.reference.size:.6g}")
        scores = (f"{r.scores[name]:.6g}" if name in r.scores else "" for name in SCORE_TITLES)
        return [*case, *scores, r.scale_fitted, sweep.reference_name, r.problem]

    names = ["patterns", "noise", "method", "readings", "ratio", *SCORE_TITLES]
    columns = [*names, "scale_fitted", "reference", "problem"]
    save_table(path, columns, map(row, sweep.results), force)


def _name(name: str, results: list[Result]) -> str:
    return name + " *" * any(result.scale_fitted for result in results)


def _save_pictures(sweep: Sweep, path: Path, caption: str, force: bool) -> None:
    def panel(result: Result) -> Panel | None:
        if result.picture is None:
            return None
        is_image = result.recipe.shows == "image"
        template = "{psnr_db:.1f} dB, SSIM {ssim:.2f}" if is_image else "F1 {edge_f1:.2f}"
        return Panel(template.format(**result.scores), result.picture, levels=(0, 1))

    curves = sweep.curves()
    references = {"image": sweep.reference, "edges": true_edges(sweep.reference)}
    counts = [result.count for result in next(iter(curves.values()))]
    titles = [f"{count} readings\n{100 * count / sweep.reference.size:.3g} %" for count in counts]
    save_grid(
        path,
        [
            [*map(panel, row), Panel("", references[row[0].recipe.shows], levels=(0, 1))]
            for row in curves.values()
        ],
        [_name(name, results) for name, results in curves.items()],
        [*titles, sweep.reference_name.replace(" from", "\nfrom")],
        caption,
        force,
    )


def _save_curves(sweep: Sweep, path: Path, caption: str, force: bool) -> None:
    shown = [
        n
        for n in SCORE_TITLES
        if n not in _TABLE_ONLY and any(n in r.scores for r in sweep.results)
    ]
    percents = sorted({100 * result.count / sweep.reference.size for result in sweep.results})
    curves = {
        _name(name, results): {SCORE_TITLES[score]: score_values(results, score) for score in shown}
        for name, results in sweep.curves().items()
    }
    save_curves(path, percents, curves, caption, force)


def score_values(results: list[Result], score: str) -> np.ndarray:
    """NaN where there is no score, or where the picture is the reference itself."""
    values = np.array([result.scores.get(score, np.nan) for result in results])
    return (
        np.where(np.isfinite(values) & (values < 99), values, np.nan)
        if score == "psnr_db"
        else values
    )
