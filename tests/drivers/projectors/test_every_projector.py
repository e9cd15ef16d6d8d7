import numpy as np
import pytest

from ghostbench.drivers.errors import InstrumentError
from ghostbench.drivers.projectors import PROJECTORS

pytestmark = pytest.mark.parametrize("name", PROJECTORS)


def test_binary_and_grey_patterns_light_the_object_and_off_is_dark(rig, name):
    bench = rig(name).start()
    for pattern in [*bench.patterns(3), bench.scene[::-1]]:
        assert bench.read(pattern) == bench.expected(pattern)
    bench.projector.set_light(False)
    assert bench.read() == pytest.approx(0, abs=1e-12)
    assert bench.read(np.ones((8, 12))) == pytest.approx(0, abs=1e-12)
    bench.projector.set_light(True)
    assert bench.read() == bench.expected(np.ones((8, 12)))


def test_flips_and_polarity_reach_the_mirrors_and_cancel_in_the_optics(rig, name):
    settings = {"flip_horizontal": True, "flip_vertical": True, "inverted": True}
    bench = rig(name, mirrors_per_pixel=5, offset_x=40, offset_y=-30, **settings).start()
    top_left = np.zeros((8, 12))
    top_left[0, 0] = 1
    assert bench.read(top_left) == bench.expected(top_left)

    mirrors = bench.emulator.mirrors.shown.pixels()
    rows, columns = np.nonzero(mirrors == 0)
    tall = 10 if name == "lightcrafter4500" else 5
    assert len(rows) == 5 * tall
    assert rows.max() + 1 == mirrors.shape[0] // 2 + 30 + 4 * tall
    assert columns.max() + 1 == mirrors.shape[1] // 2 - 40 + 30


@pytest.mark.parametrize("fault", ["timeout", "garble"])
def test_a_lost_exchange_is_repeated_but_not_for_ever(rig, name, fault):
    bench = rig(name).start()
    first, second = bench.patterns(2)
    bench.emulator.faults.inject(fault)
    assert bench.read(first) == bench.expected(first)
    bench.emulator.faults.inject(fault, times=100)
    with pytest.raises(InstrumentError, match=r"check .* 3 times in a row"):
        bench.projector.show(second)
    bench.projector.close()
    assert bench.emulator.faults.handles == 0


def test_after_an_unplug_it_is_freed_and_opens_again(rig, name):
    bench = rig(name).start()
    (pattern,) = bench.patterns(1)
    bench.emulator.faults.inject("unplug")
    with pytest.raises(InstrumentError, match=r"unplugged|has gone"):
        bench.projector.show(pattern)
    bench.projector.close()
    assert bench.emulator.faults.handles == 0
    with pytest.raises(InstrumentError, match="not connected"):
        bench.projector.show(pattern)
    with pytest.raises(InstrumentError, match=r"not plugged in|not among the screens"):
        bench.projector.open()
    assert bench.emulator.faults.handles == 0
    bench.emulator.faults.clear()
    assert bench.start().read(pattern) == bench.expected(pattern)
