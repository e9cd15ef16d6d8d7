import logging
from pathlib import Path

import numpy as np
import pytest

from ghostbench.drivers import InstrumentError, OverRange
from ghostbench.drivers.detectors.camera_bucket import CameraSettings, bucket
from ghostbench.drivers.detectors.micro_manager import MicroManagerCamera, MicroManagerSettings
from ghostbench.drivers.detectors.webcam import Webcam, WebcamSettings
from ghostbench.drivers.emulators.micro_manager import CoreEmulator
from ghostbench.drivers.emulators.webcam import WebcamEmulator

RATE = 1e-4 * WebcamEmulator.units_per_watt
CONTROLS = WebcamEmulator


@pytest.fixture(params=["linux", "win32"])
def webcam(request, lamp):
    def built(platform=request.param, **settings):
        emulator = WebcamEmulator(lamp, settings.get("gamma"))
        return Webcam(WebcamSettings(**settings), emulator, lamp.clock, platform)

    return built


@pytest.mark.parametrize("gamma", [None, 1.8])
def test_a_webcam_is_fresh_and_linear_and_is_left_as_it_was_found(webcam, lamp, gamma):
    camera = webcam(gamma=gamma)
    camera.open()
    for power in 8, 0.5, 4, 1:
        lamp.set_source(power)
        lamp.clock.sleep(0.25)
        assert camera.read() == pytest.approx(power * RATE, rel=0.01)
    camera.close()
    assert camera.emulator.automatic_exposure and camera.emulator.automatic_balance


def test_light_that_fills_the_shortest_exposure_is_over_range(webcam, lamp):
    camera = webcam()
    camera.open()
    lamp.set_source(1000)
    with pytest.raises(OverRange):
        camera.read()


@pytest.mark.parametrize(
    "fault",
    [
        {"controls": {CONTROLS.CAP_PROP_AUTO_WB}},
        {"automatic_gain": True},
        {"set": lambda *_: True},
    ],
    ids=["no manual mode", "goes on adjusting", "says yes and does nothing"],
)
def test_a_webcam_that_cannot_be_locked_is_refused(webcam, fault):
    camera = webcam()
    vars(camera.emulator).update(fault)
    with pytest.raises(InstrumentError, match="automatic exposure cancels"):
        camera.open()
        camera.read()
    camera.close()
    assert camera.emulator.faults.handles == 0


def test_macos_is_refused(webcam):
    with pytest.raises(InstrumentError, match="Windows or Linux"):
        webcam("darwin").open()


def test_a_white_balance_that_stays_automatic_allows_grey_only(webcam, lamp):
    colour, grey = webcam(colour=True), webcam()
    for camera in colour, grey:
        camera.emulator.controls.remove(CONTROLS.CAP_PROP_AUTO_WB)
    with pytest.raises(InstrumentError, match="white balance"):
        colour.open()
    grey.open()
    assert grey.read() == pytest.approx(RATE, rel=0.01)


def test_the_emulated_opencv_has_the_real_ones_constants_and_calls():
    import cv2

    for name, member in vars(WebcamEmulator).items():
        if name.startswith("CAP_"):
            assert getattr(cv2, name) == member
        elif callable(member) and not name.startswith("_"):
            assert hasattr(cv2, name) or hasattr(cv2.VideoCapture, name)


def test_only_the_region_counts_and_a_lone_hot_pixel_does_not_clip_it():
    picture = np.full((10, 20, 3), 255)
    picture[5:, :5] = 10, 20, 30
    picture[6, 2, 0] = 260
    settings = CameraSettings(colour=True, top=0.5, height=0.5, width=0.25)
    frame = bucket(picture, settings, np.asarray, 100)
    assert frame.counts.tolist() == [20, 20, 30] and frame.fullness.tolist() == [0.1, 0.2, 0.3]
    with pytest.raises(ValueError, match="runs off the picture"):
        CameraSettings(left=0.5)


@pytest.fixture
def demo_camera(tmp_path):
    """Micro-Manager's own demo camera, whose picture grows brighter with the exposure."""
    adapters = Path(pytest.importorskip("mm_test_adapters").device_adapter_path())
    cameras = []

    def built(pixel_type="16bit", **settings):
        file = tmp_path / "demo.cfg"
        file.write_text(
            "Device,Camera,DemoCamera,DCam\nProperty,Core,Initialize,1\n"
            f"Property,Core,Camera,Camera\nProperty,Camera,PixelType,{pixel_type}\n"
        )
        settings = {"configuration": file, "folder": adapters} | settings
        cameras.append(MicroManagerCamera(MicroManagerSettings(**settings)))
        return cameras[-1]

    yield built
    for camera in cameras:
        camera.close()


def test_the_demo_camera_ranges_and_reads_the_same_at_any_exposure(demo_camera):
    level, camera = logging.root.level, demo_camera()
    camera.open()
    short = camera.read()
    camera.set_integration(0.16)
    assert camera.read() == pytest.approx(short, rel=0.001) and short > 0
    assert camera.describe()["exposure"] == 0.04 and camera.describe()["model"] == "DCam"
    assert logging.root.level == level
    for name, member in vars(CoreEmulator).items():
        if callable(member) and name not in ("__init__", "load"):
            assert hasattr(camera._core, name)


def test_the_demo_camera_in_colour_and_over_range(demo_camera):
    camera = demo_camera("32bitRGB", colour=True)
    camera.open()
    assert camera.read().shape == (3,)
    full = demo_camera("8bit", exposure=0.15)
    full.open()
    with pytest.raises(OverRange):
        full.read()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"colour": True}, "colour pixels"),
        ({"pixel_type": "32bit"}, "16 bits or fewer"),
        ({"pixel_type": "nonsense"}, "cannot start the camera"),
        ({"configuration": None}, "Configuration Wizard"),
    ],
)
def test_a_configuration_that_cannot_work_is_explained(demo_camera, keys, message):
    with pytest.raises(InstrumentError, match=message):
        demo_camera(**keys).open()
