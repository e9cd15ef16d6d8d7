from pathlib import Path

import numpy as np
import pytest
import tifffile
from nptdms import ChannelObject, TdmsWriter
from PIL import Image
from scipy.io import savemat, wavfile

from ghostbench.drivers.protocols import Channel
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run
from ghostbench.storage.importing import import_run
from ghostbench.storage.run_export import export_run

PATTERNS = make_patterns("zigzag", (16, 16), 128, pairs=True)
ZIGZAG = {"patterns": "zigzag", "size": (16, 16)}


@pytest.fixture
def colours(scene):
    return PATTERNS.forward(np.stack([scene, scene.T, scene[::-1]])).T


def test_named_columns_become_named_channels(colours, tmp_path):
    table = np.c_[np.arange(128), colours]
    np.savetxt(path := tmp_path / "a.csv", table, "%.12g", ",", header="n,R,G,B", comments="")
    run = import_run(path, channels=True, dark=0.5, **ZIGZAG)
    assert [channel.name for channel in run.channels] == ["R", "G", "B"]
    assert run.patterns.pairs and run.dark.tolist() == [0.5] * 3
    np.testing.assert_allclose(run.readings, colours, atol=1e-9)


@pytest.mark.parametrize("width", [2, 24, 300])
@pytest.mark.parametrize("suffix", [".npy", ".csv"])
def test_spectra_keep_their_wavelengths_even_if_wider_than_long(colours, saved, width, suffix):
    wavelengths = np.linspace(400, 700, width).round(2)
    spectra = colours @ np.random.default_rng(0).random((3, width))
    listed = saved(wavelengths, "nm.txt")
    path, options = listed.with_name("spectra" + suffix), {"wavelengths": listed}
    if suffix == ".npy":
        np.save(path, spectra)
    else:
        header, options = ",".join(map(str, wavelengths)), {"header_rows": 1}
        np.savetxt(path, spectra, delimiter=",", header=header, comments="")
    run = import_run(path, channels=True, **ZIGZAG, **options)
    assert [channel.wavelength for channel in run.channels] == wavelengths.tolist()
    np.testing.assert_allclose(run.readings, spectra, rtol=1e-6, atol=1e-9)


def test_channels_of_a_trace_a_frame_and_lines_with_a_gap(colours, saved):
    trace = saved(np.pad(np.repeat(colours, 8, axis=0), [(20, 20), (0, 0)]))
    run = import_run(trace, channels=True, pairs=True, skip=20, period=8, count=128, **ZIGZAG)
    np.testing.assert_allclose(run.readings, colours)
    run = import_run(
        saved(np.r_[0 * colours, colours].T), channels=True, frame=2, count=128, **ZIGZAG
    )
    np.testing.assert_allclose(run.readings, colours)
    gapped = saved(np.delete(np.c_[np.arange(128), colours], 50, axis=0))
    run = import_run(gapped, channels=True, gaps="missing", **ZIGZAG)
    assert np.isnan(run.readings[50]).all()
    np.testing.assert_allclose(run.readings[51:], colours[51:])


def test_camera_frames_are_added_up(scene, tmp_path):
    frames = np.rint(1000 * np.asarray(PATTERNS) * scene).astype(np.uint16)[:, :, :14]
    tifffile.imwrite(tmp_path / "a.tif", frames)
    np.save(tmp_path / "a.npy", frames)
    savemat(tmp_path / "a.mat", {"frames": np.moveaxis(frames, 0, -1)})
    (tmp_path / "a").mkdir()
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / "a" / f"{number}.png")
    for name in ("a.tif", "a.npy", "a.mat", "a"):
        run = import_run(tmp_path / name, **ZIGZAG)
        np.testing.assert_array_equal(run.readings, frames.sum(axis=(1, 2)))


def test_colour_frames_give_three_channels(scene, tmp_path):
    frames = (np.asarray(PATTERNS)[..., None] * scene[..., None] * [250, 99, 30]).astype(np.uint8)
    tifffile.imwrite(path := tmp_path / "a.tif", frames, photometric="rgb")
    run = import_run(path, channels=True, **ZIGZAG)
    np.testing.assert_array_equal(run.channel("blue").readings, frames[..., 2].sum(axis=(1, 2)))


def test_tdms_in_several_segments(colours, tmp_path):
    with TdmsWriter(path := tmp_path / "a.tdms") as file:
        for part in np.split(colours, 4):
            file.write_segment(
                [ChannelObject("Scan", *named) for named in zip("RGB", part.T, strict=True)]
            )
    np.testing.assert_array_equal(import_run(path, key="G", **ZIGZAG).readings, colours[:, 1])
    with pytest.raises(ValueError, match=r"`key=Scan.R,Scan.G,Scan.B` `channels`"):
        import_run(path, **ZIGZAG)
    np.testing.assert_allclose(
        import_run(path, key="R,G,B", channels=True, **ZIGZAG).readings, colours
    )


@pytest.mark.parametrize(("kind", "zero"), [("u1", 128), ("i2", 0), ("f4", 0)])
def test_stereo_sound_with_a_trigger(colours, tmp_path, kind, zero):
    light = np.rint(colours[:, 0])
    sound = np.c_[np.repeat(light, 10), np.tile([99] * 3 + [0] * 7, 128)]
    wavfile.write(
        path := tmp_path / "a.wav", 8000, (np.pad(sound, [(30, 30), (0, 0)]) + zero).astype(kind)
    )
    np.testing.assert_array_equal(
        import_run(path, trigger="2", pairs=True, **ZIGZAG).readings, light
    )


def test_an_object_in_a_mat_file_is_passed_over():
    path = Path(__file__).with_name("with_object.mat")
    assert len(import_run(path, patterns="hadamard", size=(16, 16)).readings) == 512


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
@pytest.mark.parametrize("count", [12, 256])
def test_an_export_with_channels_comes_back_as_it_was(tmp_path, suffix, count):
    channels = tuple(Channel(f"band {k}", "V", 500.0 + k) for k in range(20))
    patterns, dark = make_patterns("zigzag", (8, 16), count, pairs=True), np.arange(20) / 10
    image = np.random.default_rng(0).random((20, 8, 16))
    readings = patterns.forward(image).T + dark
    run = Run.from_readings(patterns, readings, dark, channels=channels, unit="V")
    path = export_run(run, tmp_path / f"run{suffix}", image)
    back = import_run(path, patterns=path)
    assert (back.channels, back.unit) == (channels, "V")
    np.testing.assert_allclose(back.readings, run.readings, rtol=1e-6)
    np.testing.assert_allclose(back.dark, dark, rtol=1e-6)
    np.testing.assert_array_equal(np.asarray(back.patterns), np.asarray(patterns))
