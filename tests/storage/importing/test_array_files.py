import json
import pickle

import h5py
import numpy as np
import openpyxl
import pytest
from scipy.io import savemat

from ghostbench.storage.importing import Importer, ImportOptions
from ghostbench.storage.importing.limits import MAX_TABLE_BYTES

VALUES = np.round(np.random.default_rng(0).uniform(1, 9, 64), 3)


def read(path, **options):
    return Importer().series(path, ImportOptions(**options)).values


def cell_array(*cells):
    array = np.empty((1, len(cells)), object)
    for index, cell in enumerate(cells):
        array[0, index] = cell
    return array


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "array", [VALUES, VALUES[:, None], VALUES[None], np.column_stack([np.arange(64), VALUES])]
)
def test_npy_in_any_orientation(tmp_path, array):
    np.save(tmp_path / "y.npy", array)
    np.testing.assert_array_equal(read(tmp_path / "y.npy"), VALUES)


def test_readings_are_told_from_time_settings_and_patterns(tmp_path):
    variables = {"t": np.arange(64) / 10, "y": VALUES, "size": [8, 8], "A": np.eye(64)}
    np.savez(tmp_path / "all.npz", **variables, settings={"gain": 2})
    savemat(tmp_path / "all.mat", {"scan": {"data": variables, "note": "text"}})
    for name in ("all.npz", "all.mat"):
        np.testing.assert_array_equal(read(tmp_path / name), VALUES)


def test_json_lists_and_records(tmp_path):
    values = [None, *VALUES.tolist()]
    for content in (
        values,
        {"n": 65, "y": values},
        [{"t": t, "y": y} for t, y in enumerate(values)],
    ):
        (tmp_path / "y.json").write_text(json.dumps(content))
        np.testing.assert_array_equal(read(tmp_path / "y.json"), np.r_[np.nan, VALUES])


def test_two_candidates_need_a_key(tmp_path):
    savemat(path := tmp_path / "two.mat", {"s": {"left": VALUES, "right": -VALUES}})
    with pytest.raises(ValueError, match=r"s\.left \(64\), s\.right \(64\).*`key`"):
        read(path)
    for key in ("right", "s.right", "s/right"):
        np.testing.assert_array_equal(read(path, key=key), -VALUES)
    with pytest.raises(ValueError, match="no array named 'middle'"):
        read(path, key="middle")


@pytest.mark.parametrize("frames", [cell_array(VALUES, 2 * VALUES), np.stack([VALUES, 2 * VALUES])])
def test_frames_count_from_one(tmp_path, frames):
    savemat(path := tmp_path / "video.mat", {"frames": frames})
    np.testing.assert_array_equal(read(path, frame=2), 2 * VALUES)
    for options in ({}, {"frame": 3}):
        with pytest.raises(ValueError, match=r"`frame=1`|`column`"):
            read(path, **options)


def test_a_cell_of_single_readings_keeps_empty_places(tmp_path):
    savemat(path := tmp_path / "cells.mat", {"y": cell_array(1.5, np.empty((0, 0)), 0.5)})
    np.testing.assert_array_equal(read(path), [1.5, np.nan, 0.5])


def test_cells_in_a_struct_in_version_7_3(tmp_path):
    with h5py.File(path := tmp_path / "new.mat", "w", userblock_size=512) as file:
        frames = [file.create_dataset(f"#refs#/{k}", data=k * VALUES[:, None]) for k in (1, 2)]
        for frame in frames:
            frame.attrs["MATLAB_class"] = np.bytes_("double")
        cells = file.create_dataset("s/all", data=[[f.ref] for f in frames], dtype=h5py.ref_dtype)
        cells.attrs["MATLAB_class"] = np.bytes_("cell")
        file["s"].attrs["MATLAB_class"] = np.bytes_("struct")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.testing.assert_array_equal(read(path, frame=2), 2 * VALUES)


