from concurrent.futures import CancelledError
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import pytest

from ghostbench.analysis import export
from ghostbench.common.child import in_child
from ghostbench.reconstruction import make_patterns, reconstruct
from ghostbench.resources import TARGETS
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.images import read_image, resize

LETTER = resize(read_image(TARGETS / "letter_f.png"), (12, 16))
PATTERNS = make_patterns("white", LETTER.shape, 192)
READINGS = PATTERNS.forward(LETTER) + 2


@pytest.fixture
def saved(tmp_path):
    def save(name, patterns=PATTERNS, readings=READINGS, **fields):
        run = Run.from_readings(patterns, readings, 2.0, **{"unit": "W"} | fields)
        return save_run(run, tmp_path / "runs" / f"{name}.h5").path

    return save


@pytest.mark.parametrize("name", ["set.h5", "set.npz", "set.mat", "set"])
def test_a_sample_holds_the_run_its_images_and_its_provenance(saved, tmp_path, name):
    known = saved("known", label="=1+1", notes="<b>", truth=LETTER, source="simulated")
    saved("unknown", readings=READINGS[:100], label="../x", status="stopped")
    exported = export(
        [tmp_path / "runs"],
        tmp_path / name,
        methods=("tv", "dgi"),
        ratios=(0.25, 1),
        validation=0,
        test=0,
    )
    assert "2 samples (2 train, 0 validation, 0 test)" in str(exported)
    first, second = open_dataset(*exported.paths)
    assert (first["label"], first["notes"], second["label"]) == ("=1+1", "<b>", "../x")
    assert (first["origin"], first["source"], first["dark"]) == ("known.h5", "simulated", 2)
    assert datetime.fromisoformat(first["started"]) == load_run(known).started
    np.testing.assert_array_equal(first["readings"], READINGS)
    np.testing.assert_allclose(first["image_tv_192"], LETTER, atol=0.15)
    fewer = reconstruct(PATTERNS, READINGS[:48], "dgi", dark=2.0)
    np.testing.assert_allclose(first["image_dgi_48"], fewer, atol=np.ptp(fewer) / 250)
    assert first["edges"].any() and first["has_truth"] and not second["has_truth"]
    assert np.isfinite(second["readings"]).tolist() == [True] * 100 + [False] * 92


def test_scans_of_one_object_share_a_split(saved, tmp_path):
    saved("a", label="Key")
    saved("b", label=" key ", truth=LETTER)
    saved("c", label="another name", truth=LETTER)
    saved("d", readings=[READINGS[::-1]] * 3)
    saved("e", label="7", object_id="mnist-train-1")
    saved("f", label="7", object_id="mnist-train-2")
    seen = set()
    for seed in range(4):
        export(
            [tmp_path / "runs"],
            tmp_path / f"{seed}.npz",
            methods=(),
            validation=0.25,
            test=0.25,
            seed=seed,
        )
        dataset = open_dataset(tmp_path / f"{seed}.npz")
        objects, splits = dataset.read("object").tolist(), dataset.read("split").tolist()
        assert [objects.count(name) for name in objects] == [3] * 6 + [1, 1]
        assert len(set(zip(objects, splits, strict=True))) == 4
        seen.add(tuple(splits))
    assert len(seen) > 1


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("family", ["white", "zigzag"])
def test_unlabelled_repeats_are_known_by_their_readings(saved, tmp_path, family, noise):
    random, patterns = np.random.default_rng(0), make_patterns(family, (16, 16), 256)
    for name in ("letter_f", "block_3", "block_8", "camera", "astronaut"):
        clean = patterns.forward(resize(read_image(TARGETS / f"{name}.png"), (16, 16)))
        # As taken first, under a dimmer lamp, and stopped early.
        for take, (gain, count) in enumerate([(1, 256), (0.7, 256), (1, 200)]):
            sigma = noise * clean[1:].std()
            readings = gain * clean[:count] + 2 + random.normal(0, sigma, count)
            fields = {"given_noise": sigma or None}
            if name == "camera":
                fields |= {"label": f"y{take}", "plan": {"import": {"file": f"y{take}.txt"}}}
            elif (name, take) == ("astronaut", 0):
                fields |= {"label": "face"}
            saved(f"{name}-{take}", patterns, readings, **fields)
    exported = export([tmp_path / "runs"], tmp_path / "set.npz", methods=())
    dataset = open_dataset(*exported.paths)
    shown = [origin.split("-")[0] for origin in dataset.read("origin")]
    assert len(set(dataset.read("object"))) == 5
    assert len(set(zip(shown, dataset.read("object"), dataset.read("split"), strict=True))) == 5
    assert "share its split: 14." in str(exported)


