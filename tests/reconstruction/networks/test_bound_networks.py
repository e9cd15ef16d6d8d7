import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.drivers.simulation.scenes import generate_glyph
from ghostbench.models.cards import shipped_weights
from ghostbench.reconstruction import Reconstructor, make_patterns, reconstruct
from ghostbench.storage.images import resize

SHAPE = (54, 98)
RNG = np.random.default_rng(2027)
GLYPHS = np.array([resize(generate_glyph((28, 28), RNG), SHAPE) for _ in range(8)])
PINK = make_patterns("pink", SHAPE, 42)


def error(solver, readings, dark):
    images = [solver.solve(scan, dark=dark) for scan in readings]
    return np.mean((np.clip(images, 0, 1) - GLYPHS) ** 2)


@pytest.mark.parametrize(
    ("method", "family", "count", "limit"),
    [
        ("decoder", "pink", 42, 0.011),
        ("decoder", "learned", 21, 0.011),
        ("dnn", "pink", 42, 0.025),
        ("dnn", "white", 42, 0.04),
        ("dnn", "pink", 265, 0.015),
        ("dnn", "white", 265, 0.015),
    ],
)
@pytest.mark.parametrize("dark", [300.0, None])
def test_a_printed_character_comes_back(method, family, count, limit, dark):
    patterns = make_patterns(family, SHAPE, count)
    solver = Reconstructor(np.asarray(patterns), method)
    assert error(solver, patterns.forward(GLYPHS) + 300, dark) < limit


@given(
    method=st.sampled_from(["decoder", "dnn"]),
    exponent=st.integers(-15, 12),
    offset=st.floats(-1e4, 1e4),
    known=st.booleans(),
    count=st.integers(20, 42),
)
def test_the_unit_and_the_offset_do_not_change_the_picture(method, exponent, offset, known, count):
    solver, readings, unit = Reconstructor(PINK, method), PINK.forward(GLYPHS[0]), 10.0**exponent
    plain = solver.solve(readings[:count], dark=0.0 if known else None)
    other = solver.solve(unit * (readings[:count] + offset), dark=unit * offset if known else None)
    np.testing.assert_allclose(other / unit, plain, atol=2e-3)


@pytest.mark.parametrize("method", ["decoder", "dnn"])
@pytest.mark.parametrize("dark", [0.0, None])
def test_a_negative_gain_gives_the_negative_picture(method, dark):
    solver, readings = Reconstructor(PINK, method), PINK.forward(GLYPHS[0])
    np.testing.assert_allclose(solver.solve(-readings, dark), -solver.solve(readings, dark))


def test_a_refusal_says_how_a_set_of_the_same_name_differs():
    with pytest.raises(ValueError, match="another seed or pairs"):
        Reconstructor(make_patterns("pink", SHAPE, 42, seed=1), "decoder")


@pytest.mark.parametrize("dark", [0.0, None])
def test_gaps_cost_little_and_a_growing_scan_improves(dark):
    solver, readings = Reconstructor(PINK, "decoder"), PINK.forward(GLYPHS)
    errors = [error(solver, readings[:, :count], dark) for count in (8, 28, 42)]
    readings[:, [0, 17]] = np.nan
    assert errors[0] > errors[1] > errors[2]
    assert error(solver, readings, dark) < 0.015


def test_a_stopped_scan_is_solved_as_the_start_of_its_set():
    readings = PINK.forward(GLYPHS[0])[:30]
    stopped = reconstruct(PINK[:30], readings, method="decoder")
    np.testing.assert_array_equal(stopped, Reconstructor(PINK, "decoder").solve(readings))


@pytest.mark.parametrize(
    "patterns",
    [
        make_patterns("pink", SHAPE, 42, seed=1),
        make_patterns("pink", SHAPE, 43),
        make_patterns("pink", (64, 64), 42),
        np.asarray(PINK)[::-1],
    ],
    ids=["seed", "count", "size", "order"],
)
def test_other_patterns_are_refused_with_the_presets_that_fit(patterns):
    with pytest.raises(ValueError, match=r"ghostbench train.*digits-learned.*digits-0\.8"):
        reconstruct(patterns, np.arange(len(patterns)), method="decoder")


def test_the_weights_of_another_network_are_refused():
    with pytest.raises(ValueError, match="holds dnn, not decoder"):
        reconstruct(PINK, np.arange(42), method="decoder", weights=shipped_weights("dnn")[0])


def test_learned_patterns_exist_only_as_shipped():
    with pytest.raises(ValueError, match="21 learned patterns of 54 x 98"):
        make_patterns("learned", SHAPE, 20)


def test_patterns_cards_and_plans_need_no_torch():
    script = (
        "import sys, ghostbench.training, ghostbench.drivers.simulation.scenes\n"
        "from ghostbench.reconstruction import make_patterns\n"
        "make_patterns('learned', (54, 98), 21)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
