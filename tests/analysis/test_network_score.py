from ghostbench.analysis.network_score import score_network
from ghostbench.models.cards import Card


def test_an_untrained_network_scores_below_tv_on_the_test_samples(cli, tmp_path):
    import torch

    from ghostbench.models.weights import build_network, serialize

    campaign, dataset = tmp_path / "campaign", tmp_path / "set.h5"
    scans = "--objects", "scenes", "--samples", "20", "--size", "16", "--count", "128"
    assert cli("collect", "--out", campaign, *scans)[0] == 0
    assert cli("export", campaign, "--out", dataset)[0] == 0
    torch.manual_seed(0)
    card = Card("unrolled", {"rounds": 1, "widths": [4, 4, 4]})
    (weights := tmp_path / "raw.safetensors").write_bytes(serialize(build_network(card), card))
    found = score_network(weights, dataset)
    assert found.network < found.classic > 15
    assert str(found).startswith("On 2 test samples: PSNR")