def test_pattern_sets_and_units_are_never_mixed(saved, tmp_path):
    other = make_patterns("white", LETTER.shape, 192, seed=1)
    paths = [saved("a", label="key"), saved("b", other, label="key"), saved("c", unit="V")]
    with pytest.raises(ValueError, match=r"a\.h5 and b\.h5 have different sets of 192 white"):
        export(paths[:2], tmp_path / "set.h5")
    with pytest.raises(ValueError, match=r"a\.h5 is in W and c\.h5 in V"):
        export(paths[::2], tmp_path / "set.h5")
    exported = export(paths, tmp_path / "set.h5", separate=True)
    first, second, third = (open_dataset(path) for path in exported.paths)
    assert (second.patterns.checksum, third.unit) == (other.checksum, "V")
    assert first[0]["split"] == second[0]["split"] != third[0]["split"]


def test_a_dataset_converts_and_merges_with_runs(saved, tmp_path):
    export(
        [saved("a", label="key", truth=LETTER, plan={"seed": 1})],
        tmp_path / "old.mat",
        dataset=True,
    )
    later = saved("b", label="Key", plan={"seed": 2})
    export([later, tmp_path / "old.mat", later], tmp_path / "new.h5")
    merged = open_dataset(tmp_path / "new.h5")
    assert merged.read("object").tolist() == ["key", "key"]
    assert [merged.info["setups"][i]["plan"]["seed"] for i in merged.read("setup")] == [2, 1]


def test_mistakes_are_named_and_no_run_is_replaced(saved, tmp_path):
    path, other = saved("a"), saved("b")
    with pytest.raises(ValueError, match=r"ratio of 5 needs 960 readings.*up to 1"):
        export([path], tmp_path / "set.h5", ratios=(5,))
    for out in (path, other):
        with pytest.raises(ValueError, match="choose another name"):
            export([path], out, force=True)
    run = load_run(other)
    empty = save_run(replace(run, raw=run.raw[:0]), tmp_path / "empty.h5").path
    exported = export([path, empty], tmp_path / "set.h5")
    assert str(exported).endswith("Left out for having no readings: empty.h5.")


def test_cancelling_a_child_process_leaves_no_file(saved, tmp_path):
    def cancel(done, total):
        if total:
            raise CancelledError

    video = saved("video", readings=[READINGS] * 3000)
    work = partial(export, [video], tmp_path / "set", methods=("tv",))
    with pytest.raises(CancelledError):
        in_child(work, cancel)
    assert list(tmp_path.iterdir()) == [tmp_path / "runs"]


def test_a_run_in_memory_is_exported_as_it_is_now_and_not_as_its_file(saved, tmp_path):
    relabelled = replace(load_run(saved("a", label="old")), label="new")
    unsaved = Run.from_readings(PATTERNS, READINGS[::-1], 2.0, unit="W", label="unsaved")
    dataset = open_dataset(*export([relabelled, unsaved], str(tmp_path / "set.npz")).paths)
    assert dataset.read("label").tolist() == ["new", "unsaved"]
    assert dataset[0]["origin"] == "a.h5"