def test_a_workbook_with_notes_titles_and_numbers_as_text(tmp_path):
    rows = [["Scan 3"], [], ["Index", "Power (W)"]]
    rows += [[i, str(v) if i % 2 else v] for i, v in enumerate(VALUES.tolist())]
    path = save_workbook(tmp_path / "log.xlsx", Notes=[["Gain", 2]], Data=rows)
    assert "sheet Data" in Importer().series(path, ImportOptions()).notes[0]
    np.testing.assert_array_equal(read(path), VALUES)
    save_workbook(path, First=rows, Second=rows[:40])
    with pytest.raises(ValueError, match="several sheets"):
        read(path)
    assert len(read(path, key="second")) == 37


def test_a_stray_far_cell_is_refused_before_it_fills_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match="over the limit"):
        read(tmp_path / "far.xlsx")


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".mat", ".xlsx", ".h5"])
def test_truncated_and_misnamed_files_are_refused_by_name(tmp_path, suffix):
    np.save(tmp_path / "y.npy", VALUES)
    np.savez(tmp_path / "y.npz", y=VALUES)
    savemat(tmp_path / "y.mat", {"y": VALUES})
    save_workbook(tmp_path / "y.xlsx", Data=[[v] for v in VALUES])
    with h5py.File(tmp_path / "y.h5", "w") as file:
        file["y"] = VALUES
    path = tmp_path / f"y{suffix}"
    np.testing.assert_array_equal(read(path), VALUES)
    for content in (path.read_bytes()[:-100], b"1.5\n2.5\n" * 50):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=rf"y\{suffix} is truncated, damaged or not"):
            read(path)


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "object.npy", np.array([Trap(), Trap()]))
    np.savez(tmp_path / "object.npz", y=np.array([Trap(), Trap()]))
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(Trap()))
    for name in ("object.npy", "object.npz", "pickle.npz"):
        with pytest.raises(ValueError, match=name):
            read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_files_past_the_limits_are_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_TABLE_BYTES + 1)
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("y", (10**12,), float, chunks=True)
    for name in ("huge.csv", "huge.h5"):
        with pytest.raises(ValueError, match=f"{name} holds .* over the limit"):
            read(tmp_path / name)


def test_pairs_in_two_variables_take_turns(tmp_path):
    path = tmp_path / "workspace.mat"
    savemat(path, {"Ip": VALUES[0::2], "In": VALUES[1::2], "few": VALUES[:9]})
    np.testing.assert_array_equal(read(path, key="Ip,In"), VALUES)
    with pytest.raises(ValueError, match="not vectors of one length"):
        read(path, key="Ip,few")


def test_an_object_in_a_mat_v73_file_is_passed_over(tmp_path):
    readings = np.random.default_rng(0).random(40)
    with h5py.File(path := tmp_path / "scan.mat", "w", userblock_size=512) as file:
        file.create_dataset("y", data=readings[None]).attrs["MATLAB_class"] = np.bytes_("double")
        handles = file.create_dataset("when", data=np.uint32([[0xDD000000, 2, 1, 1, 1, 1]]))
        handles.attrs.update(MATLAB_class=np.bytes_("datetime"), MATLAB_object_decode=3)
        file["#subsystem#/MCOS"] = np.arange(64)[::-1]
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.testing.assert_array_equal(Importer().series(path, ImportOptions()).values, readings)


def test_text_among_the_readings_of_a_json_file_never_leaves_another_list_to_be_taken(tmp_path):
    readings, monitor = np.random.default_rng(0).random((2, 40)).tolist()
    path = tmp_path / "scan.json"
    path.write_text(json.dumps({"y": ["n/a", *readings]}))
    values = Importer().series(path, ImportOptions()).values
    np.testing.assert_array_equal(values, [np.nan, *readings])
    path.write_text(json.dumps({"y": ["about 7", *readings], "monitor": monitor}))
    with pytest.raises(ValueError, match="about 7"):
        Importer().series(path, ImportOptions())
