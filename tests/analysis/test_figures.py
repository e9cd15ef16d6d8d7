from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from ghostbench.analysis.figures import Panel, save_figure

RAMP = np.linspace(0, 4e-6, 48 * 64).reshape(48, 64)


def texts_of(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).iterfind(".//{*}text")]


def test_labels_stay_text_and_bars_carry_units(tmp_path):
    label = r"$\frac{ <b> 5$ =1+1"
    save_figure(path := tmp_path / "f.svg", [Panel(label, RAMP, "W")], f"{label}\x07\nseed 3", 0.05)
    texts = texts_of(path)
    assert texts.count(label) == 2
    assert {"seed 3", "µW", "500 µm"} <= set(texts)


def test_the_scale_bar_counts_pixels_where_their_size_is_unknown(tmp_path):
    save_figure(path := tmp_path / "f.svg", [Panel("", RAMP)])
    assert "10 pixels" in texts_of(path)


def test_row_0_is_on_top(tmp_path):
    save_figure(path := tmp_path / "f.png", [Panel("", RAMP)], colour_map="viridis")
    pixels = np.asarray(Image.open(path).convert("RGB"), int)
    column = pixels[:, pixels.shape[1] // 3]
    green = column[np.ptp(column, axis=1) > 40, 1]
    assert green[:10].mean() < 40 and green[-10:].mean() > 200


def test_pdf_and_mistakes(tmp_path):
    save_figure(tmp_path / "f.PDF", [Panel("a", RAMP), Panel("b", np.zeros((4, 4)))])
    assert (tmp_path / "f.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(ValueError, match=r"\.png, \.svg or \.pdf"):
        save_figure(tmp_path / "f.doc", [Panel("a", RAMP)])
    with pytest.raises(ValueError, match="no picture"):
        save_figure(tmp_path / "g.png", [])
    assert [path.name for path in tmp_path.iterdir()] == ["f.PDF"]
