"""How a figure's pictures were made, in sentences for a paper."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from ...common.units import format_quantity
from ...reconstruction.catalog import HADAMARD_FAMILIES
from ...reconstruction.registry import built_in_methods
from ...storage import Run
from ..averaging import passes_of
from ..pictures import Picture, Recipe
from ..runs import frame_text
from .plan import FigurePlan

_FAMILY_NAMES = {
    "hadamard": "Hadamard",
    "fourier": "Fourier",
    "multiscale": "multiscale Walsh",
    "white": "white random",
    "pink": "pink-noise",
}
_FAULT_NAMES = {
    "background": "changing background light",
    "settling": "slow settling",
    "dropout": "dropouts",
    "outlier": "outliers",
    "stuck": "stuck readings",
    "frozen": "frozen patterns",
    "coarse": "coarse quantisation",
    "mismatch": "readings that do not fit the patterns",
    "unexplained": "unexplained scatter",
    "incomplete": "an incomplete pattern set",
}
_TAKEN = {
    "real": "measured",
    "imported": "measured",
    "simulated": "simulated",
    "emulated": "simulated",
}
_AVERAGED = 1.05
"""Readings per pattern. A few retakes make no average."""


def title_of(recipe: Recipe) -> str:
    """The method, and the settings that were given to it: "TV, smoothing 2"."""
    title = recipe.title if recipe.shows == "edges" else recipe.title.removesuffix(" image")
    given = {name: value for name, value in recipe.settings.items() if name != "weights"}
    return ", ".join([title, *_settings(given)])


def account_of_run(
    run: Run,
    pictures: Sequence[Picture],
    channels: str,
    faults: Sequence[str],
    pixel_size: float | None,
) -> str:
    """The patterns, the readings, every method with its settings, and all that was corrected."""
    patterns, count = run.planned_patterns, pictures[0].count
    rows, columns = pictures[0].shape[-2:]
    used, kind = (count // 2, "complementary pairs") if patterns.pairs else (count, "")
    sampling = f"{used:,} {kind}, " * bool(kind) + f"sampling ratio {used / (rows * columns):.1%}"
    details = f"{frame_text(run)}{sampling}{'; ' * bool(channels)}{channels}"
    repairs = [repair.kind for repair in run.repairs]
    corrections = [repair.kind for repair in run.corrected.repairs]
    size = f", each {format_quantity(pixel_size / 1000, 'm')} wide," if pixel_size else ""
    passes = passes_of(run)
    text = (
        f"Images of {rows} × {columns} pixels{size} were reconstructed from {count:,} "
        f"{_TAKEN[run.source]} readings of {_family(patterns.family)} ({details}) with "
        f"{_listed(dict.fromkeys(map(_method, pictures)))} in ghostbench {version('ghostbench')}."
    )
    text += f" Each reading is the mean of {passes:.3g}." * (passes >= _AVERAGED)
    text += f" The readings were repaired for {named_faults(repairs)}." if repairs else ""
    text += f" Reference readings corrected {named_faults(corrections)}." if corrections else ""
    text += " The readings were divided by a monitor." * bool(np.isfinite(run.raw["monitor"]).any())
    text += " Images were divided by a flat field." * (run.flat_field is not None)
    text += f" Found and not repaired: {named_faults(faults)}." if faults else ""
    text += " The object was a mask on the projector." * run.virtual
    for picture in pictures:
        text += "".join(f" {title_of(picture.recipe)}: {warning}" for warning in picture.warnings)
    return text


def account_of_methods(pictures: Iterable[Picture]) -> str:
    """What each method's title stands for, since a paper's readers do not know this program."""
    known = built_in_methods()
    used = dict.fromkeys(known[p.method] for p in pictures if p.method in known)
    said = ((method.title, method.summary.partition(";")[0]) for method in used)
    return " ".join(f"{title} is {text[0].lower()}{text[1:]}." for title, text in said)


def account_of_drawing(plan: FigurePlan, has_scores: bool, has_scaled_curves: bool) -> str:
    """What journals ask to be told of the way that pictures are shown."""
    sentences = []
    if plan.gamma != 1:
        sentences.append(f"Images are shown with a gamma of {plan.gamma:g}.")
    if plan.limits:
        sentences.append("Values beyond the colour scale are clipped.")
    if plan.line:
        width = f", averaged over a width of {plan.profile_width:g} pixels"
        width *= plan.profile_width > 1
        sentences.append(f"Profiles follow the orange mark from its dot{width}.")
    if has_scaled_curves:
        sentences.append("Scaled curves have a fitted gain and offset.")
    if has_scores:
        sentences.append("PSNR and SSIM are after fitting each image's gain and offset.")
    return " ".join(sentences)


def named_faults(kinds: Iterable[str]) -> str:
    return _listed(dict.fromkeys(_FAULT_NAMES.get(kind, kind) for kind in kinds))


def _listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def _family(name: str) -> str:
    if name in HADAMARD_FAMILIES and name != "hadamard":
        return f"{name}-ordered Hadamard patterns"
    return f"{_FAMILY_NAMES.get(name, name)} patterns"


def _method(picture: Picture) -> str:
    recipe, method = picture.recipe, built_in_methods().get(picture.method)
    details = _settings({name: x for name, x in picture.settings.items() if x is not None})
    if method and method.takes == "image":
        details.insert(0, f"of the image by {title_of(recipe.image or Recipe())}")
    name = f"{method.title if method else recipe.name}{' edges' * (recipe.shows == 'edges')}"
    return f"{name} ({', '.join(details)})" if details else name


def _settings(settings: dict[str, object]) -> list[str]:
    def text(value: object) -> str:
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, float):
            return f"{value:.6g}"
        return value.name if isinstance(value, Path) else str(value)

    return [f"{name.replace('_', ' ')} {text(value)}" for name, value in settings.items()]
