"""Trainings on what users really have, and what a resumed one must not lose."""

import numpy as np
import pytest
import torch
from PIL import Image

from ghostbench.models.cards import read_card, read_patterns, shipped_weights
from ghostbench.models.weights import load_network
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run
from ghostbench.training import PRESETS, TrainingPlan, loop, resume, train
from ghostbench.training.objects import load_objects
from ghostbench.training.outputs import checkpoint_path
from ghostbench.training.pattern_choice import fixed_patterns
from ghostbench.training.tasks.bound import BoundTask
from ghostbench.training.variation import ObjectSampler

SMALL = "--size", "8", "--count", "16"


class Stop(Exception):
    pass


def stop_halfway(report):
    if report.fraction > 0.5:
        raise Stop


@pytest.fixture
def half_trained(out, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_REPORTS", 0)

    def begin(plan):
        with pytest.raises(Stop):
            train(plan, out, stop_halfway)

    return begin


def save_patterns(path, count, seed=0):
    patterns = make_patterns("white", (8, 8), count, seed)
    save_run(Run.from_readings(patterns, np.ones(count)), path, force=True)
    return np.asarray(patterns)


def test_a_resumed_fine_tuning_validates_on_the_same_scans(tiny, out, half_trained):
    plan = tiny.replace(network="hed", fine_tune=True, learning_rate=1e-9)
    half_trained(plan)
    losses = [entry.validation for entry in resume(out).history]
    assert losses == pytest.approx([losses[0]] * len(losses), rel=1e-3)


def test_a_resumed_training_keeps_its_gains_on_harder_validation_data(
    tiny, out, half_trained, monkeypatch
):
    half_trained(tiny.replace(learning_rate=3e-4))
    validate = BoundTask.validate
    monkeypatch.setattr(BoundTask, "validate", lambda t: (9 * validate(t)[0], validate(t)[1]))
    resume(out)
    assert read_card(out).training[0]["steps"] > 6


def test_a_resume_after_a_crash_keeps_the_better_weights(tiny, out, half_trained):
    half_trained(tiny.replace(learning_rate=3e-4))
    older = checkpoint_path(out).read_bytes()
    resume(out)
    best = out.read_bytes()
    checkpoint_path(out).write_bytes(older)
    with pytest.raises(Stop):
        resume(out, stop_halfway)
    assert out.read_bytes() == best


def test_a_resumed_decoder_keeps_its_patterns(tiny, tmp_path, out, half_trained):
    first = save_patterns(tmp_path / "scan.h5", 20)
    half_trained(tiny.replace(patterns_from=tmp_path / "scan.h5"))
    save_patterns(tmp_path / "scan.h5", 24, seed=1)
    resume(out)
    np.testing.assert_array_equal(read_patterns(out), first)
    assert read_card(out).training[0]["steps"] > 6


def test_the_file_holds_the_best_weights_while_the_training_runs(tiny, out, monkeypatch):
    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_REPORTS", 0)
    steps = []
    train(tiny, out, lambda r: r.history and steps.append(read_card(out).training[0]["steps"]))
    assert steps[0] == 0 < steps[-1]


def test_a_training_that_gains_nothing_says_so(cli, out):
    options = "--objects", "20", "--steps", "6", "--batch", "4", "--learning-rate", "1"
    assert "No step did better" in cli("train", *SMALL, *options, "--out", out)[2]


def test_the_network_to_fine_tune_is_that_of_the_file(cli, out):
    options = "--objects", "8", "--steps", "1", "--out", out
    assert cli("train", "--start-from", shipped_weights("hed")[0], *SMALL, *options)[0] == 0
    assert read_card(out).network == "hed"


def test_learned_patterns_can_fill_in_for_each_missing_reading(tiny, out):
    train(tiny.replace(patterns="learned"), out)
    assert torch.linalg.matrix_rank(load_network(out).moments.double(), rtol=1e-6) == 24


def test_a_run_gives_all_its_patterns_unless_fewer_are_asked(tmp_path):
    save_patterns(tmp_path / "scan.h5", 60)
    plan = PRESETS["dnn-paper"].plan.replace(patterns_from=tmp_path / "scan.h5")
    assert [len(fixed_patterns(plan.replace(ratio=r))) for r in (None, 0.5)] == [60, 32]
    with pytest.raises(ValueError, match="another size"):
        fixed_patterns(plan.replace(size=(16, 16)))


def objects_of(folder, picture):
    folder.mkdir()
    for index in range(3):
        Image.fromarray(picture).save(folder / f"{index}.tif")
    return load_objects(TrainingPlan(data="folder", source=folder), (16, 16), 3, (1,), print)


def test_a_cameras_ten_bits_give_the_objects_that_eight_do(tmp_path):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    camera = objects_of(tmp_path / "camera", ramp.astype(np.uint16) * 4)
    np.testing.assert_array_equal(camera.training[0], ramp)
    with pytest.raises(ValueError, match=r"0\.tif, are black all over"):
        objects_of(tmp_path / "blank", 0 * ramp)


def test_a_decoder_sees_a_folders_objects_mostly_in_place(tmp_path):
    objects = objects_of(tmp_path / "parts", np.pad(np.full((4, 4), 255, np.uint8), 6))
    torch.manual_seed(0)
    drawn = ObjectSampler(objects, (16, 16), True, torch.device("cpu")).draw(200)[:, 0].sum(1)
    offsets = (drawn @ torch.arange(16.0) / drawn.sum(1) - 7.5).abs()
    assert offsets.median() < 1e-3
    assert 0.2 < offsets.max() < 1.5


def test_what_the_program_wrote_is_used_or_named_for_what_it_is(cli, tmp_path, out, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("collect", *SMALL, "--samples", "6", "--out", "campaign")
    cli("export", "campaign", "--out", "pictures")
    for data, source, advice in (
        ("runs", "campaign", "ghostbench export"),
        ("dataset", "campaign", "ghostbench export"),
        ("folder", "pictures", "set data to dataset"),
    ):
        assert advice in cli("train", "--data", data, "--source", source, "--out", out)[2]
    for name in ("box", "nupt"):
        cli("scan", *SMALL, "--object", name, "--out", f"runs/{name}.h5")
    cli("export", "runs", "--out", "runs/all.h5")
    assert cli("train", "--data", "runs", "--source", "runs", "--steps", "1", "--out", out)[0] == 0
    assert len(fixed_patterns(TrainingPlan(patterns_from="runs/all.h5"))) == 16
