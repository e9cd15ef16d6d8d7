import numpy as np

from ghostbench.reconstruction import Reconstructor
from ghostbench.storage.datasets import open_dataset


def error(dataset, weights):
    """Mean squared error with the best gain for each image, so that units play no part."""
    solver = Reconstructor(dataset.patterns, "decoder", weights)
    errors = []
    for sample in dataset:
        image, truth = solver.solve(sample["readings"], sample["dark"]), sample["truth"]
        errors.append(np.mean((image * np.vdot(image, truth) / np.vdot(image, image) - truth) ** 2))
    return np.mean(errors)


def test_a_network_tuned_on_a_poor_bench_beats_the_shipped_one_there(cli, tmp_path):
    campaign, data, tuned = (
        tmp_path / "campaign",
        tmp_path / "set.h5",
        tmp_path / "tuned.safetensors",
    )
    bench = "--preset", "digits-0.8", "--sim", "defocus=4,uneven=0.8"
    training = "--network", "decoder", "--fine-tune", "--steps", 100, "--device", "cpu"
    for command in (
        ("collect", "--out", campaign, "--objects", "glyphs", "--samples", 1000, *bench),
        ("export", campaign, "--out", data),
        ("train", "--data", "dataset", "--source", data, "--out", tuned, *training),
    ):
        status, _, said = cli(*command)
        assert status == 0, said
    with open_dataset(data, "test") as held_out:
        assert len(held_out) == 100
        assert error(held_out, tuned) < 0.7 * error(held_out, None)
