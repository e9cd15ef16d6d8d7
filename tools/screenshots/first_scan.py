"""The default scan, as the README's animation and as the Scan tab."""

import threading

from PIL import Image

from ghostbench.drivers.bench import Bench

from .files import FOLDER, with_palette
from .user import User, click, grab, new_user, pause, wait_for

_READINGS_IN_FRAMES = (8, 16, 24, 32, 48, 64, 80, 96, 128, 160, 192, 224, 256, 320, 384, 448)
_WIDTH = 900


def film_a_scan(user: User) -> list[Image.Image]:
    """The detector waits while a frame is taken, so that a slow computer takes the same ones."""
    window, taken = user.window, {count: threading.Event() for count in _READINGS_IN_FRAMES}
    workspace, frames = window.workspace, []

    def hold_back(bench: Bench) -> None:
        read = bench.detector.read

        def read_in_turn() -> object:
            if workspace.scan and (frame := taken.get(workspace.scan.progress.done)):
                frame.wait(timeout=300)
            return read()

        bench.detector.read = read_in_turn

    workspace.station.submit(hold_back).result()
    workspace.show_run(None)
    user.settle()
    frames.append(grab(window))
    click(window.controls, "Start")
    for count, frame in taken.items():
        wait_for(lambda count=count: workspace.scan.progress.done == count)
        pause(0.2)
        wait_for(lambda: window.views.settled and window.views.quality.watcher.is_current)
        frames.append(grab(window))
        frame.set()
    user.settle()
    # Without the status bar, whose time left counts those waits.
    area = 0, 0, window.width(), window.status.y()
    return [frame.crop(area) for frame in (*frames, grab(window))]


def save_animation(frames: list[Image.Image]) -> None:
    size = _WIDTH, _WIDTH * frames[0].height // frames[0].width
    small = [frame.resize(size, Image.Resampling.LANCZOS) for frame in frames]
    palette = with_palette(small[-1], 128)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in small)
    milliseconds = [700, *[250] * (len(frames) - 2), 3000]
    path = FOLDER / "scan.gif"
    first.save(path, save_all=True, append_images=rest, duration=milliseconds, loop=0)


if __name__ == "__main__":
    with new_user() as user:
        user.scan()
        user.photograph("scan-tab")
        save_animation(film_a_scan(user))
