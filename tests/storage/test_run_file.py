import dataclasses
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run, summarize_run, update_run
from ghostbench.storage.exposures import EXPOSURE, Flag

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def path(tmp_path):
    run = Run.from_readings(make_patterns("white", (8, 6), 40), np.arange(30.0), dark=0.25)
    return save_run(run, tmp_path / "µ run.h5").path


@pytest.mark.parametrize("family", ["white", "orthonormal-pink", "zigzag", "fourier"])
def test_everything_survives_saving(tmp_path, family):
    run = Run.from_readings(
        make_patterns(family, (8, 4), 20, pairs=True),
        [1.5, np.nan, np.inf, -2.0],
        plan={"size": [8, 4], "seed": None},
        instruments={"detector": {"range": 1e-3}},
        label="<b>7</b> µ",
        notes="line\n" * 30_000,
        events=[{"row": 1, "kind": "pause", "message": ""}],
        field=(0.0, 0.25, 1.0, 0.5),
        pixel_size=0.02,
        virtual=True,
        given_noise=0.25,
        truth=np.eye(8, 4),
    )
    save_run(run, tmp_path / "new" / "run.h5")
    loaded = load_run(tmp_path / "new" / "run.h5")

    assert loaded.raw.tobytes() == run.raw.tobytes()
    assert_array_equal(loaded.planned_patterns, run.planned_patterns)
    assert_array_equal(loaded.truth, run.truth)
    assert_array_equal(loaded.readings, [1.5, np.nan, np.nan, -2.0])
    assert loaded.patterns.shape == (4, 8, 4) and loaded.patterns.pairs
    for name in {f.name for f in dataclasses.fields(Run)} - {
        "raw",
        "planned_patterns",
        "truth",
        "path",
    }:
        assert getattr(loaded, name) == getattr(run, name), name
    assert [p.name for p in (tmp_path / "new").iterdir()] == ["run.h5"]


def test_a_given_noise_comes_before_the_one_that_pairs_reveal():
    patterns = make_patterns("white", (8, 8), 40, pairs=True)
    passes = np.random.default_rng(0).normal(size=(4, 40))
    assert Run.from_readings(patterns, passes, repeats=True).noise == pytest.approx(0.5, rel=0.3)
    assert Run.from_readings(patterns, passes, repeats=True, given_noise=6).noise == 3
    assert Run.from_readings(patterns, passes, repeats=True, given_noise=0).noise == 0


def test_version_1_with_repairs_still_opens():
    run = load_run(FIXTURES / "version_1_repaired.h5")
    assert_array_equal(run.raw["value"], [9, 1, 2, 3, 4, 5, 1])
    assert_array_equal(run.readings, [1, np.nan, 2, 2.5, 3, np.nan])
    assert_array_equal(run.patterns, np.eye(6).reshape(6, 2, 3))
    assert (run.label, run.unit, run.truth[1, 2], run.started.year) == ("µ grid", "V", 5, 2027)


def test_version_1_with_a_journal_still_opens():
    run = load_run(FIXTURES / "version_1_killed.h5")
    assert_array_equal(run.readings, [8, 0.5, np.nan, 4, 5])
    assert_array_equal(run.patterns[2], [[1, 1, 0, 0]] * 4)
    assert (run.status, run.dark, run.notes) == ("interrupted", 0.5, "killed")
    assert run.raw["flags"][3] == Flag.OVER_RANGE
    assert run.events == ({"row": 6, "kind": "pause", "message": "Paused."},)


def test_version_2_with_a_repair_that_ends_still_opens():
    run = load_run(FIXTURES / "version_2_slip.h5")
    assert_array_equal(run.raw["value"], [1, 2, 2, 3, 5, 6])
    assert_array_equal(run.readings, [1, 2, 3, 3, 5, 6])


def test_version_2_with_a_journal_opens_whatever_columns_the_table_gains(monkeypatch):
    wider = np.dtype([("temperature", "<f4"), *EXPOSURE.descr])
    for module in ("exposures", "run"):
        monkeypatch.setattr(f"ghostbench.storage.{module}.EXPOSURE", wider)
    run = load_run(FIXTURES / "version_2_killed.h5")
    assert (run.status, run.label, len(run.raw), run.raw.dtype) == (
        "interrupted",
        "µ bar",
        73,
        wider,
    )
    assert run.raw["value"].sum() == pytest.approx(0.010329872967101118, rel=1e-12)
    assert_array_equal(run.counts, [1] * 40 + [0] * 24)
    assert [event["row"] for event in run.events] == [32]


