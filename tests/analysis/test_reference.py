"""Photographs are made with Pillow's perspective transform, which shares no code with ours."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ghostbench.analysis import attach_reference, export, score, solve, sweep
from ghostbench.analysis.reference.aligning import align
from ghostbench.reconstruction import Orientation, make_patterns
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.channels import Channel
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object
from ghostbench.training.measured import load_measured
from ghostbench.training.plan import TrainingPlan

SHAPE = 32, 48
PATTERNS = make_patterns("raster", SHAPE, 32 * 48)
OBJECT = load_object("astronaut")
TRUTH = resize(OBJECT, SHAPE)
SLANTED = np.array([(250, 90), (130, 20), (75, 120), (205, 185)], float)
"""Mirrored, turned and in perspective."""


def photograph(scene, outline=SLANTED):
    """A camera's linear values, with the scene's corners at `outline`."""
    terms, wanted = [], [(0, 0), (384, 0), (384, 256), (0, 256)]
    for (x, y), (u, v) in zip(outline, wanted, strict=True):
        terms += [[x, y, 1, 0, 0, 0, -x * u, -y * u], [0, 0, 0, x, y, 1, -x * v, -y * v]]
    numbers = np.linalg.solve(terms, np.ravel(wanted))
    source = Image.fromarray(resize(scene, (256, 384)).astype(np.float32))
    seen = source.transform((320, 240), Image.PERSPECTIVE, numbers, Image.BILINEAR, fillcolor=0.3)
    return (0.9 * np.asarray(seen) + np.random.default_rng(0).normal(0, 0.01, (240, 320))).clip(
        0, 1
    )


def saved(photo, path):
    Image.fromarray(np.rint(255 * photo ** (1 / 2.2)).astype(np.uint8)).save(path)
    return path


@pytest.fixture
def run(tmp_path):
    noise = np.random.default_rng(1).normal(0, 0.03, TRUTH.size)
    run = Run.from_readings(PATTERNS, PATTERNS.forward(TRUTH) + noise, 0.0)
    return save_run(replace(run, orientation=Orientation(90)), tmp_path / "run.h5")


def test_an_attached_photograph_is_the_truth_of_sweeps_datasets_and_training(run, cli, tmp_path):
    photo = saved(photograph(OBJECT), tmp_path / "photo.jpg")
    status, _, said = cli("edit", run.path, "--reference", photo)
    assert status == 0 and "mirrored" in said and "sRGB" in said
    run = load_run(run.path)
    assert score(TRUTH, run.truth).psnr > 28
    [result] = sweep(run, methods=["tv"], ratios=[1]).results
    swept = result.scores["psnr_db"], result.scores["ssim"]
    assert swept == pytest.approx(score(solve(run), run.turned_truth))
    export([run.path], tmp_path / "set.h5")
    with open_dataset(tmp_path / "set.h5") as dataset:
        np.testing.assert_array_equal(dataset.read("truth")[0], run.turned_truth)
    (folder := tmp_path / "runs").mkdir()
    for name in ("one", "two"):
        save_run(replace(run, label=name), folder / f"{name}.h5")
    taught = load_measured(TrainingPlan(data="runs", source=folder), print)
    np.testing.assert_array_equal(taught.truth[0], run.truth)
    assert np.corrcoef(taught.readings[0], PATTERNS.forward(run.truth))[0, 1] > 0.95
    assert "--force" in cli("edit", run.path, "--reference", photo)[2]


def test_a_reference_is_removed_but_never_a_projected_mask(run, cli, tmp_path):
    save_run(replace(run, truth=TRUTH), run.path, force=True)
    assert cli("edit", run.path, "--remove-reference")[0] == 0
    left = load_run(run.path)
    assert left.truth is None and left.raw.tobytes() == run.raw.tobytes()
    assert "no reference" in cli("edit", run.path, "--remove-reference")[2]
    mask = save_run(replace(run, truth=TRUTH, virtual=True), tmp_path / "mask.h5")
    assert "a mask" in cli("edit", mask.path, "--remove-reference")[2]


@pytest.mark.parametrize("count", [2, 3, 4])
def test_rough_points_are_refined(count):
    corners = np.array([(0, 0), (48, 32), (48, 0), (0, 32)])
    clicked = SLANTED[[0, 2, 1, 3]] + np.random.default_rng(count).normal(0, 2, (4, 2))
    found = align(TRUTH, photograph(OBJECT), np.c_[corners, clicked][:count])
    assert np.abs(found.outline - SLANTED).max() < 1.5  # Half a pixel of the picture.
    assert found.mirrored and not found.decoded


def test_a_failed_alignment_changes_nothing(run, tmp_path):
    right = saved(photograph(OBJECT), tmp_path / "right.png")
    for photo, points, cause in [
        (saved(photograph(load_object("camera")), tmp_path / "other.png"), None, "not be aligned"),
        (
            saved(photograph(OBJECT, np.add(SLANTED, (0, 85))), tmp_path / "cut.png"),
            None,
            "of the field",
        ),
        (saved(np.ones((50, 50)), tmp_path / "blank.png"), None, "blank"),
        (right, [(0, 0, 250, 90), (32, 48, 75, 120)], "not be aligned"),
        (right, [(0, 0, 1, 1), (5, 5, 9, 9), (9, 9, 30, 30)], "one line"),
        (right, [(0, 0, 1, 1)], "two or more"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attach_reference(run, photo, points)
    assert load_run(run.path).truth is None


def test_a_projected_mask_stays_the_truth_of_its_run(tmp_path):
    run = Run.from_readings(PATTERNS, PATTERNS.forward(TRUTH), 0.0)
    masked = replace(run, truth=TRUTH, virtual=True)
    with pytest.raises(ValueError, match="mask on the projector"):
        attach_reference(masked, saved(photograph(OBJECT), tmp_path / "photo.png"), force=True)


def test_a_similar_object_is_not_taken_for_the_same():
    with pytest.raises(ValueError, match="points"):
        align(resize(load_object("block_6"), SHAPE), photograph(load_object("block_8")))


def test_colours_go_to_their_channels(tmp_path):
    planes = np.array([OBJECT, OBJECT**2, OBJECT * np.linspace(0, 1, OBJECT.shape[1])])
    truth = np.array([resize(plane, SHAPE) for plane in planes])[[2, 0, 1]]
    channels = [Channel(name, "") for name in ("blue", "red", "green")]
    run = Run.from_readings(PATTERNS, PATTERNS.forward(truth).T, 0.0, channels=channels)
    photo = saved(np.dstack([photograph(plane) for plane in planes]), tmp_path / "colour.png")
    assert np.abs(attach_reference(run, photo).run.truth - truth / truth.max()).mean() < 0.03


def test_a_measured_run(cli, shared_data, tmp_path):
    source, path = shared_data / "measured/walsh64_text/usaf1_271125", tmp_path / "usaf.h5"
    cli(
        "import",
        f"{source}.txt",
        *["--patterns", "zigzag", "--size", "64", "--pairs", "--out"],
        path,
    )
    reference, outline = (
        np.load(f"{source}_reference.npy"),
        [(60, 90), (160, 20), (240, 115), (130, 190)],
    )
    photo = photograph((reference - reference.min()) / np.ptp(reference), outline)
    found = attach_reference(path, saved(photo, tmp_path / "photo.jpg")).alignment
    assert np.abs(found.outline - outline).max() < 1
