import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.reconstruction import (
    as_pattern_set,
    hadamard_in_order,
    make_patterns,
    restore_patterns,
)
from ghostbench.reconstruction.catalog import FAMILIES, HADAMARD_FAMILIES, SHIFTS

GENERATED = [family for family in FAMILIES if family != "learned"]
requests = st.fixed_dictionaries(
    {
        "shape": st.sampled_from([(8, 8), (4, 16), (16, 8)]),
        "count": st.integers(2, 64),
        "seed": st.integers(0, 99),
        "pairs": st.booleans(),
        "shifts": st.sampled_from([None, None, None, *SHIFTS]),
    }
)


@pytest.mark.parametrize(
    ("family", "shape", "count", "checksum"),
    [
        ("white", (64, 64), 512, "7ce20d966ac6a82dc92ac76d86b759b9"),
        ("pink", (64, 64), 256, "907473a9352615b5aeaff113c29fa443"),
        ("pink", (54, 98), 42, "754f29e84eacff96200942b07fa6839e"),
    ],
)
def test_the_sets_that_networks_were_trained_on_never_change(family, shape, count, checksum):
    assert make_patterns(family, shape, count).checksum.startswith(checksum)


@pytest.mark.parametrize("family", GENERATED)
@given(request_=requests)
def test_forward_and_adjoint_are_the_patterns_as_a_matrix(family, request_):
    patterns = make_patterns(family, **request_)
    array = np.asarray(patterns)
    rng = np.random.default_rng(0)
    images, values = rng.random((2, *request_["shape"])), rng.random((3, len(patterns)))
    assert array.shape == patterns.shape == (request_["count"], *request_["shape"])
    assert array.min() >= 0 and array.max() <= 1
    expected = np.tensordot(images, array, ((1, 2), (1, 2)))
    np.testing.assert_allclose(patterns.forward(images), expected, atol=1e-4)
    np.testing.assert_allclose(patterns.adjoint(values), np.tensordot(values, array, 1), atol=1e-4)
    np.testing.assert_allclose(patterns.signed(), 2 * array - 1, atol=1e-6)
    np.testing.assert_allclose(patterns.transposed(), array.swapaxes(1, 2), atol=1e-6)


@pytest.mark.parametrize("family", GENERATED)
@given(request_=requests)
def test_a_smaller_count_is_a_prefix_and_survives_storage(family, request_):
    patterns = make_patterns(family, **request_)
    half = request_["count"] // 2
    shorter = make_patterns(family, **request_ | {"count": half})
    np.testing.assert_array_equal(shorter, np.asarray(patterns)[:half])
    attrs, arrays = patterns[:half].to_stored()
    restored = restore_patterns(json.loads(json.dumps(attrs)), arrays)
    assert restored.checksum == shorter.checksum != patterns.checksum
    assert (restored.family, restored.pairs, restored.shifts) == (
        family,
        shorter.pairs,
        shorter.shifts,
    )


@pytest.mark.parametrize("family", GENERATED)
def test_pairs_are_complements_and_are_recognised_in_an_array(family):
    array = np.asarray(make_patterns(family, (8, 8), 21, pairs=True))
    np.testing.assert_allclose(array[0:20:2] + array[1::2], 1, atol=1e-6)
    assert all(as_pattern_set(form).pairs for form in (array, 2 * array - 1, 255 * array))
    assert not as_pattern_set(array[1:]).pairs


@pytest.mark.parametrize(
    ("family", "sequencies"),
    [
        ("hadamard", "00 07 03 04 01 06 02 05 70 77"),
        ("walsh", "00 01 10 11 02 20 12 21 22 03"),
        ("zigzag", "00 01 10 20 11 02 03 12 21 30"),
        ("cake-cutting", "00 01 10 02 20 11 03 30 04 40"),
        ("russian-doll", "00 01 10 11 02 20 03 30 12 21"),
        ("walsh-rows", "00 01 02 03 04 05 06 07 10 11"),
        ("sequency", "00 10 20 30 40 50 60 70 71 61"),
    ],
)
def test_the_first_patterns_of_each_hadamard_order(family, sequencies):
    rows = "11111111 11110000 11000011 11001100 10011001 10010110 10100101 10101010".split()  # noqa: SIM905
    walsh = np.array([[int(bit) for bit in row] for row in rows])
    expected = [walsh[int(i)][:, None] == walsh[int(j)] for i, j in sequencies.split()]
    np.testing.assert_array_equal(make_patterns(family, (8, 8), 10), expected)


@pytest.mark.parametrize("family", HADAMARD_FAMILIES)
def test_a_complete_hadamard_set_is_orthogonal_on_a_rectangle(family):
    rows = np.asarray(make_patterns(family, (4, 32), 128).signed()).reshape(128, 128)
    np.testing.assert_array_equal(rows @ rows.T, 128 * np.eye(128))


def test_an_order_of_the_users_own():
    natural = np.asarray(make_patterns("hadamard", (4, 4), 16))
    np.testing.assert_array_equal(hadamard_in_order((4, 4), [5, 0, 9]), natural[[5, 0, 9]])
    for order in ([1, 1], [16], [-1], [0.5]):
        with pytest.raises(ValueError, match="different whole numbers from 0 to 15"):
            hadamard_in_order((4, 4), order)


def test_fourier_patterns_step_their_phase_by_quarter_turns():
    spectra = np.fft.fft2(np.asarray(make_patterns("fourier", (9, 12), 6))[2:])
    np.testing.assert_allclose(
        np.angle(spectra[:, 0, 1], deg=True), [-45, 135, 45, -135], atol=1e-3
    )
    np.testing.assert_allclose(np.abs(spectra[:, 0, 1]), 9 * 12 / 4, rtol=1e-5)


def test_orthonormal_pink_parts_differ_by_orthogonal_fields():
    parts = np.asarray(make_patterns("orthonormal-pink", (8, 8), 128)).reshape(64, 2, 64)
    fields = parts[:, 0] - parts[:, 1]
    fields /= np.linalg.norm(fields, axis=1, keepdims=True)
    np.testing.assert_allclose(fields @ fields.T, np.eye(64), atol=0.01)


def test_a_larger_exponent_makes_coarser_speckle():
    sets = [np.asarray(make_patterns("pink", (32, 32), 8, exponent=e)) for e in (0, 1, 2)]
    changes = [np.abs(np.diff(each)).mean() for each in sets]
    assert changes[0] == pytest.approx(0.5, abs=0.03)
    assert changes[0] > 1.3 * changes[1] > 2 * changes[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("speckle", (8, 8), 4), "choose from multiscale, white"),
        (("walsh", (54, 98), 4), "32 x 64 or 64 x 128"),
        (("walsh", (8, 8), 65), "has 64 patterns"),
        (("white", (8, 0), 4), "rows and columns"),
        (("white", 8, 4), "rows and columns"),
        (("white", (8, 8), 0), "1 or more"),
        (("white", (8, 8), 2.5), "whole number"),
        (("white", (8, 8), 4, -1), "seed"),
        (("white", (2048, 2048), 10**6), r"20,971\.5 GB.*zigzag"),
    ],
)
def test_a_bad_request_is_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        make_patterns(*arguments)


@pytest.mark.parametrize("array", [np.ones((4, 16)), np.full((2, 4, 4), np.nan), "white"])
def test_a_bad_array_is_explained(array):
    with pytest.raises(ValueError, match="The patterns"):
        as_pattern_set(array)
