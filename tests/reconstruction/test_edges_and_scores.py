import math

import numpy as np
import pytest
from scipy import ndimage

from ghostbench.reconstruction import edges_of_image, make_patterns, reconstruct, reconstruct_edges
from ghostbench.reconstruction import scores as s
from ghostbench.reconstruction.catalog import SHIFTS

SCENE = np.zeros((16, 24))
SCENE[4:12, 3:10] = SCENE[7:12, 10:20] = 1
EDGES = s.true_edges(SCENE)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize(
    ("method", "count", "snr"),
    [("ggi", 6000, 2), ("ssgi", 16000, 4), ("spsgi", 6000, 2), ("cgei", 2400, 8)],
)
def test_shifted_patterns_give_the_outline(method, count, snr, pairs):
    patterns = make_patterns("white", SCENE.shape, count * (1 + pairs), pairs=pairs, shifts=method)
    readings = 1e-6 * patterns.forward(SCENE)[:-1] + 3
    readings[4] = np.nan
    edges = reconstruct_edges(patterns, readings, method)
    assert edges.min() >= 0 and edges.max() == 1
    assert s.edge_snr(edges, EDGES) > snr


@pytest.mark.parametrize("method", SHIFTS)
def test_a_shifted_method_refuses_other_sets_and_waits_for_a_whole_group(method):
    with pytest.raises(ValueError, match=f"shifts={method}"):
        reconstruct_edges(make_patterns("white", (8, 8), 24), np.ones(24), method)
    patterns = make_patterns("white", (8, 8), 24, shifts=method)
    assert not reconstruct_edges(patterns, [1.0, 2.0], method).any()


def test_sobel_draws_the_true_edges_in_any_unit():
    patterns = make_patterns("white", SCENE.shape, 200)
    edges = reconstruct_edges(patterns, 1e-9 * patterns.forward(SCENE), "sobel")
    assert s.edge_f1(edges, EDGES) > 0.97
    assert not edges_of_image(np.ones((5, 5)), "sobel").any()
    with pytest.raises(ValueError, match="use hed or sobel"):
        edges_of_image(SCENE, "ggi")


def test_true_edges_follow_their_definition_on_a_stack():
    stack = np.random.default_rng(0).random((2, 9, 7))
    expected = [np.hypot(ndimage.sobel(x, 0), ndimage.sobel(x, 1)) / 4 > 0.5 for x in stack]
    np.testing.assert_array_equal(s.true_edges(stack), expected)


def test_image_scores_have_their_known_values():
    truth = np.array([[0.0, 0, 1, 1]])
    assert s.mse([[-5, 0.2, 1, 7]], truth) == pytest.approx(0.01)
    assert s.psnr([[0, 0.2, 1, 1]], truth) == pytest.approx(20)
    assert s.psnr(truth, truth) == math.inf
    assert s.contrast_to_noise([[-3, 3, 6, 14]], truth) == pytest.approx(2)
    assert s.edge_snr([[0, 0.2, 0.5, 0.7]], truth) == pytest.approx(5)
    assert s.edge_f1([[0, 0.9, 0.9, 0.9]], truth) == pytest.approx(0.8)
    assert s.ssim(SCENE, SCENE) == pytest.approx(1)
    assert s.ssim(np.full((12, 12), 0.2), np.full((12, 12), 0.4)) == pytest.approx(0.1601 / 0.2001)
    assert s.ssim(1 - SCENE, SCENE) < 0
    with pytest.raises(ValueError, match="resize the truth"):
        s.psnr(SCENE, SCENE.T)


@pytest.mark.parametrize("pairs", [False, True])
def test_scores_without_truth_tell_a_picture_from_a_fit_to_noise(pairs):
    patterns = make_patterns("white", SCENE.shape, 256 * (1 + pairs), pairs=pairs)
    readings = patterns.forward(SCENE) + 9
    shuffled = np.random.default_rng(0).permutation(readings)
    assert s.explained(patterns, readings, 5 * SCENE) == pytest.approx(1)
    assert s.explained(patterns, readings, np.ones_like(SCENE)) == 0
    assert s.explained(patterns, readings, SCENE[::-1, ::-1]) < 0.5
    assert math.isnan(s.explained(patterns, readings[:2], SCENE))
    assert s.explained(patterns, shuffled, reconstruct(patterns, shuffled, "linear", noise=0)) > 0.9
    assert s.held_out(patterns, shuffled, "linear", noise=0) < 0.2
    assert s.held_out(patterns, readings) > 0.95