def test_version_3_of_a_killed_scan_still_opens():
    run = load_run(FIXTURES / "version_3_killed.h5")
    assert (run.status, run.label, run.notes) == ("interrupted", "µ bar", "typed meanwhile")
    assert run.raw["value"].sum() == pytest.approx(0.007501982765734495, rel=1e-12)
    assert_array_equal(run.counts, [1] * 36 + [0] * 28)


def test_a_torn_journal_gives_up_only_its_last_record(tmp_path):
    whole, copy = load_run(FIXTURES / "version_2_killed.h5"), tmp_path / "copy.h5"
    data = whole.path.read_bytes()
    for damaged in (data[:-1], data[:-8] + b"\xff" * 8, data[:-8] + bytes(4096)):
        copy.write_bytes(damaged)
        raw = load_run(copy).raw
        assert 60 < len(raw) < 73
        assert raw.tobytes() == whole.raw[: len(raw)].tobytes()


def test_columns_are_taken_by_name_and_may_be_absent_or_extra(path):
    columns = [("kind", "u1"), ("temperature", "f4"), ("value", ">f4"), ("pattern", "i2")]
    with h5py.File(path, "r+") as file:
        del file["exposures"], file.attrs["pixel_size"]
        file["exposures"] = np.array([(0, 20, 1.5, 1), (0, 21, 2.5, 0), (1, 22, 0.5, -1)], columns)
        file.attrs["humidity"] = 40
    run = load_run(path)
    assert (run.readings.tolist(), run.dark, run.pixel_size) == ([2.5, 1.5], 0.5, None)
    assert np.isnan(run.raw["monitor"]).all()


def test_plain_h5py_reads_it(path):
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 3
        assert_array_equal(file["exposures"]["value"][:30], np.arange(30))
        assert file["patterns/patterns"].shape == (40, 8, 6)


def test_a_run_is_not_overwritten_unasked(path):
    other = Run.from_readings(np.ones((1, 2, 2)), [7])
    with pytest.raises(FileExistsError, match="`force`"):
        save_run(other, path)
    assert len(load_run(path).readings) == 30
    save_run(other, path, force=True)
    assert load_run(path).readings == [7]


def test_only_what_is_not_a_measurement_can_be_edited(path):
    update_run(path, label="wing")
    summary = summarize_run(path)
    assert (summary.label, summary.measured, summary.planned) == ("wing", 30, 40)
    assert (summary.family, summary.image_shape) == ("white", (8, 6))
    with pytest.raises(ValueError, match="raw cannot change"):
        update_run(path, raw=None)
    with pytest.raises(ValueError, match="read-only"):
        load_run(path).raw["value"][0] = 1


def test_a_write_protected_run_opens_but_is_not_edited(path):
    path.chmod(0o444)
    with pytest.raises(OSError, match="read-only"):
        update_run(path, label="x")
    assert load_run(path).label == ""


def test_a_newer_format_is_refused_by_name(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 4
    with pytest.raises(ValueError, match=r"format 4 .* update ghostbench"):
        load_run(path)


def test_other_files_are_named_as_such(tmp_path):
    (tmp_path / "empty.h5").touch()
    (tmp_path / "text.h5").write_text("1,2,3")
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["y"] = [1, 2]
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="not a ghostbench run"):
            load_run(path)
    for path in (tmp_path, tmp_path / "absent.h5"):
        with pytest.raises(FileNotFoundError, match="no run file"):
            load_run(path)


@pytest.mark.parametrize("share", [0.001, 0.3, 0.99])
def test_a_truncated_copy_is_refused(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(ValueError, match="damaged or incomplete"):
        load_run(path)


def test_a_flipped_bit_in_a_reading_is_noticed(path):
    data = bytearray(path.read_bytes())
    data[data.index(np.float64(29).tobytes()) + 6] ^= 1
    path.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        load_run(path)


def test_arrays_that_live_in_other_files_are_not_followed(path, tmp_path):
    (tmp_path / "other").write_bytes(bytes(48 * 8))
    with h5py.File(path, "r+") as file:
        file.create_dataset("truth", (8, 6), float, external=str(tmp_path / "other"))
    with pytest.raises(ValueError, match="not a plain array"):
        load_run(path)
