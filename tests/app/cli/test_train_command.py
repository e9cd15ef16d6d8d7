import json

TINY = ["--size", "8", "--objects", "20", "--batch", "4", "--steps", "3"]


def test_it_trains_prints_the_card_and_never_overwrites_unasked(cli, tmp_path):
    out = tmp_path / "net.safetensors"
    status, printed, said = cli("train", *TINY, "--ratio", "0.25", "--out", out)
    assert (status, printed.strip()) == (0, str(out))
    assert "step 3: loss" in said
    assert json.loads(cli("train", "--card", out)[1])[out.name]["pattern_shape"] == [16, 8, 8]
    before = out.read_bytes()
    status, _, said = cli("train", *TINY, "--out", out)
    assert status == 1 and "--force" in said and out.read_bytes() == before


def test_mnist_is_not_fetched_unasked(cli, tmp_path):
    status, _, said = cli("train", "--preset", "quick-decoder", "--out", tmp_path / "n.safetensors")
    assert status == 1 and "download" in said


def test_a_resumed_training_takes_no_new_settings(cli, tmp_path):
    status, _, said = cli("train", "--resume", tmp_path / "n.safetensors", "--minutes", "5")
    assert status == 1 and "keeps its plan" in said


def test_a_decoder_takes_the_scan_that_has_the_same_options(cli, tmp_path):
    options = ["--patterns", "pink", "--size", "16", "--ratio", "0.2", "--pairs"]
    weights, run = tmp_path / "net.safetensors", tmp_path / "run.h5"
    assert cli("train", *TINY, *options, "--network", "decoder", "--out", weights)[0] == 0
    assert cli("scan", *options, "--out", run)[0] == 0
    method = ["--method", "decoder", "--weights", weights]
    status, _, said = cli("reconstruct", run, *method, "--out", tmp_path / "image.npy")
    assert status == 0, said
