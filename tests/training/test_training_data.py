import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.drivers.simulation.scenes import generate_scene, generate_training_scene
from ghostbench.reconstruction import make_patterns
from ghostbench.reconstruction.gaussian import GaussianModel
from ghostbench.training.objects import load_objects
from ghostbench.training.operators import Operators
from ghostbench.training.plan import TrainingPlan
from ghostbench.training.tasks.task import Materials, around_faint_steps, edge_labels, step_labels


@given(rows=st.integers(8, 70), columns=st.integers(8, 70), seed=st.integers(0, 10**6))
def test_a_scene_has_its_size_spans_black_to_white_and_follows_its_seed(rows, columns, seed):
    first, second = (generate_scene((rows, columns), np.random.default_rng(seed)) for _ in "ab")
    assert (first.shape, first.min(), first.max()) == ((rows, columns), 0, 1)
    np.testing.assert_array_equal(first, second)


def test_processes_train_on_different_scenes_and_validate_on_the_same():
    first, second = (
        Materials(
            TrainingPlan(), torch.device("cpu"), None, None, 1, rank, lambda *_: None
        ).sampler((16, 16), 10)[0]
        for rank in (0, 1)
    )
    assert not torch.equal(first.pool, second.pool)
    assert torch.equal(first.validation, second.validation)


def test_validation_scenes_stay_the_same_so_that_trainings_compare():
    objects = load_objects(TrainingPlan(), (8, 8), 1000, (1, 0), lambda *_: None)
    scene = generate_training_scene((8, 8), np.random.default_rng((0, 48)))
    np.testing.assert_allclose(objects.validation[48] / 255, scene, atol=1 / 255)


def test_training_labels_are_the_edges_that_are_scored():
    from ghostbench.reconstruction.scores import true_edges

    rng = np.random.default_rng(0)
    scenes = np.array([generate_scene((24, 31), rng) > 0.5 for _ in range(8)], np.float32)
    labels = edge_labels(torch.from_numpy(scenes)[:, None])[:, 0]
    np.testing.assert_array_equal(labels, [true_edges(scene) for scene in scenes])


def test_mnist_training_needs_no_test_split_and_keeps_its_validation_apart(shared_data, tmp_path):
    for path in (shared_data / "mnist").glob("train-*"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    plan = TrainingPlan(data="mnist", source=tmp_path, realistic=False)
    objects = load_objects(plan, (28, 28), 0, (1, 0), lambda done, total: None)
    assert (len(objects.training), len(objects.validation)) == (58_000, 2000)
    assert not set(map(bytes, objects.training)) & set(map(bytes, objects.validation))


@pytest.mark.parametrize(
    ("family", "count", "dark"),
    [
        ("white", 100, 0.0),
        ("pink", 100, 0.0),
        ("pink", 100, None),
        ("zigzag", 300, 0.0),
        ("fourier", 600, 0.0),
    ],
)
def test_training_takes_the_same_data_step_as_inference(family, count, dark):
    shape, rng = (16, 32), np.random.default_rng(3)
    patterns = make_patterns(family, shape, count, pairs=family == "zigzag")
    seen = generate_scene(shape, rng) + 0.2 * rng.standard_normal(shape)
    model = GaussianModel(patterns)
    fit, power = model.fit(patterns.forward(seen), dark), model.operator.row_power
    operators = Operators.of([patterns], [dark is not None], torch.device("cpu"))
    start = torch.rand(1, 1, *shape, generator=torch.Generator().manual_seed(0))
    estimate = operators.estimate(operators.forward(torch.tensor(seen).float()[None, None]))
    ratio = 2.0 ** round(np.log2(0.3 * power))
    stepped = start + estimate.change(start, torch.tensor([ratio / power]).float())
    np.testing.assert_allclose(stepped[0, 0], fit.step(start[0, 0].numpy(), ratio), atol=0.02)
    if not patterns.pairs:  # There the noise is measured from the pairs' sums.
        assert estimate.spread.item() == pytest.approx(fit.spread, rel=0.3)
        assert np.log2(estimate.ratio.item() * power / fit.ratio) == pytest.approx(0, abs=1.2)


def test_a_step_is_labelled_at_any_height_and_noise_and_slopes_are_not():
    square, ramp = torch.zeros(1, 1, 32, 32), torch.linspace(0, 1, 32).expand(1, 1, 32, 32)
    square[..., 4:12, 5:15] = 1
    both = square + square.flip(-2)
    assert torch.equal(step_labels(square + 0.1 * square.flip(-2)), edge_labels(both))
    noise = torch.randn(1, 1, 32, 32, generator=torch.Generator().manual_seed(0))
    assert step_labels(noise).mean() < 0.01 and not step_labels(ramp)[..., 2:-2].any()


def test_a_faint_defect_is_marked_and_a_mask_is_not():
    part = torch.zeros(1, 1, 32, 32)
    part[..., 3:29, 3:29] = 1
    assert not around_faint_steps(part).any()
    part[..., 14:18, 14:18] = 0.85
    around = around_faint_steps(part)
    assert around[..., 14:18, 14:18].all() and around.sum() == around[..., 11:21, 11:21].sum()
