import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from ghostbench.models.cards import (
    NETWORKS,
    SHIPPED,
    Card,
    find_weights,
    read_card,
    read_patterns,
    shipped_weights,
)
from ghostbench.models.decoder import Decoder, LearnedPatterns
from ghostbench.models.hed import Hed
from ghostbench.models.weights import load_network, serialize
from ghostbench.reconstruction import make_patterns, reconstruct, reconstruct_edges

SIZES = {"count": 3, "shape": [5, 7], "grid": [5, 7], "width": 8, "depth": 1}
CARD = Card("decoder", SIZES, pattern_family="custom", pattern_shape=[3, 5, 7])


@pytest.mark.parametrize("binary", [True, False])
def test_a_file_gives_back_its_network_card_and_patterns(tmp_path, binary):
    patterns = np.random.default_rng(0).random((3, 5, 7), np.float32)
    patterns = patterns.round() if binary else patterns
    network, path = Decoder(**SIZES), tmp_path / "é net.safetensors"
    path.write_bytes(serialize(network, CARD, patterns))
    inputs = torch.rand(2, 3), torch.ones(2), torch.zeros(3, 35)
    assert read_card(path) == CARD
    np.testing.assert_array_equal(read_patterns(path), patterns)
    torch.testing.assert_close(load_network(path)(*inputs), network(*inputs), atol=2e-3, rtol=0)


def with_card(**changes):
    metadata = {"ghostbench": json.dumps(asdict(CARD) | changes)}
    return safetensors.numpy.save({"weight": np.zeros(2, np.float32)}, metadata)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "damaged or not a safetensors"),
        (b"\x80\x04 a pickle, as torch.save writes", "damaged or not a safetensors"),
        (with_card()[:-3], "damaged or not a safetensors"),
        (safetensors.numpy.save({"weight": np.zeros(2)}), "no readable ghostbench card"),
        (with_card(network="other"), "no readable ghostbench card"),
        (with_card(format_version=5), "format version 5"),
        (with_card(), "do not fit its card"),
        (with_card(architecture=SIZES | {"width": 10**6}), "do not fit its card"),
    ],
    ids=["empty", "pickle", "cut", "foreign", "unknown", "newer", "mismatched", "huge"],
)
def test_a_bad_file_is_refused_with_its_reason(tmp_path, content, message):
    path = tmp_path / "bad.safetensors"
    path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        load_network(path)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_unrolled_network_gives_what_it_gave_in_its_release(version):
    path = Path(__file__).parent / "fixtures" / f"version_{version}_unrolled.safetensors"
    patterns = make_patterns("zigzag", (16, 16), 100)
    readings = patterns.forward(np.tri(16)) + np.sin(np.arange(100) ** 2)
    image, edges = np.load(path.with_suffix(".npy"))
    options = {"method": "unrolled", "dark": 0.0, "weights": path}
    np.testing.assert_allclose(reconstruct(patterns, readings, **options), image, atol=1e-3)
    np.testing.assert_allclose(reconstruct_edges(patterns, readings, **options), edges, atol=1e-3)


def test_a_listing_skips_other_networks_and_damaged_files(tmp_path):
    (tmp_path / "mine.safetensors").write_bytes(with_card())
    (tmp_path / "edges.safetensors").write_bytes(with_card(network="hed"))
    (tmp_path / "cut.safetensors").write_bytes(b"x")
    assert find_weights(tmp_path, "decoder") == {tmp_path / "mine.safetensors": CARD}


def test_the_shipped_weights_are_small_and_say_how_they_were_trained():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 30e6
    for network in NETWORKS:
        cards = [read_card(path) for path in shipped_weights(network)]
        assert {card.network for card in cards} == {network}
        assert all(card.expects and card.training[-1]["steps"] > 0 for card in cards)


@pytest.mark.parametrize("options", [{}, {"sharp": False, "enlarge": 32}])
def test_hed_has_five_sides_and_a_fusion_at_the_images_size(options):
    logits = Hed([2] * 5, **options).logits(torch.rand(1, 1, 13, 21))
    assert logits.shape == (1, 6, 13, 21)
    torch.testing.assert_close(logits[:, 5], logits[:, :5].mean(1))


def test_learned_patterns_are_binary_and_still_pass_a_gradient():
    learned = LearnedPatterns(torch.rand(3, 8, 8).round(), (4, 4))
    patterns = learned()
    patterns.sum().backward()
    assert set(patterns.unique().tolist()) == {0, 1}
    assert learned.field.grad.min() > 0
