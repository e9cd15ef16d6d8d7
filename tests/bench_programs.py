"""SPAS and ONE-PIX scans, written here from their published layouts and not from our patterns."""

import json

import numpy as np
from scipy.linalg import hadamard

WAVELENGTHS = np.linspace(450, 650, 5)
STAMP = "08_08_2022_09-22-33"


def cube(side):
    values = np.full((5, side, side), 0.1)
    values[:, 1:4, 2:7] += np.linspace(0, 1, 5)[:, None, None]
    values[:2, 5:, :2] += 0.5
    return values


def walsh_products(side):
    rows = sorted(hadamard(side).tolist(), key=lambda row: np.count_nonzero(np.diff(row)))
    return np.kron(rows, rows)


def spectra_of(waves, side):
    halves = np.stack([waves.clip(0), (-waves).clip(0)], axis=1).reshape(-1, side**2)
    return halves @ cube(side).reshape(5, -1).T + 3


def write_spas(folder, first=0, repeats=1, prefix="Walsh_8x8", mask="]"):
    folder.mkdir()
    ranking = np.r_[0, 1 + np.random.default_rng(0).permutation(63)]
    spectra = spectra_of(walsh_products(8)[ranking], 8)
    np.savez(folder / "cat_spectraldata.npz", spectral_data=np.tile(spectra, (repeats, 1)))
    shown = (f"np.int32({2 * row + side + first})" for row in ranking for side in (0, 1))
    taken = {
        "class_description": "Acquisition parameters",
        "patterns": f"[{', '.join(shown)}]",
        "wavelengths": str(WAVELENGTHS.tolist()),
        "pattern_dimension_x": 8,
        "pattern_dimension_y": 8,
        "mask_index": mask,
    }
    facts = [
        {"class_description": "DMD parameters", "patterns": 128},
        taken,
        {"class_description": "Metadata", "pattern_prefix": prefix, "date": "--/--/----"},
    ]
    (folder / "cat_metadata.json").write_text(json.dumps(facts))
    return folder


def write_one_pix(folder, method, old=False):
    folder.mkdir()
    if method == "FourierSplit":
        rows, columns = np.indices((9, 9)).reshape(2, -1)
        places = [(a, b) for b in range(5) for a in range(9)]
        angles = [2 * np.pi * ((a - 4) * rows + b * columns) / 9 for a, b in places]
        spectra = spectra_of(np.array([f(angle) for angle in angles for f in (np.cos, np.sin)]), 9)
        turns = ["posr", "negr", "posim", "negim"]
    else:
        places, turns = [(j, k) for j in range(8) for k in range(8)], ["Hpos", "Hneg"]
        spectra = spectra_of(walsh_products(8) if "Walsh" in method else hadamard(64), 8)
    labels = [f"{turn}({a},{b})" for a, b in places for turn in turns]
    np.save(folder / f"spectra_{STAMP}.npy", spectra.astype(np.float32))
    np.save(folder / f"wavelengths_{STAMP}.npy", WAVELENGTHS)
    np.save(folder / f"pattern{'s' * (not old)}_order_{STAMP}.npy", labels)
    name, key = (
        ("Acquisition", "Acquisition method ") if old else ("raw_acquisition", "Imaging method")
    )
    text = f"ONE-PIX_{STAMP}\n-----\n\n{key}: {method}\nIntegration time: 2 ms\n"
    (folder / f"{name}_parameters_{STAMP}.txt").write_text(text)
    return folder
