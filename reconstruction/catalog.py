"""The patterns that users choose from, the default first. Light enough for `--help` to import."""

from collections.abc import Collection

FAMILIES = {
    "multiscale": "Black and white waves, mostly coarse with a few fine ones, at any size",
    "white": "Random speckle, each pixel on half of the time",
    "pink": "Random 1/f speckle; better than white with few or noisy readings",
    "orthonormal-pink": "Orthogonal grey pink speckle, as positive and negative parts",
    "hadamard": "Hadamard patterns in natural order, for complete sets",
    "walsh": "Hadamard patterns in growing squares of sequency",
    "zigzag": "Hadamard patterns in JPEG zigzag order, coarse to fine",
    "cake-cutting": "Hadamard patterns by their number of regions",
    "russian-doll": "Hadamard patterns, one complete resolution after another",
    "walsh-rows": "Walsh products row by row, as kron(W, W) has them; for complete sets",
    "sequency": "The rows of one long Walsh matrix, as fwht has them; for complete sets",
    "fourier": "Grey sinusoids from low frequency to high, in four phase steps",
    "raster": "One pixel at a time",
    "learned": "Binary patterns trained together with the digit decoder",
}
# The first patterns of these give no picture, so a part of a set is never taken for one of them.
WHOLE_SET_FAMILIES = ("walsh-rows", "sequency")
# Each beginning of one of these gives a whole picture, only coarser.
COARSE_FIRST_FAMILIES = ("multiscale", "walsh", "zigzag", "cake-cutting", "russian-doll", "fourier")
PAPER_FAMILIES = ("learned",)
HADAMARD_FAMILIES = (
    "hadamard",
    "walsh",
    "zigzag",
    "cake-cutting",
    "russian-doll",
    *WHOLE_SET_FAMILIES,
)

SHIFTS = {
    "ggi": "Each pattern, then copies shifted one pixel along each axis",
    "ssgi": "Eight shifted copies of each pattern",
    "spsgi": "Each pattern, then copies shifted half a pixel along each axis",
    "cgei": "Eight shifted copies of each pattern, as for ssgi",
}


def check_choice(name: str, choices: Collection[str], what: str) -> None:
    if name not in choices:
        raise ValueError(f"There is no {what} {name!r}; choose from {', '.join(choices)}.")
