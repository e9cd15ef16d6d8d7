from pathlib import Path

import numpy as np
import pytest
import torch

from ghostbench.drivers.simulation import SimulationSettings, simulate_readings
from ghostbench.drivers.simulation.scenes import generate_glyph, generate_scene
from ghostbench.models.cards import Card, read_card, read_patterns, shipped_weights
from ghostbench.models.weights import build_network, load_network, serialize
from ghostbench.reconstruction import make_patterns, reconstruct, reconstruct_edges
from ghostbench.storage import Run, save_run
from ghostbench.storage.images import resize, save_image
from ghostbench.training import PRESETS, TrainingPlan, can_resume, loop, resume, train
from ghostbench.training.checkpoint import read_checkpoint


class Stop(Exception):
    pass


def stop_at(fraction):
    def listener(report):
        if report.fraction >= fraction:
            raise Stop

    return listener


@pytest.mark.parametrize("network", ["decoder", "dnn", "hed", "unrolled"])
def test_each_network_learns_and_its_file_is_ready_to_use(tiny, out, network):
    report = train(tiny.replace(network=network, steps=30), out)
    patterns = make_patterns("pink", (12, 16), 24)
    readings = patterns.forward(generate_scene((12, 16), np.random.default_rng(1)))
    solve = reconstruct_edges if network == "hed" else reconstruct
    best = min(losses.validation for losses in report.history)
    assert best < report.history[0].validation
    assert read_card(out).training[0]["validation_loss"] == best
    assert report.pictures.shape[1:] == (2, 12, 16)
    assert solve(patterns, readings, method=network, weights=out).std() > 0
    assert list(out.parent.iterdir()) == [out]


def test_a_decoder_learns_binary_patterns_and_carries_them(tiny, out):
    train(
        tiny.replace(patterns="learned", learning_rate=0.01, steps=60, objects=300, batch=32), out
    )
    learned = read_patterns(out)
    assert set(np.unique(learned)) == {0, 1}
    assert (learned != np.asarray(make_patterns("pink", (12, 16), 24))).any()
    assert reconstruct(learned, learned.sum((1, 2)), method="decoder", weights=out).mean() > 0


@pytest.mark.parametrize("network", ["dnn", "unrolled"])
def test_a_cancelled_training_resumes_where_it_stopped(tiny, out, monkeypatch, network):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_REPORTS", 0)
    plan = tiny.replace(network=network)
    with pytest.raises(Stop):
        train(plan, out, stop_at(0.5))
    first = read_checkpoint(out.with_suffix(".checkpoint"))
    with pytest.raises(FileExistsError, match="unfinished"):
        train(plan, out)
    with pytest.raises(Stop):
        resume(out, stop_at(0.5))
    again = read_checkpoint(out.with_suffix(".checkpoint"))
    assert first.standing.step == again.standing.step == 6
    torch.testing.assert_close(again.tensors, first.tensors)
    assert again.optimizer["steps"] == first.optimizer["steps"]
    steps = [losses.step for losses in resume(out).history]
    assert steps == sorted(set(steps)) and {0, 6, 12} <= set(steps)
    assert not can_resume(out)


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_unrolled_network_can_be_fine_tuned(tiny, out, version):
    old = Path(__file__).parents[1] / "models/fixtures" / f"version_{version}_unrolled.safetensors"
    history = train(tiny.replace(network="unrolled", start_from=old), out).history
    assert history[-1].validation < history[0].validation
    assert read_card(out).architecture == read_card(old).architecture
    patterns = make_patterns("pink", (12, 16), 24)
    assert reconstruct(patterns, np.arange(24.0), method="unrolled", weights=out).std() > 0


def test_a_training_reaches_the_prior_of_every_round(tiny, tmp_path, out):
    card = Card("unrolled", {"rounds": 3, "widths": [4, 6, 8], "shared": False})
    torch.manual_seed(0)
    (start := tmp_path / "start.safetensors").write_bytes(serialize(build_network(card), card))
    train(tiny.replace(network="unrolled", start_from=start), out)
    network = load_network(out)
    exits = [prior.exit.weight for prior in (*network.early_priors, network.prior)]
    assert len({weights.sum().item() for weights in exits} - {0}) == 3


def test_fine_tuning_on_runs_learns_a_misaligned_bench(tmp_path, out):
    rng, shape = np.random.default_rng(0), (54, 98)
    patterns = make_patterns("pink", shape, 42)
    truth = np.array([resize(generate_glyph((28, 28), rng), shape) for _ in range(44)])
    scans = simulate_readings(patterns, np.roll(truth, 12, 2), SimulationSettings(uneven=0.6))
    for index in range(36):
        run = Run.from_readings(
            patterns, scans.readings[index], scans.dark[index], truth=truth[index]
        )
        save_run(run, tmp_path / "runs" / f"{index}.h5")
    train(
        TrainingPlan(data="runs", source=tmp_path / "runs", fine_tune=True, steps=30, batch=16), out
    )

    def likeness(weights):
        images = [
            reconstruct(patterns, readings, method="decoder", dark=dark, weights=weights)
            for readings, dark in zip(scans.readings[36:], scans.dark[36:], strict=True)
        ]
        return np.corrcoef(np.ravel(images), truth[36:].ravel())[0, 1]

    assert likeness(out) > likeness(None) + 0.2
    shipped, tuned = read_card(out).training
    assert shipped in [read_card(path).training[0] for path in shipped_weights("decoder")]
    assert tuned["plan"]["source"] == "runs"


def test_it_trains_on_a_folder_of_images_for_the_patterns_of_a_run(tmp_path, out):
    rng, patterns = np.random.default_rng(0), make_patterns("white", (8, 8), 10, seed=5)
    save_run(Run.from_readings(patterns, np.arange(4.0)), tmp_path / "stopped.h5")
    for index in range(5):
        save_image(tmp_path / "images" / f"{index}.png", generate_scene((20 + index, 30), rng))
    source, run = tmp_path / "images", tmp_path / "stopped.h5"
    train(TrainingPlan(data="folder", source=source, patterns_from=run, steps=2, batch=2), out)
    np.testing.assert_array_equal(read_patterns(out), np.asarray(patterns))
    assert read_card(out).training[0]["data"] == "5 images from a folder"


def test_the_digit_papers_recipe_runs(shared_data, out):
    plan = PRESETS["dnn-paper"].plan.replace(source=shared_data / "mnist", size=(12, 16), steps=30)
    history = train(plan, out).history
    assert history[-1].validation < 0.8 * history[0].validation
    assert read_card(out).architecture["rank"] == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"count": 5, "ratio": 0.1}, "keep one"),
        ({"data": "folder"}, "give it as the source"),
        ({"source": "pictures"}, "set data to"),
        ({"data": "runs", "source": ".", "count": 9}, "its own patterns"),
        ({"published": True}, "hed or dnn"),
        ({"count": 50, "fine_tune": True}, "knows only its own"),
        ({"count": 5000, "size": (8, 8)}, "train unrolled"),
        ({"data": "mnist", "source": "nowhere"}, "download"),
        ({"data": "runs", "source": "nowhere"}, "ghostbench collect"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_and_leaves_no_file(out, changes, message):
    with pytest.raises(ValueError, match=message):
        train(TrainingPlan(**changes), out)
    assert not list(out.parent.iterdir())
